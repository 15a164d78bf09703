"""``evaluate`` on recordings with MIDI files: the figures as the two stand, and once they are aligned."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from piano_notes import alignment, matching
from piano_notes.matching import MEASURES
from piano_notes.pairs import START, Pair, read_midi
from piano_notes.recognition import recognize
from shared import commands, tables
from shared.errors import InputError
from shared.receipts import Output


def measure(pair: Pair, *, model: str | os.PathLike[str] | None, plot: Output | None) -> dict[str, Any]:
    """The alignment is the shipped model's, and so the same for every run. Where it fails, ``offset`` is None."""
    take = recognize(pair.audio, model=model)
    if take.damage:
        raise InputError(take.damage)
    played = read_midi(pair.midi)
    heard = matching.as_score(take.notes)
    by_shipped = matching.as_score(recognize(pair.audio).notes) if model else heard
    clock = alignment.estimate(played, by_shipped, take.duration)
    if not clock and len(played) and played[-1, START] > take.duration + 1:
        raise InputError(f"{pair.midi}: goes on after {pair.audio.name} has ended, and does not match it")
    aligned = clock.within(played, take.duration) if clock else played
    if plot:
        title = f"{pair.audio.name} ({clock or 'not aligned'})"
        commands.save_plot(matching.draw(aligned, heard, title=title), plot)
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
    means = summary(rows)
    names = [tables.printable(row["file"]) for row in rows]
    plain = [(name, str(row["played"]), *_cells(row)) for name, row in zip(names, rows, strict=True)]
    aligned = [(name, *_clock(row), *_cells(row["aligned"])) for name, row in zip(names, rows, strict=True)]
    plain.append(("Mean", "", *_cells(means)))
    aligned.append(("Mean", "", "", *_cells(means["aligned"])))
    first = tables.text(("File", "Notes", *MEASURES.values()), plain, right=range(1, 7))
    second = tables.text(("Once aligned", "Offset", "Drift", *MEASURES.values()), aligned, right=range(1, 8))
    return f"{first}\n\n{second}"


def _cells(row: dict[str, Any]) -> list[str]:
    return [f"{100 * row[name]:.1f}" for name in MEASURES]


def _clock(row: dict[str, Any]) -> tuple[str, str]:
    if row["offset"] is None:
        return "no match", ""
    return f"{1000 * row['offset']:+.0f} ms", f"{60_000 * row['drift']:+.0f} ms/min"
