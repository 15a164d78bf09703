"""The little about a file's bytes that FFmpeg does not tell. It shortens a length to what is there, without a word."""

import os
import re
from typing import BinaryIO

_OVERSTATED = 4096  # bytes. Some programs count their own header into a file's size
_UNKNOWN_SIZE = 0x7FFF0000  # a WAV header's size from here up is what programs write to a pipe
_UNKNOWN_64_BIT_SIZE = 2**62
_SIZE_FIELDS = {b"RIFF": slice(4, 8), b"RF64": slice(20, 28), b"riff": slice(16, 24), b".snd": slice(11, 7, -1)}
_HEAD = 8192  # bytes, within which a CAF's sound begins
_LEAST_OVERRUN = 4096  # bytes past a WAV's stated end, from which they count as sound
_OGG_HEADER = 27  # bytes, of which the last counts the page's segments
_OGG_PAGE = 65_307  # bytes, at most
_OGG_LAST_PAGE = 4  # a flag


def lacks_bytes(file: BinaryIO) -> bool:
    """Whether a WAV, RF64, Wave64, AU, CAF or Ogg file is shorter than it says."""
    size = file.seek(0, os.SEEK_END)
    head = _read(file, 0, _HEAD)
    if head.startswith(b"OggS"):
        return _has_a_broken_page(file, size)
    if head.startswith(b"caff") and b"data" in head:
        size_field = head.partition(b"data")[2][:8]
        return int.from_bytes(size_field, "big", signed=True) > size
    magic = head[:4]
    if magic not in _SIZE_FIELDS:
        return False
    stated = int.from_bytes(head[_SIZE_FIELDS[magic]], "little")
    unknown = _UNKNOWN_64_BIT_SIZE if magic in (b"RF64", b"riff") else _UNKNOWN_SIZE
    return size + _OVERSTATED < stated < unknown


def outgrew_its_header(file: BinaryIO) -> bool:
    """Whether a WAV's sound goes on past its stated end, as when the recorder crashed. A tag may stand there too."""
    head = _read(file, 0, 12)
    if not (head.startswith(b"RIFF") and head.endswith(b"WAVE")):
        return False
    stated_end = 8 + int.from_bytes(head[_SIZE_FIELDS[b"RIFF"]], "little")
    rest = _read(file, stated_end, _LEAST_OVERRUN)
    is_tag = re.search(rb"(?i)ID3[ \2-\4]|APETAG|LIST", rest[:16])
    return len(rest) == _LEAST_OVERRUN and not is_tag


def next_ogg(file: BinaryIO, after: int) -> int | None:
    """Where the first page of another stream lies, if it follows within a page or two."""
    at = _read(file, after, 2 * _OGG_PAGE).find(b"OggS\0\2")
    return after + at if after and at >= 0 else None


def _has_a_broken_page(file: BinaryIO, size: int) -> bool:
    """Each page must end where the next begins. Anything may follow a stream's last one."""
    at = 0
    ended = False
    while at < size:
        page = _read(file, at, _OGG_HEADER + 255)
        if not page.startswith(b"OggS") or len(page) < _OGG_HEADER:
            return not ended
        segments = page[_OGG_HEADER - 1]
        at += _OGG_HEADER + segments + sum(page[_OGG_HEADER:][:segments])
        ended = bool(page[5] & _OGG_LAST_PAGE)
    return at > size


def _read(file: BinaryIO, at: int, size: int) -> bytes:
    file.seek(at)
    return file.read(size)
