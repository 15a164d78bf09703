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

from shared.audio.recording import Source
from shared.errors import InputError
from shared.files import digest, expanded, real, replacing, write_json

FOLDER = ".tonesense"
_NAME_LENGTH = 24  # of a receipt, in hexadecimal digits


def command_name(command: str, option: str) -> str:
    """What a receipt calls the writer of an output, such as ``identify --notes-csv``."""
    return f"{command} --{option.replace('_', '-')}"


@dataclass(frozen=True)
class Output:
    path: Path
    command: str  # from `command_name`
    source: Source
    force: bool = False
    incomplete: bool = False  # whether part of the recording could not be read

    @classmethod
    def of(cls, result: Any, path: str | os.PathLike[str], command: str, option: str, *, force: bool) -> Output:
        """For a `Transcription` or an `Identification` that writes from Python what that option would."""
        return cls(expanded(path), command_name(command, option), result.source, force, result.incomplete)

    def check(self) -> None:
        """Raise `InputError` unless the output may be written."""
        self._check(None if self.force else self._entry())

    def write(self, content: bytes) -> None:
        """Whole or not at all."""
        earlier = self._entry()
        self._check(earlier)
        with replacing(self.path) as partial:
            partial.write_bytes(content)
            if partial != self.path:  # a pipe or a device keeps nothing to account for
                self._record(hashlib.sha256(content).hexdigest(), earlier)

    def _check(self, entry: dict[str, Any] | None) -> None:
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder, and a file name is needed")
        if self._file == self.source:
            raise InputError(f"{self.path}: an output cannot take the place of its recording")
        if self.force or not self.path.is_file():
            return
        objection = self._objection(entry)
        if objection:
            raise InputError(f"{self.path}: {objection}, so it is kept. Choose another name, or pass --force")

    def _record(self, checksum: str, earlier: dict[str, Any] | None) -> None:
        """The receipt goes first. It covers the earlier file too, in case the process dies between the two."""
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

    def _objection(self, entry: dict[str, Any] | None) -> str | None:
        status = self.path.stat()
        if not status.st_mode & stat.S_IWUSR:
            return "is read-only"
        if not status.st_size:  # nothing can be lost
            return None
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
            if not self.path.is_file():
                return None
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
        checksum = hashlib.sha256(os.fsencode(self._file.name)).hexdigest()
        return self._file.parent / FOLDER / checksum[:_NAME_LENGTH]
