"""Each trainer lowers its loss. The runs are far too short to learn more than that."""

import numpy as np
import pytest

from iowa_instruments import LABELS
from iowa_instruments.thesis import dataset as frames
from iowa_instruments.thesis import fitting, networks
from iowa_instruments.thesis.experiments import CONFIGURATIONS, Settings
from iowa_instruments.timbre import model as timbre_model
from iowa_instruments.timbre import train as timbre
from piano_notes.keyboard import examples
from piano_notes.keyboard import model as keyboard_model
from piano_notes.keyboard import train as keyboard
from shared.training.backend import keras


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def fall(history):
    """The last validation loss beside the first."""
    return history[-1]["val_loss"] / history[0]["val_loss"]


def test_keyboard(data, tmp_path):
    settings = keyboard.Settings(epochs=1, takes=2, repeats=16, batch=2, validation_takes=2, learning_rate=0.012)
    chunk = examples.chunk(keyboard.read_ingredients(data, settings), np.random.default_rng(0), 2)
    ((waveforms, truth),) = keyboard.dataset([chunk], repeats=1, batch=2, seed=[0])
    network = keyboard_model.network()

    def losses():
        outputs = keyboard_model.for_training(network)(waveforms).numpy()
        wanted = truth.numpy() / np.float32(127)
        stages = outputs[..., :5], outputs[..., 5:10]
        return np.array([np.mean(keyboard.stage_loss(wanted, logits, outputs[..., 10])) for logits in stages])

    before = losses()
    keyboard.fit(network, lambda *_: chunk, settings, tmp_path)
    assert (losses() < 0.9 * before).all()


def test_timbre(data, tmp_path):
    settings = timbre.Settings(epochs=3, examples=192, validation_examples=32, members=1)
    network = timbre_model.network(len(LABELS), members=1)
    assert fall(timbre.fit(network, *timbre.remixers(data, settings), settings, tmp_path)) < 0.95


@pytest.mark.parametrize("configuration", ["dropout", "all"])
def test_cnn3(configuration, data, tmp_path):
    notes = frames.load(data, Settings(frames_per_note=30), cache=tmp_path / "cache")
    network = networks.cnn3(CONFIGURATIONS[configuration], len(frames.LABELS))
    history = fitting.fit(network, notes, run=tmp_path, seed=0, epochs=5, shifts=True)
    # The made-up instruments differ in nothing that carries over to other notes.
    assert np.argmin([row["loss"] for row in history]) == 4
    assert history[-1]["loss"] < 0.97 * history[0]["loss"]
