"""Write an identification's notes as a standard MIDI file."""

from collections.abc import Sequence
from io import BytesIO

import mido

from iowa_instruments.instruments import LABELS
from iowa_instruments.segments import Segment

_TICKS_PER_BEAT = 50  # at MIDI's default of 120 beats a minute, so that a tick is half a frame
_TICKS_PER_SECOND = 2 * _TICKS_PER_BEAT
_VELOCITY = 80
_CHANNELS = [channel for channel in range(16) if channel != 9]  # the tenth is for drums


def as_midi(segments: Sequence[Segment]) -> bytes:
    """A track for each instrument, with its General MIDI sound and the timing as played."""
    file = mido.MidiFile(ticks_per_beat=_TICKS_PER_BEAT)
    file.add_track().append(mido.MetaMessage("set_tempo"))
    for number, label in enumerate(dict.fromkeys(segment.instrument for segment in segments)):
        channel = _CHANNELS[number % len(_CHANNELS)]
        track = file.add_track(label.encode("ascii", "replace").decode())
        track.append(mido.Message("program_change", channel=channel, program=_program(label)))
        now = 0
        for segment in (segment for segment in segments if segment.instrument == label):
            start = round(segment.start * _TICKS_PER_SECOND)
            end = round(segment.end * _TICKS_PER_SECOND)
            track.append(
                mido.Message("note_on", channel=channel, note=segment.midi, velocity=_VELOCITY, time=start - now)
            )
            track.append(mido.Message("note_off", channel=channel, note=segment.midi, time=end - start))
            now = end
    content = BytesIO()
    file.save(file=content)
    return content.getvalue()


def _program(label: str) -> int:
    return LABELS.get(label, LABELS["Other"]).program
