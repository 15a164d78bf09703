"""What the training pianos play, as in `piano_notes.note_arrays`.

The ranges are guesses, wide enough for beginners and for concerts. Times are in seconds, and keys in semitones. A
spread is a standard deviation.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard.composing import Row, made_up_music
from piano_notes.note_arrays import COLUMNS, END, KEY, RELEASE, START, TIMES, VELOCITY, Playing, playable
from shared.data.augment import Range, log_uniform, pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE

_PERFORMANCE_SHARE = 0.52
_LONE_CHORD_SHARE = 0.24  # the rest is made-up music
_VELOCITIES = (15, 125)


@dataclass(frozen=True)
class Excerpts:
    speed: Range = (0.75, 1.6)
    transposition_spread: float = 4
    mean_velocity: Range = (36, 85)
    velocity_spread: Range = (2, 7)
    timing_spread: Range = (0.001, 0.014)
    articulation: Range = (0.7, 1.2)  # a factor on how long keys are held
    unpedalled_share: float = 0.12
    earliest_start: float = -1


@dataclass(frozen=True)
class LoneChords:
    mean_pause: Range = (0.1, 1.5)
    first_pause: float = 0.3  # beyond that, at most
    late_start_share: float = 0.8  # the others are struck at once
    sizes: tuple[int, ...] = (1, 1, 2, 3, 3, 4, 5)
    top_share: float = 0.1  # that are one of the top keys, which music seldom reaches
    top_keys: int = 6
    scattered_share: float = 0.45  # anywhere on the keyboard
    close_share: float = 0.35  # within an octave. The rest are one key with others that its partials hide
    any_register_share: float = 0.5  # of the close ones
    middle_register: tuple[int, int] = (45, 75)
    hidden_intervals: tuple[int, ...] = (-12, 7, 12, 12, 19, 24, 28)
    short_share: float = 0.35
    short: Range = (0.05, 0.5)
    long: Range = (0.4, 3)
    velocity: Range = (35, 115)
    velocity_spread: float = 6
    timing_spreads: tuple[float, ...] = (0, 0.01)


EXCERPTS = Excerpts()
LONE_CHORDS = LoneChords()


def random_music(rng: Generator, performances: Sequence[Playing], seconds: float) -> Playing:
    """About ``seconds`` of one of the ``performances``, of made-up music, or of chords on their own."""
    kind = rng.random()
    if kind < _PERFORMANCE_SHARE and performances:
        notes, pedal = _excerpt(rng, pick(rng, performances), seconds)
    elif kind < 1 - _LONE_CHORD_SHARE:
        notes, pedal = made_up_music(rng, seconds)
    else:
        notes, pedal = Playing.of(np.reshape(list(_lone_chords(rng, seconds)), (-1, len(COLUMNS))))
    notes[:, VELOCITY] = notes[:, VELOCITY].clip(*_VELOCITIES)
    return Playing(playable(notes), pedal)


def _excerpt(rng: Generator, performance: Playing, seconds: float) -> Playing:
    speed = log_uniform(rng, *EXCERPTS.speed)
    start = rng.uniform(0, max(0, performance.notes[-1, START] - seconds * speed))
    excerpt = performance.during(start, start + seconds * speed)
    notes, pedal = excerpt.retimed(lambda times: (times - start) / speed)
    notes = notes[notes[:, START] > EXCERPTS.earliest_start]
    notes[:, END] = notes[:, START] + (notes[:, RELEASE] - notes[:, START]) * rng.uniform(*EXCERPTS.articulation)
    notes[:, TIMES] += rng.normal(0, rng.uniform(*EXCERPTS.timing_spread), (len(notes), 1))
    notes[:, KEY] += round(rng.normal(0, EXCERPTS.transposition_spread))
    louder_by = rng.uniform(*EXCERPTS.mean_velocity) - performance.notes[:, VELOCITY].mean()
    notes[:, VELOCITY] += louder_by + rng.normal(0, rng.uniform(*EXCERPTS.velocity_spread), len(notes))
    return Playing.of(notes, None if rng.random() < EXCERPTS.unpedalled_share else pedal)


def _lone_chords(rng: Generator, seconds: float) -> Iterator[Row]:
    mean_pause = log_uniform(rng, *LONE_CHORDS.mean_pause)
    time = rng.uniform(0, LONE_CHORDS.first_pause + mean_pause)
    if rng.random() >= LONE_CHORDS.late_start_share:
        time = 0
    while time < seconds:
        keys = _chord_keys(rng)
        is_short = rng.random() < LONE_CHORDS.short_share
        length = log_uniform(rng, *LONE_CHORDS.short) if is_short else rng.uniform(*LONE_CHORDS.long)
        velocity = rng.uniform(*LONE_CHORDS.velocity)
        timing_spread = rng.choice(LONE_CHORDS.timing_spreads)
        for key in keys:
            start = time + rng.normal(0, timing_spread)
            yield start, time + length, key, velocity + rng.normal(0, LONE_CHORDS.velocity_spread)
        time += length + rng.exponential(mean_pause)


def _chord_keys(rng: Generator) -> np.ndarray:
    if rng.random() < LONE_CHORDS.top_share:
        return HIGHEST_KEY - rng.integers(LONE_CHORDS.top_keys, size=1)
    size = rng.choice(LONE_CHORDS.sizes)
    root = rng.integers(LOWEST_KEY, HIGHEST_KEY + 1)
    kind = rng.random()
    if kind < LONE_CHORDS.scattered_share:
        return rng.integers(LOWEST_KEY, HIGHEST_KEY + 1, size)
    if kind < LONE_CHORDS.scattered_share + LONE_CHORDS.close_share:
        if rng.random() >= LONE_CHORDS.any_register_share:
            root = rng.integers(*LONE_CHORDS.middle_register)
        return root + rng.choice(OCTAVE + 1, size, replace=False)
    return root + np.append(0, rng.choice(LONE_CHORDS.hidden_intervals, size - 1))
