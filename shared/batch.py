"""Many recordings: find them, and spread them over cores or a cluster."""

# ruff: noqa: PTH110, PTH112, PTH113

import glob
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from shared import endings
from shared.errors import InputError
from shared.files import expanded, real, visible

T = TypeVar("T")
R = TypeVar("R")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
KILLED = "a worker was killed, perhaps for lack of memory. Run again, with fewer jobs"


def recordings(paths: Paths) -> list[str]:
    """The paths as given, with each folder or pattern replaced by the recordings that it stands for, by name."""
    names = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name = os.path.expanduser(path)  # noqa: PTH111 (which would also tidy the name)
        names += _stands_for(name) or [name]  # an empty folder fails in its turn, like any bad file
    if len(names) == 1 and names[0] and Path(names[0]).is_dir() and os.access(names[0], os.R_OK):
        raise InputError(f"{names[0]}: the folder has no recordings")
    return names


def _stands_for(name: str) -> list[str]:
    """Windows leaves ``*`` and ``?`` to the program. Brackets are common in names, so they stay as they are."""
    if os.path.isdir(name):
        return list(_below(Path(name)))
    if os.path.lexists(name):
        return []
    matches = map(Path, sorted(glob.glob(name.replace("[", "[[]"), recursive=True)))  # noqa: PTH207 (it may be absolute)
    found = (_below(path) if path.is_dir() else filter(_is_recording, [path]) for path in matches)
    return list(dict.fromkeys(str(path) for paths in found for path in paths))


def by_label(folder: Path) -> dict[Path, list[str]]:
    """The recordings in each of a folder's subfolders."""
    found = {subfolder: list(_below(subfolder)) for subfolder in visible(folder) if subfolder.is_dir()}
    if not any(found.values()):
        raise InputError(f"{folder}: has no recordings in a subfolder per class")
    return found


def files_below(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """The visible files in and below a folder. A folder that cannot be listed stands for itself, to fail in its turn.

    Links to folders are followed, and no folder is entered twice.
    """
    visited = set() if visited is None else visited
    if real(folder) in visited:
        return
    visited.add(real(folder))
    try:
        entries = visible(folder)
    except PermissionError:
        yield folder
        return
    for path in entries:  # through os.path, since Path's own tests raise where a permission is missing
        if os.path.isdir(path):
            yield from files_below(path, visited)
        elif os.path.isfile(path) or not os.path.exists(path):  # a broken link is to be named; a pipe would never end
            yield path


def _below(folder: Path) -> Iterator[str]:
    return map(str, filter(_is_recording, files_below(folder)))


def _is_recording(path: Path) -> bool:
    """A file with an ending of neither kind is opened to see, since a recording's ending may be wrong or missing."""
    if os.path.isdir(path):
        return True
    if endings.is_known(path):
        return bool(endings.AUDIO.fullmatch(path.suffix))
    from shared.decoding import is_audio

    return not os.access(path, os.R_OK) or is_audio(path)  # what cannot be opened is to be named


def spread(work: Callable[[T], R], items: Iterable[T], *, jobs: int | None) -> Generator[R | InputError, None, None]:
    """Each item's result, or its error, in order. ``jobs`` is joblib's ``n_jobs``. Closing it stops the workers."""
    if jobs == 1:  # joblib takes as long to import as a short recording takes to do
        return (_attempt(work, item) for item in items)
    import joblib

    calls = (joblib.delayed(_attempt)(work, item) for item in items)
    return _unless_killed(joblib.Parallel(jobs, return_as="generator")(calls))


def _unless_killed(results: Iterator[R]) -> Generator[R, None, None]:
    try:
        yield from results
    except BrokenExecutor as error:
        raise InputError(KILLED) from error


def analyse_all(
    analyse: Callable[..., R], paths: Paths, *, model: str | os.PathLike[str] | None, jobs: int | None
) -> Iterator[R | InputError]:
    """`spread` over `recordings`. Workers are given whole paths, since their current folder may be another."""
    work = partial(analyse, model=model and expanded(model).absolute(), progress=False)
    return spread(partial(_from_folder, work, Path.cwd()), recordings(paths), jobs=jobs)


def _from_folder(analyse: Callable[[Path], Any], folder: Path, name: str) -> Any:
    return replace(analyse(folder / name), file=name)


def _attempt(work: Callable[[T], R], item: T) -> R | InputError:
    try:
        return work(item)
    except InputError as error:
        return error
    except OSError as error:
        return InputError.from_os(error)
