"""Musical time: time signatures, and the places and lengths that a score can show. Both are in ticks."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from shared.errors import InputError

TICKS = 144  # in a beat
MOST_BEATS = 12  # in a bar
_COUNTS = range(2, 13)
_UNITS = (2, 4, 8)
_QUARTERS_PER_WHOLE = 4
_PARTS_PER_COMPOUND_BEAT = 3


def _parts(*counts: int) -> np.ndarray:
    """The places in a beat that is divided evenly in any of those ways."""
    return np.unique([tick for count in counts for tick in range(0, TICKS, TICKS // count)])


SIMPLE_OFFSETS = _parts(16, 12)  # of a quarter: sixty-fourths, and triplets down to thirty-seconds
COMPOUND_OFFSETS = _parts(12, 9)  # of a dotted quarter: thirty-seconds, and triplet sixteenths
OFFSETS = np.union1d(SIMPLE_OFFSETS, COMPOUND_OFFSETS)
_SHORT_LENGTHS = (0, 9, 12, 16, 18, 24, 27, 32, 36, 48, 54, 60, 72, 84, 90, 96, 108, 120, 126)
_LENGTHS_IN_BEATS = (1, 7 / 6, 5 / 4, 4 / 3, 3 / 2, 5 / 3, 7 / 4, 2, 9 / 4, 7 / 3, 5 / 2, 8 / 3, 3, 7 / 2, 4, 5, 6, 8)
# The usual lengths of a note, and of the step from one strike to the next.
LENGTHS = np.array([*_SHORT_LENGTHS, *(round(beats * TICKS) for beats in _LENGTHS_IN_BEATS)])
UNUSUAL = len(LENGTHS)  # the class of every other length
_LENGTH_CLASSES = np.full(LENGTHS[-1] + 2, UNUSUAL)
_LENGTH_CLASSES[LENGTHS] = np.arange(len(LENGTHS))


def length_class(ticks: np.ndarray) -> np.ndarray:
    """Each length's index in `LENGTHS`, or `UNUSUAL`."""
    return _LENGTH_CLASSES.take(ticks, mode="clip")


@dataclass(frozen=True)
class Metre:
    """A time signature. The beat of 6/8, 9/8 and 12/8 is a dotted quarter."""

    count: int
    unit: int

    @classmethod
    def parse(cls, text: str) -> Metre:
        count, _, unit = text.partition("/")
        if count not in map(str, _COUNTS) or unit not in map(str, _UNITS):
            raise InputError(f"time signature {text}: expected 2 to 12 over 2, 4 or 8, as in 3/4")
        return cls(int(count), int(unit))

    @property
    def is_known(self) -> bool:
        """Whether `parse` would take it."""
        return self.count in _COUNTS and self.unit in _UNITS

    @property
    def compound(self) -> bool:
        return self.count in (6, 9, 12)

    @property
    def beats(self) -> int:
        return self.count // _PARTS_PER_COMPOUND_BEAT if self.compound else self.count

    @property
    def bar(self) -> int:
        """Its length in ticks."""
        return self.beats * TICKS

    @property
    def quarters(self) -> Fraction:
        """In one beat."""
        return Fraction(self.count * _QUARTERS_PER_WHOLE, self.unit * self.beats)

    @property
    def offsets(self) -> np.ndarray:
        """Where in a beat a note can start."""
        return COMPOUND_OFFSETS if self.compound else SIMPLE_OFFSETS

    def __str__(self) -> str:
        return f"{self.count}/{self.unit}"


# Those that are guessed.
METRES = tuple(map(Metre.parse, ("4/4", "2/2", "2/4", "3/4", "3/8", "6/8", "9/8", "12/8", "6/4", "3/2", "4/8", "5/4")))
