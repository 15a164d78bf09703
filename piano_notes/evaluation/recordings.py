"""``evaluate`` on recordings with MIDI files: the figures as the two stand, and once they are aligned."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from piano_notes.evaluation import alignment, matching
from piano_notes.evaluation.matching import MEASURES, cells
from piano_notes.evaluation.pairs import Pair
from piano_notes.evaluation.plot import draw
from piano_notes.inference import recognize
from piano_notes.notation.midi_reader import read_midi
from piano_notes.note_arrays import START, as_array
from shared.cli import plots, tables
from shared.cli.receipts import Output
from shared.errors import InputError


def measure(pair: Pair, *, model: str | os.PathLike[str] | None, plot: Output | None) -> dict[str, Any]:
    """The alignment is the shipped model's, and so the same for every run. Where it fails, ``offset`` is None."""
    take = recognize(pair.audio, model=model)
    if take.damage:
        raise InputError(take.damage)
    played = read_midi(pair.midi)
    heard = as_array(take.notes)
    by_shipped = as_array(recognize(pair.audio).notes) if model else heard
    clock = alignment.estimate(played, by_shipped, take.duration)
    if not clock and len(played) and played[-1, START] > take.duration + 1:
        raise InputError(f"{pair.midi}: goes on after {pair.audio.name} has ended, and does not match it")
    aligned = clock.within(played, take.duration) if clock else played
    if plot:
        title = f"{pair.audio.name} ({clock or 'not aligned'})"
        plots.save(draw(aligned, heard, title=title), plot)
    return {
        "file": str(pair.audio),
        **matching.measure(played, heard),
        "offset": clock and round(clock.offset, 4),
        "drift": clock and round(clock.drift, 7),
        "aligned": matching.measure(aligned, heard),
    }


def summary(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Each measure's mean over the recordings, and the rows themselves."""
    return {**_means(rows), "aligned": _means([row["aligned"] for row in rows]), "files": list(rows)}


def _means(rows: Sequence[dict[str, Any]]) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in MEASURES}


def text(rows: Sequence[dict[str, Any]]) -> str:
    """The rows of `measure` for a terminal."""
    means = summary(rows)
    names = [tables.printable(row["file"]) for row in rows]
    plain = [(name, str(row["played"]), *cells(row)) for name, row in zip(names, rows, strict=True)]
    aligned = [(name, *_clock(row), *cells(row["aligned"])) for name, row in zip(names, rows, strict=True)]
    plain.append(("Mean", "", *cells(means)))
    aligned.append(("Mean", "", "", *cells(means["aligned"])))
    first = tables.text(("File", "Notes", *MEASURES.values()), plain, right=range(1, len(plain[0])))
    second = tables.text(
        ("Once aligned", "Offset", "Drift", *MEASURES.values()), aligned, right=range(1, len(aligned[0]))
    )
    return f"{first}\n\n{second}"


def _clock(row: dict[str, Any]) -> tuple[str, str]:
    if row["offset"] is None:
        return "no match", ""
    clock = alignment.Alignment(row["offset"], row["drift"])
    return f"{clock.offset_ms:+.0f} ms", f"{clock.drift_ms_per_minute:+.0f} ms/min"
