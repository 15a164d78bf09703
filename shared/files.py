"""Write a file whole or not at all, and list a folder."""

import hashlib
import json
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shared.errors import InputError

_LONGEST_ENDING = 30  # letters
_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX")


def expanded(path: str | os.PathLike[str]) -> Path:
    """With ``~`` as the home folder. `Path.expanduser` would raise at a name such as ``~take.wav``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def real(path: str | os.PathLike[str]) -> Path:
    """With every link followed. `Path.resolve` would raise at a link that loops."""
    return Path(os.path.realpath(path))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same ending. If the block succeeds it becomes ``path``, with its mode."""
    target = real(path)
    ending = "".join(target.suffixes[-2:])[-_LONGEST_ENDING:]  # Keras asks for both parts of .weights.h5
    partial = target.with_name(f".partial-{secrets.token_hex(4)}{ending}")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must be written to, never replaced
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():  # what was private must not be readable meanwhile
            partial.touch(stat.S_IMODE(target.stat().st_mode) | stat.S_IWUSR)
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:  # named after the file that was asked for
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(error.errno, cause or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a temporary path for a folder, which then appears whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty. Choose another --out")
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as name:
        yield Path(name) / "new"
        if folder.exists():
            folder.rmdir()
        (Path(name) / "new").rename(folder)


def digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2) + "\n")


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without what file managers leave behind."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and path.name not in _LITTER)
