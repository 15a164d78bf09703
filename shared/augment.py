"""Rooms, microphones and noise around a dry sound. Every function takes and returns (samples,) float32."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft, ndimage

T = TypeVar("T")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def pick(rng: Generator, items: Sequence[T], weights: np.ndarray | None = None) -> T:
    return items[
        int(rng.integers(len(items)) if weights is None else rng.choice(len(items), p=weights / weights.sum()))
    ]


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def rms(sound: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(sound)))) + 1e-12


def levelled(sound: np.ndarray) -> np.ndarray:
    """At the level that every training example has, -26 dBFS."""
    return (sound * (0.05 / rms(sound))).astype(np.float32)


def add(target: np.ndarray, sound: np.ndarray, at: int) -> None:
    """Mix ``sound`` into ``target`` from sample ``at``. What falls outside is dropped."""
    sound, at = sound[max(0, -at) :], max(0, at)
    window = target[at : at + len(sound)]
    window += sound[: len(window)]


def transpose(sound: np.ndarray, semitones: float, *, length: int | None = None) -> np.ndarray:
    """Play faster or slower, giving at most ``length`` samples."""
    ratio = 2 ** (semitones / 12)
    source = sound if length is None else sound[: int(length * ratio) + 2]
    return soxr.resample(source, ratio, 1, quality="HQ")[:length]


def loop(rng: Generator, sound: np.ndarray, length: int) -> np.ndarray:
    """A random slice, ``length`` long. A short recording repeats, so no part is left dry."""
    if len(sound) >= length:
        start = rng.integers(len(sound) - length + 1)
        return sound[start : start + length]
    return np.resize(np.roll(sound, rng.integers(len(sound))), length)


def with_noise(
    sound: np.ndarray, noise: np.ndarray, *, snr: float, during: slice | np.ndarray = slice(None)
) -> np.ndarray:
    """Add noise whose level over its whole length is ``snr`` dB below the sound's level ``during`` its notes."""
    return sound + noise * (rms(sound[during]) / rms(noise) / gain(snr))


def equalise(rng: Generator, sound: np.ndarray, *, rate: int, depth: float, band_limit: float = 0.0) -> np.ndarray:
    """A random smooth curve of about ``depth`` dB; with probability ``band_limit`` each, no bass and no treble."""
    size = fft.next_fast_len(len(sound) + rate // 10, real=True)
    hertz = np.geomspace(20, rate / 2, 200)
    octaves, knots = np.log2(hertz / 500), int(rng.integers(4, 24))
    curve = np.interp(np.linspace(0, knots - 1, 200), np.arange(knots), rng.normal(0, depth, knots))
    curve += rng.normal(0, depth / 2.5) * octaves
    if rng.random() < band_limit:
        curve -= 10 * np.log10(1 + (log_uniform(rng, 40, 320) / hertz) ** rng.choice([2, 4, 8]))
    if rng.random() < band_limit:
        curve -= 10 * np.log10(1 + (hertz / log_uniform(rng, 3000, 8000)) ** rng.choice([4, 16, 60]))
    response = np.interp(fft.rfftfreq(size, 1 / rate), hertz, 10 ** (curve / 20)).astype(np.float32)
    return fft.irfft(fft.rfft(sound, size) * response, size)[: len(sound)]


def room_response(rng: Generator, measured: Sequence[np.ndarray], *, rate: int, wettest: float = 7) -> np.ndarray:
    """A measured room at a random size, or a synthetic one between a cupboard and a concert hall.

    Its reverberation is at most ``wettest`` dB above the direct sound.
    """
    if measured and rng.random() < 0.35:
        tail = transpose(pick(rng, measured), rng.uniform(-5, 5))
    else:
        seconds = log_uniform(rng, 0.2, 2.8)
        time = np.arange(int(min(seconds, 2) * rate), dtype=np.float32) / rate
        bright = rng.standard_normal(len(time), np.float32)
        dark = ndimage.uniform_filter1d(bright, int(rng.integers(3, 12)))
        tail = dark * np.exp(-6.9 * time / seconds) + 0.5 * bright * np.exp(-6.9 * time / seconds * rng.uniform(1.2, 3))
        tail[: int(rng.uniform(0.002, 0.025) * rate)] = 0
        tail[rng.integers(rate // 500, rate // 16, 8)] += rng.normal(0, 4, 8)
    response = tail * (gain(rng.uniform(-14, wettest)) / (rms(tail) * len(tail) ** 0.5))
    response[0] += 1
    return response


def reverberate(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = fft.next_fast_len(len(sound) + len(response), real=True)
    return fft.irfft(fft.rfft(sound, size) * fft.rfft(response, size), size)[: len(sound)]


def phone(rng: Generator, sound: np.ndarray, *, rate: int) -> np.ndarray:
    """What a phone does to a recording: `overdrive`, a codec's coarse spectrum, or both."""
    kind = rng.random()
    sound = overdrive(rng, sound, rate=rate) if kind < 0.7 else sound
    return _coarsen(rng, sound) if kind > 0.4 else sound


def _coarsen(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """Round the spectrum in steps that follow its envelope, which leaves holes beside strong partials."""
    hop = int(rng.choice([160, 256, 384]))
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, (hop, 2 * hop)), 2 * hop)[::hop]
    spectrum = fft.rfft(frames * window)
    size = np.abs(spectrum)
    step = ndimage.uniform_filter1d(size, 24) * rng.uniform(0.2, 1) + size.max() * log_uniform(rng, 1e-4, 3e-3) + 1e-20
    frames = fft.irfft(np.round(spectrum / step) * step) * window
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: len(sound)]


def overdrive(rng: Generator, sound: np.ndarray, *, rate: int) -> np.ndarray:
    """What a phone does to a loud sound: automatic gain, or clipping."""
    peak = float(np.abs(sound).max()) + 1e-12
    if rng.random() < 0.6:
        envelope = ndimage.uniform_filter1d(np.abs(sound), int(rate * log_uniform(rng, 0.05, 0.6)), mode="nearest")
        return sound * (np.abs(envelope) / peak + 0.02) ** -rng.uniform(0.3, 0.8)
    driven = sound * (rng.uniform(1, 4) / peak)
    return np.tanh(driven) if rng.random() < 0.5 else np.clip(driven, -1, 1)
