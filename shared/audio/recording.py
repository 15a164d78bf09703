"""The recording that a result is made from."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shared.audio.reading import Audio, stream
from shared.errors import IncompleteError
from shared.files import expanded, real

# What a result was made from: a recording's real path, the checksum of sound that has no path, or None for many.
Source = Path | str | None


class Recording:
    """A user's audio, which is analysed as far as it can be read.

    Attributes:
        file: The path as given, if it is one.
        source: What tells its outputs from those of other recordings. Without a path, it is set by reading.
        damage: What is missing from a file that is cut off or has a hole. It is set by reading.
    """

    def __init__(self, audio: Audio, *, sample_rate: float | None = None) -> None:
        self.audio = audio
        self.sample_rate = sample_rate
        self.file = os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
        self.source: Source = real(expanded(self.file)) if self.file else _path_of_open(audio)
        self.damage: str | None = None

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once."""
        return Path(self.file).is_fifo() if self.file else not getattr(self.audio, "seekable", lambda: True)()

    def stream(self, *, rate: int, progress: bool = False) -> Iterator[np.ndarray]:
        """As `shared.audio.stream`, but damage ends it quietly."""
        checksum = 0
        has_path = isinstance(self.source, Path)
        try:
            for block in stream(self.audio, rate=rate, sample_rate=self.sample_rate, progress=progress):
                checksum = 0 if has_path else zlib.crc32(block.data, checksum)
                yield block
        except IncompleteError as error:
            self.damage = str(error)
        if not has_path:
            self.source = f"{checksum:08x}"


def _path_of_open(audio: Audio) -> Path | None:
    """Where an open file lies, if it is one on disk."""
    name = getattr(audio, "name", None)
    return real(expanded(name)) if isinstance(name, str) and os.path.isfile(name) else None  # noqa: PTH113
