"""The timed channel events of a standard MIDI file.

No library at hand reads every file that plays. mido and pretty_midi lose the time before an unknown meta event, and
refuse an unknown chunk or an odd key signature. symusic drops channels, tracks that hold only the pedal, and notes that
All Notes Off ends.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from shared.errors import InputError

HEADER = b"MThd"
CHANNELS = 16
DRUMS = 9  # the channel, counted from 0
NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL_CHANGE = 0xB0
PROGRAM_CHANGE = 0xC0
_SYSTEM = 0xF0
_META = 0xFF
_SET_TEMPO = 0x51
_TIME_SIGNATURE = 0x58
_END_OF_TRACK = 0x2F
# The parts of a byte.
_TOP_BIT = 0x80  # which marks a status, or a number that goes on
_KIND = 0xF0
_CHANNEL = 0x0F
_LONGEST_WRAPPER = 256  # bytes
_LONGEST_NUMBER = 4
_CHUNK_HEADER = struct.Struct(">4sI")
_SYSTEM_EXCLUSIVE = (0xF0, 0xF7)
_ONE_DATA_BYTE = (0xC0, 0xD0)  # program change, channel pressure
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_DEFAULT_TEMPO = 500_000  # microseconds a beat


class Event(NamedTuple):
    seconds: float
    kind: int  # the upper half of its status byte
    channel: int
    data: bytes
    quarters: float
    track: int


def read(content: bytes, name: str) -> list[Event]:
    """The events of all tracks in order of time, each track's end among them. ``name`` is for errors."""
    try:
        return _events(content)
    except ValueError as error:
        raise InputError(f"{name}: cannot be read as MIDI ({error})") from error


def time_signature(event: Event) -> tuple[int, int] | None:
    """Its two numbers, if the event is one."""
    is_one = event.kind | event.channel == _META and event.data[0] == _TIME_SIGNATURE and len(event.data) > 2
    return (event.data[1], 2 ** event.data[2]) if is_one and event.data[1] else None


def _events(content: bytes) -> list[Event]:
    start = content.find(HEADER, 0, _LONGEST_WRAPPER)  # an RMID or MacBinary wrapper may come first
    if start < 0:
        raise ValueError("it has no MIDI header")
    try:
        chunks = _chunks(content, start)
        kind, track_count, ticks_per_beat = struct.unpack_from(">HHh", next(chunks)[1])
        if kind == 2 or ticks_per_beat <= 0:
            raise ValueError("only types 0 and 1, timed in beats, are read")
        tracks = (body for name, body in chunks if name == b"MTrk")
        messages = [(*message, track) for track in range(track_count) for message in _messages(next(tracks))]
    except (IndexError, StopIteration, struct.error) as error:
        raise ValueError("it is cut off") from error

    events = []
    seconds = 0.0
    last_tick = 0
    tempo = _DEFAULT_TEMPO
    for tick, status, data, track in sorted(messages, key=lambda message: message[0]):
        seconds += (tick - last_tick) * tempo / ticks_per_beat / 1e6
        last_tick = tick
        if status == _META and data[0] == _SET_TEMPO:
            tempo = int.from_bytes(data[1:4])
        events.append(Event(seconds, status & _KIND, status & _CHANNEL, data, tick / ticks_per_beat, track))
    return events


def _chunks(content: bytes, at: int) -> Iterator[tuple[bytes, bytes]]:
    while at < len(content):
        name, size = _CHUNK_HEADER.unpack_from(content, at)
        at += _CHUNK_HEADER.size
        if at + size > len(content):
            raise IndexError(name)
        yield name, content[at : at + size]
        at += size


def _messages(track: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each message's tick, status and data. A meta event's data begins with its type."""
    at = tick = running_status = 0
    while at < len(track):
        delta, at = _variable_length(track, at)
        tick += delta
        status = running_status
        if track[at] >= _TOP_BIT:
            status = track[at]
            at += 1
        meta_type = b""
        if status == _META or status in _SYSTEM_EXCLUSIVE:
            if status == _META:
                meta_type = track[at : at + 1]
            size, at = _variable_length(track, at + len(meta_type))
        elif NOTE_OFF <= status < _SYSTEM:
            running_status = status
            size = 1 if status & _KIND in _ONE_DATA_BYTE else 2
        elif status > _SYSTEM:  # clock and the like, which some recorders keep
            size = _SYSTEM_DATA_BYTES.get(status, 0)
        else:
            raise ValueError("a track is damaged")
        if at + size > len(track):
            raise IndexError(at)
        yield tick, status, meta_type + track[at : at + size]
        at += size
        if meta_type == bytes([_END_OF_TRACK]) and not track[at:].strip(b"\0"):
            return


def _variable_length(track: bytes, at: int) -> tuple[int, int]:
    """A number that is written seven bits to a byte, and the place after it."""
    number = 0
    for end in range(at, at + _LONGEST_NUMBER):
        number = number * _TOP_BIT + track[end] % _TOP_BIT
        if track[end] < _TOP_BIT:
            return number, end + 1
    raise ValueError("a track is damaged")
