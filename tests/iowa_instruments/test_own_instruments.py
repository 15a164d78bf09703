import json
import shutil
from pathlib import Path

import numpy as np
import soundfile

from iowa_instruments import identify
from iowa_instruments.cli import main
from iowa_instruments.timbre import fine_tune
from shared.pitch import frequency


def tone(label, key):
    time = np.arange(16_000) / 16_000
    partials, decay = ((1, 3, 5, 7), 0) if label == "Reed" else ((1, 2, 4), 4)
    return sum(np.sin(2 * np.pi * k * frequency(key) * time) / k for k in partials) * np.exp(-decay * time) / 3


def record(folder, label, keys):
    (folder / label).mkdir(parents=True)
    for key in keys:
        soundfile.write(folder / label / f"{key}.wav", np.pad(tone(label, key), 1600), 16_000)


def test_new_labels_are_learnt_and_tested_on_other_recordings(tmp_path, capsys):
    for label in ("Reed", "=Pluck"):
        record(tmp_path / "own", label, range(55, 71, 2))
    fine_tune.train(
        tmp_path / "own", tmp_path / "run", fine_tune.Settings(epochs=1, examples=480, validation_examples=16)
    )
    learn, test = fine_tune.split(tmp_path / "own", 0)
    assert [len(set(learn[label] + test[label])) for label in learn] == [8, 8]
    results = json.loads((tmp_path / "run/metrics.json").read_text())
    assert (results["test"]["accuracy"], len(results["test_recordings"])) == (1, 4)
    result = identify(tone("Reed", 60), sample_rate=16_000, model=tmp_path / "run")
    assert (result.instrument, result.midi) == ("Reed", 60)

    options = ["--model", str(tmp_path / "run"), "--csv", str(tmp_path / "a.csv")]
    assert main(["identify", str(tmp_path / "own/=Pluck/55.wav"), *options]) == 0
    assert (tmp_path / "a.csv").read_text().count(",'=Pluck,") == 2


def test_a_label_with_one_recording_is_refused(tmp_path, capsys):
    record(tmp_path / "own", "Reed", [60, 62])
    record(tmp_path / "own", "Pluck", [60])
    assert main(["train", "timbre", "--from", str(tmp_path / "own"), "--out", str(tmp_path / "run")]) == 1
    assert "Pluck: needs two or more" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_copies_of_a_recording_are_never_on_both_sides(tmp_path):
    for label in ("Reed", "Pluck"):
        record(tmp_path, label, [60, 62])
    soundfile.write(tmp_path / "Reed/60.flac", tone("Reed", 60), 16_000)
    shutil.copy(tmp_path / "Reed/62.wav", tmp_path / "Reed/62 copy.wav")
    learn, test = fine_tune.split(tmp_path, 0)
    assert sorted(Path(name).name[:2] for name in learn["Reed"] + test["Reed"]) == ["60", "62"]
