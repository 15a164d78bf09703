"""The parts that sounds are synthesised from. Each returns shape (samples,), and every ``rate`` is in Hz."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from shared.data.augment import TINY, log_uniform, rms

_HISS_CORNER_HERTZ = (30, 2500)  # above which hiss falls by 6 dB an octave
_TABLE_SIZE = 8192  # samples in one period of a tone
_ROW = 256  # samples


def hiss(rng: Generator, length: int, rate: int) -> np.ndarray:
    """``length`` samples of steady noise between white and brown, at an RMS of 1."""
    pole = 1 - log_uniform(rng, *_HISS_CORNER_HERTZ) * 2 * np.pi / rate
    white = rng.standard_normal(length, np.float32)
    sound = signal.lfilter([1], [1, -pole], white).astype(np.float32)
    return sound / rms(sound)


def wander(rng: Generator, length: int, step: float) -> np.ndarray:
    """A random curve of about unit size, with a new value every ``step`` samples."""
    knots = rng.standard_normal(int(length / step) + 2)
    return np.interp(np.arange(length) / step, np.arange(len(knots)), knots)


def tone(hertz: np.ndarray, partials: np.ndarray, rate: int) -> np.ndarray:
    """A periodic sound at an RMS of 1, from each sample's pitch and each partial's amplitude."""
    below_nyquist = max(1, int(rate / 2 / hertz.max()))
    sines = np.append(0, partials[:below_nyquist]) * -1j
    period = np.fft.irfft(sines, _TABLE_SIZE).astype(np.float32)
    places = (np.cumsum(hertz) * (_TABLE_SIZE / rate)).astype(np.int64)
    return period[places % _TABLE_SIZE] / rms(period)


def ringing(hertz: np.ndarray, decay: np.ndarray, weights: np.ndarray, length: int, rate: int) -> np.ndarray:
    """A sum of sinusoids that die away at ``decay`` per second. Each array is (sinusoids,); the weights are complex."""
    poles = (2j * np.pi * hertz - decay) / rate
    # Time is laid out in rows, which makes the sum a matrix product.
    at_row_starts = weights * np.exp(np.outer(np.arange(0, length, _ROW), poles))
    at_row_starts[np.abs(at_row_starts) < TINY] = 0  # subnormal numbers are slow
    along_a_row = np.exp(np.outer(poles, np.arange(_ROW)))
    rows = at_row_starts.astype(np.complex64) @ along_a_row.astype(np.complex64)
    return rows.imag.ravel()[:length].copy()
