"""Write a file whole or not at all, and list a folder."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shared.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same ending. It becomes ``path`` if the block succeeds."""
    target = path.resolve()
    partial = target.with_name(f".partial-{secrets.token_hex(4)}{''.join(target.suffixes[-2:])[-30:]}")
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must be written to, never replaced
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(target)
    except OSError as error:  # named after the file that was asked for
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def keep_foreign(path: Path, mark: str) -> None:
    """Refuse to replace a file without ``mark`` near its start: a recording, or the user's own work beside one."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(4096)
        if start and mark.encode() not in start:
            raise InputError(f"{path}: exists and was not written by tonesense, so it is kept. Choose another name")


def write_json(path: Path, content: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(content, indent=2) + "\n")


def visible(folder: Path) -> list[Path]:
    """A folder's entries, without what file managers leave behind."""
    return sorted(
        p
        for p in folder.iterdir()
        if not p.name.startswith(".") and p.name not in ("Thumbs.db", "desktop.ini", "__MACOSX")
    )
