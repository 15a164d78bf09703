"""A MIDI file in place of a recording, as a digital piano saves one."""

import zlib
from pathlib import Path
from typing import BinaryIO, cast

from piano_notes.notation import midi_reader
from piano_notes.notation.midi_events import HEADER
from shared.audio.recording import Recording
from shared.errors import InputError
from shared.files import expanded

MOST_MEGABYTES = 10
MOST_HOURS = 12
_ENDINGS = (".mid", ".midi", ".kar")


def is_midi(recording: Recording) -> bool:
    """A path is known by its ending, and bytes or an open file by their header."""
    audio = recording.audio
    if recording.file:
        return Path(recording.file).suffix.lower() in _ENDINGS
    if isinstance(audio, bytes):
        return audio.startswith(HEADER)
    if not hasattr(audio, "read") or recording.is_pipe:
        return False
    file = cast(BinaryIO, audio)
    position = file.tell()
    header = file.read(len(HEADER))
    file.seek(position)
    return header == HEADER


def read(recording: Recording) -> midi_reader.Performance:
    name = recording.file or str(getattr(recording.audio, "name", "bytes"))
    content = _first_bytes(recording, MOST_MEGABYTES * 10**6 + 1)
    if len(content) > MOST_MEGABYTES * 10**6:
        raise InputError(f"{name}: is larger than {MOST_MEGABYTES} MB, the limit for a MIDI file")
    performance = midi_reader.performance(content, name)
    if performance.duration > MOST_HOURS * 3600:
        raise InputError(f"{name}: lasts longer than {MOST_HOURS} hours, the limit for a MIDI file")
    recording.source = recording.source or f"{zlib.crc32(content):08x}"
    return performance


def _first_bytes(recording: Recording, count: int) -> bytes:
    if isinstance(recording.audio, bytes):
        return recording.audio
    if not recording.file:
        return cast(BinaryIO, recording.audio).read(count)
    try:
        with expanded(recording.file).open("rb") as file:
            return file.read(count)
    except OSError as error:
        raise InputError.from_os(error) from error
