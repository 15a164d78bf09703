"""Find the recordings that paths, folders and patterns stand for."""

# os.path is used where Path's own tests would raise at a missing permission, or would tidy the name.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH207

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from shared.audio import endings
from shared.errors import InputError
from shared.files import real, visible

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def recordings(paths: Paths) -> list[str]:
    """The paths as given, with each folder or pattern replaced by the recordings that it stands for, by name."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    names = []
    for path in paths:
        name = os.path.expanduser(path)
        names += _stands_for(name) or [name]  # an empty folder fails in its turn, like any bad file
    if len(names) == 1 and os.path.isdir(names[0]) and os.access(names[0], os.R_OK):
        raise InputError(f"{names[0]}: the folder has no recordings")
    return names


def by_label(folder: Path) -> dict[Path, list[str]]:
    """The recordings in each of a folder's subfolders."""
    found = {subfolder: _recordings_below(subfolder) for subfolder in visible(folder) if subfolder.is_dir()}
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
    for path in entries:
        if os.path.isdir(path):
            yield from files_below(path, visited)
        elif os.path.isfile(path) or not os.path.exists(path):  # a broken link is to be named; a pipe would never end
            yield path


def _stands_for(name: str) -> list[str]:
    """Windows leaves ``*`` and ``?`` to the program. Brackets are common in names, so they stay as they are."""
    if os.path.isdir(name):
        return _recordings_below(Path(name))
    if os.path.lexists(name):
        return []
    pattern = name.replace("[", "[[]")
    found = []
    for match in map(Path, sorted(glob.glob(pattern, recursive=True))):
        if match.is_dir():
            found += _recordings_below(match)
        elif _is_recording(match):
            found.append(str(match))
    return list(dict.fromkeys(found))


def _recordings_below(folder: Path) -> list[str]:
    return [str(path) for path in files_below(folder) if _is_recording(path)]


def _is_recording(path: Path) -> bool:
    """A file with an ending of neither kind is opened to see, since a recording's ending may be wrong or missing."""
    if os.path.isdir(path):
        return True
    if endings.is_known(path):
        return bool(endings.AUDIO.fullmatch(path.suffix))
    from shared.audio.decoding import is_audio

    return not os.access(path, os.R_OK) or is_audio(path)  # what cannot be opened is to be named
