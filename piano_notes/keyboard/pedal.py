"""What the sustain pedal does to a piano's sound. The numbers are rough physics, and times are in seconds."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from shared.data.augment import Range, add, gain, rms
from shared.data.oscillators import hiss
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, frequency

_FAR = 1e5  # before and after any recording


@dataclass(frozen=True)
class Feet:
    half_pedal_share: float = 0.25  # of the pianists,
    half_contact: Range = (0.2, 1)  # who let the dampers only brush the strings
    brief_lift: float = 0.5  # when the pedal is soon down again
    noisy_share: float = 0.6
    whoosh_decibels: Range = (-42, -20)  # of the dampers leaving the strings, beside the music
    whoosh_seconds: float = 0.1
    thud_decibels: Range = (-36, -8)  # of the pedal and of returning keys
    thud_decay: Range = (25, 120)  # per second
    thud_seconds: float = 0.15
    key_thud: Range = (0, 0.5)  # beside the pedal's


@dataclass(frozen=True)
class Sympathy:
    partials: int = 14
    stiffness: float = 3e-4
    mistuning: float = 0.03  # semitones
    band_edges: tuple[int, ...] = (40, 300, 1200, 5000)  # Hz
    decays: tuple[float, ...] = (1.3, 2, 4)  # per second, in each band
    seconds: float = 2
    share: float = 0.75  # of the pianos. A digital one may have none
    decibels: Range = (-28, -9)
    damping: float = 0.15  # after the pedal is up


FEET = Feet()
SYMPATHY = Sympathy()


@dataclass(frozen=True)
class Dampers:
    """For how long in all the dampers have been on the strings, at some ``times``. By default they never lift."""

    times: tuple[float, ...] = (-_FAR, _FAR)
    totals: tuple[float, ...] = (-_FAR, _FAR)

    @classmethod
    def under(cls, rng: Generator, pedal: np.ndarray) -> Dampers:
        """``pedal`` is each press's start and end. A string rings on faintly if the pedal is soon down again."""
        times = np.concatenate([[-_FAR], pedal.ravel(), [_FAR]])
        spans = np.diff(times)
        contact = np.ones(len(spans))
        if rng.random() < FEET.half_pedal_share:
            contact = np.where(spans < FEET.brief_lift, rng.uniform(*FEET.half_contact, len(spans)), 1)
        contact[1::2] = 0
        return cls(tuple(times), tuple(np.append(0, np.cumsum(spans * contact))))

    def contact(self, since: float, until: np.ndarray) -> np.ndarray:
        """The seconds of damping between those times."""
        return np.interp(until, self.times, self.totals) - np.interp(since, self.times, self.totals)

    def done(self, since: np.ndarray, contact: float) -> np.ndarray:
        """When there has been so much `contact`."""
        return np.interp(np.interp(since, self.times, self.totals) + contact, self.totals, self.times)


def sympathy(rng: Generator, tuning: float, *, rate: int) -> np.ndarray:
    """How the strings answer an impulse when the dampers are up, with an energy of 1. ``tuning`` is in semitones."""
    keys = np.arange(LOWEST_KEY, HIGHEST_KEY + 1)
    numbers = np.arange(1, SYMPATHY.partials + 1)
    fundamentals = frequency(keys + tuning + rng.normal(0, SYMPATHY.mistuning, len(keys)))
    hertz = np.outer(fundamentals, numbers * np.sqrt(1 + SYMPATHY.stiffness * numbers**2))
    weights = rng.standard_normal(hertz.shape) / np.sqrt(numbers)
    time = np.arange(int(SYMPATHY.seconds * rate), dtype=np.float32) / rate
    response = np.zeros_like(time)
    for (low, high), decay in zip(pairwise(SYMPATHY.band_edges), SYMPATHY.decays, strict=True):
        inside = (hertz >= low) & (hertz < high)
        spectrum = np.bincount(np.rint(hertz[inside] * SYMPATHY.seconds).astype(int), weights[inside])
        response += fft.irfft(1j * spectrum.astype(np.float32), len(time)) * np.exp(-decay * time)
    return response / np.linalg.norm(response)


def with_open_strings(rng: Generator, sound: np.ndarray, pedal: np.ndarray, tuning: float, *, rate: int) -> np.ndarray:
    """While the pedal is down, all strings ring along with the sound, and with the brush of the lifting dampers."""
    if not len(pedal) or rng.random() >= SYMPATHY.share:
        return sound
    response = sympathy(rng, tuning, rate=rate)
    loudness = gain(rng.uniform(*SYMPATHY.decibels))
    whoosh_level = rms(sound) * gain(rng.uniform(*FEET.whoosh_decibels))
    fade = np.linspace(1, 0, int(SYMPATHY.damping * rate), dtype=np.float32) ** 2
    mixed = sound.copy()
    for start, end in (pedal * rate).clip(0, len(sound)).astype(int):
        drive = np.pad(sound[start:end] * loudness, (0, len(fade)))
        if start:
            whoosh = rng.standard_normal(int(FEET.whoosh_seconds * rate), np.float32)
            add(drive, whoosh * (whoosh_level * rng.random()), 0)
        ringing = signal.fftconvolve(drive, response[: len(drive)])[: len(drive)]
        ringing[-len(fade) :] *= fade
        add(mixed, ringing, start)
    return mixed


def with_thuds(rng: Generator, sound: np.ndarray, pedal: np.ndarray, releases: np.ndarray, *, rate: int) -> np.ndarray:
    """The pedal knocks as it moves, and so does each key as it comes up."""
    if rng.random() >= FEET.noisy_share:
        return sound
    level = rms(sound) * gain(rng.uniform(*FEET.thud_decibels))
    time = np.arange(int(FEET.thud_seconds * rate), dtype=np.float32) / rate
    mixed = sound.copy()
    for moments, loudness in ((pedal.ravel(), level), (releases, level * rng.uniform(*FEET.key_thud))):
        envelope = loudness * np.exp(-time * rng.uniform(*FEET.thud_decay))
        noise = hiss(rng, 2 * len(time), rate)
        for moment in moments:
            thud = noise[rng.integers(len(time)) :][: len(time)] * envelope
            add(mixed, thud * rng.random(), int(moment * rate))
    return mixed
