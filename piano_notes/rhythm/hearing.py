"""The keyboard model's mistakes, made on purpose: notes missed and added, and wrong ends and velocities.

The ranges reach from none, as in a MIDI file, to somewhat more than it makes on a strange piano.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.notation.answers import Role
from shared.data.augment import Range


@dataclass(frozen=True)
class Mistakes:
    faultless_share: float = 0.3
    missed: Range = (0, 0.07)  # of the notes, and twice as many in a chord
    added: Range = (0, 0.04)
    intervals: tuple[int, ...] = (12, 12, 19, -12, 0, 0, 1, -1, 2, -2)  # from a real note; 0 is struck again
    restrike: Range = (0.08, 0.6)  # seconds later
    softer_by: Range = (0, 30)
    onset_spread: float = 0.005
    end_spread: Range = (0, 0.35)  # of a length's logarithm
    cut_short: Range = (0, 0.3)  # of the notes, which are lost before they are damped,
    lost_after: Range = (0.15, 2.0)  # so many seconds in
    velocity_spread: Range = (0, 7)


_MISTAKES = Mistakes()


def misheard(rng: Generator, notes: np.ndarray) -> np.ndarray:
    """``notes`` are played ones, as `piano_notes.rhythm.pieces.NOTE` records."""
    if rng.random() < _MISTAKES.faultless_share:
        return notes
    is_in_chord = np.diff(notes["start"], prepend=-1) == 0
    is_kept = rng.random(len(notes)) > rng.uniform(*_MISTAKES.missed) * (1 + is_in_chord)
    is_kept[0] = True
    notes = np.concatenate([notes[is_kept], _strays(rng, notes)])
    count = len(notes)
    lengths = (notes["end"] - notes["onset"]) * np.exp(rng.normal(0, rng.uniform(*_MISTAKES.end_spread), count))
    is_lost = rng.random(count) < rng.uniform(*_MISTAKES.cut_short)
    lengths = np.where(is_lost, np.minimum(lengths, rng.uniform(*_MISTAKES.lost_after, count)), lengths)
    notes["onset"] += rng.normal(0, _MISTAKES.onset_spread, count)
    notes["end"] = notes["onset"] + lengths
    notes["velocity"] += rng.normal(0, rng.uniform(*_MISTAKES.velocity_spread), count)
    return notes


def _strays(rng: Generator, notes: np.ndarray) -> np.ndarray:
    strays = notes[rng.random(len(notes)) < rng.uniform(*_MISTAKES.added)]
    count = len(strays)
    intervals = rng.choice(_MISTAKES.intervals, count)
    strays["key"] += intervals
    strays["onset"] += (intervals == 0) * rng.uniform(*_MISTAKES.restrike, count)
    strays["end"] = strays["onset"] + rng.uniform(*_MISTAKES.restrike, count)
    strays["velocity"] -= rng.uniform(*_MISTAKES.softer_by, count)
    strays["role"] = Role.STRAY
    return strays
