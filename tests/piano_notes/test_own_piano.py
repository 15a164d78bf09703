import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from mir_eval import transcription_velocity

from piano_notes import InputError, Listener, recognize
from piano_notes.cli import main
from piano_notes.evaluation import matching, pairs
from piano_notes.keyboard import fine_tune, music, own_piano
from shared.pitch import frequency


def add_pair(examples, path, late=0.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    sound, rate = soundfile.read(examples / "piano.flac")
    soundfile.write(path.with_suffix(".wav"), np.pad(sound, (int(late * rate), 0)), rate)
    shutil.copy(examples / "piano.mid", path.with_suffix(".midi"))


def test_the_measures_are_mir_evals():
    rng = np.random.default_rng(0)
    truth = music.random_music(rng, [], 60).notes[:, :4] + np.array([2, 2, 0, 0])
    found = (truth + rng.normal(0, (0.03, 0.05, 0, 6), truth.shape))[5:]
    found[:, 1] = np.maximum(found[:, 1], found[:, 0] + 0.01)
    found[:, 3] = found[:, 3].clip(1)
    expected = transcription_velocity.evaluate(
        *(x for s in (truth, found) for x in (s[:, :2], frequency(s[:, 2]), s[:, 3]))
    )
    measured = matching.measure(truth, found)
    assert measured["f1_velocity"] == pytest.approx(expected["F-measure_no_offset"])
    assert 0.3 < measured["f1_offset"] < measured["f1"] < 0.95


def test_evaluate_scores_pairs_and_draws_them(examples, tmp_path, capsys):
    add_pair(examples, tmp_path / "takes/one")
    assert main(["evaluate", "shipped", str(tmp_path / "takes"), "--json", "--plot", str(tmp_path)]) == 0
    assert json.loads(capsys.readouterr().out)["f1"] == 1
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")
    shutil.copy(examples / "oboe.flac", tmp_path / "takes")
    assert main(["evaluate", "shipped", str(tmp_path / "takes")]) == 1
    assert "oboe.flac: has no MIDI file" in capsys.readouterr().err
    shutil.copy(examples / "piano.mid", tmp_path / "takes/oboe.mid")
    assert main(["evaluate", "shipped", str(tmp_path / "takes"), "--json"]) == 1
    out, err = capsys.readouterr()
    assert (len(json.loads(out)["files"]), "oboe.mid: goes on after" in err) == (1, True)


def test_evaluate_reports_an_offset_and_the_figures_without_it(examples, tmp_path, capsys):
    add_pair(examples, tmp_path / "late", late=0.1)
    assert main(["evaluate", "shipped", str(tmp_path), "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)
    assert (metrics["f1"], metrics["aligned"]["f1"]) == (0, 1)
    assert metrics["files"][0]["offset"] == pytest.approx(0.1, abs=0.02)


def test_a_pair_that_does_not_match_is_not_learnt(examples, tmp_path, capsys):
    add_pair(examples, tmp_path / "takes/one")
    shutil.copy(examples / "cello.flac", tmp_path / "takes/one.wav")
    assert main(["train", "keyboard", "--from", str(tmp_path / "takes"), "--out", str(tmp_path / "run")]) == 1
    assert "one.midi: does not match one.wav" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_an_interrupted_run_does_not_go_on_with_changed_recordings(examples, tmp_path, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(fine_tune.base, "first_network", interrupt)
    command = ["train", "keyboard", "--from", str(tmp_path / "takes"), "--out", str(tmp_path / "run")]
    add_pair(examples, tmp_path / "takes/one")
    assert main(command) == main(command) == 130
    add_pair(examples, tmp_path / "takes/one", late=1)
    assert main(command) == 1
    assert "other settings or recordings" in capsys.readouterr().err


def test_maestro_is_read_by_its_own_split(examples, tmp_path):
    rows = ["canonical_composer,canonical_title,split,year,midi_filename,audio_filename,duration"]
    for name in ("train", "validation", "test"):
        add_pair(examples, tmp_path / f"2018/{name}")
        rows.append(f'Frédéric Chopin,"Etude, Op. 10",{name.title()} ,2018,2018/{name}.midi,2018/{name}.wav,7.6')
    (tmp_path / "maestro-v3.0.0.csv").write_text("\n".join(rows), encoding="utf-8")
    for name in ("LICENSE", "README", "maestro-v3.0.0.json"):
        (tmp_path / name).write_text("text")
    assert [pair.midi.name for pair in pairs.find(tmp_path, split="validation")] == ["validation.midi"]


@pytest.mark.parametrize(
    ("name", "key"), [("C4", 60), ("F#3", 54), ("Bb2", 46), ("60", 60), ("b2", 47), ("A0_soft", 21)]
)
def test_notes_named_by_key(name, key):
    assert own_piano.key_of(Path(f"{name}.wav")) == key


@pytest.mark.parametrize("name", ["take", "C9", "20", "H3"])
def test_other_names_are_refused(name):
    with pytest.raises(InputError, match="not named after a key"):
        own_piano.key_of(Path(f"{name}.wav"))


def test_fine_tuning_says_when_it_is_no_better(examples, tmp_path, capsys):
    add_pair(examples, tmp_path / "takes/one", late=0.1)
    shutil.copy(tmp_path / "takes/one.wav", tmp_path / "takes/one.aiff")
    run = tmp_path / "run"
    assert main(["train", "keyboard", "--from", str(tmp_path / "takes"), "--out", str(run), "--quick"]) == 0
    out, err = capsys.readouterr()
    assert "no better" in out
    assert "the last quarter of the recording" in out  # and not its copy
    assert re.search(r"one.wav: corrected offset \+(9|1[01])\d ms", err)
    assert json.loads((run / "metrics.json").read_text())["before"]["f1"] == 1
    assert recognize(examples / "piano.flac", model=run).chords[0].name == "C"
    assert Listener(16_000, model=run).push(np.zeros(16_000)) == []
