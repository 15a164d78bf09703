import json
from importlib import import_module

import numpy as np
import pytest

from iowa_instruments import cli as iowa_cli
from iowa_instruments import recognition as instruments
from piano_notes import cli as piano_cli
from piano_notes import recognition as piano
from shared import audio, runtime, training
from shared.backend import keras, tf
from shared.errors import InputError


def fit_a_line(run, stop_at=None):
    def point(rng):
        x = rng.normal(size=3).astype(np.float32)
        return x, 2 * x[:1]

    def epoch_data(epoch):
        if epoch == stop_at:
            raise KeyboardInterrupt
        return training.generated(point, [(3,), (1,)], 32, (0, epoch)).batch(4)

    training.begin(run, {"seed": 0})
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(4), keras.layers.Dense(1)])
    model.compile(training.muon(32, learning_rate=0.1, weight_decay=0.01), "mse")
    history = training.fit(model, epoch_data, epoch_data(99), run=run, epochs=4)
    return history, np.concatenate([weight.ravel() for weight in model.get_weights()])


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path):
    history, weights = fit_a_line(tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        fit_a_line(tmp_path / "broken", stop_at=2)
    resumed_history, resumed_weights = fit_a_line(tmp_path / "broken", stop_at=0)  # so it cannot start again
    assert history[-1]["val_loss"] < history[0]["val_loss"] / 2
    assert resumed_history == history
    np.testing.assert_array_equal(resumed_weights, weights)


def test_a_folder_in_use_is_refused(tmp_path):
    training.begin(tmp_path / "run", {"seed": 0})
    with pytest.raises(InputError, match="other settings"):
        training.begin(tmp_path / "run", {"seed": 1})
    with pytest.raises(InputError, match="not empty"):
        training.begin(tmp_path, {"seed": 0})


@pytest.mark.parametrize(
    ("cli", "name", "command"), [(piano_cli, "keyboard", "recognize"), (iowa_cli, "timbre", "identify")]
)
def test_a_run_reloads_in_every_form(cli, name, command, data, examples, tmp_path, capsys):
    run = tmp_path / "run"
    train = ["train", name, "--quick", "--data", str(data), "--out", str(run), "--hold-out", "upright"]
    assert cli.main(train) == 0
    expected = {"config.json", "model.keras", "model.onnx", "saved_model", "history.csv", "metrics.json", "figures"}
    assert {path.name for path in run.iterdir()} == expected
    assert json.loads((run / "config.json").read_text())["training"]["hold_out"] == ["upright"]

    sound = audio.load(examples / "oboe.flac", rate=16_000)
    onnx, saved = runtime.Model(run).run(sound), tf.saved_model.load(run / "saved_model")
    for outputs in (
        keras.saving.load_model(run / "model.keras")(sound[None]),
        saved.serve(sound[None]),
    ):
        assert outputs.keys() == onnx.keys()
        for key, value in outputs.items():
            np.testing.assert_allclose(value[0], onnx[key], atol=5e-3)

    assert cli.main([command, str(examples / "oboe.flac"), "--model", str(run)]) == 0
    assert cli.main(train) == 1
    assert "finished run" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("package", "layers"), [(piano, "piano_notes.keyboard.model"), (instruments, "iowa_instruments.timbre.model")]
)
def test_the_shipped_keras_and_onnx_models_agree(package, layers, examples):
    import_module(layers)
    sound = audio.load(examples / "cello.flac", rate=16_000)
    outputs = keras.saving.load_model(package.PRETRAINED / "model.keras")(sound[None])
    for key, value in package.load_model().run(sound).items():
        np.testing.assert_allclose(outputs[key][0], value, atol=5e-3)
