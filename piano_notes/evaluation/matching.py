"""Compare the notes found with those played, each as in `piano_notes.note_arrays`. Needs the ``train`` extra.

The measures are mir_eval's, with its defaults. Its functions hold a matrix of every note against every other, which
takes gigabytes for a sonata. So they are called key by key, and the line through the velocities, which needs all keys
at once, is fitted here.
"""

from typing import Any

import numpy as np
from mir_eval import transcription

from piano_notes.note_arrays import KEY, TIMES, VELOCITY
from shared.pitch import frequency

MEASURES = {
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "f1_offset": "With offsets",
    "f1_velocity": "With velocity",
}
_OFFSET_TOLERANCE = 0.2  # of a note's length
_VELOCITY_TOLERANCE = 0.1  # of the played notes' range


def match(played: np.ndarray, found: np.ndarray, *, offsets: bool = False) -> np.ndarray:
    """The rows of each that pair off, shape (2, pairs): by key, by start within 50 ms, and optionally by end."""
    pairs = []
    for key in np.unique(played[:, KEY]):
        played_rows = np.flatnonzero(played[:, KEY] == key)
        found_rows = np.flatnonzero(found[:, KEY] == key)
        matched = transcription.match_notes(
            *_times_and_hertz(played[played_rows]),
            *_times_and_hertz(found[found_rows]),
            offset_ratio=_OFFSET_TOLERANCE if offsets else None,
        )
        pairs += [(played_rows[i], found_rows[j]) for i, j in matched]
    return np.array(pairs, int).reshape(-1, 2).T


def measure(played: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    """How many notes were ``played`` and ``found``, and the `MEASURES`, from 0 to 1."""
    counts = {"played": len(played), "found": len(found)}
    if not len(played) and not len(found):
        return counts | dict.fromkeys(MEASURES, 1.0)
    played_rows, found_rows = match(played, found)
    hits = len(played_rows)
    mean_count = (len(played) + len(found)) / 2
    return counts | {
        "precision": hits / max(1, len(found)),
        "recall": hits / max(1, len(played)),
        "f1": hits / mean_count,
        "f1_offset": match(played, found, offsets=True).shape[1] / mean_count,
        "f1_velocity": _close_velocities(played, played_rows, found[found_rows, VELOCITY]) / mean_count,
    }


def cells(measures: dict[str, Any]) -> list[str]:
    """The `MEASURES` as percentages, for a table."""
    return [f"{100 * measures[name]:.1f}" for name in MEASURES]


def _times_and_hertz(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return notes[:, TIMES], frequency(notes[:, KEY])


def _close_velocities(played: np.ndarray, rows: np.ndarray, found_velocities: np.ndarray) -> int:
    """How many of the matched notes have about the right velocity, once a straight line is fitted to them."""
    if not len(rows):
        return 0
    velocities = played[:, VELOCITY]
    wanted = (velocities[rows] - velocities.min()) / max(1, np.ptp(velocities))
    terms = np.column_stack([found_velocities, np.ones(len(rows))])
    fitted = terms @ np.linalg.lstsq(terms, wanted)[0]
    return int(np.count_nonzero(np.abs(fitted - wanted) < _VELOCITY_TOLERANCE))
