"""Pianos made up from the physics of strings. Six recorded pianos are too few to show what all pianos share."""

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard.sampler import LAYER_VELOCITY, Piano
from shared.augment import add, gain, log_uniform, rms
from shared.corpus import Sample, trim_note
from shared.noise import hiss, ringing
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, frequency


def made_up_piano(rng: Generator, *, rate: int) -> Piano:
    """Anything from a spinet to a concert grand: stiff strings in unisons, a felt hammer and a soundboard."""
    bass_stiffness, treble_stiffness = log_uniform(rng, 4e-5, 5e-4), log_uniform(rng, 2.2e-4, 5e-4)
    strike, hardness, slope = rng.uniform(0.11, 0.14), log_uniform(rng, 0.6, 1.7), rng.uniform(0.3, 1.0)
    lowest_mode, sustain, stretch = log_uniform(rng, 50, 170), log_uniform(rng, 0.6, 1.6), rng.uniform(0.08, 0.35)
    unison, knock = log_uniform(rng, 1e-4, 1e-3), log_uniform(rng, 0.03, 0.2)
    board_hertz, board = np.geomspace(25, rate / 2, 160), rng.normal(0, rng.uniform(3, 7), 160)
    samples = []
    for key in range(LOWEST_KEY, HIGHEST_KEY + 1, 3):
        stiffness = bass_stiffness * np.exp((21 - key) / 16) + treble_stiffness * np.exp((key - 60) / 12.5)
        pitch, order = float(frequency(key + stretch * ((key - 64) / 44) ** 3)), np.arange(1, 71)
        hertz = pitch * order * np.sqrt((1 + stiffness * order**2) / (1 + stiffness))
        order, hertz = order[hertz < 0.48 * rate], hertz[hertz < 0.48 * rate]
        shape = (np.abs(np.sin(np.pi * order * strike * rng.uniform(0.95, 1.05))) + 0.05) / order**slope
        shape *= 10 ** (np.interp(hertz, board_hertz, board) / 20) / np.sqrt(1 + (lowest_mode / hertz) ** 6)
        decay = (0.35 + hertz / 700 + (hertz / 2500) ** 2) * 2 ** ((key - 60) / 30) / sustain
        # A prompt sound that dies quickly, and two slower, slightly mistuned ones that beat.
        decay = decay * np.array([[2.5], [0.8], [0.35]]) * rng.lognormal(0, 0.4, (3, len(order)))
        mistuned = hertz * (1 + rng.normal(0, unison, (3, 1)) + rng.normal(0, 1e-4, decay.shape))
        shares = np.array([[1], [0.4], [0.15]]) * rng.lognormal(0, 0.35, decay.shape)
        phases = np.exp(1j * (rng.uniform(0, 7, len(order)) + rng.normal(0, 0.5, decay.shape)))
        for dynamic in ("p", "mf", "ff"):
            corner = hardness * 1100 * 2 ** ((key - 60) / 30) * (LAYER_VELOCITY[dynamic] / 75) ** 1.2
            weights = shape / (1 + (hertz / corner) ** 2.5) * shares * phases
            sound = ringing(mistuned.ravel(), decay.ravel(), weights.ravel(), 4 * rate, rate)
            time = np.arange(rate // 4) / rate
            thump = hiss(rng, len(time), rate) * np.exp(-time / rng.uniform(0.01, 0.04))
            add(sound, thump * knock * gain((key - 60) / 3.5) * rms(sound[: len(time)]), 0)
            rise = int(rate * 0.003 * 2 ** ((60 - key) / 24))
            sound[:rise] *= np.linspace(0, 1, rise)
            samples.append(Sample(trim_note(np.pad(sound, (rate // 100, 0)), rate=rate), "", "Piano", key, dynamic))
    return Piano(samples, rate=rate)


def sympathy(rng: Generator, tuning: float, *, rate: int) -> np.ndarray:
    """How the other strings answer an impulse when the dampers are up, with an energy of 1."""
    hertz = (frequency(np.arange(33, 100) + tuning + rng.normal(0, 0.03, 67))[:, None] * [1, 2.002, 3.006]).ravel()
    weights = rng.standard_normal(len(hertz)) * (hertz < rate / 2)
    sound = ringing(hertz, 2 + hertz / 500, weights, 3 * rate // 2, rate)
    return sound / np.linalg.norm(sound)
