"""What a singer's mouth and a guitarist's amplifier add. The numbers are guesses from common practice."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal

from iowa_instruments.timbre.front_end import RATE
from shared.data.augment import Range, gain, log_uniform, rms


@dataclass(frozen=True)
class Consonants:
    share: float = 0.35  # of sung notes
    seconds: Range = (0.02, 0.15)
    lowest_hertz: Range = (1200, 6000)
    band: Range = (1.6, 4)  # its top beside its bottom
    highest_hertz: float = 15_000
    decibels: Range = (-26, -6)  # beside the note


@dataclass(frozen=True)
class Amplifiers:
    share: float = 0.3  # of guitars
    bass_cut_hertz: Range = (80, 700)
    drive: Range = (1, 40)
    bias: Range = (0, 0.5)  # which adds even harmonics
    speaker_lowest_hertz: Range = (60, 110)
    speaker_highest_hertz: Range = (3000, 6000)


CONSONANTS = Consonants()
AMPLIFIERS = Amplifiers()


def consonant(rng: Generator) -> np.ndarray:
    """A hiss such as s, sh or f, or the burst of a t or k. Shape (samples,)."""
    length = int(log_uniform(rng, *CONSONANTS.seconds) * RATE)
    lowest = log_uniform(rng, *CONSONANTS.lowest_hertz)
    highest = min(CONSONANTS.highest_hertz, lowest * rng.uniform(*CONSONANTS.band))
    band = signal.butter(2, (lowest, highest), "bandpass", fs=RATE, output="sos")
    sound = signal.sosfilt(band, rng.standard_normal(length)) * np.hanning(length)
    return sound * (gain(rng.uniform(*CONSONANTS.decibels)) / rms(sound))


def distorted(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """(samples,) through an overdriven amplifier and its loudspeaker."""
    bass_cut = signal.butter(1, rng.uniform(*AMPLIFIERS.bass_cut_hertz), "highpass", fs=RATE, output="sos")
    sound = signal.sosfilt(bass_cut, sound)
    sound *= log_uniform(rng, *AMPLIFIERS.drive) / rms(sound)
    sound = np.tanh(sound + rng.uniform(*AMPLIFIERS.bias))
    band = rng.uniform(*AMPLIFIERS.speaker_lowest_hertz), rng.uniform(*AMPLIFIERS.speaker_highest_hertz)
    loudspeaker = signal.butter(3, band, "bandpass", fs=RATE, output="sos")
    return signal.sosfilt(loudspeaker, sound - sound[0]).astype(np.float32)
