"""The part of `feeding.Renderer` that runs in its processes, which need not load Keras."""

from collections.abc import Callable
from typing import Any

from numpy.random import Generator

_kept: list[Callable[[Generator, int], Any]] = []


def keep(function: Callable[[Generator, int], Any]) -> None:
    """It arrives once, with all that it renders from."""
    _kept.append(function)


def render(rng: Generator, count: int) -> Any:
    return _kept[-1](rng, count)
