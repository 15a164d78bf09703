import json
import shutil

import numpy as np
import pytest
import soundfile

from iowa_instruments.cli import main
from iowa_instruments.evaluation.metrics import measure


def test_frames_notes_and_votes_are_scored_apart():
    unsure_majority = np.array([[0.4, 0.6], [0.4, 0.6], [1, 0]])
    scores = measure(["a", "a", "b", "b"], [unsure_majority, np.eye(2)[[1]], np.eye(2)[[1, 1]], np.zeros((0, 2))], "ab")
    assert [scores[unit]["accuracy"] for unit in ("frames", "notes", "votes")] == [3 / 6, 2 / 4, 1 / 4]
    assert scores["notes"]["confusion"] == {"a": {"a": 1, "b": 1}, "b": {"b": 1, "nothing": 1}}
    assert scores["frames"]["classes"]["b"] == pytest.approx({"count": 2, "precision": 0.4, "recall": 1, "f1": 4 / 7})
    assert scores["frames"]["class_accuracy"] == (1 / 4 + 1) / 2


def test_evaluate_reads_a_users_folder(examples, tmp_path, capsys):
    for name, source in {"oboe/a.flac": "oboe", "Cello/a.flac": "cello", "Cello/b.flac": "oboe"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(examples / f"{source}.flac", tmp_path / name)
    (tmp_path / "Cello/.DS_Store").write_text("")
    soundfile.write(tmp_path / "oboe/silent.wav", np.zeros(8_000), 8_000)
    assert main(["evaluate", "shipped", str(tmp_path), "--json"]) == 0
    confusion = json.loads(capsys.readouterr().out)["notes"]["confusion"]
    assert confusion == {"Cello": {"Cello": 1, "Oboe": 1}, "Oboe": {"Oboe": 1, "nothing": 1}}
    assert main(["evaluate", "shipped", str(tmp_path), "--plot", str(tmp_path / "c.png")]) == 0
    assert "By note 50.0% of 4" in capsys.readouterr().out

    (tmp_path / "Kazoo").mkdir()
    assert main(["evaluate", "shipped", str(tmp_path)]) == 1
    assert "Kazoo: is not one of" in capsys.readouterr().err
