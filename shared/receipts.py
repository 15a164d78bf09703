"""The one rule for every output: a file is replaced only if it is what the same command last wrote there, for the same
recording. A receipt in the hidden folder ``.tonesense`` beside each output says what that was.
"""

import hashlib
import json
import os
import shutil
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shared.errors import InputError
from shared.files import digest, expanded, real, replacing, write_json

FOLDER = ".tonesense"
# What an output was made from: a recording's real path, the checksum of sound that has no path, or None for many.
Source = Path | str | None


@dataclass(frozen=True)
class Output:
    path: Path
    command: str  # with the option, such as "recognize --midi"
    source: Source
    force: bool = False
    incomplete: bool = False  # whether part of the recording could not be read

    @classmethod
    def of(cls, result: Any, path: str | os.PathLike[str], command: str, *, force: bool) -> "Output":
        """For a `Transcription` or an `Identification`."""
        return cls(expanded(path), command, result.source, force, result.incomplete)

    def check(self) -> None:
        """Raise `InputError` unless the output may be written."""
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder, and a file name is needed")
        if self._file == self.source:
            raise InputError(f"{self.path}: an output cannot take the place of its recording")
        if not self.force and self.path.is_file() and (objection := self._objection()):
            raise InputError(f"{self.path}: {objection}, so it is kept. Choose another name, or pass --force")

    def write(self, content: bytes) -> None:
        """Whole or not at all."""
        self.check()
        with replacing(self.path) as partial:
            partial.write_bytes(content)
            if partial != self.path:  # a pipe or a device keeps nothing to account for
                self._record(hashlib.sha256(content).hexdigest())

    def _record(self, checksum: str) -> None:
        """The receipt goes first. It covers the earlier file too, in case the process dies between the two."""
        earlier = self._entry() if self.path.is_file() else None
        entry = {
            "sha256": checksum,
            "command": self.command,
            "source": self._source_name(),
            "incomplete": self.incomplete,
        }
        with suppress(FileExistsError):  # whoever may write beside it may write receipts
            self._receipt.parent.mkdir()
            shutil.copymode(self._file.parent, self._receipt.parent)
        write_json(self._receipt, {"outputs": [entry, earlier] if earlier else [entry]})

    def _objection(self) -> str | None:
        status = self.path.stat()
        if not status.st_mode & stat.S_IWUSR:
            return "is read-only"
        if not status.st_size:  # nothing can be lost
            return None
        entry = self._entry()
        if entry is None:
            return "is not an unchanged output of tonesense"
        if entry.get("command") != self.command:
            return f"was written by {entry.get('command')}"
        if None not in (entry.get("source"), self.source) and entry.get("source") != self._source_name():
            return "is the output of another recording"
        if self.incomplete and not entry.get("incomplete"):
            return "is from when the recording was whole"
        return None

    def _entry(self) -> dict[str, Any] | None:
        """What the receipt says of the file as it now is. Without a sound receipt, a file is the user's."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            entries = json.loads(self._receipt.read_bytes())["outputs"]
            checksum = digest(self.path)
            return next((entry for entry in entries if entry["sha256"] == checksum), None)
        return None

    def _source_name(self) -> str | None:
        """A path is taken from the output's folder, so that the two can be moved together."""
        if not isinstance(self.source, Path):
            return self.source
        if self.source.drive != self._file.drive:  # on Windows, no relative path leads there
            return str(self.source)
        return os.path.relpath(self.source, self._file.parent)

    @property
    def _file(self) -> Path:
        return real(self.path)

    @property
    def _receipt(self) -> Path:
        """Named by a checksum, so that no search for ``*.mid`` finds it."""
        return self._file.parent / FOLDER / hashlib.sha256(os.fsencode(self._file.name)).hexdigest()[:24]
