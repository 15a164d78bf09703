"""Sounds that are not notes. Half an hour of recordings is too little, so they are varied, and more is synthesised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy import signal

from shared.augment import add, equalise, gain, log_uniform, loop, pick, reverberate, rms, room_response, transpose

_MAINS_HERTZ = (50, 60, 100, 120)
_SPEAKING_HERTZ = (60, 330)  # from the deepest men to children
_TALKER_SHIFTS = (-10, 4)  # semitones, which bring the few talkers that there are to all those pitches


@dataclass(frozen=True)
class Sources:
    """Recordings to make noise from. Any group may be empty."""

    rain: Sequence[np.ndarray] = ()
    everyday: Sequence[np.ndarray] = ()
    effects: Sequence[np.ndarray] = ()
    speech: Sequence[np.ndarray] = ()  # synthesised
    talkers: Sequence[np.ndarray] = ()  # real speech
    speech_share: float = 0.06  # of each of those two, beside 0.4 for everyday noise
    tones: bool = True  # whether made-up beeps and hums count as noise


def background(
    rng: Generator, sources: Sources, length: int, *, rate: int, rooms: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """One to three sources mixed, shape (length,), at a level near 1."""
    groups = (
        (sources.rain, 0.15, _recorded),
        (sources.everyday, 0.4, _recorded),
        (sources.effects, 0.08, _scattered),
        (sources.speech, sources.speech_share, _babble),
        (sources.talkers, sources.speech_share, _babble),
    )
    if sources.tones:
        synthetic = (hiss, _hum, _hum, _voices, _voices, _knocks, _knocks, _beeps)
    else:
        synthetic = (hiss, hiss, _mains, _voices, _voices, _voices, _knocks, _knocks)
    kinds: list[tuple[Callable[[], np.ndarray], float]] = [
        *((partial(make, rng, sounds, length), share) for sounds, share, make in groups if sounds),
        *((partial(make, rng, length, rate), 0.045) for make in synthetic),
    ]
    mix = np.zeros(length, np.float32)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3])):
        source = pick(rng, kinds, np.array([share for _, share in kinds]))[0]()
        mix += source * (gain(rng.uniform(-10, 0)) / rms(source))
    if rng.random() < 0.3:
        mix = reverberate(mix, room_response(rng, rooms, rate=rate)[:length])
    mix += hiss(rng, length, rate) * gain(rng.uniform(-50, -15))
    return equalise(rng, mix, rate=rate, depth=rng.uniform(1, 5))


def ringing(hertz: np.ndarray, decay: np.ndarray, weights: np.ndarray, length: int, rate: int) -> np.ndarray:
    """A sum of sinusoids that die away at ``decay`` per second. The weights are complex."""
    poles = (2j * np.pi * hertz - decay) / rate
    # Time is split into rows and columns, which makes the sum a matrix product.
    rows, columns = (
        weights * np.exp(np.outer(np.arange(0, length, 256), poles)),
        np.exp(np.outer(poles, np.arange(256))),
    )
    rows[np.abs(rows) < 1e-12] = 0  # subnormal numbers are slow
    return (rows.astype(np.complex64) @ columns.astype(np.complex64)).imag.ravel()[:length].copy()


def hiss(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Steady noise between white and brown, at a level of 1."""
    pole = 1 - log_uniform(rng, 30, 2500) * 2 * np.pi / rate
    sound = signal.lfilter([1], [1, -pole], rng.standard_normal(length, np.float32)).astype(np.float32)
    return sound / rms(sound)


def _recorded(
    rng: Generator, recordings: Sequence[np.ndarray], length: int, shifts: tuple[float, float] = (-9, 9)
) -> np.ndarray:
    weights = np.array([len(recording) for recording in recordings]) ** 0.7
    sound = loop(rng, pick(rng, recordings, weights), 2 * length)
    sound = transpose(sound, rng.uniform(*shifts), length=length)
    return sound[::-1] if rng.random() < 0.15 else sound


def _scattered(rng: Generator, sounds: Sequence[np.ndarray], length: int) -> np.ndarray:
    """A few sounds, each at some random moments."""
    mix = np.zeros(length, np.float32)
    for _ in range(rng.integers(1, 5)):
        sound = transpose(pick(rng, sounds), rng.uniform(-9, 9))
        for at in rng.integers(-length // 20, length, size=rng.integers(1, 6)):
            add(mix, sound * (gain(rng.uniform(-12, 0)) / np.abs(sound).max()), at)
    return mix


def _babble(rng: Generator, sentences: Sequence[np.ndarray], length: int) -> np.ndarray:
    """One talker, or a table of them."""
    talkers = [_recorded(rng, sentences, length, _TALKER_SHIFTS) for _ in range(rng.choice([1, 1, 1, 1, 2, 3, 6]))]
    return np.sum([talker * (rng.uniform(0.3, 1) / rms(talker)) for talker in talkers], axis=0)


def wander(rng: Generator, length: int, step: float) -> np.ndarray:
    """A random curve of about unit size, with a new value every ``step`` samples."""
    knots = rng.standard_normal(int(length / step) + 2)
    return np.interp(np.arange(length) / step, np.arange(len(knots)), knots)


def tone(hertz: np.ndarray, partials: np.ndarray, rate: int) -> np.ndarray:
    """A periodic sound that follows a pitch curve, with the given partial amplitudes."""
    partials = partials[: max(1, int(rate / 2 / hertz.max()))]
    table = np.fft.irfft(np.concatenate([[0], partials]) * -1j, 8192).astype(np.float32)
    return table[(np.cumsum(hertz) * (8192 / rate)).astype(np.int64) & 8191] / rms(table)


def _mains(rng: Generator, length: int, rate: int) -> np.ndarray:
    return _drone(rng, rng.choice(_MAINS_HERTZ), length, rate)


def _hum(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Mains, a fan or an engine."""
    pitch = rng.choice([*_MAINS_HERTZ, log_uniform(rng, 25, 900), log_uniform(rng, 25, 900)])
    return _drone(rng, pitch, length, rate)


def _drone(rng: Generator, pitch: float, length: int, rate: int) -> np.ndarray:
    hertz = pitch * np.exp(wander(rng, length, rate * rng.uniform(0.3, 3)) * rng.choice([0, 0.003, 0.05]))
    swell = np.exp(wander(rng, length, rate * log_uniform(rng, 0.1, 2)) * rng.uniform(0, 0.6))
    partials = rng.random(40) ** 3 / np.arange(1, 41) ** rng.uniform(0.3, 1.5)
    return (tone(hertz, partials, rate) * swell).astype(np.float32) + hiss(rng, length, rate) * rng.uniform(0, 1)


def _voices(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Syllables with gliding pitch and random formants, from one talker to a crowd."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.choice([1, 1, 2, 4])):
        pitch = log_uniform(rng, *_SPEAKING_HERTZ)
        at = int(rng.uniform(-0.1, 0.1) * length)
        loudness = rng.uniform(0.3, 1)
        while at < length:
            size = int(log_uniform(rng, 0.07, 0.45) * rate)
            hertz = pitch * np.exp(rng.normal(0, 0.13) + wander(rng, size, 0.12 * rate) * rng.uniform(0.015, 0.09))
            harmonics = hertz.mean() * np.arange(1, 50)
            formants = rng.uniform([250, 900, 2300], [850, 2300, 3400])[:, None]
            partials = (1 / (1 + ((harmonics - formants) / 90) ** 2)).sum(axis=0) + 0.04
            syllable = tone(hertz, partials / np.arange(1, 50), rate)
            if rng.random() < 0.2:
                syllable = 0.2 * np.diff(rng.standard_normal(size + 1, np.float32))
            shape = np.abs(np.sin(np.pi * np.linspace(0, 1, size) ** rng.uniform(0.4, 1))) ** rng.uniform(0.4, 1.5)
            add(sound, syllable * shape * loudness * rng.uniform(0.3, 1), at)
            at += size + int(rng.exponential(0.08) * rate)
    return sound


def _knocks(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Doors, cutlery, cups, keyboards and drums: a burst of noise and a few unrelated modes."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.integers(1, 6)):
        decay = log_uniform(rng, 0.004, 0.15)
        time = np.arange(int(7 * decay * rate), dtype=np.float32) / rate
        hit = hiss(rng, len(time), rate) * np.exp(-time / min(decay, log_uniform(rng, 0.003, 0.08)))
        lowest = log_uniform(rng, 50, 4000)
        for mode in range(rng.choice([0, 3, 5, 9])):
            hertz = lowest * (log_uniform(rng, 1.1, 6) if mode else 1)
            if hertz < rate / 2:
                hit += (
                    rng.uniform(0.2, 1) * np.sin(2 * np.pi * hertz * time) * np.exp(-time / decay * rng.uniform(1, 3))
                )
        for at in rng.integers(length, size=rng.integers(1, 10)):
            add(sound, hit * gain(rng.uniform(-18, 0)), at)
    return sound


def _beeps(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Alarms, horns and chirps: tones that do not decay."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.integers(1, 4)):
        size = int(log_uniform(rng, 0.06, 0.9) * rate)
        hertz = log_uniform(rng, 300, 4000) * np.exp(np.linspace(0, rng.choice([0, rng.uniform(-0.5, 0.5)]), size))
        beep = tone(hertz, rng.random(rng.choice([1, 1, 3, 9])) + 0.1, rate) * signal.windows.tukey(
            size, rng.uniform(0.02, 0.5)
        )
        for at in rng.integers(length, size=rng.integers(1, 5)):
            add(sound, beep, at)
    return sound
