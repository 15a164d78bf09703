"""Many notes as one array, shape (notes, 4): start and end in seconds, key, and velocity from 1 to 127."""

from collections.abc import Sequence

import numpy as np

from piano_notes.notes import MAX_VELOCITY, Note
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

START, END, KEY, VELOCITY = COLUMNS = range(4)
TIMES = [START, END]
_FASTEST_REPETITION = 0.06  # seconds, of a real action


def as_array(notes: Sequence[Note]) -> np.ndarray:
    """Shape (notes, 4), in the same order."""
    rows = [(note.start, note.end, note.midi, note.velocity) for note in notes]
    return np.reshape(rows, (-1, len(COLUMNS)))


def no_notes() -> np.ndarray:
    return as_array([])


def playable(notes: np.ndarray, *, gap: float = _FASTEST_REPETITION) -> np.ndarray:
    """The notes on the keyboard that are ``gap`` seconds after their key's last strike, in order of time.

    Each ends no later than its key's next strike.
    """
    notes = notes[(notes[:, KEY] >= LOWEST_KEY) & (notes[:, KEY] <= HIGHEST_KEY)]
    notes = notes[np.lexsort((notes[:, START], notes[:, KEY]))]
    is_first_of_its_key = np.diff(notes[:, KEY], prepend=0) != 0
    comes_late_enough = np.diff(notes[:, START], prepend=0) >= gap
    notes = notes[is_first_of_its_key | comes_late_enough]
    struck_again = np.flatnonzero(np.diff(notes[:, KEY]) == 0)
    notes[struck_again, END] = np.minimum(notes[struck_again, END], notes[struck_again + 1, START])
    notes[:, VELOCITY] = notes[:, VELOCITY].clip(1, MAX_VELOCITY)
    return notes[np.argsort(notes[:, START], kind="stable")]
