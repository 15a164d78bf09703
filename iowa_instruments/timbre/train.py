"""``train timbre``: rebuild the shipped model from a seed."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.timbre import examples, model
from shared import export, soundfont, training
from shared.backend import keras, ops, tf
from shared.corpus import Corpus, without
from shared.spectrogram import HOP, RATE, Spectrogram

BATCH = 16


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 16
    examples: int = 3200  # per epoch, each 1.6 s and never seen before
    validation_examples: int = 320
    learning_rate: float = 4e-3
    weight_decay: float = 0.1
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()


QUICK = {"epochs": 2, "examples": 64, "validation_examples": 16}


def material(data: Path, settings: Settings) -> examples.Material:
    corpus = Corpus(data, rate=RATE)
    samples = corpus.samples(without(corpus.select("note"), settings.hold_out))
    soundfonts = [Path(path) for path in settings.soundfonts]
    for path in soundfonts:
        for label, (program, lowest, highest) in INSTRUMENTS.items():
            keys = range(lowest, highest + 1, 3)
            samples += soundfont.samples(path, label=label, program=program, keys=keys, seconds=2, rate=RATE)
    noises = corpus.noises(held_out=False)
    return examples.Material(samples, noises, corpus.rooms(), soundfonts=[path.stem for path in soundfonts])


def dataset(material: examples.Material, count: int, seed: tuple[int, ...]) -> tf.data.Dataset:
    """Batches of (features, targets)."""
    front_end = Spectrogram()
    shapes = [(examples.FRAMES * HOP,), (examples.FRAMES,), (examples.FRAMES,)]
    batches = training.generated(lambda rng: examples.example(rng, material), shapes, count, seed).batch(BATCH)
    return batches.map(lambda sound, label, pitch: (front_end(sound)[0], {"instrument": label, "pitch": pitch}))


def frame_loss(truth: Any, logits: Any) -> Any:
    """Smoothed cross-entropy per frame, over the frames that have a label."""
    known = ops.cast(truth != examples.UNKNOWN, "float32")
    one_hot = ops.one_hot(ops.cast(ops.maximum(truth, 0), "int32"), logits.shape[-1])
    return known * keras.losses.categorical_crossentropy(one_hot, logits, from_logits=True, label_smoothing=0.03)


def instrument_loss(truth: Any, output: Any) -> Any:
    """`frame_loss`, and the cross-entropy of the weighted vote of an example's notes, as `identify` takes it."""
    classes = len(INSTRUMENTS)
    labels = ops.one_hot(ops.cast(truth, "int32"), classes)  # all zero outside notes
    weights = ops.sigmoid(output[..., -1]) * ops.sum(labels, axis=-1)
    right = ops.sum(ops.softmax(output[..., :classes]) * labels, axis=-1)
    vote = (ops.sum(weights * right, axis=1) + 1e-4) / (ops.sum(weights, axis=1) + 1e-4)
    return ops.mean(frame_loss(truth, output[..., :-1]), axis=1) - 0.3 * ops.log(vote)


def train(data: Path, run: Path, settings: Settings) -> None:
    training.begin(run, asdict(settings))
    sources = material(data, settings)
    keras.utils.set_random_seed(settings.seed)
    network = model.network(len(INSTRUMENTS))
    steps = settings.epochs * settings.examples // BATCH
    optimizer = training.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
    network.compile(optimizer, {"instrument": instrument_loss, "pitch": frame_loss})
    history = training.fit(
        network,
        lambda epoch: dataset(sources, settings.examples, (settings.seed, 0, epoch)),
        dataset(sources, settings.validation_examples, (settings.seed, 1, 0)).cache(),
        run=run,
        epochs=settings.epochs,
    )
    config = {"model": "timbre", "rate": RATE, "hop": HOP, "context": model.CONTEXT, "labels": list(INSTRUMENTS)}
    export.finish(run, model.from_waveform(network), {**config, "training": training.describe(settings)}, history)
