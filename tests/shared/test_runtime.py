import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from iowa_instruments import recognition as instruments
from piano_notes import recognition as piano
from shared import audio
from shared.errors import InputError


@pytest.mark.parametrize("package", [piano, instruments])
def test_block_boundaries_change_nothing(package, examples):
    model, sound = package.load_model(), audio.load(examples / "piano.flac", rate=16_000)
    (whole,) = model.frames([sound])
    blocks = list(model.frames(np.array_split(sound, 31), block_frames=36))
    assert len(blocks) > 5
    for name, expected in whole.items():
        assert len(expected) == -(-len(sound) // 320)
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


@pytest.mark.parametrize(("package", "command"), [("piano_notes", "recognize"), ("iowa_instruments", "identify")])
def test_the_base_commands_import_nothing_heavy_and_log_nothing(package, command, examples):
    script = f"import sys, {package}.cli as c; c.main(['{command}', 'examples/oboe.flac']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, cwd=examples.parent
    )
    sibling = {"piano_notes", "iowa_instruments"} - {package}
    heavy = {"tensorflow", "keras", "librosa", "sklearn", "scipy", "matplotlib", *sibling}
    assert "onnxruntime" in done.stdout.split()
    assert not heavy & set(done.stdout.split())
    assert done.stderr == ""


def test_training_without_the_extra_says_what_to_install(examples):
    script = "import sys, piano_notes.cli as c; sys.modules['keras'] = None; sys.exit(c.main(['train', 'keyboard']))"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False, cwd=examples.parent
    )
    assert done.returncode == 1
    assert "pip install '.[train]'" in done.stderr
