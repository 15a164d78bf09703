import csv
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
import soundfile

from piano_notes import recognize
from piano_notes.cli import main
from piano_notes.notation.midi_reader import read_midi
from shared.data.soundfont import samples, synthesise


@pytest.fixture(scope="module")
def take(examples):
    return soundfile.read(examples / "piano.flac")


def assert_is_the_example(result, examples, stretch=1.0):
    truth = sorted((key, start * stretch) for start, _, key, _ in read_midi(examples / "piano.mid"))
    np.testing.assert_allclose(sorted((note.midi, note.start) for note in result.notes), truth, atol=0.03)


def test_the_example(examples):
    result = recognize(examples / "piano.flac")
    assert_is_the_example(result, examples)
    assert [chord.name for chord in result.chords] == ["C", "G/B", "Am7", "F", "G7", "C"]
    assert result.notes[0].end == pytest.approx(0.65, abs=0.1)
    assert result.notes[0].velocity < result.notes[3].velocity
    assert result.pedal == ()
    assert "Am7" in str(result)
    assert "<td>Am7</td>" in result._repr_html_()


@pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs fluidsynth")
def test_all_88_keys_on_a_soundfont_that_the_model_never_heard():
    unheard = Path(pretty_midi.__file__).with_name("TimGM6mb.sf2")
    notes = samples(unheard, label="Piano", program=0, keys=range(21, 109), seconds=1, rate=16_000)
    right = Counter()
    for note in notes:
        heard = recognize(np.pad(note.sound, 3200), sample_rate=16_000).notes
        right[note.midi] += [each.midi for each in heard] == [note.midi]
    assert len(notes) == 3 * 88
    assert [key for key in range(21, 109) if not right[key]] == []
    assert right.total() >= 0.95 * len(notes)


@pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs fluidsynth")
def test_the_pedal_and_the_releases_under_it_are_heard():
    piano = pretty_midi.Instrument(0)
    for bar, root in enumerate((48, 45, 41, 43)):
        starts = 0.5 + 3 * bar + 0.375 * np.arange(8)
        keys = root + np.array([0, 7, 12, 16, 19, 24, 19, 16])
        piano.notes += [pretty_midi.Note(75, key, at, at + 0.3) for key, at in zip(keys, starts, strict=True)]
        piano.control_changes += [pretty_midi.ControlChange(64, 127, starts[0] + 0.2)]
        piano.control_changes += [pretty_midi.ControlChange(64, 0, starts[0] + 2.98)]
    unheard = Path(pretty_midi.__file__).with_name("TimGM6mb.sf2")
    take = recognize(synthesise(unheard, [piano], rate=16_000), sample_rate=16_000)
    assert all(any(press.start < at < press.end for press in take.pedal) for at in 2.5 + 3 * np.arange(4))
    assert not any(press.start < at < press.end for press in take.pedal for at in 3.55 + 3 * np.arange(4))
    assert np.mean([note.release < note.end - 0.2 for note in take.notes]) > 0.4


def test_a_quiet_recording_gives_the_same_notes_and_velocities(take):
    heard = (recognize(take[0] * gain, sample_rate=take[1]).notes for gain in (1, 0.003))
    loud, quiet = (sorted(notes, key=lambda note: note.midi) for notes in heard)
    assert [n.midi for n in quiet] == [n.midi for n in loud]
    assert [n.start for n in quiet] == pytest.approx([n.start for n in loud], abs=0.003)
    assert [n.velocity for n in quiet] == pytest.approx([n.velocity for n in loud], abs=2)  # 8 bits round differently


def test_a_clip_of_100_ms_that_starts_on_the_attack(take):
    sound, rate = take
    (note,) = recognize(sound[int(0.305 * rate) :][: rate // 10], sample_rate=rate).notes
    assert (note.name, note.start) == ("C4", pytest.approx(0, abs=0.03))


@pytest.mark.parametrize(
    "sound", [np.zeros(1), np.zeros(32_000), np.full(32_000, 0.3), np.random.default_rng(0).normal(size=80_000)]
)
def test_silence_and_hiss_have_no_notes(sound):
    result = recognize(sound, sample_rate=16_000)
    assert result.notes == result.chords == ()
    assert result.plot().axes


def test_a_long_recording_does_not_drift(take):
    sound, rate = take
    notes = recognize(np.tile(np.pad(sound, (0, 8 * rate - len(sound))), 8), sample_rate=rate).notes
    first, last = [n for n in notes if n.start < 8], [n for n in notes if n.start > 56]
    moved = sorted((n.midi, n.start - 56) for n in last)
    np.testing.assert_allclose(moved, sorted((n.midi, n.start) for n in first), atol=0.005)


def test_every_output_holds_the_same_notes(examples, tmp_path, capsys):
    files = ["--midi", f"{tmp_path}/a.mid", "--csv", f"{tmp_path}/a.csv", "--plot", f"{tmp_path}/a.png"]
    assert main(["recognize", str(examples / "piano.flac"), "--json", *files]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["notes"][0].keys() == {"start", "end", "midi", "name", "velocity", "release"}
    assert printed["chords"][0] | {"start": 0, "end": 0} == {"start": 0, "end": 0, "midi": [48, 64, 67], "name": "C"}
    keys = [note["midi"] for note in printed["notes"]]
    assert [int(row["midi"]) for row in csv.DictReader((tmp_path / "a.csv").read_text().splitlines())] == keys
    assert read_midi(tmp_path / "a.mid")[:, 2].tolist() == keys
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_file_is_named_and_the_rest_run(examples, tmp_path, capsys):
    good = str(examples / "piano.flac")
    assert main(["recognize", "missing.wav", good, "--json", "--midi", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert err == "error: missing.wav: No such file or directory\n"
    assert json.loads(out)["file"] == good
    assert pretty_midi.PrettyMIDI(str(tmp_path / "piano.mid")).instruments[0].notes


def test_files_are_written_when_nobody_reads_the_table(examples, tmp_path):
    command = [sys.executable, "-m", "piano_notes", "recognize", *["examples/piano.flac"] * 2, "--midi", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=examples.parent) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert sorted(path.name for path in tmp_path.glob("*.mid")) == ["piano-2.mid", "piano.mid"]
