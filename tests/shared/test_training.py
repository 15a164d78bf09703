import json
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from iowa_instruments import cli as iowa_cli
from iowa_instruments import inference as instruments
from piano_notes import Listener
from piano_notes import cli as piano_cli
from piano_notes import inference as piano
from shared import audio, runtime
from shared.errors import InputError
from shared.training import export, feeding, loop, runs
from shared.training.backend import keras, tf

ROUNDING = {"keyboard": 0.1, "timbre": 5e-3}  # the first computes in 8 bits
ON_TWO_DEVICES = """
import importlib, sys
from shared.training import loop
from shared.training.backend import tf

(cpu,), fit = tf.config.list_physical_devices("CPU"), loop.fit
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

def counted(model, *args, **kwargs):
    print("replicas", model.distribute_strategy.num_replicas_in_sync)
    return fit(model, *args, **kwargs)

loop.fit = counted
sys.exit(importlib.import_module(sys.argv[1]).main(sys.argv[2:]))
"""


def fit_a_line(run, stop_at=None):
    def point(rng):
        x = rng.normal(size=3).astype(np.float32)
        return x, 2 * x[:1]

    def epoch_data(epoch):
        if epoch == stop_at:
            raise KeyboardInterrupt
        return feeding.generated(point, [(3,), (1,)], 32, (0, epoch)).batch(4)

    runs.begin(run, {"seed": 0})
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(4), keras.layers.Dense(1)])
    model.compile(loop.muon(32, learning_rate=0.1, weight_decay=0.01), "mse")
    history = loop.fit(model, epoch_data, epoch_data(99), run=run, epochs=4)
    return history, np.concatenate([weight.ravel() for weight in model.get_weights()])


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path):
    history, weights = fit_a_line(tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        fit_a_line(tmp_path / "broken", stop_at=2)
    resumed_history, resumed_weights = fit_a_line(tmp_path / "broken", stop_at=0)  # so it cannot start again
    assert history[-1]["val_loss"] < history[0]["val_loss"] / 2
    assert resumed_history == history
    np.testing.assert_array_equal(resumed_weights, weights)


@pytest.mark.parametrize("interrupted", [False, True])
def test_patience_stops_on_the_loss_and_keeps_the_most_accurate_weights(tmp_path, interrupted):
    losses, accuracies = [3, 2, 1, 4, 4, 4, 0, 0], [0.1, 0.9, 0.5, 0.5, 0.9, 0.5, 1, 1]

    class Scripted(keras.Sequential):
        def fit(self, *_, initial_epoch, **__):
            if initial_epoch == self.stop_at:
                raise KeyboardInterrupt
            self.layers[0].kernel.assign([[initial_epoch + 1]])
            return SimpleNamespace(
                history={"val_loss": losses[initial_epoch:], "val_accuracy": accuracies[initial_epoch:]}
            )

    def train(stop_at):
        model = Scripted([keras.Input((1,)), keras.layers.Dense(1)])
        model.compile("sgd")
        model.stop_at = stop_at
        history = loop.fit(model, tf.data.Dataset.range, None, run=tmp_path, epochs=8, patience=3)
        return len(history), model.get_weights()[0].item()

    if interrupted:
        with pytest.raises(KeyboardInterrupt):
            train(stop_at=4)
    assert train(stop_at=0 if interrupted else None) == (6, 2)


def test_a_run_from_before_a_switch_existed_goes_on_with_it_off(tmp_path):
    runs.begin(tmp_path, {"seed": 0, "hold_out": ()})
    with pytest.raises(InputError, match="other settings"):
        runs.begin(tmp_path, {"seed": 0, "hold_out": (), "time_shift": True})
    runs.begin(tmp_path, {"seed": 0, "hold_out": (), "time_shift": False})


def test_other_processes_render_what_one_thread_would(monkeypatch):
    def rendered(cores):
        monkeypatch.setattr(feeding.joblib, "cpu_count", lambda: cores)
        renderer = feeding.Renderer(lambda rng, count: rng.random(count).tolist(), count=5, chunk=2, seed=[0], epochs=2)
        return renderer.chunks(0), renderer.chunks(1)

    first, second = rendered(1)
    assert ([len(chunk) for chunk in first], first == second) == ([2, 2, 1], False)
    assert rendered(3) == (first, second)


def test_going_on_from_the_shipped_weights_takes_a_lower_rate(monkeypatch, tmp_path):
    keyboard = import_module("piano_notes.keyboard.train")
    given = []
    monkeypatch.setattr(keyboard, "train", lambda data, run, settings: given.append(settings))
    assert piano_cli.main(["train", "keyboard", "--from-shipped", "--epochs", "3", "--data", str(tmp_path)]) == 0
    assert (given[0].from_shipped, given[0].epochs, given[0].learning_rate) == (True, 3, 1e-3)


def test_a_folder_in_use_is_refused(tmp_path):
    runs.begin(tmp_path / "run", {"seed": 0})
    with pytest.raises(InputError, match="other settings"):
        runs.begin(tmp_path / "run", {"seed": 1})
    with pytest.raises(InputError, match="not empty"):
        runs.begin(tmp_path, {"seed": 0})


@pytest.mark.parametrize(
    ("cli", "name", "command"), [(piano_cli, "keyboard", "recognize"), (iowa_cli, "timbre", "identify")]
)
def test_a_run_on_two_devices_reloads_in_every_form(cli, name, command, data, examples, tmp_path, capsys):
    run = tmp_path / "run"
    train = ["train", name, "--quick", "--data", str(data), "--out", str(run), "--hold-out", "upright"]
    script = [sys.executable, "-c", ON_TWO_DEVICES, cli.__name__, *train]
    done = subprocess.run(script, capture_output=True, text=True, check=False, cwd=examples.parent)
    assert (done.returncode, done.stdout.split()[:2]) == (0, ["replicas", "2"]), done.stderr
    assert np.isfinite([row["val_loss"] for row in runs.read_history(run)]).tolist() == [True, True]
    import_module(f"{cli.__package__}.{name}.model")
    expected = {"config.json", "model.keras", "model.onnx", "saved_model", "history.csv", "metrics.json", "figures"}
    assert {path.name for path in run.iterdir()} == expected | ({"live.onnx"} if name == "keyboard" else set())
    assert json.loads((run / "config.json").read_text())["training"]["hold_out"] == ["upright"]

    network = runtime.load(run, kinds={name: ()})
    sound = audio.load(examples / "oboe.flac", rate=network.rate)
    onnx, saved = network.run(sound), tf.saved_model.load(run / "saved_model")
    for outputs in (
        keras.saving.load_model(run / "model.keras")(np.stack([sound, sound])),
        saved.serve(np.stack([sound, sound])),
    ):
        assert outputs.keys() == onnx.keys()
        for key, value in outputs.items():
            np.testing.assert_allclose(value[0], onnx[key], atol=ROUNDING[name])

    assert cli.main([command, str(examples / "oboe.flac"), "--model", str(run)]) == 0
    assert cli.main(train) == 1
    assert "finished run" in capsys.readouterr().err


@pytest.mark.parametrize(("cli", "package"), [(piano_cli, piano), (iowa_cli, instruments)])
def test_the_exported_forms_agree_with_the_shipped_model(cli, package, examples, tmp_path):
    assert cli.main(["export", "--out", str(tmp_path)]) == 0
    sound = audio.load(examples / "cello.flac", rate=package.load_model().rate)
    saved = tf.saved_model.load(tmp_path / "saved_model")
    outputs = saved.serve(np.stack([sound, sound]))
    for key, value in package.load_model(tmp_path).run(sound).items():
        np.testing.assert_allclose(outputs[key][0], value, atol=ROUNDING[package.load_model().kind])
    assert cli.main(["export", "--out", str(tmp_path)]) == 1


def test_a_keyboard_run_of_format_version_1_opens(examples, tmp_path):
    import_module("piano_notes.keyboard.model")
    run = shutil.copytree(Path(__file__).parent.parent / "stored/keyboard_1", tmp_path / "run")
    export.save_onnx(keras.saving.load_model(run / "model.keras"), run / "model.onnx")
    chords = piano.recognize(examples / "piano.flac", model=run).chords
    assert [chord.name for chord in chords] == ["C", "G/B", "Am7", "F", "G7", "C"]
    with pytest.raises(InputError, match="before live listening"):
        runtime.load(run, kinds=piano.KEYBOARD, live=True)


def test_a_keyboard_run_of_format_version_2_opens_without_a_pedal(examples, tmp_path):
    import_module("piano_notes.keyboard.model")
    run = shutil.copytree(Path(__file__).parent.parent / "stored/keyboard_2", tmp_path / "run")
    export.save_onnx(keras.saving.load_model(run / "model.keras"), run / "model.onnx")
    take = piano.recognize(examples / "piano.flac", model=run)
    assert [chord.name for chord in take.chords] == ["C", "G/B", "Am7", "F", "G7", "C"]
    assert (take.pedal, {note.release for note in take.notes}) == (None, {None})
    listener = Listener(16_000, model=run)
    events = listener.push(audio.load(examples / "piano.flac", rate=16_000)) + listener.finish()
    assert {event.midi for event in events} == {note.midi for note in take.notes}
    assert not listener.pedal_events()


@pytest.mark.parametrize("version", [1, 2])
def test_a_timbre_run_of_an_earlier_format_opens(version, examples, tmp_path):
    import_module("iowa_instruments.timbre.model")
    run = shutil.copytree(Path(__file__).parent.parent / f"stored/timbre_{version}", tmp_path / "run")
    export.save_onnx(keras.saving.load_model(run / "model.keras"), run / "model.onnx")
    result = instruments.identify(examples / "cello.flac", model=run)
    assert (result.instrument, result.family, len(result.probabilities)) == ("Cello", "strings", 14)
    assert [segment.note for segment in result.segments] == ["C3", "E3", "G3"]
