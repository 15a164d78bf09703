"""Feed a network. Examples depend on a seed and their position alone, so a resumed run sees the same ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import joblib
import numpy as np
from numpy.random import Generator

from shared.training.backend import tf

T = TypeVar("T")
_ALL_CORES_BUT_ONE = -2  # as joblib counts; that one is left to the network
_SHARED_FROM = "20K"  # bytes, from which an array reaches the workers as a shared file


def generated(
    make: Callable[[Generator], Sequence[np.ndarray]],
    shapes: Sequence[tuple[int, ...]],
    count: int,
    seed: Sequence[int],
) -> tf.data.Dataset:
    """``count`` examples from ``make``, each a tuple of float32 arrays of those ``shapes``."""
    return numbered(lambda rng, _: make(rng), shapes, count, seed)


def numbered(
    make: Callable[[Generator, int], Sequence[np.ndarray]],
    shapes: Sequence[tuple[int, ...]],
    count: int,
    seed: Sequence[int],
) -> tf.data.Dataset:
    """As `generated`, where ``make`` is also given each example's position."""

    def arrays(position: int) -> Sequence[np.ndarray]:
        return make(np.random.default_rng([*seed, int(position)]), int(position))

    def example(position: tf.Tensor) -> tuple[tf.Tensor, ...]:
        tensors = tf.numpy_function(arrays, [position], [tf.float32] * len(shapes))
        return tuple(tf.ensure_shape(tensor, shape) for tensor, shape in zip(tensors, shapes, strict=True))

    return untuned(tf.data.Dataset.range(count).map(example))


def untuned(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Without tf.data's tuner, for whose thread each epoch would end by waiting."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


class Prefetcher(Generic[T]):
    """Renders what is too slow for `generated`, in other processes: the next epoch's while this one trains.

    Args:
        render: Makes a chunk of so many items.
        count: Items in an epoch.
        chunk: Items in a chunk, at most.
    """

    def __init__(
        self, render: Callable[[Generator, int], T], *, count: int, chunk: int, seed: Sequence[int], epochs: int = 1
    ) -> None:
        self._render = render
        self._sizes = [min(chunk, count - start) for start in range(0, count, chunk)]
        self._seed = seed
        self._epochs = epochs
        self._thread = ThreadPoolExecutor(1)
        self._started: dict[int, Future[list[T]]] = {}

    def chunks(self, epoch: int) -> list[T]:
        for wanted in (epoch, epoch + 1):
            if wanted < self._epochs and wanted not in self._started:
                self._started[wanted] = self._thread.submit(self._render_epoch, wanted)
        return self._started.pop(epoch).result()

    def _render_epoch(self, epoch: int) -> list[T]:
        jobs = _ALL_CORES_BUT_ONE if len(self._sizes) > 1 else 1
        calls = (
            joblib.delayed(self._render)(np.random.default_rng([*self._seed, epoch, number]), size)
            for number, size in enumerate(self._sizes)
        )
        return joblib.Parallel(jobs, max_nbytes=_SHARED_FROM)(calls)
