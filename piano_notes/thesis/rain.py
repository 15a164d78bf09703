"""Rain over a clip (section 4.2.3)."""

import warnings

import numpy as np

from piano_notes.clip_classes import RATE
from shared.data.augment import gain, rms

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pydub looks for ffmpeg on import, but needs none for WAV
    from pydub import AudioSegment

_HIGHEST_PEAK = 0.99


def segment(sound: np.ndarray) -> AudioSegment:
    """Float samples, shape (samples,), as 16-bit mono."""
    integers = np.rint(sound.clip(-1, 1) * np.iinfo(np.int16).max).astype("<i2")
    return AudioSegment(integers.tobytes(), sample_width=integers.itemsize, frame_rate=RATE, channels=1)


def overlay(clip: np.ndarray, rain: np.ndarray, *, snr: float, held: slice) -> AudioSegment:
    """Mix in rain of the clip's length, ``snr`` dB below the piano while the note is ``held``. The sum never clips."""
    rain = rain * (rms(clip[held]) / rms(rain[held]) / gain(snr))
    headroom = min(1.0, _HIGHEST_PEAK / float(np.abs(clip).max() + np.abs(rain).max()))
    return segment(clip * headroom).overlay(segment(rain * headroom))
