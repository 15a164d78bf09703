"""Audio in: a file, an array or a live stream becomes blocks of mono float32 samples at one rate."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import soxr
from tqdm import tqdm

from shared.errors import IncompleteError, InputError
from shared.files import expanded

if TYPE_CHECKING:
    from shared.decoding import Block

Audio = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO | np.ndarray

BLOCK = 1 << 16
MAX_CHANNELS = 64
MAX_HOURS = 24
RATES = (1_000, 768_000)


class _Bar(tqdm):
    _lock = threading.RLock()  # tqdm's own is a semaphore, which a batch's worker would leak when it is stopped


def stream(
    audio: Audio, *, rate: int, sample_rate: float | None = None, progress: bool = False
) -> Iterator[np.ndarray]:
    """Yield mono float32 blocks, shape (samples,), at ``rate`` Hz. Memory does not grow with a file's length.

    ``audio`` is a local path, a file's bytes, a file opened as binary, or an array of integers or floats with its
    ``sample_rate``: (samples,), (samples, channels) or (channels, samples). With ``progress``, a terminal shows a bar
    once the caller has spent a second on the blocks. `IncompleteError` follows the last block of a damaged file.
    """
    name, blocks = _blocks(audio, sample_rate)
    resampler, mixer, form, heard, damage = None, _Mixer(), None, 0.0, None
    bar_format = "{l_bar}{bar}| {n:.0f} s heard, {remaining} left"
    with _Bar(bar_format=bar_format, delay=1, leave=False, disable=None if progress else True) as bar:
        try:
            for block, source_rate, seconds in blocks:
                _check(name, block, source_rate)
                step = block.shape[1] / source_rate
                heard += step
                if max(seconds, heard) > MAX_HOURS * 3600:
                    raise InputError(f"{name}: lasts over {MAX_HOURS} hours, which is the limit")
                if not resampler or form != (source_rate, len(block)):
                    if resampler:
                        yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
                    form = source_rate, len(block)
                    resampler, mixer, offset = soxr.ResampleStream(source_rate, rate, 1), _Mixer(), _offset(block)
                yield resampler.resample_chunk(mixer.mix(block - offset if offset.any() else block))
                bar.total = max(seconds, heard)
                bar.update(step)
        except IncompleteError as error:
            damage = error
    if resampler is None:
        raise InputError(str(damage or f"{name}: holds no samples"))
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
    if damage:
        raise damage


def load(audio: Audio, *, rate: int, sample_rate: float | None = None) -> np.ndarray:
    """All of `stream` as one array, shape (samples,)."""
    return np.concatenate(list(stream(audio, rate=rate, sample_rate=sample_rate)))


def _blocks(audio: Audio, sample_rate: float | None) -> tuple[str, Iterator["Block"]]:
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
    return "array", _slice(np.asarray(audio), sample_rate)


def _decoded(audio: Any, name: str) -> Iterator["Block"]:
    from shared.decoding import decode  # here, so that --help does not wait for FFmpeg

    if isinstance(audio, io.TextIOBase) or getattr(audio, "closed", False):
        raise InputError(f'{name}: must be open, and as binary: open(path, "rb")')
    try:
        with nullcontext(audio) if hasattr(audio, "read") else expanded(audio).open("rb") as file:
            yield from decode(file, name, BLOCK)
    except IsADirectoryError as error:
        raise InputError(f"{name}: is a folder, where a recording was expected") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error


class LiveInput:
    """`stream` for blocks that arrive in their own time. It resamples with FFmpeg, since soxr holds back 40 ms."""

    def __init__(self, sample_rate: float, *, rate: int) -> None:
        import av

        _check("live sound", np.zeros((1, 0)), _number(sample_rate))
        self.sample_rate, self.frame = round(sample_rate), av.AudioFrame
        self.resampler, self.mixer = av.AudioResampler("flt", "mono", rate), _Mixer()
        self.waiting: np.ndarray | None = None

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take (samples,) or (samples, channels)."""
        block = _as_float(np.atleast_2d(_real(np.asarray(samples)).T))
        if not block.size:
            return np.zeros(0, np.float32)
        _check("array", block, self.sample_rate)
        if self.waiting is not None:
            if len(block) != len(self.waiting):
                raise InputError(f"array: has {len(block)} channels, and the blocks before it had {len(self.waiting)}")
            block = np.hstack([self.waiting, block])
        # Channels are mixed in steps of their own, so that the caller's blocks cannot change the mix.
        step = self.sample_rate // 100 if len(block) > 1 else block.shape[1]
        *steps, self.waiting = np.split(block, range(step, block.shape[1] + 1, step), axis=1)
        return self._resample(steps)

    def finish(self) -> np.ndarray:
        return self._resample([self.waiting] if self.waiting is not None and self.waiting.size else [], last=True)

    def _resample(self, steps: list[np.ndarray], *, last: bool = False) -> np.ndarray:
        frames = []
        if steps:
            frame = self.frame.from_ndarray(np.concatenate([*map(self.mixer.mix, steps)])[None], "flt", "mono")
            frame.sample_rate = self.sample_rate
            frames = self.resampler.resample(frame)
        frames += self.resampler.resample(None) if last else []
        return np.concatenate([np.zeros(0, np.float32), *(frame.to_ndarray()[0] for frame in frames)])


def _offset(block: np.ndarray) -> np.ndarray:
    """Each channel's DC offset, where it is large enough to make a click at the recording's ends."""
    mean = block.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.where(np.abs(mean) > 0.05 * block.std(axis=1, keepdims=True), mean, 0).astype(np.float32)


def _check(name: str, block: np.ndarray, rate: float) -> None:
    if not RATES[0] <= rate <= RATES[1]:
        raise InputError(f"{name}: a sample rate of {rate} Hz is outside {RATES[0]} to {RATES[1]} Hz")
    if len(block) > MAX_CHANNELS:
        raise InputError(f"{name}: {len(block)} channels, and the limit is {MAX_CHANNELS}")
    if not np.isfinite(block).all():
        raise InputError(f"{name}: the samples include NaN or infinity")


def _number(sample_rate: float | None) -> float:
    if not isinstance(sample_rate, int | float | np.number) or not sample_rate:
        raise InputError("array: pass its sample_rate, as a number in Hz")
    return sample_rate


def _real(array: np.ndarray) -> np.ndarray:
    if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
        raise InputError(f"array: expected real samples in one or two dimensions, got {array.dtype} {array.shape}")
    return array


def _as_float(array: np.ndarray) -> np.ndarray:
    # 64-bit integers come from Python lists and arithmetic, and hold 16-bit values far more often than their own range.
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize
    scale = 1.0 if array.dtype.kind == "f" else 2.0 ** (bits - 1)
    return array.astype(np.float32) / np.float32(scale) - np.float32(array.dtype.kind == "u")


def _slice(array: np.ndarray, sample_rate: float | None) -> Iterator["Block"]:
    rate, array = _number(sample_rate), np.atleast_2d(_real(array))
    array = array.T if array.shape[0] > array.shape[1] else array
    for start in range(0, array.shape[1] if array.size else 0, BLOCK):
        yield _as_float(array[:, start : start + BLOCK]), rate, array.shape[1] / rate


class _Mixer:
    """Averages channels, first inverting any that would cancel the loudest one."""

    def __init__(self) -> None:
        self.covariance: np.ndarray | float = 0.0
        self.signs = np.ones(1, np.float32)

    def mix(self, block: np.ndarray) -> np.ndarray:
        if len(block) == 1:
            return np.ascontiguousarray(block[0])
        block = np.ascontiguousarray(block)
        centred = block - block.mean(axis=1, keepdims=True)
        # einsum, not matmul: BLAS threads would go on spinning against the model's.
        own = np.einsum("it,jt->ij", centred, centred).astype(np.float64)
        # Where the mix has come to cancel, as at a join of two takes, the past is forgotten.
        cancels = block.shape[1] > 4096 and (self.signs * own * np.transpose([self.signs])).sum() < 0.02 * own.trace()
        self.covariance = covariance = own if cancels else self.covariance + own
        power = np.diag(covariance)
        loudest = power.argmax()
        opposed = covariance[loudest] < -0.7 * np.sqrt(power * power[loudest])
        # The first channel keeps its sign, or the mix would flip whenever another became the loudest.
        self.signs = np.where(opposed == opposed[0], 1, -1).astype(np.float32)
        return np.einsum("i,it->t", self.signs / len(block), block)
