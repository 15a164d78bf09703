"""Draw the hits, the misses and the false notes of a recording."""

from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from piano_notes.evaluation.matching import match
from piano_notes.note_arrays import END, KEY, START
from piano_notes.plot import mark_octaves
from shared.cli import tables
from shared.pitch import MIDDLE_C

_SECONDS_PER_ROW = 20
_MOST_ROWS = 8
_ALWAYS_IN_VIEW = (0, 1, MIDDLE_C, 0)  # as a note, so that there are axes without any
_MARGIN = 2  # semitones


def draw(played: np.ndarray, found: np.ndarray, *, title: str) -> Figure:
    """A piano roll in up to eight rows, from two arrays of notes."""
    played_rows, found_rows = match(played, found)
    kinds = (
        ("Hit", "0.65", played[played_rows]),
        ("Missed", "tab:blue", np.delete(played, played_rows, axis=0)),
        ("False", "tab:red", np.delete(found, found_rows, axis=0)),
    )
    every = np.concatenate([played, found, [_ALWAYS_IN_VIEW]])
    seconds = every[:, END].max()
    keys = every[:, KEY].min() - _MARGIN, every[:, KEY].max() + _MARGIN
    count = int(np.clip(round(seconds / _SECONDS_PER_ROW), 1, _MOST_ROWS))
    figure = Figure(figsize=(14, 1 + 3.2 * count), dpi=110, layout="constrained")
    rows = figure.subplots(count, squeeze=False)[:, 0]
    for axes, (start, end) in zip(rows, pairwise(np.linspace(0, seconds, count + 1)), strict=True):
        for name, colour, notes in kinds:
            shown = notes[(notes[:, END] > start) & (notes[:, START] < end)]
            axes.hlines(shown[:, KEY], shown[:, START], shown[:, END], colour, linewidth=2, alpha=0.6)
            axes.plot(shown[:, START], shown[:, KEY], "o", color=colour, markersize=4, label=f"{name} ({len(notes)})")
        mark_octaves(axes)
        axes.set(xlim=(start, end), ylim=keys, ylabel="Key")
    rows[-1].set_xlabel("Time (s)")
    rows[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    rows[0].set_title(tables.printable(title), loc="left", parse_math=False)
    return figure
