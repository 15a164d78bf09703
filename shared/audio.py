"""Audio in: a file or an array becomes blocks of mono float32 samples at one rate."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
import soxr
from tqdm import tqdm

from shared.errors import InputError

Audio = str | os.PathLike[str] | np.ndarray
_Block = tuple[np.ndarray, float, float]  # (channels, samples), their rate, and the source's stated length in seconds

BLOCK = 1 << 16
MAX_CHANNELS = 64
RATES = (1_000, 768_000)
# Containers that hold their own sound. Playlists and scripts, which name other files and URLs, are left out.
_CONTAINERS = "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,avi,asf,amr,wv,ape,ac3,mpeg,mpegts,flv"


def stream(
    audio: Audio, *, rate: int, sample_rate: float | None = None, progress: bool = False
) -> Iterator[np.ndarray]:
    """Yield mono float32 blocks, shape (samples,), at ``rate`` Hz. Memory does not grow with a file's length.

    ``audio`` is a local path, or an array of integers or floats with its ``sample_rate``:
    (samples,), (samples, channels) or (channels, samples). With ``progress``, a terminal shows a bar once the
    caller has spent a second on the blocks.
    """
    if isinstance(audio, str | os.PathLike):
        if sample_rate is not None:
            raise InputError(f"{audio}: sample_rate is for arrays; a file states its own")
        name, blocks = str(audio), _decode(Path(audio))
    elif isinstance(audio, tuple) or not np.ndim(audio) or isinstance(next(iter(audio), None), str | os.PathLike):
        raise InputError(f"expected one path or one array of samples, not this {type(audio).__name__}")
    else:
        name, blocks = "array", _slice(np.asarray(audio), sample_rate)

    resampler, mixer = None, _Mixer()
    bar_format = "{l_bar}{bar}| {n:.0f} s heard, {remaining} left"
    with tqdm(bar_format=bar_format, delay=1, leave=False, disable=None if progress else True) as bar:
        for block, source_rate, seconds in blocks:
            if not RATES[0] <= source_rate <= RATES[1]:
                raise InputError(f"{name}: a sample rate of {source_rate} Hz is outside {RATES[0]} to {RATES[1]} Hz")
            if len(block) > MAX_CHANNELS:
                raise InputError(f"{name}: {len(block)} channels, and the limit is {MAX_CHANNELS}")
            if not np.isfinite(block).all():
                raise InputError(f"{name}: the samples include NaN or infinity")
            resampler = resampler or soxr.ResampleStream(source_rate, rate, 1)
            yield resampler.resample_chunk(mixer.mix(block))
            step = block.shape[1] / source_rate
            bar.total = max(seconds, bar.n + step)
            bar.update(step)
    if resampler is None:
        raise InputError(f"{name}: holds no samples")
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def load(audio: Audio, *, rate: int, sample_rate: float | None = None) -> np.ndarray:
    """All of `stream` as one array, shape (samples,)."""
    return np.concatenate(list(stream(audio, rate=rate, sample_rate=sample_rate)))


def _decode(path: Path) -> Iterator[_Block]:
    try:
        if path.stat().st_size == 0 and path.is_file():
            raise InputError(f"{path}: the file is empty")
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        with av.open(f"file:{path}", container_options=options, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise InputError(f"{path}: has no audio track")
            seconds, decoded = (container.duration or 0) / av.time_base, 0.0
            for frame in _as_float(container.decode(audio=0)):
                # Packed, not planar: PyAV cannot address the planes of a frame with eight or more channels.
                yield frame.to_ndarray().reshape(frame.samples, -1).T, frame.sample_rate, seconds
                decoded += frame.samples / frame.sample_rate
            slack = 0.001 if container.format.name == "aiff" else 0.25  # an AIFF counts its samples exactly
            if decoded < (promised := _promised_seconds(path, container)) - slack:
                raise InputError(f"{path}: the file is cut off after {decoded:.1f} of its {promised:.1f} s")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise InputError(f"{path}: not audio in a known format, or damaged ({error.strerror})") from error


def _promised_seconds(path: Path, container: av.container.InputContainer) -> float:
    """The length that the file's header gives, or 0 where it gives none that can be trusted."""
    track, kind = container.streams.audio[0], container.format.name.split(",")[0]
    seconds = float((track.duration or 0) * (track.time_base or 0))
    if kind == "wav" and path.is_file():  # FFmpeg has already shortened its length to what is there
        with path.open("rb") as file:
            header = file.read(8)
        size = int.from_bytes(header[4:], "little")
        unknown = header[:4] != b"RIFF" or size >= 0x7FFF0000  # what programs write to a pipe
        return 0.0 if unknown else seconds * size / path.stat().st_size
    # An MP3's length is a guess from its bit rate, unless it has the header that also gives its delay.
    return seconds if kind in ("aiff", "flac", "mov") or (kind == "mp3" and track.start_time) else 0.0


def _as_float(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    converter = av.AudioResampler(format="flt", frame_size=BLOCK)
    for frame in frames:
        yield from converter.resample(frame)
    yield from converter.resample(None)


def _slice(array: np.ndarray, sample_rate: float | None) -> Iterator[_Block]:
    if not isinstance(sample_rate, int | float | np.number) or not sample_rate:
        raise InputError("array: pass its sample_rate, as a number in Hz")
    if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
        raise InputError(f"array: expected real samples in one or two dimensions, got {array.dtype} {array.shape}")
    if array.size == 0:
        return
    array = np.atleast_2d(array)
    array = array.T if array.shape[0] > array.shape[1] else array
    # 64-bit integers come from Python lists and arithmetic, and hold 16-bit values far more often than their own range.
    bits = 16 if array.itemsize == 8 else 8 * array.itemsize
    scale = 1.0 if array.dtype.kind == "f" else 2.0 ** (bits - 1)
    zero = 1.0 if array.dtype.kind == "u" else 0.0
    for start in range(0, array.shape[1], BLOCK):
        block = array[:, start : start + BLOCK].astype(np.float32) / np.float32(scale) - np.float32(zero)
        yield block, sample_rate, array.shape[1] / sample_rate


class _Mixer:
    """Averages channels, first inverting any that would cancel the loudest one."""

    def __init__(self) -> None:
        self.covariance: np.ndarray | float = 0.0

    def mix(self, block: np.ndarray) -> np.ndarray:
        if len(block) == 1:
            return np.ascontiguousarray(block[0])
        block = np.ascontiguousarray(block)
        centred = block - block.mean(axis=1, keepdims=True)
        # einsum, not matmul: BLAS threads would go on spinning against the model's.
        self.covariance = covariance = self.covariance + np.einsum("it,jt->ij", centred, centred).astype(np.float64)
        power = np.diag(covariance)
        loudest = power.argmax()
        opposed = covariance[loudest] < -0.7 * np.sqrt(power * power[loudest])
        return np.einsum("i,it->t", np.where(opposed, -1, 1).astype(np.float32) / len(block), block)


def source_name(audio: Audio) -> str | None:
    """The path as given, or None for an array."""
    return os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
