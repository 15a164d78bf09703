"""Spread many recordings over cores or a cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from shared.audio import folders
from shared.errors import InputError
from shared.files import expanded

KILLED = "a worker was killed, perhaps for lack of memory. Run again, with fewer jobs"


def spread[T, R](work: Callable[[T], R], items: Iterable[T], *, jobs: int | None) -> Generator[R | InputError]:
    """Each item's result, or its error, in order. ``jobs`` is joblib's ``n_jobs``. Closing it stops the workers."""
    if jobs == 1:  # joblib takes as long to import as a short recording takes to do
        return (_attempt(work, item) for item in items)
    import joblib

    calls = (joblib.delayed(_attempt)(work, item) for item in items)
    return _unless_killed(joblib.Parallel(jobs, return_as="generator")(calls))


def over_recordings[R](
    analyse: Callable[..., R], paths: folders.Paths, *, model: str | os.PathLike[str] | None, jobs: int | None
) -> Iterator[R | InputError]:
    """`spread` ``recognize`` or ``identify``. Workers get whole paths, since their current folder may be another."""
    if model:
        model = expanded(model).absolute()
    analyse = partial(analyse, model=model, progress=False)
    return spread(partial(_from_folder, analyse, Path.cwd()), folders.recordings(paths), jobs=jobs)


def _from_folder(analyse: Callable[[Path], Any], folder: Path, name: str) -> Any:
    return replace(analyse(folder / name), file=name)


def _attempt[T, R](work: Callable[[T], R], item: T) -> R | InputError:
    try:
        return work(item)
    except InputError as error:
        return error
    except OSError as error:
        return InputError.from_os(error)


def _unless_killed[R](results: Iterator[R]) -> Generator[R]:
    try:
        yield from results
    except BrokenExecutor as error:
        raise InputError(KILLED) from error
