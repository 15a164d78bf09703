import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from iowa_instruments import inference as instruments
from piano_notes import inference as piano
from shared import audio
from shared.errors import InputError


@pytest.mark.parametrize("package", [piano, instruments])
def test_block_boundaries_change_nothing(package, examples):
    model = package.load_model()
    sound = audio.load(examples / "piano.flac", rate=model.rate)
    (whole,) = model.frames([sound])
    blocks = list(model.frames(np.array_split(sound, 31), block_frames=36))
    assert len(blocks) > 5
    for name, expected in whole.items():
        assert len(expected) == -(-len(sound) // model.config["hop"])
        np.testing.assert_allclose(np.concatenate([block[name] for block in blocks]), expected, atol=2e-3)


def test_runs_that_cannot_be_used(tmp_path):
    with pytest.raises(InputError, match="not a finished run"):
        piano.load_model(tmp_path)
    with pytest.raises(InputError, match="timbre model"):
        piano.load_model(instruments.PRETRAINED)
    shutil.copy(piano.PRETRAINED / "config.json", tmp_path)
    (tmp_path / "model.onnx").write_text("damaged")
    with pytest.raises(InputError, match="cannot be opened"):
        piano.load_model(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        piano.load_model(tmp_path)


@pytest.mark.parametrize(
    ("package", "change"),
    [
        (piano, {"hop": "320"}),
        (piano, {"rate": None}),
        (piano, {"context": [62]}),
        (piano, {"thresholds": {"onset": "high"}}),
        (piano, {"thresholds": {"onsett": 0.5}}),
        (instruments, {"labels": ["Oboe"]}),
        (instruments, {"rules": {"temperature": 0}}),
    ],
)
def test_a_mistyped_value_in_a_config_is_named(package, change, examples, tmp_path):
    shutil.copy(package.PRETRAINED / "model.onnx", tmp_path)
    config = json.loads((package.PRETRAINED / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | change))
    analyse = piano.recognize if package is piano else instruments.identify
    with pytest.raises(InputError, match=f'config.json: "{next(iter(change))}"'):
        analyse(examples / "oboe.flac", model=tmp_path)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_no_more_threads_than_the_process_has_cores(tmp_path):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert piano.load_model(shutil.copytree(piano.PRETRAINED, tmp_path / "run")).cores == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_the_onnx_model_is_exported_without_the_extra(examples, tmp_path):
    script = "import sys, piano_notes.cli as c; sys.modules['keras'] = None; sys.exit(c.main(sys.argv[1:]))"
    command = [sys.executable, "-c", script, "export", "--out", tmp_path / "out"]
    subprocess.run(command, capture_output=True, check=True, cwd=examples.parent)
    assert len(piano.recognize(examples / "piano.flac", model=tmp_path / "out").notes) == 25


def test_training_without_the_extra_says_what_to_install(examples):
    script = "import sys, piano_notes.cli as c; sys.modules['keras'] = None; sys.exit(c.main(['train', 'keyboard']))"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False, cwd=examples.parent
    )
    assert done.returncode == 1
    assert "pip install '.[train]'" in done.stderr
