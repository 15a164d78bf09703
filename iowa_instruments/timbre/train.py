"""``train timbre``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from numpy.random import Generator

from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.notes import Rules
from iowa_instruments.thesis import selection
from iowa_instruments.timbre import examples, model
from shared import effects, export, soundfont, training
from shared.backend import keras, ops, tf
from shared.corpus import Corpus, without
from shared.spectrogram import HOP, RATE, Spectrogram

BATCH = 16


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 24
    examples: int = 3200  # per epoch, each 1.6 s and never seen before
    validation_examples: int = 160
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    speech: bool = False
    thesis_split: bool = False  # learn from the Iowa thesis's training notes alone, and for their room


QUICK = {"epochs": 2, "examples": 64, "validation_examples": 16}


def material(data: Path, settings: Settings) -> examples.Material:
    corpus = Corpus(data, rate=RATE)
    entries = without(corpus.select("note"), settings.hold_out)
    if settings.thesis_split:
        entries = selection.split(selection.iowa_notes(entries), seed=settings.seed)["train"]
    samples, soundfonts = corpus.samples(entries), [Path(path) for path in settings.soundfonts]
    for path in soundfonts:
        for label, (program, lowest, highest) in INSTRUMENTS.items():
            keys = range(lowest, highest + 1, 3)
            samples += soundfont.samples(path, label=label, program=program, keys=keys, seconds=2, rate=RATE)
    noises = effects.training_noise(corpus, settings.soundfonts, speaking=settings.speech)
    return examples.Material(
        samples, noises, corpus.rooms(), soundfonts=[path.stem for path in soundfonts], same_room=settings.thesis_split
    )


def dataset(example: Callable[[Generator], examples.Example], count: int, seed: tuple[int, ...]) -> tf.data.Dataset:
    """Batches of (features, targets)."""
    front_end = Spectrogram()
    shapes = [(examples.LENGTH,), (examples.FRAMES, 2), (examples.FRAMES,)]
    batches = training.generated(example, shapes, count, seed).batch(BATCH)
    return batches.map(lambda sound, label, pitch: (front_end(sound)[0], {"instrument": label, "pitch": pitch}))


def frame_loss(truth: Any, logits: Any) -> Any:
    """Smoothed cross-entropy per frame, over the frames that have a label."""
    classes, known = logits.shape[-1], ops.cast(truth != examples.UNKNOWN, "float32")
    smoothed = 0.97 * ops.one_hot(ops.cast(truth, "int32"), classes) + 0.03 / classes
    return -known * ops.sum(smoothed * ops.log_softmax(logits), axis=-1)


def instrument_loss(truth: Any, output: Any) -> Any:
    """For each member: `frame_loss`, the onsets, and the cross-entropy of the weighted vote of an example's notes."""
    label, onset, classes = truth[:, :, :1], truth[:, :, 1:], output.shape[-1] - 3
    labels = ops.one_hot(ops.cast(label, "int32"), classes)  # all zero outside notes
    weights = ops.sigmoid(output[..., model.VOTE]) * ops.sum(labels, axis=-1)
    right = ops.sum(ops.softmax(output[..., :classes]) * labels, axis=-1)
    vote = (ops.sum(weights * right, axis=1) + 1e-4) / (ops.sum(weights, axis=1) + 1e-4)
    starts = (ops.softplus(output[..., model.ONSET]) - onset * output[..., model.ONSET]) * ops.cast(
        onset >= 0, "float32"
    )
    return ops.mean(
        ops.mean(frame_loss(label, output[..., : model.VOTE]) + 2 * starts, axis=1) - 0.3 * ops.log(vote), -1
    )


def fit(
    network: keras.Model, example: Callable[[Generator], examples.Example], settings: Settings, run: Path
) -> training.History:
    steps = settings.epochs * settings.examples // BATCH
    optimizer = training.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
    network.compile(optimizer, {"instrument": instrument_loss, "pitch": frame_loss})
    return training.fit(
        network,
        lambda epoch: dataset(example, settings.examples, (settings.seed, 0, epoch)),
        dataset(example, settings.validation_examples, (settings.seed, 1, 0)).cache(),
        run=run,
        epochs=settings.epochs,
    )


def describe(labels: Sequence[str], settings: Settings) -> dict[str, Any]:
    """A run's ``config.json``."""
    frames = {"rate": RATE, "hop": HOP, "context": model.CONTEXT}
    return {
        "model": "timbre",
        **frames,
        "labels": list(labels),
        "rules": asdict(Rules()),
        "training": training.describe(settings),
    }


def train(data: Path, run: Path, settings: Settings) -> None:
    training.begin(run, asdict(settings))
    sources = material(data, settings)
    keras.utils.set_random_seed(settings.seed)
    with training.devices(BATCH):
        network = model.network(len(INSTRUMENTS))
        history = fit(network, partial(examples.example, material=sources), settings, run)
    export.finish(run, model.from_waveform(network), describe(list(INSTRUMENTS), settings), history)
