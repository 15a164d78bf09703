"""Training examples from every core: the next epoch's are made while this one trains."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

import joblib
import numpy as np
from numpy.random import Generator

T = TypeVar("T")


class Supply(Generic[T]):
    """Each epoch's ``count`` examples, in chunks from ``make(rng, size)``. They depend on seed and epoch alone."""

    def __init__(
        self, make: Callable[[Generator, int], T], *, count: int, chunk: int, seed: Sequence[int], epochs: int = 1
    ) -> None:
        self.make, self.seed, self.epochs = make, seed, epochs
        self.sizes = [min(chunk, count - start) for start in range(0, count, chunk)]
        self.thread, self.started = ThreadPoolExecutor(1), dict[int, Future[list[T]]]()

    def __getitem__(self, epoch: int) -> list[T]:
        for wanted in range(epoch, min(epoch + 2, self.epochs)):
            if wanted not in self.started:
                self.started[wanted] = self.thread.submit(self._make, wanted)
        return self.started.pop(epoch).result()

    def _make(self, epoch: int) -> list[T]:
        # One core is left to the network. The recordings reach the workers as shared files.
        parallel = joblib.Parallel(-2 if len(self.sizes) > 1 else 1, max_nbytes="20K")
        return parallel(
            joblib.delayed(self.make)(np.random.default_rng([*self.seed, epoch, i]), size)
            for i, size in enumerate(self.sizes)
        )
