"""Rain over a clip (section 4.2.3)."""

import warnings

import numpy as np

from piano_notes.thesis.classes import RATE
from shared.augment import gain, rms

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pydub looks for ffmpeg on import, but needs none for WAV
    from pydub import AudioSegment


def segment(sound: np.ndarray) -> AudioSegment:
    """Float samples as 16-bit mono."""
    return AudioSegment(
        np.rint(sound.clip(-1, 1) * 32767).astype("<i2").tobytes(), sample_width=2, frame_rate=RATE, channels=1
    )


def overlay(clip: np.ndarray, rain: np.ndarray, *, snr: float, held: slice) -> AudioSegment:
    """Mix in rain of the clip's length, ``snr`` dB below the piano while the note is ``held``. The sum never clips."""
    rain = rain * (rms(clip[held]) / rms(rain[held]) / gain(snr))
    headroom = min(1.0, 0.99 / float(np.abs(clip).max() + np.abs(rain).max()))
    return segment(clip * headroom).overlay(segment(rain * headroom))
