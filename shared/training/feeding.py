"""Feed a network. Examples depend on a seed and their position alone, so a resumed run sees the same ones."""

import gc
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import joblib
import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from numpy.random import Generator

from shared.training import worker
from shared.training.backend import ON_TENSORFLOW, keras, tf

type Batches = tf.data.Dataset | keras.utils.PyDataset
_MOST_WORKERS = 16  # each has its own copy of what it renders from
_CORES_PER_KEPT_CORE = 6  # one in so many is left to the network
_BATCH_THREADS = 3
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def generated(
    make: Callable[[Generator], Sequence[np.ndarray]],
    shapes: Sequence[tuple[int, ...]],
    count: int,
    seed: Sequence[int],
) -> tf.data.Dataset:
    """``count`` examples from ``make``, each a tuple of float32 arrays of those ``shapes``."""

    def arrays(position: int) -> Sequence[np.ndarray]:
        return make(np.random.default_rng([*seed, int(position)]))

    def example(position: tf.Tensor) -> tuple[tf.Tensor, ...]:
        tensors = tf.numpy_function(arrays, [position], [tf.float32] * len(shapes))
        return tuple(tf.ensure_shape(tensor, shape) for tensor, shape in zip(tensors, shapes, strict=True))

    return untuned(tf.data.Dataset.range(count).map(example))


def batches[T](
    make: Callable[[Generator, list[T]], Any], items: Sequence[T], *, repeats: int, size: int, seed: Sequence[int]
) -> Batches:
    """Each item ``repeats`` times in a random order. ``make`` turns ``size`` of them into nested arrays.

    They come from tf.data where Keras runs on TensorFlow.
    """
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(items)) for _ in range(repeats)])
    rows = np.resize(order, (max(1, len(order) // size), size))

    def batch(position: int) -> Any:
        return make(np.random.default_rng([*seed, int(position)]), [items[row] for row in rows[position]])

    if not ON_TENSORFLOW:
        return _Numbered(batch, len(rows))
    first = batch(0)
    models = keras.tree.flatten(first)

    def tensors(position: tf.Tensor) -> Any:
        flat = tf.numpy_function(lambda at: keras.tree.flatten(batch(at)), [position], [x.dtype for x in models])
        shaped = [tf.ensure_shape(tensor, x.shape) for tensor, x in zip(flat, models, strict=True)]
        return keras.tree.pack_sequence_as(first, shaped)

    return untuned(tf.data.Dataset.range(len(rows)).map(tensors))


class _Numbered(keras.utils.PyDataset):
    def __init__(self, batch: Callable[[int], Any], count: int) -> None:
        super().__init__(workers=_BATCH_THREADS)
        self._batch = batch
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, position: int) -> Any:
        return self._batch(position)


def untuned(dataset: tf.data.Dataset) -> tf.data.Dataset:
    """Without tf.data's tuner, for whose thread each epoch would end by waiting."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return dataset.with_options(options)


class Renderer[T]:
    """Renders what is too slow for `batches`, in other processes: the next epoch's while this one trains.

    Args:
        render: Makes a chunk of so many items.
        count: Items in an epoch.
        chunk: Items in a chunk, at most.
    """

    def __init__(
        self, render: Callable[[Generator, int], T], *, count: int, chunk: int, seed: Sequence[int], epochs: int = 1
    ) -> None:
        self._sizes = [min(chunk, count - start) for start in range(0, count, chunk)]
        self._seed = seed
        self._epochs = epochs
        self._started: dict[int, list[Future[T]]] = {}
        cores = joblib.cpu_count()
        workers = min(cores - max(1, cores // _CORES_PER_KEPT_CORE), _MOST_WORKERS, len(self._sizes))
        self._pool: Executor = ThreadPoolExecutor(1)
        self._render = render
        if workers > 1:
            self._pool = ProcessPoolExecutor(workers, initializer=worker.keep, initargs=(render,), env=_ONE_THREAD)
            self._render = worker.render

    def chunks(self, epoch: int) -> list[T]:
        gc.collect()  # or tf.data's cycles would keep the earlier epochs' gigabytes
        for wanted in (epoch, epoch + 1):
            if wanted < self._epochs and wanted not in self._started:
                self._started[wanted] = [
                    self._pool.submit(self._render, np.random.default_rng([*self._seed, wanted, number]), size)
                    for number, size in enumerate(self._sizes)
                ]
        chunks = [future.result() for future in self._started.pop(epoch)]
        if epoch + 1 == self._epochs:
            self._pool.shutdown()
        return chunks
