"""The user's score, as far as following a take needs it. Places and lengths are in quarters, repeats not unfolded."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shared.pitch import OCTAVE, note_name

MOST_MEGABYTES = 20  # also after unzipping
MOST_NOTES = 40_000
MOST_BARS = 10_000
_DECIMALS = 4  # of a place


class Kind(IntEnum):
    PLAIN = 0
    ORNAMENTED = 1  # its neighbours may be played with it, any number of times
    GRACE = 2
    SMALL = 3  # or hidden
    SOUNDING = 4  # already: tied over, or also in another voice


NOTE = np.dtype(
    [("start", float), ("length", float), ("key", int), ("hand", int), ("bar", int), ("kind", int), ("fermata", bool)]
)


class Bar(NamedTuple):
    number: int  # as printed
    start: float
    end: float
    beat: float


@dataclass(frozen=True)
class Score:
    """``notes`` are `NOTE` records in the file's order, whose ``bar`` counts from 0.

    ``jumps`` are the pairs of bars that a repeat sign, an ending, a da capo or a coda lets follow each other.
    """

    notes: np.ndarray
    bars: Sequence[Bar]
    jumps: frozenset[tuple[int, int]] = frozenset()
    names: Sequence[str] = ()  # of its notes, such as Db, where the file spells them

    @cached_property
    def is_required(self) -> np.ndarray:
        return self.notes["kind"] <= Kind.ORNAMENTED

    def name(self, key: int, near: int) -> str:
        """Such as ``Db4``: a key as the score spells it, nearest to that row."""
        rows = np.flatnonzero(self.notes["key"] % OCTAVE == key % OCTAVE)
        if not self.names or not len(rows):
            return note_name(key)
        name = self.names[rows[np.abs(rows - near).argmin()]]
        natural = key - name.count("#") + name.count("b")
        return f"{name}{natural // OCTAVE - 1}"


def new_notes(rows: Sequence[tuple[float, float, int, int, int, Kind, bool]]) -> np.ndarray:
    """`NOTE` records. Of a key that two voices strike together, one counts."""
    notes = np.array(rows, NOTE)
    notes["start"] = notes["start"].round(_DECIMALS)
    required = np.flatnonzero(notes["kind"] <= Kind.ORNAMENTED)
    required = required[np.argsort(-notes["kind"][required], kind="stable")]
    _, first = np.unique(notes[["start", "key"]][required], return_index=True)
    notes["kind"][np.delete(required, first)] = Kind.SOUNDING
    return notes
