"""MIDI numbers, note names and frequencies."""

import numpy as np
from numpy.typing import ArrayLike

LOWEST_KEY = 21
HIGHEST_KEY = 108
KEYS = 88
PITCH_CLASSES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")


def note_name(midi: int) -> str:
    """Scientific pitch name: 60 is ``C4``."""
    return f"{PITCH_CLASSES[midi % 12]}{midi // 12 - 1}"


def frequency(midi: ArrayLike) -> np.ndarray:
    """Equal-tempered frequency in Hz, at A4 = 440 Hz."""
    return 440.0 * 2.0 ** ((np.asarray(midi) - 69) / 12)
