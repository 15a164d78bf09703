"""A made-up pianist, from metronomic to very free, who turns a piece's places into times.

A spread is a standard deviation: of a logarithm where it is about tempo, and otherwise in seconds or velocity. At a
freedom of 1 they are about those of the 88 performances in the Vienna 4x22 corpus. The shares are guesses.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.notation.answers import HANDS, LEFT, RIGHT, Role
from piano_notes.notation.metre import TICKS
from piano_notes.rhythm.pieces import Piece
from shared.data.augment import Range, log_uniform
from shared.pitch import MIDDLE_C, OCTAVE


@dataclass(frozen=True)
class Timing:
    freedom: Range = (0.15, 1.3)
    drift_spread: float = 0.13  # every two bars
    beat_spread: float = 0.08
    step_spread: float = 0.07
    habit_spread: float = 0.07  # of each place in the bar, the same in every bar
    sequenced_share: float = 0.6  # of those spreads, where the piece has its own rubato
    breath_share: float = 0.2  # of the bar lines, before which the player takes time,
    breath: float = 0.45  # up to so much,
    breath_beats: Range = (0.3, 2)  # over so many beats
    final_slowing: Range = (0, 0.7)  # over the last bar
    long_gap_power: Range = (-0.1, 0.04)  # below 0, long gaps are cut short and quick notes spread out
    hesitant_share: float = 0.12  # of the performances
    hesitations: tuple[float, float] = (0.002, 0.025)  # a strike, in others and in those
    hesitation: Range = (0.15, 2.5)  # seconds
    strike_spread: Range = (0.003, 0.014)
    note_spread: Range = (0.004, 0.018)
    left_hand_spread: float = 0.018
    rolled_share: Range = (0, 0.25)  # of the wide chords
    roll: Range = (0.02, 0.07)  # seconds a note
    swing: Range = (0.59, 0.7)  # of a beat, at which its second half comes


@dataclass(frozen=True)
class Touch:
    level: Range = (45, 85)
    flat_share: float = 0.08  # of the performances, with one velocity
    phrase_spread: Range = (3, 13)
    note_spread: Range = (3, 8)
    accent: Range = (0, 5)  # on a downbeat, and half as much on a beat
    melody: Range = (0, 16)
    long_note: Range = (0, 5)  # for each doubling of its length
    legato: Range = (0.85, 1.15)  # of the written length
    detached: Range = (0.25, 0.85)
    detached_share: Range = (0, 0.7)  # of the bars, for each hand and each length of note
    length_spread: float = 0.18
    staccato: Range = (0.05, 0.18)  # seconds
    exact_length: Range = (0.8, 1.0)
    dry_share: float = 0.3  # of the performances, without pedal
    pedal_share: Range = (0.2, 1.0)  # of the bars
    changes: Range = (0.1, 0.9)  # the chance of a fresh pedal on a beat with a new bass note
    pedal_lag: Range = (-0.03, 0.12)
    own_pedal_share: float = 0.6  # of the sequenced pieces


@dataclass(frozen=True)
class Ornaments:
    added_share: float = 0.3  # of the performances, which get trills that the score lacks
    trills: Range = (0, 0.08)  # of the right hand's longer notes
    shortest: float = 0.2  # seconds, of a note that can bear one
    mordent_share: float = 0.5
    from_above_share: float = 0.4
    trill_gap: Range = (0.055, 0.11)
    grace_gap: Range = (0.05, 0.14)


_TIMING = Timing()
_TOUCH = Touch()
_ORNAMENTS = Ornaments()
_WIDE_CHORD = 4  # notes
_MORDENT_NOTES = 3
_SHORTEST = 0.03  # seconds


@dataclass(frozen=True)
class Clock:
    """When each place is played."""

    places: np.ndarray
    seconds: np.ndarray

    def at(self, places: np.ndarray) -> np.ndarray:
        return np.interp(places, self.places, self.seconds)


def play(rng: Generator, piece: Piece, beat_seconds: float, *, closes: bool, exact: bool) -> np.ndarray:
    """The piece's notes with their ``onset``, ``end`` and ``velocity``, and those of its trills. In no order."""
    notes = piece.notes.copy()
    freedom = 0 if exact else rng.uniform(*_TIMING.freedom)
    clock = _clock(rng, piece, beat_seconds, freedom, closes)
    notes["onset"] = clock.at(notes["start"])
    written_seconds = clock.at(notes["start"] + notes["length"]) - notes["onset"]
    if not piece.sequenced or exact:
        notes["velocity"] = _velocities(rng, piece)
    else:
        notes["velocity"] += rng.normal(0, rng.uniform(*_TOUCH.note_spread), len(notes))
    if exact:
        notes["end"] = notes["onset"] + written_seconds * rng.uniform(*_TOUCH.exact_length)
    else:
        notes["onset"] += _unevenness(rng, notes, freedom)
        notes["end"] = notes["onset"] + _held_seconds(rng, piece, written_seconds)
    if not piece.sequenced:
        _play_graces(rng, notes)
        notes = _with_trills(rng, notes, written_seconds)
    if piece.sequenced and rng.random() < _TOUCH.own_pedal_share:
        damped = np.interp(piece.notes["end"], np.sort(piece.notes["onset"]), np.sort(notes["onset"]))
        notes["end"] = np.maximum(notes["end"], damped * (piece.notes["end"] > _released(piece) + _SHORTEST))
    elif rng.random() > (1 - _TOUCH.dry_share if exact else _TOUCH.dry_share):
        notes["end"] = _pedalled(rng, piece, clock, notes["end"])
    notes["end"] = np.maximum(notes["end"], notes["onset"] + _SHORTEST)
    return notes


def _released(piece: Piece) -> np.ndarray:
    """When the keys of a sequenced piece came up, in its own time."""
    notes = piece.notes
    return np.interp(notes["start"] + notes["length"], notes["start"], notes["onset"])


def _wandering(rng: Generator, places: np.ndarray, every: float, spread: float) -> np.ndarray:
    """A random curve with a corner ``every`` so many ticks."""
    corners = np.arange(places.min() - every * rng.random(), places.max() + every, every)
    return np.interp(places, corners, rng.normal(0, spread, len(corners)))


def _clock(rng: Generator, piece: Piece, beat_seconds: float, freedom: float, closes: bool) -> Clock:
    notes = piece.notes
    bar = piece.metre.bar
    starts, first_rows = np.unique(notes["start"], return_index=True)
    places = np.append(starts, max((notes["start"] + notes["length"]).max(), starts[-1] + 1))
    gaps = np.diff(_swung(rng, places) if piece.swing else places)
    if piece.sequenced and freedom:
        own = np.diff(notes["onset"][first_rows]).clip(1e-4)
        gaps[:-1] = own * gaps[:-1].sum() / own.sum()
        freedom *= _TIMING.sequenced_share
    _, place_in_bar = np.unique(starts % bar, return_inverse=True)
    _, beat = np.unique(starts // TICKS, return_inverse=True)
    slowing = _wandering(rng, starts, 2 * bar, _TIMING.drift_spread)
    slowing += rng.normal(0, _TIMING.beat_spread, len(starts))[beat]
    slowing += rng.normal(0, _TIMING.step_spread, len(starts))
    slowing += rng.normal(0, _TIMING.habit_spread, len(starts))[place_in_bar]
    slowing += _breaths(rng, places[1:], bar)
    slowing += rng.uniform(*_TIMING.long_gap_power) * np.log(gaps / np.median(gaps))
    if closes:
        slowing += rng.uniform(*_TIMING.final_slowing) * (1 + (starts - starts[-1]) / bar).clip(0)
    seconds = gaps / TICKS * beat_seconds * np.exp(freedom * slowing)
    hesitations = _TIMING.hesitations[rng.random() < _TIMING.hesitant_share]
    shortest, longest = np.log(_TIMING.hesitation)
    pauses = np.exp(rng.uniform(shortest, longest, len(starts)))
    seconds += pauses * (rng.random(len(starts)) < hesitations)
    return Clock(places, np.append(0, np.cumsum(seconds)))


def _swung(rng: Generator, places: np.ndarray) -> np.ndarray:
    beats, offsets = np.divmod(places, TICKS)
    is_second_half = offsets == TICKS / 2
    return np.where(is_second_half, TICKS * (beats + rng.uniform(*_TIMING.swing)), places)


def _breaths(rng: Generator, arrivals: np.ndarray, bar: int) -> np.ndarray:
    """How much slower the step to each place is, for coming just before the end of a phrase."""
    line = np.ceil(arrivals / bar).astype(int)
    beats_left = (line * bar - arrivals) / TICKS
    count = line.max() + 1
    depths = rng.uniform(0, _TIMING.breath, count) * (rng.random(count) < _TIMING.breath_share)
    return depths[line] * np.exp(-beats_left / log_uniform(rng, *_TIMING.breath_beats))


def _unevenness(rng: Generator, notes: np.ndarray, freedom: float) -> np.ndarray:
    """Seconds by which each note is late."""
    _, first_rows, strike, sizes = np.unique(notes["start"], True, True, True)
    late = rng.normal(0, rng.uniform(*_TIMING.strike_spread), len(sizes))[strike]
    late += rng.normal(0, log_uniform(rng, *_TIMING.note_spread), len(notes))
    late += rng.normal(0, freedom**2 * _TIMING.left_hand_spread, len(sizes))[strike] * (notes["hand"] == LEFT)
    is_rolled = (sizes >= _WIDE_CHORD) & (rng.random(len(sizes)) < rng.uniform(*_TIMING.rolled_share) ** 2)
    from_the_top = first_rows[strike] + sizes[strike] - 1 - np.arange(len(notes))
    return late - is_rolled[strike] * (from_the_top - 1) * rng.uniform(*_TIMING.roll)


def _velocities(rng: Generator, piece: Piece) -> np.ndarray:
    notes = piece.notes
    velocities = np.full(len(notes), rng.uniform(*_TOUCH.level))
    if rng.random() < _TOUCH.flat_share:
        return velocities
    is_top = (np.diff(notes["start"], append=np.inf) > 0) & (notes["hand"] == RIGHT)
    stress = ((notes["start"] % piece.metre.bar == 0) * 1.0 + (notes["start"] % TICKS == 0)) / 2
    velocities += _wandering(rng, notes["start"], piece.metre.bar, rng.uniform(*_TOUCH.phrase_spread))
    velocities += rng.normal(0, rng.uniform(*_TOUCH.note_spread), len(notes))
    velocities += rng.uniform(*_TOUCH.accent) * stress
    velocities += rng.uniform(*_TOUCH.melody) * (is_top + (notes["key"] - MIDDLE_C) / (4 * OCTAVE))
    return velocities + rng.uniform(*_TOUCH.long_note) * np.log2(notes["length"].clip(TICKS / 4, 2 * TICKS) / TICKS)


def _held_seconds(rng: Generator, piece: Piece, written_seconds: np.ndarray) -> np.ndarray:
    """A hand plays the notes of one length alike for a while: legato, or detached. Long notes are mostly held."""
    notes = piece.notes
    stretch = notes["start"] // (piece.metre.bar * rng.integers(1, 9))
    _, group = np.unique((stretch * len(HANDS) + notes["hand"]) * TICKS**2 + notes["length"], return_inverse=True)
    count = group.max() + 1
    chance = rng.uniform(*_TOUCH.detached_share) / written_seconds.clip(0.5) / 2
    is_detached = rng.random(count)[group] < chance
    shares = np.where(is_detached, rng.uniform(*_TOUCH.detached, count)[group], rng.uniform(*_TOUCH.legato))
    spread = _TOUCH.length_spread * rng.uniform(0.3, 1.3) / written_seconds.clip(1)
    held = written_seconds * shares * np.exp(rng.normal(0, spread, len(notes)))
    return np.where(notes["staccato"], np.minimum(held, rng.uniform(*_TOUCH.staccato)), held)


def _play_graces(rng: Generator, notes: np.ndarray) -> None:
    """Before the place of their note, one after another, in place."""
    rows = np.flatnonzero(notes["role"] == Role.GRACE)
    left_to_play = np.searchsorted(notes["start"][rows], notes["start"][rows], "right") - np.arange(len(rows))
    gap = rng.uniform(*_ORNAMENTS.grace_gap)
    notes["onset"][rows] -= gap * left_to_play / np.sqrt((left_to_play / _MORDENT_NOTES).clip(1))
    notes["end"][rows] = notes["onset"][rows] + gap


def _with_trills(rng: Generator, notes: np.ndarray, written_seconds: np.ndarray) -> np.ndarray:
    can_bear_one = (written_seconds > _ORNAMENTS.shortest) & (notes["role"] != Role.GRACE)
    notes["role"][~can_bear_one & (notes["role"] == Role.TRILLED)] = Role.PLAIN
    if rng.random() < _ORNAMENTS.added_share:
        is_top = (np.diff(notes["start"], append=np.inf) > 0) & (notes["hand"] == RIGHT)
        is_added = rng.random(len(notes)) < rng.uniform(*_ORNAMENTS.trills) * written_seconds.clip(0, 2)
        notes["role"][can_bear_one & is_top & is_added] = Role.TRILLED
    trills = []
    for row in np.flatnonzero(notes["role"] == Role.TRILLED):
        gap = rng.uniform(*_ORNAMENTS.trill_gap)
        count = max(_MORDENT_NOTES, int(written_seconds[row] / gap))
        neighbour = rng.integers(1, 3)
        if rng.random() < _ORNAMENTS.mordent_share:
            count = _MORDENT_NOTES
            neighbour *= rng.choice((-1, 1))
        written = int(count > _MORDENT_NOTES and rng.random() < _ORNAMENTS.from_above_share)
        trill = np.repeat(notes[row], count)
        trill["key"] += neighbour * ((np.arange(count) + written) % 2)
        trill["onset"] += gap * (np.arange(count) + rng.normal(0, _TIMING.step_spread, count))
        trill["end"][:-1] = trill["onset"][1:]
        notes[row] = trill[written]
        trill["role"] = Role.IN_TRILL
        trills.append(np.delete(trill, written))
    return np.concatenate([notes, *trills])


def _pedalled(rng: Generator, piece: Piece, clock: Clock, releases: np.ndarray) -> np.ndarray:
    """When each note is damped. The pedal is changed on most bar lines, and on some other beats."""
    notes = piece.notes
    bar = piece.metre.bar
    starts, first_rows = np.unique(notes["start"], return_index=True)
    is_new_bass = np.diff(notes["key"][first_rows], prepend=0) % OCTAVE != 0
    eagerness = rng.uniform(*_TOUCH.changes)
    chances = np.where(starts % TICKS == 0, eagerness, eagerness**2 / 3) * np.where(is_new_bass, 1, 0.4)
    chances[starts % bar == 0] = 0.85
    changes = clock.at(starts[rng.random(len(starts)) < chances])
    changes = np.append(changes + rng.uniform(*_TOUCH.pedal_lag, len(changes)), clock.seconds[-1])
    changes.sort()
    is_down = rng.random(len(changes)) < rng.uniform(*_TOUCH.pedal_share)
    # What is let go about a change of pedal is not caught by the next.
    next_change = np.searchsorted(changes, releases - _TOUCH.pedal_lag[1]).clip(0, len(changes) - 1)
    return np.where(is_down[next_change], np.maximum(releases, changes[next_change]), releases)
