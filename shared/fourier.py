"""A Fourier transform that exports well. ONNX Runtime's own is slow, and a whole DFT matrix is slow and large."""

from typing import Any

import numpy as np

from shared.backend import ops


def hann_power(frames: Any, n1: int, n2: int, *, highest_bin: int | None = None) -> tuple[Any, np.ndarray]:
    """The power of Hann-windowed frames (..., n1 * n2), by one Cooley-Tukey step in two matrix products.

    Returns the power (frames, columns) and each column's DFT bin. The bins are out of order, and some come twice.
    With ``highest_bin``, most bins above it are left out, which saves their share of the work.
    """
    size = n1 * n2
    k1, k2 = np.arange(n1 // 2 + 1), np.arange(n2)
    k = k1[:, None] + n1 * k2  # a real signal's other bins mirror these
    if highest_bin is not None:
        k = k[:, np.minimum(k, size - k).min(axis=0) <= highest_bin]
    columns = k.shape[1]
    first = np.exp(-2j * np.pi * np.outer(np.arange(n1), k1) / n1)
    second = np.exp(-2j * np.pi * k2[:, None] * k[:, None, :] / size)
    first = np.hstack([first.real, first.imag]).astype("float32")
    second = np.stack([np.dstack([second.real, second.imag]), np.dstack([-second.imag, second.real])], axis=2)

    x = frames * (np.hanning(size + 1)[:-1] * 2 / size).astype("float32")
    x = ops.matmul(ops.reshape(ops.transpose(ops.reshape(x, (-1, n1, n2)), (0, 2, 1)), (-1, n1)), first)
    x = ops.reshape(ops.transpose(ops.reshape(x, (-1, len(k1)))), (len(k1), -1, 2 * n2))
    x = ops.matmul(x, second.reshape(len(k1), 2 * n2, 2 * columns).astype("float32"))
    x = x * x
    x = ops.reshape(ops.transpose(x[:, :, :columns] + x[:, :, columns:], (1, 0, 2)), (-1, k.size))
    return x, np.minimum(k, size - k).ravel()
