"""Key signatures, and the names of notes. Both are places on the line of fifths, where C is 0, G is 1 and F is -1."""

from typing import NamedTuple

import numpy as np

from piano_notes.notation.answers import FIFTHS, SHARPS
from piano_notes.notation.paths import steady_path
from shared.pitch import FIFTH, OCTAVE

LETTERS = "FCGDAEB"  # from -1
_SCALE_MIDDLE = 2  # the place of D, around which the white keys lie
_MINOR_THIRD = 3  # semitones from a minor key up to the major one with its signature
# Chosen on the choosing half of benchmarks/notation.py.
_KEY_CHANGE_COST = 120.0  # in log chances of strikes
_LEAST_LOG_CHANCE = -4.0
_DISTANCE_COST = 0.5  # for each fifth between a name and the middle of its signature's scale


class Pitch(NamedTuple):
    letter: str
    alteration: int  # semitones
    octave: int


def pitch(key: int, fifths: int) -> Pitch:
    alteration, letter = divmod(fifths + 1, len(LETTERS))
    return Pitch(LETTERS[letter], alteration, (key - alteration) // OCTAVE - 1)


def alteration_in(sharps: int, letter: str) -> int:
    """What a key signature does to a letter."""
    return -((LETTERS.index(letter) - sharps) // len(LETTERS))


def nearest_fifths(keys: np.ndarray | int, centre: np.ndarray | int) -> np.ndarray:
    """Of the names that the keys can have, those nearest ``centre``."""
    lowest = np.asarray(centre) - OCTAVE // 2 + 1
    return (FIFTH * np.asarray(keys) - lowest) % OCTAVE + lowest


def sharps_of(key_number: int) -> int:
    """From -6 to 5. pretty_midi numbers the major keys from C, and then the minor ones."""
    is_minor, tonic = divmod(key_number, OCTAVE)
    return int(nearest_fifths(tonic + _MINOR_THIRD * is_minor, centre=-1))


def signatures(log_chances: np.ndarray, bar_of_strike: np.ndarray, bars: int) -> np.ndarray:
    """The sharps of each bar, from the network's ``sharps``."""
    fits = np.zeros((bars, len(SHARPS)))
    np.add.at(fits, bar_of_strike, log_chances.clip(_LEAST_LOG_CHANCE))
    return SHARPS[steady_path(fits, _KEY_CHANGE_COST)]


def spell(keys: np.ndarray, log_chances: np.ndarray, sharps: np.ndarray, believed_sharps: np.ndarray) -> np.ndarray:
    """Each note's name under its signature. The network may have believed in the same key by its other name."""
    centres = sharps + _SCALE_MIDDLE
    names = nearest_fifths(keys, centres)[:, None] + OCTAVE * np.arange(-1, 2)
    shifts = OCTAVE * np.trunc((believed_sharps - sharps) / (OCTAVE - 2)).astype(int)
    columns = (names + shifts[:, None] - FIFTHS[0]).clip(0, len(FIFTHS) - 1)
    fits = np.take_along_axis(log_chances, columns, axis=1).clip(2 * _LEAST_LOG_CHANCE)
    fits = fits - _DISTANCE_COST * np.abs(names - centres[:, None])
    fits[(names < FIFTHS[0]) | (names > FIFTHS[-1])] = -np.inf
    return names[np.arange(len(keys)), fits.argmax(axis=1)]
