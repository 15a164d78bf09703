"""``train keyboard``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard import examples, model, sampler
from piano_notes.keyboard.timing import HOP, RATE
from piano_notes.notes import VELOCITY_PER_DECIBEL, Thresholds
from piano_notes.pairs import read_midi
from shared import effects, export, figures, soundfont, training
from shared.backend import keras, ops
from shared.corpus import Corpus, without
from shared.errors import InputError
from shared.feeding import Supply
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

# Chosen with benchmarks/thresholds.py. A live note cannot wait to be confirmed.
THRESHOLDS = {
    "file": Thresholds(onset=0.55, sure=0.65, alone=0.88),
    "live": Thresholds(onset=0.6, sure=0.6, alone=0, release=0.6),
}


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 40
    takes: int = 320  # per epoch, each 7.6 s and never seen before
    repeats: int = 3  # of each take, in other noise
    batch: int = 4
    validation_takes: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.03
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    speech: bool = False


QUICK = {"epochs": 2, "takes": 4, "repeats": 1, "batch": 2, "validation_takes": 2}


def material(data: Path, settings: Settings) -> examples.Material:
    corpus = Corpus(data, rate=RATE)
    entries = without(corpus.select("note", label="Piano"), settings.hold_out)
    samples = corpus.samples(entries)
    keys = range(LOWEST_KEY, HIGHEST_KEY + 1, 3)
    for path in settings.soundfonts:
        samples += soundfont.samples(Path(path), label="Piano", program=0, keys=keys, seconds=5, rate=RATE)
    if not samples:
        raise InputError(f"{data}: has no piano notes to train on")
    performances = [read_midi(data / entry.path) for entry in corpus.select("midi")]
    pianos = list(sampler.pianos((sampler.retuned(sample, rate=RATE) for sample in samples), rate=RATE).values())
    noises = effects.training_noise(corpus, settings.soundfonts, speaking=settings.speech)
    return examples.Material(pianos, performances, noises, corpus.rooms())


class Batches(keras.utils.PyDataset):
    """Every take ``repeats`` times, in a random order and in random noise."""

    def __init__(self, chunks: Sequence[examples.Chunk], repeats: int, size: int, seed: Sequence[int]) -> None:
        super().__init__(workers=3, max_queue_size=6)
        self.takes = [take for takes, _ in chunks for take in takes]
        self.backgrounds = [background for _, backgrounds in chunks for background in backgrounds]
        rng, self.seed = np.random.default_rng(seed), seed
        order = np.concatenate([rng.permutation(len(self.takes)) for _ in range(repeats)])
        self.order = np.resize(order, (max(1, len(order) // size), size))

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, index: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        rng, takes = np.random.default_rng([*self.seed, index]), [self.takes[i] for i in self.order[index]]
        sounds = np.stack([examples.in_noise(rng, take, self.backgrounds) for take in takes])
        return sounds, dict.fromkeys(model.CONTEXT, np.stack([take.roll for take in takes]))


def loss(truth: Any, output: Any) -> Any:
    """Per frame, summed over keys. Onsets are rare, so they count double; velocity counts at onsets alone."""
    onset, sounding, velocity = ops.unstack(ops.cast(truth, "float32") / 127, axis=-1)
    level = output[..., 3]
    average = ops.sum(onset * level, (1, 2), keepdims=True) / (ops.sum(onset, (1, 2), keepdims=True) + 1e-6)
    velocity = velocity - (level - average) * (VELOCITY_PER_DECIBEL / 127)
    return ops.sum(
        ops.binary_crossentropy(onset, output[..., 0], from_logits=True) * (1 + onset)
        + ops.binary_crossentropy(sounding, output[..., 1], from_logits=True) * 0.15
        + ops.abs(velocity - output[..., 2]) * onset,
        axis=-1,
    )


def fit(
    network: keras.Model, make: Callable[[Generator, int], examples.Chunk], settings: Settings, run: Path
) -> training.History:
    supply = Supply(make, count=settings.takes, chunk=50, seed=(settings.seed, 0), epochs=settings.epochs)
    validation = Supply(make, count=settings.validation_takes, chunk=16, seed=(0, 1))[0]
    steps = settings.epochs * max(1, settings.takes * settings.repeats // settings.batch)
    trainee = model.for_training(network)
    optimizer = training.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
    trainee.compile(optimizer, dict.fromkeys(model.CONTEXT, loss), loss_weights={"live": 0.4, "file": 1.0})
    return training.fit(
        trainee,
        lambda epoch: Batches(supply[epoch], settings.repeats, settings.batch, (settings.seed, 2, epoch)),
        Batches(validation, 2, settings.batch, (0, 3)),
        run=run,
        epochs=settings.epochs,
    )


def train(data: Path, run: Path, settings: Settings) -> None:
    training.begin(run, asdict(settings))
    make = partial(examples.chunk, material(data, settings))
    keras.utils.set_random_seed(settings.seed)
    with training.devices(settings.batch):
        network = model.network()
        history = fit(network, make, settings, run)
    results = {"weights": network.count_params(), **history[-1]}
    export.report(run, save(run, network, settings), results, {"loss": figures.training_curve(history, "loss")})


def save(run: Path, network: keras.Model, settings: Settings) -> dict[str, Any]:
    """Write both stages, and return the run's ``config.json``."""
    export.save(run, model.from_waveform(network, "file"))
    export.save_onnx(model.from_waveform(network, "live"), run / "live.onnx")
    stages = {stage: {"context": model.CONTEXT[stage], "thresholds": asdict(THRESHOLDS[stage])} for stage in THRESHOLDS}
    frames = {"rate": RATE, "hop": HOP, "edge": 0, **stages["file"]}
    return {"model": "keyboard", **frames, "live": stages["live"], "training": training.describe(settings)}
