"""Decode a recording as a player would, and notice what is missing from it."""

import os
import re
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from shared.audio import containers
from shared.audio.arrays import Block
from shared.errors import IncompleteError, InputError

# Containers that hold their own sound. Playlists and scripts, which name other files and URLs, are left out.
_CONTAINERS = "wav,w64,aiff,caf,au,flac,ogg,mp3,aac,mov,matroska,avi,asf,amr,wv,ape,ac3,mpeg,mpegts,flv"
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
# The seconds by which a whole file may fall short of the length that its header states. Other formats state none.
_SHORTFALL = {"aiff": 0.001, "flac": 0.001} | dict.fromkeys(("mov", "matroska", "wv", "ape", "flv", "mp3"), 0.25)
_UNTIMED = ("mp3", "aac", "ac3")  # bare frames, whose timestamps FFmpeg makes up
_JITTER = 0.06  # seconds by which timestamps may stray before sound counts as missing
_BLANK = re.compile(rb"\0{1000,}+(?!ID3).*\xff", re.DOTALL)  # zeros before an MP3 frame, which the decoder passes over
_PADDING = re.compile(rb"\0*(ID3|TAG|APETAG|LYRICS|$)")  # what may stand between or after frames
_PROBE_SAMPLES = 1024
_SAME_LENGTH = 0.001  # seconds


def is_audio(path: Path) -> bool:
    """Whether a file starts with sound that can be decoded."""
    with suppress(InputError, OSError), path.open("rb") as file:
        return next(decode(file, path.name, _PROBE_SAMPLES), None) is not None
    return False


def decode(file: BinaryIO, name: str, size: int) -> Iterator[Block]:
    """Blocks of up to ``size`` samples of the default audio track, with silence where its timestamps leave a gap.

    Raises:
        IncompleteError: After the last block, if the file is cut off or has a hole.
        InputError: Nothing can be decoded.
    """
    options = dict(_OPTIONS)
    cut_off = False
    if file.seekable():  # a pipe can be read only once
        if not file.seek(0, os.SEEK_END):
            raise InputError(f"{name}: the file is empty")
        if containers.outgrew_its_header(file):
            options["ignore_length"] = "1"
        cut_off = containers.lacks_bytes(file)
    track = yield from _play(file, name, size, options, seconds=0)
    # FFmpeg stops where one Ogg is joined to another with a different rate or codec.
    while track.kind == "ogg" and track.stopped and file.seekable():
        start = containers.next_ogg(file, track.last_byte)
        if not start:
            break
        hole = track.hole
        track = yield from _play(file, name, size, {**options, "skip_initial_bytes": str(start)}, track.seconds)
        track.hole = track.hole if hole is None else hole
    if not track.seconds and (track.stopped or track.hole is not None):
        raise InputError(f"{name}: not audio in a known format, or cut off or damaged")
    if track.hole is not None:
        raise IncompleteError(f"{name}: is cut off or damaged: sound is missing at {track.hole:.1f} s")
    if cut_off or track.stopped or track.falls_short:
        raise IncompleteError(f"{name}: is cut off or damaged: {track.seconds:.1f} s of it could be read")


def _play(
    file: BinaryIO, name: str, size: int, options: dict[str, str], seconds: float
) -> Generator[Block, None, _Track]:
    """The blocks of one container, which follows ``seconds`` of sound."""
    if file.seekable():
        file.seek(0)
    try:
        with av.open(file, "r", container_options=options) as container:
            if not container.streams.audio:
                raise InputError(f"{name}: has no audio track")
            track = _Track(container, seconds, stated=file.seekable())
            yield from track.blocks(size)
    except av.FFmpegError as error:
        if seconds:
            raise IncompleteError(f"{name}: is cut off or damaged after {seconds:.1f} s") from error
        raise InputError(f"{name}: not audio in a known format, or cut off or damaged ({error.strerror})") from error
    return track


class _Track:
    """A container's default audio track, laid along the container's clock."""

    def __init__(self, container: InputContainer, seconds: float, *, stated: bool) -> None:
        self.container = container
        self.kind = container.format.name.split(",")[0]
        self.stream = max(container.streams.audio, key=lambda s: av.stream.Disposition.default in s.disposition)
        if self.kind == "flac":  # or a frame that is cut off may pass for a whole one
            self.stream.cctx.options = {"err_detect": "crccheck+explode"}
        self.length = (container.duration or 0) / av.time_base if stated else 0.0
        self.origin = max(0, container.start_time or 0) / av.time_base - seconds  # the timestamp of the player's zero
        self.seconds = seconds  # given out so far
        self.late = 0.0  # how far the last frame lay behind its timestamp
        self.hole: float | None = None  # where sound is first missing
        self.stopped = False  # whether FFmpeg gave up before the end
        self.falls_short = False
        self.places = 0  # in the file, at which packets have begun. In Ogg those are pages
        self.first_place = self.last_place = self.last_byte = 0

    def blocks(self, size: int) -> Iterator[Block]:
        converter = av.AudioResampler()
        form = None
        for frame in self._frames():
            silence = self._gap_before(frame)
            # Files that were joined end to end can change their rate or channels on the way.
            frame_form = frame.sample_rate, frame.layout.name, frame.format.name
            if silence or frame_form != form:
                yield from map(self._block, converter.resample(None))
                converter = av.AudioResampler(format="flt", frame_size=size)
                form = frame_form
            self.seconds += (silence + frame.samples) / frame.sample_rate
            for start in range(0, silence, size):
                zeros = np.zeros((frame.layout.nb_channels, min(size, silence - start)), np.float32)
                yield Block(zeros, frame.sample_rate, max(self.length, self.seconds))
            frame.pts = None
            yield from map(self._block, converter.resample(frame))
        yield from map(self._block, converter.resample(None))

    def _block(self, frame: av.AudioFrame) -> Block:
        # Packed, not planar: PyAV cannot address the planes of a frame with eight or more channels.
        samples = frame.to_ndarray().reshape(frame.samples, -1).T
        return Block(samples, frame.sample_rate, self.length)

    def _gap_before(self, frame: av.AudioFrame) -> int:
        """The samples of silence that bring a frame to its timestamp."""
        late = 0.0 if frame.time is None or self.kind in _UNTIMED else frame.time - self.origin - self.seconds
        if not self.seconds:
            return max(0, round(late * frame.sample_rate))
        # The clock starts anew at a join, and after the first page of a Vorbis stream that does not start at 0.
        if late < -_JITTER or (late > _JITTER and self.kind == "ogg" and self.places <= 2):
            self.origin += late
        elif late > _JITTER:
            # Neither a clock that drifts is a hole, nor a late start after an encoder's first empty frame.
            if late - self.late > _JITTER / 2 and self.seconds > _JITTER:
                self._note_hole()
            return round(late * frame.sample_rate)
        self.late = late if abs(late) <= _JITTER else 0
        return 0

    def _frames(self) -> Iterator[av.AudioFrame]:
        """Every frame that can be decoded."""
        ends: dict[av.stream.Stream, int] = {}  # each in its own time base
        try:
            for packet in self.container.demux():
                frames = self._decode(packet) if packet.stream is self.stream else None
                if packet.stream and packet.pts is not None and frames != []:
                    ends[packet.stream] = max(ends.get(packet.stream, 0), packet.pts + (packet.duration or 0))
                yield from frames or ()
        except av.FFmpegError:
            self.stopped = True
        self.falls_short = bool(self.length) and self._ends_early(ends) and not self._length_is_wrong()

    def _decode(self, packet: av.Packet) -> list[av.AudioFrame]:
        if packet.pos is not None:
            if packet.pos != self.last_place:
                self.places += 1
            self.first_place = self.first_place or packet.pos
            self.last_place = packet.pos
            self.last_byte = packet.pos + packet.size
        if self.kind == "mp3" and _BLANK.match(bytes(packet)):
            self._note_hole()
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            if not _PADDING.match(bytes(packet)):
                self._note_hole()
            return []

    def _ends_early(self, ends: dict[av.stream.Stream, int]) -> bool:
        if self.kind not in _SHORTFALL:
            return False
        seconds = {stream: float(end * (stream.time_base or 0)) + _SHORTFALL[self.kind] for stream, end in ends.items()}
        if self.stream.duration and self.stream.time_base:
            return seconds.get(self.stream, 0) < self.stream.duration * self.stream.time_base
        return max(seconds.values(), default=0) < self.length

    def _length_is_wrong(self) -> bool:
        """Whether the file is whole, and its stated length is what is at fault."""
        if self.kind == "mp3":  # unless a header fits the file, FFmpeg guesses the length from its size
            guess = 8 * ((self.container.size or 0) - self.first_place) / (self.stream.cctx.bit_rate or 1)
            return abs(guess - self.length) < _SAME_LENGTH
        # A lossless trim leaves the old length in the header. Unlike a cut, it ends with a whole frame.
        return self.kind == "flac" and self.last_byte == self.container.size

    def _note_hole(self) -> None:
        if self.hole is None:
            self.hole = self.seconds
