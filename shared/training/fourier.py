"""A Fourier transform that exports well. ONNX Runtime's own is slow, and a whole DFT matrix is slow and large.

A frame of n1 * n2 samples is folded into a matrix. One Cooley-Tukey step then needs two small matrix products: a DFT
of length n1 down each column, and one of length n2, with its twiddle factors, along each row of the result.
"""

from typing import Any

import numpy as np

from shared.training.backend import ops


def hann_power(frames: Any, n1: int, n2: int, *, highest_bin: int | None = None) -> tuple[Any, np.ndarray]:
    """The power spectra of Hann-windowed frames.

    Args:
        frames: Shape (..., n1 * n2).
        n1, n2: Two factors of the frames' length.
        highest_bin: Most bins above this one are left out, which saves their share of the work.

    Returns:
        The power, shape (frames, columns), and each column's DFT bin. The bins are out of order, and some come twice.
    """
    size = n1 * n2
    rows = n1 // 2 + 1  # a real signal's other rows mirror these
    bins = np.arange(rows)[:, None] + n1 * np.arange(n2)
    mirrored = np.minimum(bins, size - bins)
    if highest_bin is not None:
        wanted = mirrored.min(axis=0) <= highest_bin
        bins = bins[:, wanted]
        mirrored = mirrored[:, wanted]
    columns = bins.shape[1]

    hann = np.hanning(size + 1)[:-1] * 2 / size
    x = frames * hann.astype("float32")
    x = ops.transpose(ops.reshape(x, (-1, n1, n2)), (0, 2, 1))  # (frames, n2, n1)
    x = ops.matmul(ops.reshape(x, (-1, n1)), _column_dft(n1, rows))  # (frames * n2, real and imaginary * rows)
    x = ops.transpose(ops.reshape(x, (-1, rows)))
    x = ops.reshape(x, (rows, -1, 2 * n2))  # (rows, frames, n2 * real and imaginary)
    x = ops.matmul(x, _row_dfts(bins, n2, size))  # (rows, frames, real and imaginary * columns)
    x = x * x
    power = x[:, :, :columns] + x[:, :, columns:]
    return ops.reshape(ops.transpose(power, (1, 0, 2)), (-1, bins.size)), mirrored.ravel()


def _column_dft(length: int, rows: int) -> np.ndarray:
    roots = np.exp(-2j * np.pi * np.outer(np.arange(length), np.arange(rows)) / length)
    return np.hstack([roots.real, roots.imag]).astype("float32")


def _row_dfts(bins: np.ndarray, length: int, size: int) -> np.ndarray:
    """For each row of ``bins``, the real matrix that multiplies by its complex roots."""
    rows, columns = bins.shape
    roots = np.exp(-2j * np.pi * np.arange(length)[:, None] * bins[:, None, :] / size)
    from_real = np.dstack([roots.real, roots.imag])
    from_imaginary = np.dstack([-roots.imag, roots.real])
    return np.stack([from_real, from_imaginary], axis=2).reshape(rows, 2 * length, 2 * columns).astype("float32")
