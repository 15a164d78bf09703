"""MIDI numbers, note names and frequencies."""

import numpy as np
from numpy.typing import ArrayLike

LOWEST_KEY = 21
HIGHEST_KEY = 108
KEYS = 88
MIDDLE_C = 60
A4 = 69
A4_HERTZ = 440.0
OCTAVE = 12  # semitones
FIFTH = 7  # semitones
PITCH_CLASSES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


def note_name(midi: int) -> str:
    """Scientific pitch name: 60 is ``C4``."""
    octave, pitch_class = divmod(midi, OCTAVE)
    return f"{PITCH_CLASSES[pitch_class]}{octave - 1}"


def frequency(midi: ArrayLike) -> np.ndarray:
    """Equal-tempered frequency in Hz, at A4 = 440 Hz."""
    return A4_HERTZ * 2.0 ** ((np.asarray(midi) - A4) / OCTAVE)
