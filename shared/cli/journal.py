"""Remember what a batch has finished, so that it can go on after an interruption."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

PREFIX = ".tonesense-progress"


class Journal:
    """A line for each recording, in a file that is named after the ``batch``. Without a folder it keeps nothing.

    A line counts while its recording and its outputs are as they were.
    """

    def __init__(self, folder: Path | None, batch: Any) -> None:
        checksum = zlib.crc32(json.dumps(batch).encode())
        self.path = folder / f"{PREFIX}-{checksum:08x}" if folder else None
        self.known: dict[str, Any] = {}
        if self.path and self.path.exists():
            with self.path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # a line that was cut off
                        key, record = json.loads(line)
                        self.known[key] = record

    def find(self, files: Sequence[Path]) -> Any:
        return self.known.get(_key(files)) if self.known else None

    def add(self, files: Sequence[Path], record: Any) -> None:
        if not self.path:
            return
        key = _key(files)
        if key:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a") as file:
                file.write("\n" + json.dumps([key, record]))

    def remove(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)


def _key(files: Sequence[Path]) -> str:
    if not all(file.is_file() for file in files):
        return ""
    states = {str(file): file.stat() for file in files}
    return json.dumps([(name, s.st_size, s.st_mtime_ns, s.st_ino) for name, s in states.items()])
