"""``train keyboard``: rebuild the shipped model from a seed."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from piano_notes.keyboard import examples, model, sampler, scores
from piano_notes.notes import VELOCITY_PER_DECIBEL, Thresholds
from shared import export, soundfont, training
from shared.backend import keras, ops, tf
from shared.corpus import Corpus, without
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, KEYS, LOWEST_KEY
from shared.spectrogram import HOP, RATE, Spectrogram

CROPS = 4  # training examples per scene
BATCH = 4


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 45
    polish_epochs: int = 4
    scenes: int = 250  # per epoch, each 10.24 s and never seen before
    validation_scenes: int = 24
    learning_rate: float = 5e-3
    weight_decay: float = 0.02
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()


QUICK = {"epochs": 1, "polish_epochs": 1, "scenes": 4, "validation_scenes": 1}


def material(data: Path, settings: Settings) -> examples.Material:
    corpus = Corpus(data, rate=RATE)
    samples = corpus.samples(without(corpus.select("note", label="Piano"), settings.hold_out))
    keys = range(LOWEST_KEY, HIGHEST_KEY + 1, 3)
    for path in settings.soundfonts:
        samples += soundfont.samples(Path(path), label="Piano", program=0, keys=keys, seconds=5, rate=RATE)
    if not samples:
        raise InputError(f"{data}: has no piano notes to train on")
    performances = [scores.read_midi(data / entry.path) for entry in corpus.select("midi")]
    pianos = list(sampler.pianos(samples, rate=RATE).values())
    return examples.Material(pianos, performances, corpus.noises(held_out=False), corpus.rooms())


def dataset(
    scene: Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]], scenes: int, seed: tuple[int, ...]
) -> tf.data.Dataset:
    """Batches of (features, targets)."""
    front_end = Spectrogram()

    def make(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        sound, score = scene(rng)
        return sound, examples.targets(score)

    def crops(sound: Any, roll: Any) -> tuple[Any, Any]:
        features, level = (output[0] for output in front_end(sound[None]))
        onset, sounding, velocity = tf.unstack(roll, axis=-1)
        average = tf.math.divide_no_nan(tf.reduce_sum(onset * level[:, None]), tf.reduce_sum(onset))
        roll = tf.stack([onset, sounding, velocity - (level[:, None] - average) * (VELOCITY_PER_DECIBEL / 127)], -1)
        frames = examples.FRAMES // CROPS
        return tf.reshape(features, (CROPS, frames, *features.shape[1:])), tf.reshape(roll, (CROPS, frames, KEYS, 3))

    shapes = [(examples.FRAMES * HOP,), (examples.FRAMES, KEYS, 3)]
    pieces = training.generated(make, shapes, scenes, seed).map(crops).unbatch()
    batches = pieces.shuffle(200, seed=seed[-1], reshuffle_each_iteration=False).batch(BATCH, drop_remainder=True)
    return batches.apply(tf.data.experimental.assert_cardinality(scenes * CROPS // BATCH))


def loss(truth: Any, output: Any) -> Any:
    """Per frame, summed over keys. Onsets are rare, so they count double; velocity counts at onsets alone."""
    onset = ops.binary_crossentropy(truth[..., 0], output[..., 0], from_logits=True) * (1 + truth[..., 0])
    sounding = ops.binary_crossentropy(truth[..., 1], output[..., 1], from_logits=True)
    velocity = ops.abs(truth[..., 2] - output[..., 2]) * truth[..., 0]
    return ops.sum(onset + 0.2 * sounding + velocity, axis=-1)


def fit(
    network: keras.Model, sources: examples.Material, settings: Settings, run: Path, *, polish: bool
) -> training.History:
    """The main stage, or the short one after it: sparser scenes, at a tenth of the learning rate."""
    epochs, rate = (
        (settings.polish_epochs, settings.learning_rate / 10) if polish else (settings.epochs, settings.learning_rate)
    )
    scene, stream = (examples.sparse_scene, 4) if polish else (examples.scene, 0)
    steps = epochs * settings.scenes * CROPS // BATCH
    network.compile(training.muon(steps, learning_rate=rate, weight_decay=settings.weight_decay), loss)
    return training.fit(
        network,
        lambda epoch: dataset(partial(scene, material=sources), settings.scenes, (settings.seed, stream, epoch)),
        dataset(partial(examples.scene, material=sources), settings.validation_scenes, (settings.seed, 1, 0)).cache(),
        run=run,
        epochs=epochs,
    )


def train(data: Path, run: Path, settings: Settings) -> None:
    training.begin(run, asdict(settings))
    sources = material(data, settings)
    keras.utils.set_random_seed(settings.seed)
    network = model.network()
    history = fit(network, sources, settings, run, polish=False)
    polished = fit(network, sources, settings, run / "checkpoint" / "polish", polish=True)
    history += [{**row, "epoch": settings.epochs + row["epoch"]} for row in polished]
    training.write_history(run, history)
    config = {
        "model": "keyboard",
        "rate": RATE,
        "hop": HOP,
        "context": model.CONTEXT,
        "thresholds": asdict(Thresholds()),
    }
    export.finish(run, model.from_waveform(network), {**config, "training": training.describe(settings)}, history)
