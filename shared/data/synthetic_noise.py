"""Made-up noise. Each function gives ``length`` samples at ``rate`` Hz.

The ranges are wide guesses at what a home sounds like. None of them is fitted to a test.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal

from shared.data.augment import Range, add, gain, log_uniform
from shared.data.oscillators import hiss, tone, wander


@dataclass(frozen=True)
class Drones:
    mains_hertz: tuple[int, ...] = (50, 60, 100, 120)
    engine_hertz: Range = (25, 900)
    drift_seconds: Range = (0.3, 3)
    drift_depths: tuple[float, ...] = (0, 0.003, 0.05)  # as a share of the pitch
    swell_seconds: Range = (0.1, 2)
    swell_depth: Range = (0, 0.6)
    partials: int = 40
    unevenness: float = 3  # the power to which each partial's random amplitude is raised
    slope: Range = (0.3, 1.5)  # the power of its number by which it falls


@dataclass(frozen=True)
class Talk:
    talkers: tuple[int, ...] = (1, 1, 2, 4)
    pitch_hertz: Range = (60, 330)  # from the deepest men to children
    start: Range = (-0.1, 0.1)  # as a share of the length
    loudness: Range = (0.3, 1)  # of a talker, and of each syllable
    syllable_seconds: Range = (0.07, 0.45)
    mean_pause: float = 0.08  # seconds
    intonation: float = 0.13  # the spread of the syllables' log pitch
    glide_seconds: float = 0.12
    glide_depth: Range = (0.015, 0.09)
    partials: int = 49
    lowest_formants: tuple[float, ...] = (250, 900, 2300)  # Hz
    highest_formants: tuple[float, ...] = (850, 2300, 3400)
    formant_width: float = 90  # Hz
    between_formants: float = 0.04  # amplitude
    consonant_share: float = 0.2
    consonant_amplitude: float = 0.2
    skew: Range = (0.4, 1)  # below 1, a syllable peaks early
    sharpness: Range = (0.4, 1.5)


@dataclass(frozen=True)
class Knocks:
    objects: tuple[int, int] = (1, 6)
    decay_seconds: Range = (0.004, 0.15)
    decays_kept: int = 7
    burst_seconds: Range = (0.003, 0.08)
    lowest_mode_hertz: Range = (50, 4000)
    modes: tuple[int, ...] = (0, 3, 5, 9)
    mode_ratio: Range = (1.1, 6)  # to the lowest
    mode_amplitude: Range = (0.2, 1)
    mode_damping: Range = (1, 3)
    hits: tuple[int, int] = (1, 10)
    hit_decibels: Range = (-18, 0)


@dataclass(frozen=True)
class Beeps:
    kinds: tuple[int, int] = (1, 4)
    seconds: Range = (0.06, 0.9)
    hertz: Range = (300, 4000)
    sweep: Range = (-0.5, 0.5)  # in log pitch, for half of them
    partials: tuple[int, ...] = (1, 1, 3, 9)
    weakest_partial: float = 0.1
    faded_share: Range = (0.02, 0.5)  # of a beep's length
    repeats: tuple[int, int] = (1, 5)


DRONES = Drones()
TALK = Talk()
KNOCKS = Knocks()
BEEPS = Beeps()


def mains(rng: Generator, length: int, rate: int) -> np.ndarray:
    """The hum of the electricity supply."""
    return _drone(rng, float(rng.choice(DRONES.mains_hertz)), length, rate)


def hum(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Mains, a fan or an engine."""
    engines = [log_uniform(rng, *DRONES.engine_hertz) for _ in range(2)]
    return _drone(rng, float(rng.choice([*DRONES.mains_hertz, *engines])), length, rate)


def _drone(rng: Generator, pitch: float, length: int, rate: int) -> np.ndarray:
    drift = wander(rng, length, rate * rng.uniform(*DRONES.drift_seconds))
    hertz = pitch * np.exp(drift * rng.choice(DRONES.drift_depths))
    swell = wander(rng, length, rate * log_uniform(rng, *DRONES.swell_seconds))
    loudness = np.exp(swell * rng.uniform(*DRONES.swell_depth))
    partials = rng.random(DRONES.partials) ** DRONES.unevenness
    partials /= np.arange(1, DRONES.partials + 1) ** rng.uniform(*DRONES.slope)
    drone = (tone(hertz, partials, rate) * loudness).astype(np.float32)
    return drone + hiss(rng, length, rate) * rng.random()


def voices(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Syllables with gliding pitch and random formants, from one talker to a crowd."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.choice(TALK.talkers)):
        pitch = log_uniform(rng, *TALK.pitch_hertz)
        at = int(rng.uniform(*TALK.start) * length)
        loudness = rng.uniform(*TALK.loudness)
        while at < length:
            syllable = _syllable(rng, pitch, rate)
            add(sound, syllable * loudness * rng.uniform(*TALK.loudness), at)
            at += len(syllable) + int(rng.exponential(TALK.mean_pause) * rate)
    return sound


def _syllable(rng: Generator, pitch: float, rate: int) -> np.ndarray:
    length = int(log_uniform(rng, *TALK.syllable_seconds) * rate)
    intonation = rng.normal(0, TALK.intonation)
    glide = wander(rng, length, TALK.glide_seconds * rate) * rng.uniform(*TALK.glide_depth)
    hertz = pitch * np.exp(intonation + glide)
    numbers = np.arange(1, TALK.partials + 1)
    formants = rng.uniform(TALK.lowest_formants, TALK.highest_formants)
    distances = (hertz.mean() * numbers - formants[:, None]) / TALK.formant_width
    resonance = (1 / (1 + distances**2)).sum(axis=0) + TALK.between_formants
    sound = tone(hertz, resonance / numbers, rate)
    if rng.random() < TALK.consonant_share:
        sound = TALK.consonant_amplitude * np.diff(rng.standard_normal(length + 1, np.float32))
    progress = np.linspace(0, 1, length) ** rng.uniform(*TALK.skew)
    return sound * np.abs(np.sin(np.pi * progress)) ** rng.uniform(*TALK.sharpness)


def knocks(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Doors, cutlery, cups, keyboards and drums."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.integers(*KNOCKS.objects)):
        knock = _knock(rng, rate)
        for at in rng.integers(length, size=rng.integers(*KNOCKS.hits)):
            add(sound, knock * gain(rng.uniform(*KNOCKS.hit_decibels)), at)
    return sound


def _knock(rng: Generator, rate: int) -> np.ndarray:
    """A burst of noise, and a few unrelated modes."""
    decay = log_uniform(rng, *KNOCKS.decay_seconds)
    time = np.arange(int(KNOCKS.decays_kept * decay * rate), dtype=np.float32) / rate
    sound = hiss(rng, len(time), rate)
    sound *= np.exp(-time / min(decay, log_uniform(rng, *KNOCKS.burst_seconds)))
    lowest = log_uniform(rng, *KNOCKS.lowest_mode_hertz)
    for mode in range(rng.choice(KNOCKS.modes)):
        hertz = lowest * log_uniform(rng, *KNOCKS.mode_ratio) if mode else lowest
        if hertz < rate / 2:
            wave = rng.uniform(*KNOCKS.mode_amplitude) * np.sin(2 * np.pi * hertz * time)
            sound += wave * np.exp(-time / decay * rng.uniform(*KNOCKS.mode_damping))
    return sound


def beeps(rng: Generator, length: int, rate: int) -> np.ndarray:
    """Alarms, horns and chirps: tones that do not decay."""
    sound = np.zeros(length, np.float32)
    for _ in range(rng.integers(*BEEPS.kinds)):
        size = int(log_uniform(rng, *BEEPS.seconds) * rate)
        pitch = log_uniform(rng, *BEEPS.hertz)
        sweep = rng.choice([0, rng.uniform(*BEEPS.sweep)])
        partials = rng.random(rng.choice(BEEPS.partials)) + BEEPS.weakest_partial
        beep = tone(pitch * np.exp(np.linspace(0, sweep, size)), partials, rate)
        beep = beep * signal.windows.tukey(size, rng.uniform(*BEEPS.faded_share))
        for at in rng.integers(length, size=rng.integers(*BEEPS.repeats)):
            add(sound, beep, at)
    return sound
