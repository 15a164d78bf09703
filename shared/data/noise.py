"""Sounds that are not notes. Half an hour of recordings is too little, so they are varied, and more is synthesised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from shared.data.acoustics import equalise, reverberate, room_response
from shared.data.augment import Range, add, gain, loop, pick, rms, transpose
from shared.data.oscillators import hiss
from shared.data.synthetic_noise import beeps, hum, knocks, mains, voices

# A kind that stands twice is drawn twice as often.
_WITH_TONES = (hiss, hum, hum, voices, voices, knocks, knocks, beeps)
_WITHOUT_TONES = (hiss, hiss, mains, voices, voices, voices, knocks, knocks)


@dataclass(frozen=True)
class Sources:
    """Recordings to make noise from, each of shape (samples,). Any group may be empty."""

    rain: Sequence[np.ndarray] = ()
    everyday: Sequence[np.ndarray] = ()
    effects: Sequence[np.ndarray] = ()
    speech: Sequence[np.ndarray] = ()  # synthesised
    talkers: Sequence[np.ndarray] = ()  # real speech
    speech_weight: float = 0.06  # of each of those two, beside the weights in `Mixing`
    tones: bool = True  # whether made-up beeps and hums count as noise


@dataclass(frozen=True)
class Mixing:
    """How a background is put together. The numbers are guesses, and none is fitted to a test."""

    rain_weight: float = 0.15
    everyday_weight: float = 0.4
    effects_weight: float = 0.08
    synthetic_weight: float = 0.045  # of each kind
    layers: tuple[int, ...] = (1, 1, 1, 2, 2, 3)
    layer_decibels: Range = (-10, 0)
    room_share: float = 0.3
    hiss_decibels: Range = (-50, -15)
    equaliser_depth: Range = (1, 5)  # dB
    length_power: float = 0.7  # a recording is drawn by this power of its length
    semitones: Range = (-9, 9)
    backwards_share: float = 0.15
    effects: tuple[int, int] = (1, 5)  # different ones in a layer
    effect_repeats: tuple[int, int] = (1, 6)
    effect_decibels: Range = (-12, 0)
    talkers: tuple[int, ...] = (1, 1, 1, 1, 2, 3, 6)
    talker_semitones: Range = (-10, 4)  # which brings the few that there are to the pitch of any man or woman
    talker_loudness: Range = (0.3, 1)


MIXING = Mixing()


def background(
    rng: Generator, sources: Sources, length: int, *, rate: int, rooms: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """``length`` samples of one to three sources together, at an RMS near 1. ``rooms`` are impulse responses."""
    makers, weights = _makers(rng, sources, length, rate)
    mix = np.zeros(length, np.float32)
    for _ in range(rng.choice(MIXING.layers)):
        layer = pick(rng, makers, weights)()
        mix += layer * (gain(rng.uniform(*MIXING.layer_decibels)) / rms(layer))
    if rng.random() < MIXING.room_share:
        mix = reverberate(mix, room_response(rng, rooms, rate=rate)[:length])
    mix += hiss(rng, length, rate) * gain(rng.uniform(*MIXING.hiss_decibels))
    return equalise(rng, mix, rate=rate, depth=rng.uniform(*MIXING.equaliser_depth))


def _makers(
    rng: Generator, sources: Sources, length: int, rate: int
) -> tuple[list[Callable[[], np.ndarray]], np.ndarray]:
    """A function for each kind of noise that there is, and how often each is drawn."""
    makers: list[Callable[[], np.ndarray]] = []
    weights = []
    for recordings, vary, weight in (
        (sources.rain, _excerpt, MIXING.rain_weight),
        (sources.everyday, _excerpt, MIXING.everyday_weight),
        (sources.effects, _scattered, MIXING.effects_weight),
        (sources.speech, _babble, sources.speech_weight),
        (sources.talkers, _babble, sources.speech_weight),
    ):
        if recordings:
            makers.append(partial(vary, rng, recordings, length))
            weights.append(weight)
    for synthesise in _WITH_TONES if sources.tones else _WITHOUT_TONES:
        makers.append(partial(synthesise, rng, length, rate))
        weights.append(MIXING.synthetic_weight)
    return makers, np.array(weights)


def _excerpt(
    rng: Generator, recordings: Sequence[np.ndarray], length: int, semitones: Range = MIXING.semitones
) -> np.ndarray:
    weights = np.array([len(recording) for recording in recordings]) ** MIXING.length_power
    sound = loop(rng, pick(rng, recordings, weights), 2 * length)  # enough to play an octave higher
    sound = transpose(sound, rng.uniform(*semitones), length=length)
    return sound[::-1] if rng.random() < MIXING.backwards_share else sound


def _scattered(rng: Generator, sounds: Sequence[np.ndarray], length: int) -> np.ndarray:
    """A few sounds, each at some random moments. One may have begun just before."""
    mix = np.zeros(length, np.float32)
    earliest = -length // 20
    for _ in range(rng.integers(*MIXING.effects)):
        sound = transpose(pick(rng, sounds), rng.uniform(*MIXING.semitones))
        for at in rng.integers(earliest, length, size=rng.integers(*MIXING.effect_repeats)):
            peak = gain(rng.uniform(*MIXING.effect_decibels))
            add(mix, sound * (peak / np.abs(sound).max()), at)
    return mix


def _babble(rng: Generator, sentences: Sequence[np.ndarray], length: int) -> np.ndarray:
    """One talker, or a table of them."""
    count = rng.choice(MIXING.talkers)
    talkers = [_excerpt(rng, sentences, length, MIXING.talker_semitones) for _ in range(count)]
    return np.sum([talker * (rng.uniform(*MIXING.talker_loudness) / rms(talker)) for talker in talkers], axis=0)
