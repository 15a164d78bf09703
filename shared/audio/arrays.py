"""Check an array of samples, and bring it to floats."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shared.errors import InputError

MAX_CHANNELS = 64
LOWEST_RATE = 1_000
HIGHEST_RATE = 768_000


class Block(NamedTuple):
    """A stretch of a recording, as it was stored."""

    samples: np.ndarray  # (channels, samples) float32
    rate: float  # Hz
    total_seconds: float  # the whole recording's stated length, or 0


def blocks(array: np.ndarray, sample_rate: float | None, size: int) -> Iterator[Block]:
    """Cut (samples,), (samples, channels) or (channels, samples) into blocks of ``size`` samples."""
    rate = stated_rate(sample_rate)
    check_type(array)
    array = np.atleast_2d(array)
    if array.shape[0] > array.shape[1]:
        array = array.T
    if not array.size:
        return
    length = array.shape[1]
    for start in range(0, length, size):
        yield Block(as_float(array[:, start : start + size]), rate, length / rate)


def stated_rate(sample_rate: float | None) -> float:
    """An array's ``sample_rate`` in Hz, once it is known to be a number."""
    if not isinstance(sample_rate, int | float | np.number) or not sample_rate:
        raise InputError("array: pass its sample_rate, as a number in Hz")
    return sample_rate


def check_type(array: np.ndarray) -> None:
    if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
        raise InputError(f"array: expected real samples in one or two dimensions, got {array.dtype} {array.shape}")


def check_rate(name: str, rate: float) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise InputError(f"{name}: a sample rate of {rate} Hz is outside {LOWEST_RATE} to {HIGHEST_RATE} Hz")


def check_samples(name: str, samples: np.ndarray) -> None:
    """``samples`` is (channels, samples)."""
    if len(samples) > MAX_CHANNELS:
        raise InputError(f"{name}: {len(samples)} channels, and the limit is {MAX_CHANNELS}")
    if not np.isfinite(samples).all():
        raise InputError(f"{name}: the samples include NaN or infinity")


def as_float(array: np.ndarray) -> np.ndarray:
    """As float32, in which an integer type's range becomes -1 to 1."""
    floats = array.astype(np.float32)
    if array.dtype.kind == "f":
        return floats
    # 64-bit integers come from Python lists and arithmetic, and hold 16-bit values far more often than their own range.
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize
    floats /= 2.0 ** (bits - 1)
    if array.dtype.kind == "u":
        floats -= 1
    return floats
