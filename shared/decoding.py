"""Decode a local file whole, or say why that cannot be done."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np

from shared.errors import InputError

# Containers that hold their own sound. Playlists and scripts, which name other files and URLs, are left out.
_CONTAINERS = "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,avi,asf,amr,wv,ape,ac3,mpeg,mpegts,flv"
_UNKNOWN_SIZE = 0x7FFF0000  # a WAV header's size from here up is what programs write to a pipe
_OGG_PAGE = 65_307  # bytes, at most


def decode(path: Path, size: int) -> Iterator[tuple[np.ndarray, float, float]]:
    """Blocks (channels, up to ``size`` samples) of the first audio track, with their rate and the stated seconds."""
    decoded = 0.0
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder, where a recording was expected")
        if path.stat().st_size == 0 and path.is_file():
            raise InputError(f"{path}: the file is empty")
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
        options |= {"ignore_length": "1"} if path.is_file() and _outgrew_its_header(path) else {}
        with av.open(path, container_options=options) as container:
            if not container.streams.audio:
                raise InputError(f"{path}: has no audio track")
            kind = container.format.name.split(",")[0]
            if path.is_file() and _lacks_its_end(path, kind):
                raise InputError(f"{path}: the file is cut off")
            promised = _promised_seconds(container, kind)
            seconds = promised or (container.duration or 0) / av.time_base * path.is_file()
            for frame in _as_float(container.decode(audio=0), size):
                # Packed, not planar: PyAV cannot address the planes of a frame with eight or more channels.
                yield frame.to_ndarray().reshape(frame.samples, -1).T, frame.sample_rate, seconds
                decoded += frame.samples / frame.sample_rate
            if decoded < promised - (0.001 if kind in ("aiff", "flac") else 0.25):  # these two count their samples
                raise InputError(
                    f"{path}: the file is cut off or damaged: it has {decoded:.1f} of its {promised:.1f} s"
                )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        cause = "cut off or damaged" if decoded else "not audio in a known format, or cut off or damaged"
        raise InputError(f"{path}: {cause} ({error.strerror})") from error


def _promised_seconds(container: av.container.InputContainer, kind: str) -> float:
    """The length that the file's header gives, or 0 where it gives none that can be trusted."""
    track = container.streams.audio[0]
    start = max(0, float((track.start_time or 0) * (track.time_base or 0)))
    if kind == "matroska" and (stated := track.metadata.get("DURATION")):
        return float(np.dot([float(part) for part in stated.split(":")], (3600, 60, 1))) - start
    # An MP3's length is a guess from its bit rate, unless it has the header that also gives its delay.
    trusted = kind in ("aiff", "flac", "mov", "ogg", "wv") or (kind == "mp3" and start)
    return float((track.duration or 0) * (track.time_base or 0)) if trusted else 0.0


def _lacks_its_end(path: Path, kind: str) -> bool:
    """For formats whose length FFmpeg shortens to what is there."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8192)
        file.seek(max(0, size - _OGG_PAGE))
        tail = file.read()
    if kind == "ogg":
        page = tail[tail.rfind(b"OggS\0") :]
        return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
    if kind == "caf" and (at := head.find(b"data")) > 0:
        return at + 12 + int.from_bytes(head[at + 4 : at + 12], "big", signed=True) > size
    field = {b"RIFF": slice(4, 8), b"RF64": slice(20, 28), b"riff": slice(16, 24), b".snd": slice(11, 7, -1)}
    stated = int.from_bytes(head[field.get(head[:4], slice(0))], "little")
    unknown = stated >= (2**62 if head[:4] in (b"RF64", b"riff") else _UNKNOWN_SIZE)
    return not unknown and stated > size + 64  # some programs count the header twice


def _outgrew_its_header(path: Path) -> bool:
    """Whether a WAV's sound goes on past its stated end, as when the recorder crashed. A tag may stand there too."""
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(8 + int.from_bytes(head[4:], "little"))
        rest = file.read(4096)
    return head[:4] == b"RIFF" and len(rest) == 4096 and not re.search(rb"(?i)ID3[ \2-\4]|APETAG|LIST", rest[:16])


def _as_float(frames: Iterable[av.AudioFrame], size: int) -> Iterator[av.AudioFrame]:
    """Files that were joined end to end can change their rate or channels on the way."""
    form, converter = None, av.AudioResampler(format="flt")
    for frame in frames:
        if form != (form := (frame.sample_rate, frame.layout.name, frame.format.name)):
            yield from converter.resample(None)
            converter = av.AudioResampler(format="flt", frame_size=size)
        yield from converter.resample(frame)
    yield from converter.resample(None)
