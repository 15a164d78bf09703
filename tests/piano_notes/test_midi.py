import struct

import mido
import numpy as np
import pretty_midi
import pytest

from piano_notes import InputError, Note
from piano_notes.notation import midi
from piano_notes.notation.midi_reader import read_midi
from piano_notes.note_arrays import as_array


def read_back(path):
    notes = pretty_midi.PrettyMIDI(str(path)).instruments[0].notes
    return sorted((n.start, n.end, n.pitch, n.velocity) for n in notes)


def test_repeated_notes_read_back(tmp_path):
    notes = [Note(0.1, 0.333, 60, 1), Note(0.333, 0.7, 60, 127), Note(599.123, 600.0, 21, 64)]
    (tmp_path / "take.mid").write_bytes(midi.encode(notes))
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_array(notes), atol=0.002)


def test_three_hours_read_back_within_2_ms(tmp_path):
    rng = np.random.default_rng(0)
    starts = np.cumsum(rng.choice([0.25, 0.5, 1, 2, 9], 4400) * rng.uniform(0.9, 1.1, 4400)).round(3)
    notes = [Note(start, start + 0.2, int(rng.integers(58, 62)), 64) for start in starts.tolist()]
    assert starts[-1] > 3 * 3600
    (tmp_path / "take.mid").write_bytes(midi.encode(notes))
    np.testing.assert_allclose(read_midi(tmp_path / "take.mid"), as_array(notes), atol=0.002, rtol=0)
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_array(notes), atol=0.002, rtol=0)


def test_a_player_who_slows_down_stays_on_the_grid(tmp_path):
    starts = 0.83 + np.cumsum(np.linspace(0.55, 0.7, 32))
    (tmp_path / "take.mid").write_bytes(
        midi.encode([Note(t, t + 0.5, 60 + i % 4, 64) for i, t in enumerate(starts.tolist())])
    )
    file = mido.MidiFile(tmp_path / "take.mid")
    ticks = np.cumsum([m.time for m in file.tracks[0]])[[m.type == "note_on" for m in file.tracks[0]]]
    np.testing.assert_allclose(ticks / file.ticks_per_beat - ticks[0] // file.ticks_per_beat, range(32), atol=0.01)


@pytest.mark.parametrize("kind", [0, 1])
def test_a_users_file_with_tempo_changes_tracks_drums_and_pedal(tmp_path, kind):
    def key(note, time, length, channel=0):
        strike = mido.Message("note_on", note=note, velocity=70, time=time, channel=channel)
        return [strike, strike.copy(velocity=0, time=length)]

    def pedal(value, time):
        return mido.Message("control_change", control=64, value=value, time=time)

    tracks = [
        [mido.MetaMessage("set_tempo", tempo=1_000_000), mido.MetaMessage("set_tempo", tempo=500_000, time=200)],
        [*key(60, 0, 50), *key(62, 50, 50), *key(62, 50, 50), *key(64, 350, 100)],
        [pedal(127, 120), pedal(0, 280)],
        [*key(40, 100, 50, channel=1), *key(38, 0, 50, channel=9)],
    ]
    tracks = [mido.MidiTrack(track) for track in tracks]
    file = mido.MidiFile(type=kind, ticks_per_beat=100, tracks=tracks if kind else [mido.merge_tracks(tracks)])
    file.save(tmp_path / "a.mid")
    expected = [(0, 0.5, 60), (1, 1.5, 40), (1, 2, 62), (2, 3, 62), (4, 4.5, 64)]
    np.testing.assert_allclose(read_midi(tmp_path / "a.mid")[:, :3], expected, atol=1e-6)


@pytest.mark.parametrize("size", [0, 10, 60])
def test_a_cut_off_file_is_named(tmp_path, examples, size):
    (tmp_path / "a.mid").write_bytes((examples / "piano.mid").read_bytes()[:size])
    with pytest.raises(InputError, match=r"a\.mid: cannot be read as MIDI"):
        read_midi(tmp_path / "a.mid")


def chunk(name, body):
    return name + struct.pack(">I", len(body)) + body


C_FOR_PER_BEAT = b"\x00\x90\x3c\x40\x64\x3c\x00"
PEDAL_DOWN, NOTES_OFF, SOUND_OFF = b"\x00\xb0\x40\x7f", b"\x64\xb0\x7b\x00", b"\x64\xb0\x78\x00"


@pytest.mark.parametrize(
    ("before", "track", "times"),
    [
        (b"", b"\x64\xff\x08\x05Piano" + C_FOR_PER_BEAT, (0.5, 1)),
        (b"", b"\x64\xf0\x03\x7e\xff\xf7" + C_FOR_PER_BEAT, (0.5, 1)),
        (b"", b"\x32\xf8\x32\xf2\x00\x00\x00\xff\x2f\x00" + C_FOR_PER_BEAT, (0.5, 1)),
        (chunk(b"XFIH", b"made by a keyboard"), C_FOR_PER_BEAT, (0, 0.5)),
        (b"", b"\x00\xff\x59\x02\x0c\xff" + C_FOR_PER_BEAT, (0, 0.5)),
        (b"", C_FOR_PER_BEAT[:4] + NOTES_OFF, (0, 0.5)),
        (b"", PEDAL_DOWN + C_FOR_PER_BEAT[:4] + NOTES_OFF + SOUND_OFF, (0, 1)),
    ],
    ids=[
        "program name",
        "system exclusive",
        "clock and an early end",
        "unknown chunk",
        "odd key",
        "all notes off",
        "under the pedal",
    ],
)
def test_files_that_a_sequencer_plays(tmp_path, before, track, times):
    header = chunk(b"MThd", struct.pack(">HHH", 0, 1, 100))
    (tmp_path / "a.mid").write_bytes(header + before + chunk(b"MTrk", track + b"\x87\x00\xff\x2f\x00"))
    np.testing.assert_allclose(read_midi(tmp_path / "a.mid"), [(*times, 60, 64)])
