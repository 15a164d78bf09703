import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from piano_notes import InputError, recognize
from piano_notes.cli import main
from piano_notes.clip_classes import RATE, class_keys, class_name, class_names
from piano_notes.evaluation.clips import evaluate
from piano_notes.thesis import dataset, model, rain, synthesis
from piano_notes.thesis.experiments import EXPERIMENTS, Clips
from piano_notes.thesis.train import time_shifted
from shared.data.corpus import Corpus
from shared.pitch import frequency
from shared.training.backend import keras, layers, tf

SMALL = Clips(max_notes=1, rain=False, count=10, test_per_class=1)
needs_timidity = pytest.mark.skipif(not shutil.which("timidity"), reason="needs TiMidity")


def rms(sound):
    return np.sqrt(np.mean(sound**2))


def test_classes():
    assert [len(set(class_names(n))) for n in (1, 3)] == [7, 63]
    assert class_keys("C-E-G") == [60, 64, 67]
    assert class_name([67, 60, 72]) == "C-G-C5"


def test_the_network_is_table_2():
    network = model.network(63)
    shapes = [layer.output.shape[1:] for layer in model.front_end().layers[:2] + network.layers[1:]]
    assert shapes == [
        (1204, 257, 1),
        (128, 128, 1),
        (126, 126, 32),
        (124, 124, 64),
        (62, 62, 64),
        (62, 62, 64),
        (246_016,),
        (128,),
        (128,),
        (63,),
    ]
    assert sum(np.prod(weight.shape) for weight in network.trainable_weights) == 31_517_119
    assert [layer.rate for layer in network.layers if isinstance(layer, layers.Dropout)] == [0.25, 0.5]


def test_magnitudes_equal_tensorflows():
    sound = np.random.default_rng(0).random((1, model.SAMPLES), np.float32) - 0.5
    np.testing.assert_allclose(model.Magnitudes()(sound)[..., 0], np.abs(tf.signal.stft(sound, 512, 256)), atol=1e-3)


def test_resizing_equals_the_keras_layer():
    image = np.random.default_rng(0).random((1, 1204, 257, 1), np.float32)
    np.testing.assert_allclose(model.Resizing()(image), layers.Resizing(128, 128, antialias=True)(image), atol=1e-4)


def test_a_time_shift_moves_each_image_along_time_alone():
    images = np.zeros((20, 128, 128, 1), np.float32)
    images[:, 5, 9] = 1
    examples = tf.data.Dataset.from_tensor_slices((images, np.arange(20)))
    moved, labels = next(iter(time_shifted(examples, np.random.default_rng(0)).batch(20)))
    _, times, frequencies, _ = np.nonzero(moved)
    assert list(labels) == list(range(20))
    assert list(frequencies) == [9] * 20
    assert len(set(times)) > 15


def test_the_full_size_plan():
    settings = EXPERIMENTS["chord-rain"].clips
    plans = [dataset.plan(settings, split) for split in dataset.SPLITS]
    assert [len(plan) for plan in plans] == [11_700, 1_300, 6_300]
    clips = [clip for plan in plans for clip in plan]
    assert (min(c.duration_ms for c in clips), max(c.duration_ms for c in clips)) == (50, 1500)
    assert all(clip.start_ms >= 0 and clip.start_ms + clip.duration_ms + 450 <= 7000 for clip in clips)
    assert plans[2] == dataset.plan(settings, "test") != dataset.plan(replace(settings, seed=1), "test")


@pytest.mark.parametrize("synth", ["sampler", pytest.param("timidity", marks=needs_timidity)])
def test_each_clip_holds_its_note_where_the_plan_says(synth, data, tmp_path):
    dataset.make(replace(SMALL, synth=synth), tmp_path, data)
    for clip in [clip for clips in dataset.read(tmp_path).values() for clip in clips]:
        sound, rate = soundfile.read(tmp_path / clip.path)
        assert (len(sound), rate) == (7 * RATE, RATE)
        loud = np.flatnonzero(np.abs(sound) > 0.02 * np.abs(sound).max()) * 1000 / RATE - clip.start_ms
        assert 0 <= loud[0] + 1 < 10
        assert clip.duration_ms < loud[-1] < clip.duration_ms + 400
        fundamental = np.abs(np.fft.rfft(sound))[: 7 * 510].argmax() / 7
        assert fundamental == pytest.approx(frequency(class_keys(clip.label)[0]), rel=0.02)


@needs_timidity
def test_a_midi_files_first_chord_sounds_like_any_other(tmp_path):
    first, second = synthesis.write_midi(tmp_path / "two.mid", [((60, 65, 67), 500)] * 2)
    sound = synthesis.timidity()(None, tmp_path / "two.mid")
    assert rms(sound[first]) == pytest.approx(rms(sound[second]), rel=0.02)


def test_rain_covers_the_whole_clip_at_the_level_asked_for(data, tmp_path):
    dataset.make(SMALL, tmp_path / "dry", data)
    dataset.make(replace(SMALL, rain=True, snr=12), tmp_path / "wet", data)  # from recordings of 2 s
    for clip in dataset.read(tmp_path / "wet")["test"]:
        dry, wet = (soundfile.read(tmp_path / name / clip.path)[0] for name in ("dry", "wet"))
        held = slice(clip.start_ms * RATE // 1000, (clip.start_ms + clip.duration_ms) * RATE // 1000)
        assert 20 * np.log10(rms(dry[held]) / rms((wet - dry)[held])) == pytest.approx(12, abs=0.1)
        assert (wet - dry).reshape(70, -1).std(axis=1).min() > 0.7 * rms(wet - dry)


def test_loud_rain_does_not_clip():
    noise = np.random.default_rng(0).normal(size=4410)
    mixed = rain.overlay(np.full(4410, 0.5), noise, snr=-20, held=slice(None))
    assert np.corrcoef(mixed.get_array_of_samples(), noise)[0, 1] > 0.99999


def test_no_rain_recording_is_in_two_splits(data):
    recordings = [
        sound.tobytes() for split in dataset.rain_recordings(Corpus(data, rate=RATE)).values() for sound in split
    ]
    assert len(recordings) == len(set(recordings)) == 4


def test_datasets_are_seeded_and_never_overwritten(data, tmp_path, capsys, monkeypatch):
    command = ["dataset", "note-rain", "--clips", "10", "--test-clips", "1", "--data", str(data), "--out"]
    assert main([*command, f"{tmp_path}/a"]) == main([*command, f"{tmp_path}/b"]) == 0
    assert (tmp_path / "a/test/G/00004.wav").read_bytes() == (tmp_path / "b/test/G/00004.wav").read_bytes()
    assert main([*command, f"{tmp_path}/a", "--snr", "0"]) == main([*command, str(tmp_path)]) == 1
    monkeypatch.setenv("PATH", "")
    assert main([*command, f"{tmp_path}/c", "--synth", "timidity"]) == 1
    messages = capsys.readouterr().err
    assert all(cause in messages for cause in ("snr 5.0, not 0.0", "not empty", "TiMidity is not installed"))


def test_evaluate_reads_a_users_folder(examples, tmp_path):
    sound, rate = soundfile.read(examples / "piano.flac")
    for folder, name in (("c", "take 1.wav"), ("E-C", "wrong.flac")):
        (tmp_path / folder).mkdir()
        soundfile.write(tmp_path / folder / name, sound[: int(0.68 * rate)], rate)
    (tmp_path / "c/.DS_Store").write_text("")
    assert evaluate(tmp_path) == {"count": 2, "accuracy": 0.5, "confusion": {"C": {"C": 1}, "C-E": {"C": 1}}}
    (tmp_path / "holiday").mkdir()
    with pytest.raises(InputError, match="holiday"):
        evaluate(tmp_path)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thesis")
    paths = ["--data", str(data), "--dataset", f"{folder}/clips", "--out", f"{folder}/run"]
    assert main(["train", "note", "--quick", "--optimizer", "sgd", *paths]) == 0
    return folder / "run", folder / "clips/test"


def test_evaluate_repeats_a_runs_own_test(trained, capsys):
    run, test = trained
    assert main(["evaluate", str(run), str(test), "--json"]) == 0
    own = json.loads((run / "metrics.json").read_text())["test"]
    assert json.loads(capsys.readouterr().out)["confusion"] == own["confusion"]
    assert {path.stem for path in (run / "figures").iterdir()} == {
        "spectrogram",
        "network",
        "accuracy",
        "loss",
        "confusion",
    }


def test_training_lowers_the_loss(trained):
    first, second = json.loads((trained[0] / "metrics.json").read_text())["history"]
    assert second["val_loss"] < first["val_loss"]


def test_the_saved_model_needs_tensorflow_alone(trained):
    run, test = trained
    clip = next((test / "E").iterdir())
    script = f"""
import json, tensorflow as tf
sound = tf.audio.decode_wav(tf.io.read_file({str(clip)!r})).audio[:, 0]
loaded = tf.saved_model.load('saved_model')
out = loaded.serve(sound[None])
print(json.dumps([out['probabilities'][0].numpy().tolist(), [name.decode() for name in out['class_names'].numpy()]]))
"""
    probabilities, names = json.loads(
        subprocess.run([sys.executable, "-I", "-c", script], cwd=run, capture_output=True, check=True).stdout
    )
    assert names == list("CDEFGAB")
    result = recognize(clip, model=run)
    assert [note.midi for note in result.notes] == class_keys(names[np.argmax(probabilities)])
    assert result.confidence == pytest.approx(max(probabilities), abs=1e-3)
    reloaded = keras.saving.load_model(run / "model.keras")(soundfile.read(clip, dtype="float32")[0][None])
    np.testing.assert_allclose(reloaded["probabilities"][0], probabilities, atol=1e-4)


def test_clip_lengths(trained):
    run, _ = trained
    tone = np.sin(np.arange(8 * 8000) * 0.2)
    assert len(recognize(tone[:8000], sample_rate=8000, model=run).notes) == 1
    assert recognize(tone[:8000] * 0, sample_rate=8000, model=run).notes == ()
    with pytest.raises(InputError, match="longer than the 7 s"):
        recognize(tone, sample_rate=8000, model=run)
