"""Read a file or an array, block by block."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO

import numpy as np
import soxr
from tqdm import tqdm

from shared.audio import arrays
from shared.audio.arrays import Block
from shared.audio.channels import Mixer, dc_offset
from shared.errors import IncompleteError, InputError
from shared.files import expanded

Audio = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | np.ndarray

BLOCK = 65_536  # samples
MAX_HOURS = 24
_BAR_FORMAT = "{l_bar}{bar}| {n:.0f} s heard, {remaining} left"


class _Bar(tqdm):
    _lock = threading.RLock()  # tqdm's own is a semaphore, which a batch's worker would leak when it is stopped


class _Converter:
    """Mixes and resamples blocks that have the rate and the channels of the first."""

    def __init__(self, first: Block, rate: int) -> None:
        self._source_rate = first.rate
        self._offset = dc_offset(first.samples)
        self._mixer = Mixer()
        self._resampler = soxr.ResampleStream(first.rate, rate, num_channels=1)

    def fits(self, block: Block) -> bool:
        return block.rate == self._source_rate and len(block.samples) == len(self._offset)

    def convert(self, block: Block) -> np.ndarray:
        samples = block.samples - self._offset if self._offset.any() else block.samples
        return self._resampler.resample_chunk(self._mixer.mix(samples))

    def finish(self) -> np.ndarray:
        return self._resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def stream(
    audio: Audio, *, rate: int, sample_rate: float | None = None, progress: bool = False
) -> Iterator[np.ndarray]:
    """Yield mono float32 blocks, shape (samples,). Memory does not grow with a file's length.

    Args:
        audio: A local path, a file's bytes, a file opened as binary, or an array of integers or floats of shape
            (samples,), (samples, channels) or (channels, samples).
        rate: The blocks' rate in Hz.
        sample_rate: An array's own rate in Hz.
        progress: Show a bar in a terminal, once the caller has spent a second on the blocks.

    Raises:
        IncompleteError: After the last block of a damaged file.
        InputError: Nothing can be read.
    """
    name, blocks = _open(audio, sample_rate)
    converter = None
    damage = None
    seconds_read = 0.0
    with _Bar(bar_format=_BAR_FORMAT, delay=1, leave=False, disable=None if progress else True) as bar:
        try:
            for block in blocks:
                arrays.check_rate(name, block.rate)
                arrays.check_samples(name, block.samples)
                seconds = block.samples.shape[1] / block.rate
                seconds_read += seconds
                bar.total = max(block.total_seconds, seconds_read)
                if bar.total > MAX_HOURS * 3600:
                    raise InputError(f"{name}: lasts over {MAX_HOURS} hours, which is the limit")
                if converter is None:
                    converter = _Converter(block, rate)
                elif not converter.fits(block):
                    yield converter.finish()
                    converter = _Converter(block, rate)
                yield converter.convert(block)
                bar.update(seconds)
        except IncompleteError as error:
            damage = error
    if converter is None:
        raise InputError(str(damage or f"{name}: holds no samples"))
    yield converter.finish()
    if damage:
        raise damage


def load(audio: Audio, *, rate: int, sample_rate: float | None = None) -> np.ndarray:
    """All of `stream` as one array, shape (samples,)."""
    return np.concatenate(list(stream(audio, rate=rate, sample_rate=sample_rate)))


def _open(audio: Audio, sample_rate: float | None) -> tuple[str, Iterator[Block]]:
    """What to call the audio in a message, and its blocks as they are."""
    if hasattr(audio, "read") and not hasattr(audio, "seekable"):
        audio = audio.read()
    if isinstance(audio, bytes | bytearray | memoryview):
        audio = io.BytesIO(audio)
    if isinstance(audio, str | os.PathLike) or hasattr(audio, "read"):
        name = os.fspath(audio) if isinstance(audio, str | os.PathLike) else str(getattr(audio, "name", "bytes"))
        if sample_rate is not None:
            raise InputError(f"{name}: sample_rate is for arrays; a file states its own")
        return name, _decoded(audio, name)
    if isinstance(audio, tuple) or not np.ndim(audio) or isinstance(next(iter(audio), None), str | os.PathLike):
        raise InputError(f"expected one path or one array of samples, not this {type(audio).__name__}")
    return "array", arrays.blocks(np.asarray(audio), sample_rate, BLOCK)


def _decoded(audio: Any, name: str) -> Iterator[Block]:
    from shared.audio.decoding import decode  # here, so that --help does not wait for FFmpeg

    if isinstance(audio, io.TextIOBase) or getattr(audio, "closed", False):
        raise InputError(f'{name}: must be open, and as binary: open(path, "rb")')
    try:
        with nullcontext(audio) if hasattr(audio, "read") else expanded(audio).open("rb") as file:
            yield from decode(file, name, BLOCK)
    except IsADirectoryError as error:
        raise InputError(f"{name}: is a folder, where a recording was expected") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
