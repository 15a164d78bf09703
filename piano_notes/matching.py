"""Compare the notes found with those played, by mir_eval. Needs the ``train`` extra."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from mir_eval import transcription

from piano_notes.notes import Note
from piano_notes.pairs import END, KEY, START, VELOCITY
from shared import tables
from shared.pitch import frequency, note_name

MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "f1_offset": "With offsets",
    "f1_velocity": "With velocity",
}
_SECONDS_A_ROW = 20


def as_score(notes: Sequence[Note]) -> np.ndarray:
    return np.array([(n.start, n.end, n.midi, n.velocity) for n in notes]).reshape(-1, 4)


def match(truth: np.ndarray, found: np.ndarray, *, offsets: bool = False) -> np.ndarray:
    """Rows of the two scores that pair off, shape (2, pairs). Key by key, since mir_eval's cost is quadratic."""
    pairs = []
    for key in np.unique(truth[:, KEY]):
        played, heard = (np.flatnonzero(score[:, KEY] == key) for score in (truth, found))
        notes = truth[played, :KEY], frequency(truth[played, KEY]), found[heard, :KEY], frequency(found[heard, KEY])
        pairs += [
            (played[i], heard[j]) for i, j in transcription.match_notes(*notes, offset_ratio=0.2 if offsets else None)
        ]
    return np.array(pairs, int).reshape(-1, 2).T


def measure(truth: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    """mir_eval's default scores: onsets within 50 ms, offsets within 20%, and rescaled velocities within 0.1."""
    played, heard = match(truth, found)
    close = 0
    if len(played):
        wanted = (truth[played, VELOCITY] - truth[:, VELOCITY].min()) / max(1, np.ptp(truth[:, VELOCITY]))
        line = np.column_stack([found[heard, VELOCITY], np.ones(len(heard))])
        close = int((np.abs(line @ np.linalg.lstsq(line, wanted)[0] - wanted) < 0.1).sum())
    hits = {"f1": len(played), "f1_offset": match(truth, found, offsets=True).shape[1], "f1_velocity": close}
    total = len(truth) + len(found)
    return {
        "played": len(truth),
        "found": len(found),
        "precision": len(played) / len(found) if len(found) else float(not total),
        "recall": len(played) / len(truth) if len(truth) else float(not total),
        **{name: 2 * count / total if total else 1.0 for name, count in hits.items()},
    }


def draw(truth: np.ndarray, found: np.ndarray, *, title: str) -> Figure:
    """A piano roll of the hits, the misses and the false notes, in up to eight rows."""
    played, heard = match(truth, found)
    kinds = (
        (truth[played], "0.65", "Hit"),
        (np.delete(truth, played, axis=0), "tab:blue", "Missed"),
        (np.delete(found, heard, axis=0), "tab:red", "False"),
    )
    every = np.concatenate([truth, found, [(0, 1, 60, 0)]])
    count = int(np.clip(round(every[:, END].max() / _SECONDS_A_ROW), 1, 8))
    figure = Figure(figsize=(14, 1 + 3.2 * count), dpi=110, layout="constrained")
    rows = figure.subplots(count, squeeze=False)[:, 0]
    for axes, (start, end) in zip(rows, pairwise(np.linspace(0, every[:, END].max(), count + 1)), strict=True):
        for notes, colour, name in kinds:
            shown = notes[(notes[:, END] > start) & (notes[:, START] < end)]
            axes.hlines(shown[:, KEY], shown[:, START], shown[:, END], colour, linewidth=2, alpha=0.6)
            axes.plot(shown[:, START], shown[:, KEY], "o", color=colour, markersize=4, label=f"{name} ({len(notes)})")
        axes.set_yticks(range(24, 109, 12), [note_name(key) for key in range(24, 109, 12)])
        axes.set(xlim=(start, end), ylim=(every[:, KEY].min() - 2, every[:, KEY].max() + 2), ylabel="Key")
    rows[-1].set_xlabel("Time (s)")
    rows[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    rows[0].set_title(tables.printable(title), loc="left", parse_math=False)
    return figure
