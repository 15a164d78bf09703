"""How a piano departs from equal temperament."""

from dataclasses import replace

import numpy as np

from shared.data.augment import transpose
from shared.data.corpus import Sample
from shared.pitch import HIGHEST_KEY, frequency

_MIDDLE_KEY = 64
# In semitones.
_USUAL_STRETCH = 0.3
_TOLERANCE = 0.12
_SEARCHED_OFFSETS = np.arange(-1.2, 1.2, 0.02)
_FIRST_STRAY_KEY = 99


def stretch_curve(key: float) -> float:
    """Tuners widen the octaves towards both ends. This is the shape of that, from about -1 at A0 to 1 at C8."""
    return ((key - _MIDDLE_KEY) / (HIGHEST_KEY - _MIDDLE_KEY)) ** 3


def retuned(sample: Sample, *, rate: int) -> Sample:
    """Bring a top note near the usual stretch. Some are most of a semitone off, and would teach the wrong key."""
    if sample.midi < _FIRST_STRAY_KEY:
        return sample
    attack = sample.sound[: rate // 3]
    by_hertz = np.abs(np.fft.rfft(attack, rate))
    candidates = np.rint(frequency(sample.midi + _SEARCHED_OFFSETS)).astype(int)
    offset = _SEARCHED_OFFSETS[by_hertz[candidates].argmax()]
    error = offset - _USUAL_STRETCH * stretch_curve(sample.midi)
    return replace(sample, sound=transpose(sample.sound, np.clip(error, -_TOLERANCE, _TOLERANCE) - error))
