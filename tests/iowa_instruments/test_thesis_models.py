import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from iowa_instruments import identify
from iowa_instruments.cli import main
from iowa_instruments.inference import frame_outputs, load_model
from iowa_instruments.thesis import classifier, cqt, dataset, fast_layers, fitting, networks
from iowa_instruments.thesis.experiments import CONFIGURATIONS, Settings
from shared import audio
from shared.audio.recording import Recording
from shared.training import loop
from shared.training.backend import keras, layers, tf


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cqt")


@pytest.fixture(scope="module")
def train(data, cache, tmp_path_factory):
    def run(*options):
        folder = tmp_path_factory.mktemp("run")
        assert (
            main(["train", *options, "--quick", "--data", str(data), "--cache", str(cache), "--out", str(folder)]) == 0
        )
        return folder, json.loads((folder / "metrics.json").read_text())

    return run


@pytest.fixture(scope="module")
def cnn3(train):
    return train("cnn3")


def test_cnn3_is_table_4_2():
    network = networks.cnn3(CONFIGURATIONS["all"], 14)
    shapes = [x.output.shape[1:] for x in network.layers if isinstance(x, layers.Conv1D | layers.MaxPooling1D)]
    assert shapes == [(205, 8), (103, 8), (92, 16), (46, 16), (35, 32), (18, 32), (7, 64), (4, 64)]
    assert [x.rate for x in network.layers if isinstance(x, layers.Dropout)] == [0.1, 0.2, 0.3, 0.4, 0.5, 0.5, 0.6, 0.7]
    kinds = [type(layer).__name__ for layer in network.layers]
    assert kinds[1:7] == ["GaussianNoise", "ByteDropout", "Conv1D", "FusedBatchNorm", "ReLU", "MaxPooling1D"]
    assert network.count_params() < 76_000
    assert 2.0e6 < networks.cnn(216, 14).count_params() < 2.2e6


def test_the_log_configuration_takes_equal_ratios_to_equal_steps_and_drops_no_bin():
    network = networks.cnn3(CONFIGURATIONS["log"], 14)
    assert [type(layer).__name__ for layer in network.layers[1:3]] == ["Logarithm", "Conv1D"]
    silence, *louder = np.ravel(network.layers[1](np.array([0, 1, 10, 100], np.float32)))
    assert silence == 0
    assert np.diff(louder) == pytest.approx(np.log(10) / 3, rel=0.01)


def test_the_long_convolution_is_a_conv1d():
    x, ours, plain = (
        np.random.default_rng(0).normal(size=(2, 30, 3)),
        fast_layers.LongConv1D(4, 20),
        layers.Conv1D(4, 20),
    )
    ours.build(x.shape), plain.build(x.shape), plain.set_weights(ours.get_weights())
    np.testing.assert_allclose(ours(x), plain(x), atol=1e-5)


def test_byte_dropout_drops_at_its_rate_and_keeps_the_mean():
    layer = fast_layers.ByteDropout(0.3, seed=0)
    first, second = (np.asarray(layer(np.ones((500, 92), np.float32), training=True)) for _ in range(2))
    assert (np.mean(first == 0), first.mean()) == pytest.approx((0.3, 1), abs=0.01)
    assert np.mean((first == 0) & (second == 0)) == pytest.approx(0.09, abs=0.01)
    np.testing.assert_array_equal(layer(np.ones((2, 92))), 1)


def test_fused_batch_norm_trains_as_keras_does():
    x = np.random.default_rng(0).normal(3, 2, (16, 30, 8)).astype(np.float32)
    expected = layers.BatchNormalization()(x, training=True)
    np.testing.assert_allclose(fast_layers.FusedBatchNorm()(x, training=True), expected, atol=1e-4)


def test_batch_statistics_are_measured_without_dropout():
    frames = np.random.default_rng(0).normal(3, 2, (200, 216)).astype(np.float32)
    normalisation = fast_layers.FusedBatchNorm()
    network = keras.Sequential([keras.Input((216,)), layers.Reshape((216, 1)), layers.Dropout(0.5), normalisation])
    callback = fitting.MeasureStatistics(frames)
    callback.set_model(network)
    callback.on_test_begin()
    assert np.ravel(normalisation.get_weights()[2:]) == pytest.approx([3, 4], rel=0.02)


def test_shifts_touch_training_frames_alone(data, cache, monkeypatch):
    loaded, fed = dataset.load(data, Settings(), cache=cache), {}
    monkeypatch.setattr(loop, "fit", lambda _, epoch, val, **__: fed.update(train=epoch(0), validation=val))
    fitting.fit(networks.mlp(216, (), 14), loaded, run=None, seed=0, epochs=1, shifts=True)
    x = {part: np.concatenate([batch for batch, _ in batches]) for part, batches in fed.items()}
    np.testing.assert_array_equal(x["validation"], loaded.frames("validation").x)
    shift_of = {row.tobytes(): n for n in range(-2, 3) for row in cqt.shifted(loaded.frames("train").x, n)}
    assert {shift_of[row.tobytes()] for row in x["train"]} == {-2, -1, 0, 1, 2}
    assert len(x["train"]) == 5 * len(loaded.frames("train").x) // 128 * 128


def test_the_exports_agree(cnn3):
    run, frames = cnn3[0], np.random.default_rng(0).exponential(size=(5, 216)).astype(np.float32)
    onnx, saved = load_model(run).predict(frames)["probabilities"], tf.saved_model.load(run / "saved_model")
    served = saved.signatures["serving_default"](frames=tf.constant(frames))
    np.testing.assert_allclose(served["probabilities"], onnx, atol=1e-5)
    np.testing.assert_allclose(keras.saving.load_model(run / "model.keras")(frames)["probabilities"], onnx, atol=1e-5)
    assert served["class_names"][0] == b"Bassoon"


def test_evaluate_repeats_a_runs_own_test(cnn3, data, capsys):
    run, results = cnn3
    capsys.readouterr()
    assert main(["evaluate", str(run), "--data", str(data), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert scores["notes"]["confusion"] == results["test"]["notes"]["confusion"]
    assert scores["frames"]["count"] == pytest.approx(results["test"]["frames"]["count"], rel=0.005)


def test_identify_does_not_depend_on_level_offset_or_blocks(cnn3, examples, monkeypatch):
    sound, network = audio.load(examples / "piano.flac", rate=cqt.RATE), load_model(cnn3[0])

    def votes(samples):
        return np.concatenate(
            [block["votes"] for block in frame_outputs(network, Recording(samples, sample_rate=cqt.RATE))]
        )

    whole = votes(sound)
    monkeypatch.setattr(classifier, "_BLOCK_FRAMES", 300)
    assert len(whole) > 600
    np.testing.assert_allclose(votes(0.01 * sound + 0.1), whole, atol=2e-3)
    result = identify(examples / "oboe.flac", model=cnn3[0])
    assert (result.midi, result.segments, result.instrument in result.verdict) == (None, (), True)
    for silence in (np.zeros(1), np.zeros(9_000)):
        assert identify(silence, sample_rate=44_100, model=cnn3[0]).instrument is None


def test_a_stored_run_gets_the_frames_that_it_learned_from(examples, tmp_path):
    stored = Path(__file__).parent.parent / "stored/cnn3_2"

    def probabilities(**stated):
        run = shutil.copytree(stored, tmp_path / str(len(list(tmp_path.iterdir()))))
        (run / "config.json").write_text(json.dumps(json.loads((stored / "config.json").read_text()) | stated))
        return identify(examples / "cello.flac", model=run).probabilities

    found = probabilities()
    assert (found["EbAltoSaxophone"], found["Tuba"]) == pytest.approx((0.0789, 0.0635), abs=0.001)  # as at d03f53f
    assert found == probabilities(peak=0.7)
    assert found != probabilities(peak=0.2)


def test_experiment_2_scores_fourteen_models(train, examples, capsys):
    run, results = train("absolute")
    assert [len(results[task]) for task in ("instrument", "pitch")] == [7, 7]
    assert results["instrument"]["forest"]["accuracy"]["train"] > 0.95
    assert results["pitch"]["5-nn"]["r2"]["test"] > 0.9  # every pitch is in training, on another instrument
    assert "capped at 2" in capsys.readouterr().out
    assert (run / "cnn2-pitch/saved_model").is_dir()
    assert main(["identify", str(examples / "oboe.flac"), "--model", str(run)]) == 1
    assert "holds a comparison model" in capsys.readouterr().err


def test_the_forests_and_cnn3_share_one_test(train, cnn3):
    tests = [results["errors"]["answers"] for _, results in (cnn3, train("forest"), train("mfcc"))]
    notes = [{name: list(pitches) for name, pitches in test.items()} for test in tests]
    assert notes[0] == notes[1] == notes[2] != {}
