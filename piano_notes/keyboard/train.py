"""``train keyboard``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from piano_notes.frames import HOP, RATE
from piano_notes.keyboard import examples, model, sampler, targets
from piano_notes.keyboard.stretch import retuned
from piano_notes.notation.midi_reader import read_midi
from piano_notes.notes import MAX_VELOCITY, VELOCITY_PER_DECIBEL, Thresholds
from shared.data import noise_sources, soundfont
from shared.data.corpus import Corpus
from shared.data.index import without
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY
from shared.training import export, feeding, figures, loop, runs
from shared.training.backend import keras, ops, tf

# Chosen with benchmarks/thresholds.py. A live note cannot wait to be confirmed.
THRESHOLDS = {
    "file": Thresholds(onset=0.55, sure=0.65, alone=0.88),
    "live": Thresholds(onset=0.6, sure=0.6, alone=0, release=0.6),
}
_STAGE_WEIGHTS = {"live": 0.4, "file": 1.0}  # in the loss
_SOUNDING_WEIGHT = 0.15
_LEAST_ONSETS = 1e-6
_TAKES_PER_CHUNK = 50  # a new piano is made up for each chunk
_VALIDATION_REPEATS = 2
_SOUNDFONT_KEYS = range(LOWEST_KEY, HIGHEST_KEY + 1, 3)
# Each use of random numbers has a stream of its own, beside the seed. Validation is the same for every seed.
_TAKES, _VALIDATION_TAKES, _NOISE, _VALIDATION_NOISE = range(4)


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


QUICK = {"epochs": 2, "takes": 4, "repeats": 1, "batch": 4, "validation_takes": 2}


def read_ingredients(data: Path, settings: Settings) -> examples.Ingredients:
    """The pianos, performances, noise and rooms of a data folder, and of the settings' soundfonts."""
    corpus = Corpus(data, rate=RATE)
    samples = corpus.samples(without(corpus.select("note", label="Piano"), settings.hold_out))
    for path in settings.soundfonts:
        samples += soundfont.samples(Path(path), label="Piano", program=0, keys=_SOUNDFONT_KEYS, seconds=5, rate=RATE)
    if not samples:
        raise InputError(f"{data}: has no piano notes to train on")
    pianos = sampler.pianos([retuned(sample, rate=RATE) for sample in samples], rate=RATE)
    return examples.Ingredients(
        pianos=list(pianos.values()),
        performances=[read_midi(data / entry.path) for entry in corpus.select("midi")],
        noises=noise_sources.training_noise(corpus, settings.soundfonts, speaking=settings.speech),
        rooms=corpus.rooms(),
    )


def dataset(chunks: Sequence[examples.Chunk], repeats: int, batch: int, seed: Sequence[int]) -> tf.data.Dataset:
    """Batches of (waveform, each stage's targets): every take ``repeats`` times, in a random order and noise."""
    takes = [take for chunk in chunks for take in chunk.takes]
    backgrounds = [background for chunk in chunks for background in chunk.backgrounds]
    rng = np.random.default_rng(seed)
    order = np.concatenate([rng.permutation(len(takes)) for _ in range(repeats)])
    whole_batches = np.resize(order, max(1, len(order) // batch) * batch)

    def example(rng: Generator, position: int) -> tuple[np.ndarray, np.ndarray]:
        take = takes[whole_batches[position]]
        return examples.in_noise(rng, take, backgrounds), take.targets / np.float32(targets.FULL)

    pairs = feeding.numbered(example, [(examples.LENGTH,), targets.SHAPE], len(whole_batches), seed)
    return pairs.batch(batch).map(lambda waveform, truth: (waveform, dict.fromkeys(_STAGE_WEIGHTS, truth)))


def loss(truth: Any, output: Any) -> Any:
    """Per frame, summed over keys. Onsets are rare, so they count double; velocity counts at onsets alone.

    Args:
        truth: (batch, frames, 88, 3), from 0 to 1.
        output: The same as logits, with the level in dBFS as a fourth value.
    """
    onset, sounding, velocity = ops.unstack(truth, axis=-1)
    onset_logit, sounding_logit, relative_velocity, level = ops.unstack(output, axis=-1)
    onsets = ops.sum(onset, axis=(1, 2), keepdims=True) + _LEAST_ONSETS
    average_level = ops.sum(onset * level, axis=(1, 2), keepdims=True) / onsets
    velocity = velocity - (level - average_level) * (VELOCITY_PER_DECIBEL / MAX_VELOCITY)
    return ops.sum(
        ops.binary_crossentropy(onset, onset_logit, from_logits=True) * (1 + onset)
        + ops.binary_crossentropy(sounding, sounding_logit, from_logits=True) * _SOUNDING_WEIGHT
        + ops.abs(velocity - relative_velocity) * onset,
        axis=-1,
    )


def fit(
    network: keras.Model, render: Callable[[Generator, int], examples.Chunk], settings: Settings, run: Path
) -> runs.History:
    """``render`` makes a chunk of so many takes."""
    takes = feeding.Prefetcher(
        render, count=settings.takes, chunk=_TAKES_PER_CHUNK, seed=(settings.seed, _TAKES), epochs=settings.epochs
    )
    validation_takes = feeding.Prefetcher(
        render, count=settings.validation_takes, chunk=_TAKES_PER_CHUNK, seed=(0, _VALIDATION_TAKES)
    )
    validation = dataset(validation_takes.chunks(0), _VALIDATION_REPEATS, settings.batch, (0, _VALIDATION_NOISE))

    def epoch_data(epoch: int) -> tf.data.Dataset:
        return dataset(takes.chunks(epoch), settings.repeats, settings.batch, (settings.seed, _NOISE, epoch))

    steps = settings.epochs * max(1, settings.takes * settings.repeats // settings.batch)
    optimizer = loop.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
    trainee = model.for_training(network)
    trainee.compile(optimizer, loss=dict.fromkeys(_STAGE_WEIGHTS, loss), loss_weights=_STAGE_WEIGHTS)
    return loop.fit(trainee, epoch_data, validation, run=run, epochs=settings.epochs)


def train(data: Path, run: Path, settings: Settings) -> None:
    """Learn from the data folder, into the run folder."""
    runs.begin(run, asdict(settings))
    render = partial(examples.chunk, read_ingredients(data, settings))
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(settings.batch):
        network = model.network()
        history = fit(network, render, settings, run)
    config = save(run, network, settings)
    results = {"weights": network.count_params(), **history[-1]}
    export.report(run, config, results, {"loss": figures.training_curve(history, "loss")})


def save(run: Path, network: keras.Model, settings: Settings) -> dict[str, Any]:
    """Write both stages, and return the run's ``config.json``."""
    export.save(run, model.from_waveform(network, "file"))
    export.save_onnx(model.from_waveform(network, "live"), run / "live.onnx")
    stages = {stage: {"context": model.CONTEXT[stage], "thresholds": asdict(THRESHOLDS[stage])} for stage in THRESHOLDS}
    return {
        "model": "keyboard",
        "rate": RATE,
        "hop": HOP,
        "edge": 0,
        **stages["file"],
        "live": stages["live"],
        "training": runs.describe(settings),
    }
