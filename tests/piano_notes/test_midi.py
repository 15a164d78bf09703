import mido
import numpy as np
import pretty_midi
import pytest

from piano_notes import InputError, Note, midi, pairs
from piano_notes.matching import as_score


def read_back(path):
    notes = pretty_midi.PrettyMIDI(str(path)).instruments[0].notes
    return sorted((n.start, n.end, n.pitch, n.velocity) for n in notes)


def test_repeated_notes_read_back(tmp_path):
    notes = [Note(0.1, 0.333, 60, 1), Note(0.333, 0.7, 60, 127), Note(599.123, 600.0, 21, 64)]
    midi.write(notes, tmp_path / "take.mid")
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_score(notes), atol=0.002)


def test_three_hours_read_back_within_2_ms(tmp_path):
    rng = np.random.default_rng(0)
    starts = np.cumsum(rng.choice([0.25, 0.5, 1, 2, 9], 4400) * rng.uniform(0.9, 1.1, 4400)).round(3)
    notes = [Note(start, start + 0.2, int(rng.integers(58, 62)), 64) for start in starts.tolist()]
    assert starts[-1] > 3 * 3600
    midi.write(notes, tmp_path / "take.mid")
    np.testing.assert_allclose(pairs.read_midi(tmp_path / "take.mid"), as_score(notes), atol=0.002, rtol=0)
    np.testing.assert_allclose(read_back(tmp_path / "take.mid"), as_score(notes), atol=0.002, rtol=0)


def test_a_player_who_slows_down_stays_on_the_grid(tmp_path):
    starts = 0.83 + np.cumsum(np.linspace(0.55, 0.7, 32))
    midi.write([Note(t, t + 0.5, 60 + i % 4, 64) for i, t in enumerate(starts.tolist())], tmp_path / "take.mid")
    file = mido.MidiFile(tmp_path / "take.mid")
    ticks = np.cumsum([m.time for m in file.tracks[0]])[[m.type == "note_on" for m in file.tracks[0]]]
    np.testing.assert_allclose(ticks / file.ticks_per_beat - ticks[0] // file.ticks_per_beat, range(32), atol=0.01)


def test_midi_replaces_its_own_files_alone(tmp_path, examples):
    midi.write([], tmp_path / "take.mid")
    midi.write([Note(0, 1, 60, 64)], tmp_path / "take.mid")
    assert pretty_midi.PrettyMIDI(str(tmp_path / "take.mid")).instruments[0].notes[0].end == pytest.approx(1, abs=0.002)
    (tmp_path / "mine.mid").write_bytes(score := (examples / "piano.mid").read_bytes())
    with pytest.raises(InputError, match="not an unchanged output"):
        midi.write([], tmp_path / "mine.mid")
    assert (tmp_path / "mine.mid").read_bytes() == score


def test_a_corrected_output_and_a_live_take_are_kept(tmp_path):
    midi.write([Note(0, 1, 60, 64)], tmp_path / "live.mid", live=True)
    midi.write([Note(0, 1, 60, 64)], tmp_path / "corrected.mid")
    file = mido.MidiFile(tmp_path / "corrected.mid")
    next(message for message in file.tracks[0] if message.type == "note_on").velocity = 65
    file.save(tmp_path / "corrected.mid")
    for name in ("live.mid", "corrected.mid"):
        with pytest.raises(InputError, match="so it is kept"):
            midi.write([], tmp_path / name)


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
    np.testing.assert_allclose(pairs.read_midi(tmp_path / "a.mid")[:, :3], expected, atol=1e-6)


@pytest.mark.parametrize("size", [0, 10, 60])
def test_a_cut_off_file_is_named(tmp_path, examples, size):
    (tmp_path / "a.mid").write_bytes((examples / "piano.mid").read_bytes()[:size])
    with pytest.raises(InputError, match=r"a\.mid: cannot be read as MIDI"):
        pairs.read_midi(tmp_path / "a.mid")
