"""Write notes as a standard MIDI file."""

from collections.abc import Sequence
from pathlib import Path

import mido

from piano_notes.notes import Note
from shared.files import replacing

_TICKS_PER_BEAT, _TEMPO = 960, 500_000  # 120 beats a minute, so a tick is 0.52 ms


def write(notes: Sequence[Note], path: Path) -> None:
    """One piano track. At equal times a release comes before a strike, so repeated notes survive."""
    events = [(note.start, note.velocity, note.midi) for note in notes] + [(note.end, 0, note.midi) for note in notes]
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=_TEMPO), mido.Message("program_change", program=0)])
    now = 0
    for seconds, velocity, key in sorted(events):
        tick = mido.second2tick(seconds, _TICKS_PER_BEAT, _TEMPO)
        track.append(mido.Message("note_on" if velocity else "note_off", note=key, velocity=velocity, time=tick - now))
        now = tick
    with replacing(path) as partial:
        mido.MidiFile(type=0, ticks_per_beat=_TICKS_PER_BEAT, tracks=[track]).save(partial)
