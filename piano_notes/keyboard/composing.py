"""Made-up piano music: phrases of one to three voices over changing harmony, some under the pedal.

The ranges are guesses. Times are in seconds, and keys in semitones. A spread is a standard deviation.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from piano_notes.note_arrays import COLUMNS, TIMES, Playing
from shared.data.augment import Range, log_uniform, pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE

Row = tuple[float, float, float, float]  # of an array of notes
_KEYBOARD = np.arange(LOWEST_KEY, HIGHEST_KEY + 1)
_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_MINOR = (0, 2, 3, 5, 7, 8, 11)
_SCALES = (_MAJOR, _MAJOR, _MINOR, tuple(range(OCTAVE)))
_CHORDS = (
    (0, 4, 7),
    (0, 3, 7),
    (0, 4, 7, 10),
    (0, 3, 7, 10),
    (0, 4, 7, 11),
    (0, 3, 6, 9),
    (0, 4, 8),
    (0, 5, 7),
    (0, 7),
)
# Each with its share of the voices.
_STYLES = {"run": 0.2, "melody": 0.2, "arpeggio": 0.17, "chords": 0.25, "figure": 0.12, "repeat": 0.06}
_DOUBLINGS = {0: 0.72, 12: 0.1, -12: 0.1, 3: 0.03, 4: 0.03, -9: 0.02}


@dataclass(frozen=True)
class Phrases:
    first_start: Range = (-1, 0.3)
    seconds: Range = (1.5, 4)
    step: Range = (0.06, 0.25)  # the shortest note
    steps_per_bar: tuple[int, ...] = (6, 8, 12, 16)
    voices: tuple[int, ...] = (1, 2, 2, 2, 3, 3)
    register: Range = (42, 80)  # within which the voices' centres lie evenly,
    widening: float = 9  # but for the outer ones, which lie so much further out
    centre_spread: float = 11
    first_velocity: Range = (42, 90)
    velocities: Range = (35, 100)
    velocity_spread: float = 9  # from one phrase to the next, and between its voices
    pedalled_share: float = 0.5
    pedals_per_bar: tuple[int, ...] = (1, 1, 2)
    pedal_lift: Range = (-0.02, 0.05)  # after the beat on which it changes,
    pedal_press: Range = (0.08, 0.24)  # and likewise


@dataclass(frozen=True)
class Voices:
    """Moves are in keys of the scale or the chord."""

    slow_steps: tuple[int, ...] = (2, 3, 4, 6)  # to a note of a melody, or a chord
    fast_steps: tuple[int, ...] = (1, 1, 2)
    held_share: Range = (0.25, 1.5)  # of the time to the next note
    held_variation: Range = (0.8, 1.2)
    shortest: float = 0.03
    velocity_spread: Range = (3, 11)
    timing_spread: Range = (0.003, 0.018)
    played_share: float = 0.93  # the rest are rests
    figure_notes: tuple[int, int] = (2, 5)
    figure_reach: int = 2
    turn_share: float = 0.15  # of a run's notes
    furthest: float = 20  # semitones from its centre, at which a run turns back
    melody_reach: int = 3
    new_chord_share: float = 0.6
    chord_reach: int = 2
    chord_sizes: tuple[int, int] = (2, 5)
    last_start: float = 0.01  # before the phrase's end


PHRASES = Phrases()
VOICES = Voices()


@dataclass(frozen=True)
class _Phrase:
    step: float  # seconds
    bar: float
    scale: np.ndarray  # its keys on the whole keyboard
    chords: Sequence[np.ndarray]  # likewise, for each bar
    velocity: float

    @property
    def seconds(self) -> float:
        return self.bar * len(self.chords)


def made_up_music(rng: Generator, seconds: float) -> Playing:
    """To past ``seconds``. The notes may overlap, or lie off the keyboard."""
    parts = []
    presses = []
    time = rng.uniform(*PHRASES.first_start)
    velocity = rng.uniform(*PHRASES.first_velocity)
    while time < seconds:
        step = log_uniform(rng, *PHRASES.step)
        bar = step * rng.choice(PHRASES.steps_per_bar)
        tonic = rng.integers(OCTAVE)
        centres = _centres(rng)
        scale = tonic + np.array(_SCALES[rng.choice(len(_SCALES))])
        bars = int(max(1, rng.uniform(*PHRASES.seconds) // bar))
        chords = [rng.choice(scale) + np.array(pick(rng, _CHORDS)) for _ in range(bars)]
        velocity = np.clip(velocity + rng.normal(0, PHRASES.velocity_spread), *PHRASES.velocities)
        phrase = _Phrase(step, bar, _keys_of(scale), [_keys_of(chord) for chord in chords], velocity)

        notes = np.reshape([row for centre in centres for row in _voice(rng, phrase, centre)], (-1, len(COLUMNS)))
        if rng.random() < PHRASES.pedalled_share:
            changes = np.linspace(time, time + phrase.seconds, bars * rng.choice(PHRASES.pedals_per_bar) + 1)
            presses += [_press(rng, *between) for between in pairwise(changes)]
        notes[:, TIMES] += time
        parts.append(notes)
        time += phrase.seconds
    return Playing.of(np.concatenate(parts), np.reshape(presses, (-1, len(TIMES))))


def _centres(rng: Generator) -> np.ndarray:
    """The key about which each voice plays."""
    count = rng.choice(PHRASES.voices)
    even = np.linspace(*PHRASES.register, count + 2)[1:-1]
    return even + np.linspace(-PHRASES.widening, PHRASES.widening, count) + rng.normal(0, PHRASES.centre_spread, count)


def _keys_of(pitch_classes: np.ndarray) -> np.ndarray:
    return _KEYBOARD[np.isin(_KEYBOARD % OCTAVE, pitch_classes % OCTAVE)]


def _press(rng: Generator, start: float, end: float) -> Range:
    """The pedal between two changes of harmony. It comes up with the new chord, and goes down just after it."""
    pressed = start + min(rng.uniform(*PHRASES.pedal_press), (end - start) / 2)
    return pressed, end + rng.uniform(*PHRASES.pedal_lift)


def _by_share[T](rng: Generator, shares: Mapping[T, float]) -> T:
    return pick(rng, list(shares), np.array(list(shares.values())))


def _voice(rng: Generator, phrase: _Phrase, centre: float) -> Iterator[Row]:
    style = _by_share(rng, _STYLES)
    step = phrase.step * rng.choice(VOICES.slow_steps if style in ("chords", "melody") else VOICES.fast_steps)
    doubling = _by_share(rng, _DOUBLINGS)
    held_share = log_uniform(rng, *VOICES.held_share)
    velocity_spread = rng.uniform(*VOICES.velocity_spread)
    timing_spread = log_uniform(rng, *VOICES.timing_spread)
    line = _Line(rng, style, centre)
    velocity = phrase.velocity + rng.normal(0, PHRASES.velocity_spread)

    for number, time in enumerate(np.arange(0, phrase.seconds - VOICES.last_start, step)):
        keys = line.next_keys(number, phrase.scale, phrase.chords[int(time / phrase.bar)])
        if doubling and style != "chords":
            keys.append(keys[0] + doubling)
        if rng.random() < VOICES.played_share:
            for key in keys:
                start = time + rng.normal(0, timing_spread)
                length = max(VOICES.shortest, step * held_share * rng.uniform(*VOICES.held_variation))
                yield start, start + length, key, velocity + rng.normal(0, velocity_spread)


class _Line:
    """Where a voice goes next."""

    def __init__(self, rng: Generator, style: str, centre: float) -> None:
        self._rng = rng
        self._style = style
        self._centre = centre
        self._key = centre
        self._figure = self._moves(VOICES.figure_reach, rng.integers(*VOICES.figure_notes))
        self._direction = rng.choice([-1, 1])
        self._shape = np.array([0])  # the keys that are struck together, as moves from the voice's own

    def next_keys(self, number: int, scale: np.ndarray, chord: np.ndarray) -> list[int]:
        is_trill = self._style == "figure" and len(self._figure) == 2
        allowed = scale if self._style in ("run", "melody") or is_trill else chord
        place = int(np.abs(allowed - self._key).argmin()) + self._move(number)
        self._key = allowed.take(place, mode="clip")
        moves = self._figure[[number % len(self._figure)]] if self._style == "figure" else self._shape
        return list(allowed.take(place + moves, mode="clip"))

    def _move(self, number: int) -> int:
        if self._style in ("run", "arpeggio"):
            if self._rng.random() < VOICES.turn_share:
                self._direction = -self._direction
            if abs(self._centre - self._key) > VOICES.furthest:
                self._direction = np.sign(self._centre - self._key)
            return int(self._direction)
        if self._style == "melody":
            return int(self._moves(VOICES.melody_reach))
        if self._style == "chords" and (number == 0 or self._rng.random() < VOICES.new_chord_share):
            move = int(self._moves(VOICES.chord_reach))
            nearby = np.arange(-VOICES.chord_reach, VOICES.chord_reach + 1)
            self._shape = self._rng.choice(nearby, self._rng.integers(*VOICES.chord_sizes), replace=False)
            return move
        return 0

    def _moves(self, reach: int, count: np.integer | None = None) -> np.ndarray:
        return np.asarray(self._rng.integers(-reach, reach + 1, count))
