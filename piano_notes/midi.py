"""Write notes as a standard MIDI file."""

from collections.abc import Sequence
from pathlib import Path

import mido

from piano_notes.notes import Note
from shared.errors import InputError
from shared.files import replacing

_TRACK_NAME = "Piano (tonesense)"
_TICKS_PER_BEAT, _TEMPO = 960, 500_000  # 120 beats a minute, so a tick is 0.52 ms


def write(notes: Sequence[Note], path: Path) -> None:
    """One piano track. At equal times a release comes before a strike, so repeated notes survive."""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(64)
        if start and _TRACK_NAME.encode() not in start:  # a recording, or the user's own MIDI beside one
            raise InputError(f"{path}: exists and was not written by tonesense, so it is kept. Choose another name")
    events = [(note.start, note.velocity, note.midi) for note in notes] + [(note.end, 0, note.midi) for note in notes]
    track = mido.MidiTrack(
        [mido.MetaMessage("track_name", name=_TRACK_NAME), mido.MetaMessage("set_tempo", tempo=_TEMPO)]
    )
    track.append(mido.Message("program_change", program=0))
    now = 0
    for seconds, velocity, key in sorted(events):
        tick = mido.second2tick(seconds, _TICKS_PER_BEAT, _TEMPO)
        track.append(mido.Message("note_on" if velocity else "note_off", note=key, velocity=velocity, time=tick - now))
        now = tick
    with replacing(path) as partial:
        mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(partial)
