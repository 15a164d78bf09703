"""Many recordings: find them, spread them over cores or a cluster, and go on after an interruption."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from shared.errors import InputError
from shared.files import visible

T = TypeVar("T")
R = TypeVar("R")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

# What lies beside recordings in a folder. Every other file is tried, since a recording's ending may be wrong.
_NOT_AUDIO = re.compile(
    r"\.(midi?|kar|musicxml|mxl|xml|mscz|[ct]sv|txt|md|jsonl?|jams|lab|log|ini|cue|nfo|lrc|m3u8?|pls|pdf|docx?|xlsx"
    r"|html|png|jpe?g|gif|svg|heic|zip|py|ipynb|np[yz]|asd|pkf|reapeaks|rpp|als|aup3)",
    re.IGNORECASE,
)


def recordings(paths: Paths) -> list[str]:
    """The paths as given, with each folder replaced by the recordings in it and below it, by name."""
    names = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        found = list(_below(Path(path))) if os.path.isdir(path) else []  # noqa: PTH112 (Path("") is a folder)
        names += found or [os.fspath(path)]  # an empty folder fails in its turn, like any bad file
    if len(names) == 1 and names[0] and Path(names[0]).is_dir():
        raise InputError(f"{names[0]}: the folder has no recordings")
    return names


def by_label(folder: Path) -> dict[Path, list[str]]:
    """The recordings in each of a folder's subfolders."""
    found = {subfolder: list(_below(subfolder)) for subfolder in visible(folder) if subfolder.is_dir()}
    if not any(found.values()):
        raise InputError(f"{folder}: has no recordings in a subfolder per class")
    return found


def files_below(folder: Path) -> Iterator[Path]:
    """The visible files in and below a folder, without following links to other folders."""
    for path in visible(folder):
        if path.is_dir():
            yield from () if path.is_symlink() else files_below(path)
        elif path.is_file() or not path.exists():  # a broken link is to be named, and a pipe would never end
            yield path


def _below(folder: Path) -> Iterator[str]:
    return (str(path) for path in files_below(folder) if not _NOT_AUDIO.fullmatch(path.suffix))


def spread(work: Callable[[T], R], items: Iterable[T], *, jobs: int | None) -> Iterator[R | InputError]:
    """Each item's result, or its error, in order. ``jobs`` is joblib's ``n_jobs``."""
    if jobs == 1:  # joblib takes as long to import as a short recording takes to do
        return map(partial(_attempt, work), items)
    import joblib

    return iter(joblib.Parallel(jobs, return_as="generator")(joblib.delayed(_attempt)(work, item) for item in items))


def analyse_all(
    analyse: Callable[..., R], paths: Paths, *, model: str | os.PathLike[str] | None, jobs: int | None
) -> Iterator[R | InputError]:
    """`spread` over `recordings`. Workers are given whole paths, since their current folder may be another."""
    work = partial(analyse, model=model and Path(model).absolute(), progress=False)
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


class Journal:
    """What a batch has finished, a line for each recording. Without a path it keeps nothing.

    A line counts while its recording, its outputs and the ``settings`` are as they were.
    """

    def __init__(self, path: Path | None, settings: Any) -> None:
        self.path, self.settings, self.known = path, settings, dict[str, Any]()
        if path and path.exists():
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # a line that was cut off
                        key, record = json.loads(line)
                        self.known[key] = record

    def find(self, files: Sequence[str | Path]) -> Any:
        return self.known.get(self._key(files)) if self.known else None

    def add(self, files: Sequence[str | Path], record: Any) -> None:
        if self.path and (key := self._key(files)):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write("\n" + json.dumps([key, record]))

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)

    def _key(self, files: Sequence[str | Path]) -> str:
        if not all(Path(file).is_file() for file in files):
            return ""
        states = [(str(file), (s := Path(file).stat()).st_size, s.st_mtime_ns, s.st_ino) for file in files]
        return json.dumps([self.settings, states])
