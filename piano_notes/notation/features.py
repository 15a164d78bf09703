"""What the rhythm network is shown of a passage: a row of numbers for each strike, and one for each note.

Most are soft bins: a value between two of a row of centres is shared between them. Times are taken as logarithms,
since rhythm lies in their ratios.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from piano_notes.notation.metre import MOST_BEATS, Metre
from piano_notes.note_arrays import END, KEY, START, VELOCITY
from shared.pitch import HIGHEST_KEY, KEYS, LOWEST_KEY, OCTAVE

_SHORTEST = 0.02  # seconds
_GAP_AT_EDGE = 1.0
_NEARBY = 8  # strikes or notes on each side
_REPEATS = 12  # strikes within which a figure may come again
_HARMONY_SECONDS = (0.4, 1.0, 2.2)
_ONE_HAND = 7  # semitones within which the next note may be of the same line
_VELOCITY_UNIT = 12
_UNITS = (2, 4, 8)


class Bins(NamedTuple):
    first: float
    last: float
    size: int

    def of(self, values: np.ndarray) -> np.ndarray:
        """Shape (values, size)."""
        places = (values - self.first) * ((self.size - 1) / (self.last - self.first))
        places = places.clip(0, self.size - 1).astype(np.float32)
        return np.maximum(0, 1 - np.abs(places[:, None] - np.arange(self.size, dtype=np.float32)))


_LOG_GAP = Bins(-3.2, 1.6, 21)
_LOG_RATIO = Bins(-2.2, 2.2, 25)
_LOG_BEATS = Bins(-2.9, 2.1, 35)
_LOG_LENGTH = Bins(-3.0, 1.8, 13)
_LOG_HELD = Bins(-2.0, 2.8, 17)  # a length over the gap to the next strike
_REGISTER = Bins(LOWEST_KEY, HIGHEST_KEY, 16)
_LEAP = Bins(-14, 14, 15)
_INTERVAL = Bins(0, 20, 11)
_COUNT = Bins(0, 5, 6)
_SPAN = Bins(0, 9, 10)


@dataclass(frozen=True)
class Passage:
    """Notes as in `piano_notes.note_arrays`, strike by strike and upwards in each, with what is known of them."""

    notes: np.ndarray
    strike: np.ndarray  # of each note, counted from 0
    opens: bool  # the piece,
    closes: bool  # or else it goes on
    metre: Metre | None = None
    beat_seconds: float | None = None


def of(passage: Passage) -> dict[str, np.ndarray]:
    """The network's inputs: ``strikes`` (strikes, features), ``notes`` (notes, features) and each note's ``strike``."""
    strikes = _Strikes(passage)
    strike_columns = [*_timing(strikes, passage), *_keys(strikes), *_weight(strikes), *_known(strikes, passage)]
    return {
        "strikes": np.concatenate(strike_columns, axis=1, dtype=np.float32),
        "notes": np.concatenate(_notes(strikes, passage), axis=1, dtype=np.float32),
        "strike": passage.strike.astype(np.float32),
    }


class _Strikes:
    """What several features share. Arrays are by strike, but for ``keys``, ``log_lengths`` and ``loudness``."""

    def __init__(self, passage: Passage) -> None:
        notes = passage.notes
        self.number = passage.strike
        self.sizes = np.bincount(passage.strike)
        self.count = len(self.sizes)
        self.bottom = np.cumsum(self.sizes) - self.sizes  # the rows of its lowest note
        self.top = self.bottom + self.sizes - 1
        self.times = np.add.reduceat(notes[:, START], self.bottom) / self.sizes
        gaps = np.log(np.diff(self.times).clip(_SHORTEST))
        self.log_gap_before = np.append(np.log(_GAP_AT_EDGE), gaps)
        self.log_gap_after = np.append(gaps, np.log(_GAP_AT_EDGE))
        self.keys = notes[:, KEY].astype(int)
        self.log_lengths = np.log((notes[:, END] - notes[:, START]).clip(_SHORTEST))
        self.loudness = (notes[:, VELOCITY] - _nearby(notes[:, VELOCITY]).mean(axis=1)) / _VELOCITY_UNIT


def _nearby(values: np.ndarray, reach: int = _NEARBY) -> np.ndarray:
    """Each value with its neighbours, shape (values, 2 * reach + 1). The first and the last are repeated."""
    return values.take(np.arange(len(values))[:, None] + np.arange(-reach, reach + 1), mode="clip")


def _one_hot(classes: np.ndarray, size: int) -> np.ndarray:
    return classes[:, None] == np.arange(size)


def _in_beats(log_seconds: np.ndarray, passage: Passage) -> np.ndarray:
    """All zeros while the tempo is unknown."""
    if passage.beat_seconds is None:
        return np.zeros((len(log_seconds), _LOG_BEATS.size), np.float32)
    return _LOG_BEATS.of(log_seconds - np.log(passage.beat_seconds))


def _timing(strikes: _Strikes, passage: Passage) -> list[np.ndarray]:
    before = strikes.log_gap_before
    after = strikes.log_gap_after
    usual = np.median(_nearby(after), axis=1)
    return [
        np.column_stack([before, after, after - before]) / 2,
        _LOG_GAP.of(before),
        _LOG_GAP.of(after),
        _LOG_RATIO.of(after - before),
        _LOG_RATIO.of(after - usual),
        _in_beats(before, passage),
        _in_beats(after, passage),
    ]


def _keys(strikes: _Strikes) -> list[np.ndarray]:
    roll = np.zeros((strikes.count, KEYS), np.float32)
    roll[strikes.number, strikes.keys - LOWEST_KEY] = 1
    chroma = np.zeros((strikes.count, OCTAVE), np.float32)
    chroma[strikes.number, strikes.keys % OCTAVE] = 1
    columns: list[np.ndarray] = [roll / 2, chroma, _harmonic_change(strikes, chroma), _COUNT.of(strikes.sizes - 1)]
    for line in (strikes.keys[strikes.bottom], strikes.keys[strikes.top]):
        around = _nearby(line, _REPEATS)
        leaps = np.diff(line, prepend=line[0])
        columns += [
            _REGISTER.of(line),
            _one_hot(line % OCTAVE, OCTAVE),
            _LEAP.of(leaps),
            (around == line[:, None]) / 2,
            (_nearby(np.sign(leaps), _REPEATS) == np.sign(leaps)[:, None])[:, :_REPEATS] / 3,
            np.column_stack([line - around.min(axis=1), around.max(axis=1) - line]) / (2 * OCTAVE),
        ]
    return columns


def _harmonic_change(strikes: _Strikes, chroma: np.ndarray) -> np.ndarray:
    """How unlike the pitch classes just before each strike are to those from it on, over several lengths of time."""
    totals = np.cumsum(np.pad(chroma, ((1, 0), (0, 0))), axis=0)
    changes = []
    for seconds in _HARMONY_SECONDS:
        before = totals[:-1] - totals[np.searchsorted(strikes.times, strikes.times - seconds)]
        after = totals[np.searchsorted(strikes.times, strikes.times + seconds)] - totals[:-1]
        sizes = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
        changes.append(1 - 2 * (before * after).sum(axis=1) / sizes.clip(1))
    return np.column_stack(changes)


def _weight(strikes: _Strikes) -> list[np.ndarray]:
    """How loud and how long each strike's outer notes are."""
    columns = []
    for rows in (strikes.bottom, strikes.top):
        columns += [
            strikes.loudness[rows, None],
            _LOG_LENGTH.of(strikes.log_lengths[rows]),
            _LOG_HELD.of(strikes.log_lengths[rows] - strikes.log_gap_after),
        ]
    return columns


def _known(strikes: _Strikes, passage: Passage) -> list[np.ndarray]:
    edges = np.zeros((strikes.count, 2), np.float32)
    edges[0, 0] = passage.opens
    edges[-1, 1] = passage.closes
    metre = passage.metre
    beats = [metre is not None and metre.beats == count for count in range(2, MOST_BEATS)]
    units = [metre is not None and metre.unit == unit for unit in _UNITS]
    kinds = [metre is not None and metre.compound == compound for compound in (False, True)]
    return [2 * edges, np.tile([*beats, *units, *kinds], (strikes.count, 1))]


def _notes(strikes: _Strikes, passage: Passage) -> list[np.ndarray]:
    keys = strikes.keys
    number = strikes.number
    rows = np.arange(len(keys))
    below = rows - strikes.bottom[number]
    above = strikes.top[number] - rows
    intervals = np.diff(keys, prepend=0, append=0)
    around = _nearby(keys)
    span = np.searchsorted(strikes.times, passage.notes[:, END]) - number - 1
    return [
        _REGISTER.of(keys),
        _one_hot(keys % OCTAVE, OCTAVE),
        _COUNT.of(below),
        _COUNT.of(above),
        _INTERVAL.of(intervals[:-1]) * (below > 0)[:, None],
        _INTERVAL.of(intervals[1:]) * (above > 0)[:, None],
        _LEAP.of((keys - around.mean(axis=1)) / 2),
        _INTERVAL.of(keys - around.min(axis=1)),
        _INTERVAL.of(around.max(axis=1) - keys),
        strikes.loudness[:, None],
        _LOG_LENGTH.of(strikes.log_lengths),
        _LOG_HELD.of(strikes.log_lengths - strikes.log_gap_after[number]),
        _in_beats(strikes.log_lengths, passage),
        _SPAN.of(span),
        *_next_in_line(strikes, passage),
    ]


def _next_in_line(strikes: _Strikes, passage: Passage) -> list[np.ndarray]:
    """When the next note near each one's key comes, how far off it is, and whether the key itself comes again."""
    later = _nearby(np.arange(len(strikes.keys)), 2 * _NEARBY)[:, 2 * _NEARBY :]
    leaps = strikes.keys[later] - strikes.keys[:, None]
    steps = strikes.number[later] - strikes.number[:, None]
    is_near = (np.abs(leaps) <= _ONE_HAND) & (steps > 0)
    first = is_near.argmax(axis=1)[:, None]
    step = np.take_along_axis(steps, first, axis=1)[:, 0]
    log_wait = np.log((strikes.times[strikes.number + step] - strikes.times[strikes.number]).clip(_SHORTEST))
    has_one = is_near.any(axis=1, keepdims=True)
    return [
        _SPAN.of(step),
        _LEAP.of(2 * np.take_along_axis(leaps, first, axis=1)[:, 0]) * has_one,
        _LOG_RATIO.of(strikes.log_lengths - log_wait) * has_one,
        _in_beats(log_wait, passage) * has_one,
        np.column_stack([((leaps == 0) & (steps == step)).any(axis=1) for step in (1, 2, 3, 4)]),
    ]
