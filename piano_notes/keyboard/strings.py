"""Pianos made up from the physics of strings. Seven recorded pianos are too few to show what all pianos share.

The numbers are rough physics, in ranges that are wide enough for anything from a spinet to a concert grand.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard.sampler import LAYER_VELOCITY, Piano
from piano_notes.keyboard.stretch import stretch_curve
from shared.data.augment import Range, add, gain, log_uniform, rms
from shared.data.corpus import Sample, trim_note
from shared.data.oscillators import hiss, ringing
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, MIDDLE_C, frequency

_KEY_SPACING = 3
_SECONDS = 4
_LEAD_SECONDS = 0.01


@dataclass(frozen=True)
class Design:
    """One piano."""

    bass_stiffness: float  # the inharmonicity of A0's wound strings,
    treble_stiffness: float  # and of plain ones at middle C
    strike_point: float  # as a share of the string
    hardness: float  # of the hammers, as a factor on their corner frequency
    slope: float  # the power of a partial's number by which it is weaker
    lowest_mode: float  # Hz, below which the soundboard hardly radiates
    sustain: float  # a factor on every decay time
    stretch: float  # semitones
    unison: float  # the spread of one key's strings, as a share of the frequency
    knock: float  # beside the note
    board: np.ndarray  # the soundboard's gain in dB, evenly over the octaves from 25 Hz

    @classmethod
    def draw(cls, rng: Generator) -> Design:
        return cls(
            bass_stiffness=log_uniform(rng, low=4e-5, high=5e-4),
            treble_stiffness=log_uniform(rng, low=2.2e-4, high=5e-4),
            strike_point=rng.uniform(low=0.11, high=0.14),
            hardness=log_uniform(rng, low=0.6, high=1.7),
            slope=rng.uniform(low=0.3, high=1.0),
            lowest_mode=log_uniform(rng, low=50, high=170),
            sustain=log_uniform(rng, low=0.6, high=1.6),
            stretch=rng.uniform(low=0.08, high=0.35),
            unison=log_uniform(rng, low=1e-4, high=1e-3),
            knock=log_uniform(rng, low=0.03, high=0.2),
            board=rng.normal(0, scale=rng.uniform(low=3, high=7), size=160),
        )


@dataclass(frozen=True)
class Strings:
    partials: int = 70
    highest_share: float = 0.48  # of the sample rate
    # Keys over which each stiffness changes by a factor of e.
    bass_keys: float = 16
    treble_keys: float = 12.5
    strike_spread: Range = (0.95, 1.05)
    at_a_node: float = 0.05  # what is left of a partial that has a node at the hammer
    board_from: float = 25  # Hz
    board_order: int = 6  # the power of frequency by which the bass falls away
    # A partial's decay per second is the least, and 1 more at each of two frequencies: in proportion, and squared.
    least_decay: float = 0.35
    linear_decay_hertz: float = 700
    squared_decay_hertz: float = 2500
    keys_per_doubling: float = 30  # of the decay, and of the hammer's corner
    # A prompt sound that dies quickly, and two slower, slightly mistuned ones that beat.
    decays: tuple[float, ...] = (2.5, 0.8, 0.35)
    amplitudes: tuple[float, ...] = (1, 0.4, 0.15)
    decay_spread: float = 0.4  # of its logarithm
    amplitude_spread: float = 0.35
    partial_mistuning: float = 1e-4
    phases: Range = (0, 7)
    phase_spread: float = 0.5


@dataclass(frozen=True)
class Hammers:
    corner_hertz: float = 1100  # at middle C and mf
    velocity_power: float = 1.2
    order: float = 2.5  # the power of frequency by which the partials above that fall away
    knock_length: float = 0.25  # seconds
    knock_seconds: Range = (0.01, 0.04)
    keys_per_decibel: float = 3.5  # by which the knock stands out more towards the top
    rise_seconds: float = 0.003  # at middle C
    keys_per_halving: float = 24  # of that


STRINGS = Strings()
HAMMERS = Hammers()


def made_up_piano(rng: Generator, *, rate: int) -> Piano:
    """Stiff strings in unisons, a felt hammer and a soundboard, sampled at every third key and three dynamics."""
    design = Design.draw(rng)
    keys = range(LOWEST_KEY, HIGHEST_KEY + 1, _KEY_SPACING)
    return Piano([sample for key in keys for sample in _samples(rng, design, key, rate)], rate=rate)


def _samples(rng: Generator, design: Design, key: int, rate: int) -> list[Sample]:
    numbers, hertz = _partials(design, key, rate)
    strengths = _strengths(rng, design, numbers, hertz, rate)
    shape = len(STRINGS.decays), len(numbers)
    register = 2 ** ((key - MIDDLE_C) / STRINGS.keys_per_doubling)

    decay = STRINGS.least_decay + hertz / STRINGS.linear_decay_hertz + (hertz / STRINGS.squared_decay_hertz) ** 2
    decay = np.outer(STRINGS.decays, decay * register / design.sustain) * rng.lognormal(0, STRINGS.decay_spread, shape)
    mistuning = rng.normal(0, design.unison, (shape[0], 1)) + rng.normal(0, STRINGS.partial_mistuning, shape)
    amplitudes = np.outer(STRINGS.amplitudes, strengths) * rng.lognormal(0, STRINGS.amplitude_spread, shape)
    phases = rng.uniform(*STRINGS.phases, len(numbers)) + rng.normal(0, STRINGS.phase_spread, shape)
    frequencies = hertz * (1 + mistuning)

    samples = []
    for dynamic in ("p", "mf", "ff"):
        force = (LAYER_VELOCITY[dynamic] / LAYER_VELOCITY["mf"]) ** HAMMERS.velocity_power
        corner = HAMMERS.corner_hertz * design.hardness * register * force
        weights = amplitudes / (1 + (hertz / corner) ** HAMMERS.order) * np.exp(1j * phases)
        sound = ringing(frequencies.ravel(), decay.ravel(), weights.ravel(), _SECONDS * rate, rate)
        _add_attack(rng, sound, design, key, rate)
        sound = np.pad(sound, (int(_LEAD_SECONDS * rate), 0))
        samples.append(Sample(trim_note(sound, rate=rate), "", "Piano", key, dynamic))
    return samples


def _partials(design: Design, key: int, rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Their numbers, and their frequencies, which a string's stiffness spreads apart."""
    stiffness = design.bass_stiffness * np.exp((LOWEST_KEY - key) / STRINGS.bass_keys)
    stiffness += design.treble_stiffness * np.exp((key - MIDDLE_C) / STRINGS.treble_keys)
    fundamental = float(frequency(key + design.stretch * stretch_curve(key)))
    numbers = np.arange(1, STRINGS.partials + 1)
    hertz = fundamental * numbers * np.sqrt((1 + stiffness * numbers**2) / (1 + stiffness))
    kept = hertz < STRINGS.highest_share * rate
    return numbers[kept], hertz[kept]


def _strengths(rng: Generator, design: Design, numbers: np.ndarray, hertz: np.ndarray, rate: int) -> np.ndarray:
    """What the hammer's place and the soundboard leave of each partial."""
    point = design.strike_point * rng.uniform(*STRINGS.strike_spread)
    struck = (np.abs(np.sin(np.pi * numbers * point)) + STRINGS.at_a_node) / numbers**design.slope
    board_hertz = np.geomspace(STRINGS.board_from, rate / 2, len(design.board))
    board = 10 ** (np.interp(hertz, board_hertz, design.board) / 20)
    return struck * board / np.sqrt(1 + (design.lowest_mode / hertz) ** STRINGS.board_order)


def _add_attack(rng: Generator, sound: np.ndarray, design: Design, key: int, rate: int) -> None:
    time = np.arange(int(HAMMERS.knock_length * rate)) / rate
    knock = hiss(rng, len(time), rate) * np.exp(-time / rng.uniform(*HAMMERS.knock_seconds))
    level = design.knock * gain((key - MIDDLE_C) / HAMMERS.keys_per_decibel) * rms(sound[: len(time)])
    add(sound, knock * level, 0)
    rise = int(rate * HAMMERS.rise_seconds * 2 ** ((MIDDLE_C - key) / HAMMERS.keys_per_halving))
    sound[:rise] *= np.linspace(0, 1, rise)
