"""The thesis's frames (section 4.1.2), and the two ways it rearranges their bins."""

from typing import Any

import librosa
import numpy as np
from scipy.signal.windows import blackmanharris

from shared.pitch import LOWEST_KEY, OCTAVE

RATE = 28_160
HOP = 128  # 220 frames a second
BINS = 216
PER_OCTAVE = 24
LOWEST_HZ = 27.5
CONTEXT = 160  # frames either side that the longest window and the resampling filters reach
SILENT = 0.1  # standard deviation over a scaled frame's bins
RELATIVE_BINS = 86
BELOW = 2  # of those, under the fundamental
SHIFTS = (-2, -1, 0, 1, 2)
_LONGEST_FFT = 512 * HOP  # that of the lowest octave


def transform(sound: np.ndarray) -> np.ndarray:
    """Samples at `RATE` to magnitudes (frames, 216). A sine of amplitude 1 reads about 1 in any bin."""
    frames = 1 + len(sound) // HOP
    padded = np.pad(sound, (0, max(0, _LONGEST_FFT - len(sound))))
    settings: dict[str, Any] = {"sr": RATE, "window": _root_blackman_harris}
    bins: dict[str, Any] = {"fmin": LOWEST_HZ, "n_bins": BINS, "bins_per_octave": PER_OCTAVE}
    spectrum = librosa.cqt(padded, hop_length=HOP, scale=False, **bins, **settings)
    lengths, _ = librosa.filters.wavelet_lengths(freqs=librosa.cqt_frequencies(**bins), **settings)
    return (2 * np.abs(spectrum.T[:frames]) / lengths).astype(np.float32)


def sounding(frames: np.ndarray) -> np.ndarray:
    """Which scaled frames hold a note (section 4.1.2.2)."""
    return frames.std(axis=1) > SILENT


def note_frames(frames: np.ndarray) -> np.ndarray:
    """The numbers of a note's `sounding` frames. Of a note so soft that it has none, the loudest stands for it."""
    numbers = np.flatnonzero(sounding(frames))
    return numbers if len(numbers) else frames.std(axis=1).argmax(keepdims=True)


def relative(frames: np.ndarray, midi: int) -> np.ndarray:
    """The 86 bins from 2 below the fundamental (section 4.3)."""
    first = (midi - LOWEST_KEY) * PER_OCTAVE // OCTAVE - BELOW
    return frames[:, first : first + RELATIVE_BINS]


def shifted(frames: np.ndarray, bins: int) -> np.ndarray:
    """Frames moved up by ``bins``, or down if that is negative, with zeros moving in (section 4.5.2)."""
    margin = abs(bins)
    padded = np.pad(frames, ((0, 0), (margin, margin)))
    first = margin - bins
    return padded[:, first : first + frames.shape[1]]


def _root_blackman_harris(length: int) -> np.ndarray:
    return np.sqrt(blackmanharris(length, sym=False))
