"""Many notes as one array, shape (notes, 4): start and end in seconds, key, and velocity from 1 to 127."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from piano_notes.notes import MAX_VELOCITY, Note
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

START, END, KEY, VELOCITY = COLUMNS = range(4)
RELEASE = len(COLUMNS)  # a further column in `Playing`: when the key came up
TIMES = [START, END]
_FASTEST_REPETITION = 0.06  # seconds, of a real action


class Playing(NamedTuple):
    """What hands and foot do."""

    notes: np.ndarray  # (notes, 5)
    pedal: np.ndarray  # (presses, 2): start and end, in order

    @classmethod
    def of(cls, held: np.ndarray, pedal: np.ndarray | None = None) -> Playing:
        """From notes that end when their keys come up. Those that the pedal catches then last until it is up."""
        pedal = np.zeros((0, len(TIMES))) if pedal is None else pedal
        notes = np.column_stack([held[:, :RELEASE], held[:, END]])
        last_lifts = np.append(-np.inf, pedal[:, END])[np.searchsorted(pedal[:, START], held[:, END])]
        notes[:, END] = np.maximum(notes[:, END], last_lifts)
        return cls(notes, pedal)

    def retimed(self, clock: Callable[[np.ndarray], np.ndarray]) -> Playing:
        """With every time passed through ``clock``."""
        notes = self.notes.copy()
        notes[:, [*TIMES, RELEASE]] = clock(notes[:, [*TIMES, RELEASE]])
        return Playing(notes, clock(self.pedal))

    def during(self, start: float, end: float) -> Playing:
        """The notes and presses that reach into those seconds."""
        return Playing(*(rows[(rows[:, END] > start) & (rows[:, START] < end)] for rows in self))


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
