"""Write a file whole or not at all, and list a folder."""

import json
import re
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shared.errors import InputError

SEAL, _ANY_SEAL = "tonesense 00000000", rb"tonesense [0-9a-f]{8}"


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
        cause = "a file stands where its folder should be" if isinstance(error, FileExistsError) else error.strerror
        raise OSError(error.errno, cause or str(error), str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_sealed(path: Path, content: bytes) -> None:
    """Write ``content`` with a checksum in the place of its `SEAL`. Only a file whose seal is unbroken is replaced."""
    if path.is_file() and (old := path.read_bytes()) and not _is_unchanged(old):
        raise InputError(f"{path}: is not an unchanged output of tonesense, so it is kept. Choose another name")
    with replacing(path) as partial:
        partial.write_bytes(_sealed(content))


def _sealed(content: bytes) -> bytes:
    return content.replace(SEAL.encode(), b"tonesense %08x" % zlib.crc32(content))


def _is_unchanged(content: bytes) -> bool:
    blank, seals = re.subn(_ANY_SEAL, SEAL.encode(), content)
    return seals > 0 and _sealed(blank) == content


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
