"""The written start and end of each note, in ticks."""

from dataclasses import dataclass

import numpy as np

from piano_notes.notation.answers import HANDS, Ending, Role
from piano_notes.notation.metre import LENGTHS, TICKS, Metre, length_class
from piano_notes.notation.rhythm import Rhythm
from piano_notes.note_arrays import KEY


@dataclass(frozen=True)
class Weights:
    """Beside the log chance of a value. Chosen on the choosing half of benchmarks/notation.py."""

    ending: float = 0.5
    chord: float = 3.0  # of the mean fit of what the hand plays with it
    on_strike: float = 1.0  # for ending where any note starts,
    on_beat: float = 0.5  # and on a beat
    least_log_chance: float = -7.0


WEIGHTS = Weights()
_START_VOTES = 3  # for the division of a beat, where an end has one


@dataclass(frozen=True)
class Division:
    """Each ``cell`` of a hand's ticks is divided by twos, into ``plain`` ticks, or else into ``triplet`` ticks."""

    cell: int
    plain: int
    triplet: int

    @classmethod
    def of(cls, metre: Metre) -> Division:
        return cls(TICKS // 3, TICKS // 12, TICKS // 9) if metre.compound else cls(TICKS, TICKS // 16, TICKS // 12)


def spans(rhythm: Rhythm, weights: Weights = WEIGHTS) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends. An ornament has those of its note."""
    starts = rhythm.places.copy()
    ends = rhythm.places.copy()
    is_ornament = np.isin(rhythm.roles, (Role.IN_TRILL, Role.GRACE))
    for hand in HANDS:
        rows = np.flatnonzero((rhythm.hands == hand) & ~is_ornament)
        if len(rows):
            own_ends = starts[rows] + _values(rhythm, rows, weights)
            starts[rows], ends[rows] = _divided(starts[rows], own_ends, Division.of(rhythm.metre))
    starts[is_ornament] = starts[rhythm.owners[is_ornament]]
    ends[is_ornament] = ends[rhythm.owners[is_ornament]]
    return starts, ends


def _values(rhythm: Rhythm, rows: np.ndarray, weights: Weights) -> np.ndarray:
    """For one hand's notes, the likeliest of the usual lengths and of the one that reaches the hand's next note."""
    chances = rhythm.reading.log_chances
    starts = rhythm.places[rows]
    onsets, chord, sizes = np.unique(starts, return_inverse=True, return_counts=True)
    last_bar_line = (rhythm.places.max() // rhythm.metre.bar + 1) * rhythm.metre.bar
    to_next = np.diff(onsets, append=last_bar_line)[chord]
    values = np.column_stack([np.tile(LENGTHS[1:], (len(rows), 1)), to_next])
    ends = starts[:, None] + values
    endings = Ending.AT + np.sign(values - to_next[:, None])

    fits = np.take_along_axis(chances["value"][rows], length_class(values), axis=1).clip(weights.least_log_chance)
    fits += weights.ending * np.take_along_axis(chances["ending"][rows], endings, axis=1).clip(weights.least_log_chance)
    fits += weights.on_strike * np.isin(ends, [*np.unique(rhythm.places), last_bar_line])
    fits += weights.on_beat * (ends % TICKS == 0)
    chord_fits = np.zeros((len(onsets), values.shape[1]), np.float32)
    np.add.at(chord_fits, chord, fits)
    fits += weights.chord * (chord_fits / sizes[:, None])[chord]
    chosen = values[np.arange(len(rows)), fits.argmax(axis=1)]
    return np.minimum(chosen, _until_struck_again(starts, rhythm.notes[rows, KEY], last_bar_line))


def _until_struck_again(starts: np.ndarray, keys: np.ndarray, last: int) -> np.ndarray:
    order = np.lexsort((starts, keys))
    waits = np.diff(starts[order])
    is_again = (np.diff(keys[order]) == 0) & (waits > 0)
    limits = last - starts
    limits[order[:-1][is_again]] = waits[is_again]
    return limits


def _divided(starts: np.ndarray, ends: np.ndarray, division: Division) -> tuple[np.ndarray, np.ndarray]:
    """Moved so that each cell is either plain or a triplet, as most of its notes say."""
    ticks = np.concatenate([starts, ends])
    _, cell = np.unique(ticks // division.cell, return_inverse=True)
    for_triplet = (ticks % division.triplet == 0).astype(int) - (ticks % division.plain == 0)
    votes = np.bincount(cell, for_triplet * np.repeat([_START_VOTES, 1], len(starts)))
    grids = np.where(votes > 0, division.triplet, division.plain)[cell]
    moved_starts = starts // grids[: len(starts)] * grids[: len(starts)]
    moved_ends = ends // grids[len(starts) :] * grids[len(starts) :]
    return moved_starts, np.where(moved_ends > moved_starts, moved_ends, moved_starts + grids[: len(starts)])
