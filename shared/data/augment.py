"""The arithmetic of making examples. Every sound is float32 of shape (samples,), and every ``rate`` is in Hz."""

from collections.abc import Sequence

import numpy as np
import soxr
from numpy.random import Generator

from shared.pitch import OCTAVE

Range = tuple[float, float]  # the least and the most that a random value can be
TINY = 1e-12  # added to a level, so that silence can be divided by it
_TRAINING_LEVEL = 0.05  # RMS, so -26 dBFS


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """A random number, for which each doubling between ``low`` and ``high`` is as likely."""
    return float(low * (high / low) ** rng.random())


def pick[T](rng: Generator, items: Sequence[T], weights: np.ndarray | None = None) -> T:
    """One of the items. The weights need not sum to 1."""
    if weights is None:
        return items[int(rng.integers(len(items)))]
    return items[int(rng.choice(len(items), p=weights / weights.sum()))]


def gain(decibels: float) -> float:
    """As a factor on the amplitude."""
    return float(10 ** (decibels / 20))


def speed(semitones: float) -> float:
    """How many times as fast a sound is played to raise it by so much."""
    return float(2 ** (semitones / OCTAVE))


def rms(sound: np.ndarray) -> float:
    """The root of the mean square, which is never quite 0."""
    return float(np.sqrt(np.mean(np.square(sound)))) + TINY


def levelled(sound: np.ndarray) -> np.ndarray:
    """At the level that every training example has."""
    return (sound * (_TRAINING_LEVEL / rms(sound))).astype(np.float32)


def add(target: np.ndarray, sound: np.ndarray, at: int) -> None:
    """Mix ``sound`` into ``target`` from sample ``at``. What falls outside is dropped."""
    if at < 0:
        sound = sound[-at:]
        at = 0
    window = target[at : at + len(sound)]
    window += sound[: len(window)]


def transpose(sound: np.ndarray, semitones: float, *, length: int | None = None) -> np.ndarray:
    """Play faster or slower, giving at most ``length`` samples."""
    ratio = speed(semitones)
    source = sound if length is None else sound[: int(length * ratio) + 2]
    return soxr.resample(source, ratio, 1, quality="HQ")[:length]


def loop(rng: Generator, sound: np.ndarray, length: int) -> np.ndarray:
    """A random slice of ``length`` samples. A short recording repeats, so no part is left dry."""
    if len(sound) >= length:
        start = rng.integers(len(sound) - length + 1)
        return sound[start : start + length]
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)


def with_noise(
    sound: np.ndarray, noise: np.ndarray, *, snr: float, during: slice | np.ndarray = slice(None)
) -> np.ndarray:
    """Add noise whose level over its whole length is ``snr`` dB below the sound's level ``during`` its notes."""
    return sound + noise * (rms(sound[during]) / rms(noise) / gain(snr))
