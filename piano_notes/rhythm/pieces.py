"""Music whose score is known, as training needs it."""

from dataclasses import dataclass, replace

import numpy as np

from piano_notes.notation.metre import Metre
from shared.pitch import FIFTH, HIGHEST_KEY, LOWEST_KEY, OCTAVE

UNKNOWN = -99
_MOST_SHARPS = 6
NOTE = np.dtype(
    [
        ("start", float),  # in ticks from a bar line
        ("length", float),
        ("key", np.int16),
        ("hand", np.int8),
        ("fifths", np.int8),
        ("sharps", np.int8),
        ("role", np.int8),
        ("staccato", bool),
        # How it is played, in seconds.
        ("onset", float),
        ("end", float),
        ("velocity", float),
    ]
)


@dataclass(frozen=True)
class Piece:
    """Bars of one metre. ``notes`` are `NOTE` records in order of their start."""

    notes: np.ndarray
    metre: Metre
    beat_seconds: float | None = None  # where the score gives a tempo
    sequenced: bool = False  # it comes with its own playing, and its lengths are those that were played
    swing: bool = False


def new_notes(count: int, **columns: object) -> np.ndarray:
    """`NOTE` records, in order of start and key. Other columns are 0."""
    notes = np.zeros(count, NOTE)
    for name, values in columns.items():
        notes[name] = values
    notes = notes[(notes["key"] >= LOWEST_KEY) & (notes["key"] <= HIGHEST_KEY)]
    return notes[np.lexsort((notes["key"], notes["start"]))]


def transposed(piece: Piece, fifths: int) -> Piece:
    """Moved along the circle of fifths, to the nearest octave. It stays if its signature would get too full."""
    notes = piece.notes.copy()
    is_known = notes["sharps"] != UNKNOWN
    notes["key"] += (FIFTH * fifths + OCTAVE // 2) % OCTAVE - OCTAVE // 2
    notes["sharps"][is_known] += fifths
    notes["fifths"][notes["fifths"] != UNKNOWN] += fifths
    is_on_keyboard = notes["key"].min() >= LOWEST_KEY and notes["key"].max() <= HIGHEST_KEY
    is_readable = (np.abs(notes["sharps"][is_known]) <= _MOST_SHARPS).all()
    return replace(piece, notes=notes) if is_on_keyboard and is_readable else piece
