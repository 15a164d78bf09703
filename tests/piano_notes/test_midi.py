import json
import struct
from io import BytesIO

import mido
import numpy as np
import pretty_midi
import pytest

from piano_notes import InputError, Note, Pedal, Transcription, midi_take, recognize
from piano_notes.cli import main
from piano_notes.notation.midi_reader import read_midi
from piano_notes.note_arrays import as_array


def read_back(path):
    tracks = pretty_midi.PrettyMIDI(str(path)).instruments
    return sorted((n.start, n.end, n.pitch, n.velocity) for track in tracks for n in track.notes)


def take_of(notes, **fields):
    return Transcription(None, 60, tuple(sorted(notes, key=lambda note: (note.start, note.midi))), **fields)


def steady_take(first):
    """Eight bars at 100, with a pianist's unevenness."""
    rng = np.random.default_rng(0)
    tune = [(beat, 0.9, 72 + (0, 4, 7, 4)[beat % 4]) for beat in range(32)]
    bass = [(4 * bar, 3.9, (48, 43)[bar % 2]) for bar in range(8)]
    starts = [(first + 0.6 * beat + rng.normal(0, 0.008), length, key) for beat, length, key in tune + bass]
    return take_of(Note(round(start, 3), round(start + 0.6 * length, 3), key, 70) for start, length, key in starts)


def test_repeated_notes_read_back(tmp_path):
    notes = [Note(0.1, 0.333, 60, 1), Note(0.333, 0.7, 60, 127), Note(599.123, 600.0, 21, 64)]
    (tmp_path / "take.mid").write_bytes(take_of(notes).midi())
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_array(notes), atol=0.002)


def test_three_hours_read_back_within_2_ms(tmp_path):
    rng = np.random.default_rng(0)
    starts = np.cumsum(rng.choice([0.25, 0.5, 1, 2, 9], 4400) * rng.uniform(0.9, 1.1, 4400)).round(3)
    notes = [Note(start, start + 0.2, int(rng.integers(58, 62)), 64) for start in starts.tolist()]
    assert starts[-1] > 3 * 3600
    (tmp_path / "take.mid").write_bytes(take_of(notes).midi())
    np.testing.assert_allclose(read_midi(tmp_path / "take.mid"), as_array(notes), atol=0.002, rtol=0)
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_array(notes), atol=0.002, rtol=0)


def test_a_player_who_slows_down_stays_on_the_grid(tmp_path):
    starts = 0.83 + np.cumsum(np.linspace(0.55, 0.7, 32))
    take = take_of(Note(t, t + 0.5, 60 + i % 4, 64) for i, t in enumerate(starts.tolist())).told(tempo=96)
    beats = pretty_midi.PrettyMIDI(BytesIO(take.midi())).get_beats()
    np.testing.assert_allclose(beats[beats > starts[0] - 0.1][:32], starts, atol=0.01)


@pytest.mark.parametrize("first", [0.03, 0.5, 1.37, 7.9])
def test_a_steady_take_has_its_one_tempo_and_a_track_for_each_hand(first):
    file = pretty_midi.PrettyMIDI(BytesIO(steady_take(first).midi()))
    assert file.get_tempo_changes()[1] == pytest.approx([100], abs=0.5)
    assert [(track.name, len(track.notes)) for track in file.instruments] == [("Right hand", 32), ("Left hand", 8)]
    bar_lines = file.get_downbeats()
    np.testing.assert_allclose(bar_lines[-8:], first + 2.4 * np.arange(8), atol=0.04)


def test_quantize_writes_the_scores_timing():
    right, left = pretty_midi.PrettyMIDI(BytesIO(steady_take(1.37).midi(quantize=True))).instruments
    np.testing.assert_allclose([note.start for note in right.notes], 0.6 * np.arange(32), atol=1e-3)
    np.testing.assert_allclose([note.end - note.start for note in left.notes], 2.4, atol=2e-3)


PEDALLED = take_of(
    [Note(1.0, 2.0, 48, 60, 1.25), Note(1.5, 2.0, 64, 70, 1.75), Note(2.5, 3.0, 67, 80, 3.0)], pedal=(Pedal(1.1, 2.0),)
)


@pytest.mark.parametrize("form", ["path", "bytes", "file"])
def test_a_midi_file_stands_in_for_a_recording(tmp_path, form):
    content = PEDALLED.midi()
    (tmp_path / "a.MID").write_bytes(content)
    take = recognize({"path": tmp_path / "a.MID", "bytes": content, "file": BytesIO(content)}[form])
    assert (take.notes, take.pedal) == (PEDALLED.notes, PEDALLED.pedal)


def test_the_command_takes_midi_and_keeps_it(tmp_path, capsys):
    path = tmp_path / "a.mid"
    path.write_bytes(PEDALLED.midi())
    assert main(["recognize", str(path), "--json", "--musicxml", str(tmp_path)]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["pedal"], printed["notes"][0]["release"]) == ([{"start": 1.1, "end": 2.0}], 1.25)
    assert '<pedal type="start"' in (tmp_path / "a.musicxml").read_text()
    assert main(["recognize", str(path), "--midi", str(tmp_path), "--force"]) == 1
    assert path.read_bytes() == PEDALLED.midi()


def test_a_midi_file_past_the_limits_is_refused():
    with pytest.raises(InputError, match="larger than 10 MB"):
        recognize(PEDALLED.midi() + bytes(midi_take.MOST_MEGABYTES * 10**6))
    header = chunk(b"MThd", struct.pack(">HHH", 0, 1, 100))
    with pytest.raises(InputError, match="longer than 12 hours"):
        recognize(header + chunk(b"MTrk", b"\xff\xff\xff\x7f" + C_FOR_PER_BEAT[1:]))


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
