"""``train keyboard``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from piano_notes.frames import HOP, RATE
from piano_notes.inference import PRETRAINED
from piano_notes.keyboard import examples, model, sampler, targets
from piano_notes.keyboard.stretch import retuned
from piano_notes.notation.midi_reader import read_playing
from piano_notes.notes import MAX_VELOCITY, VELOCITY_PER_DECIBEL, Thresholds
from shared.data import index, noise_sources, soundfont
from shared.data.corpus import Corpus
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY
from shared.training import export, feeding, figures, loop, quantizing, runs
from shared.training.backend import keras, ops

# Chosen with benchmarks/thresholds.py. A live note cannot wait to be confirmed.
THRESHOLDS = {
    "file": Thresholds(onset=0.62, sure=0.65, alone=0.88, silent=0.2),
    "live": Thresholds(onset=0.62, sure=0.62, bass=0.5, alone=0),
}
_LIVE_WEIGHT = 0.4  # in the loss, beside the file stage
_WEIGHTS = {"sounding": 0.15, "held": 0.05, "pedal": 0.1, "velocity": 3.0, "mean velocity": 0.6}  # beside the onset's
_LEAST_ONSETS = 1e-6
_TAKES_PER_CHUNK = 50  # a new piano is made up for each chunk
_VALIDATION_REPEATS = 2
_CALIBRATION_TAKES = 24
_SOUNDFONT_KEYS = range(LOWEST_KEY, HIGHEST_KEY + 1, 3)
# Each use of random numbers has a stream of its own, beside the seed. Validation is the same for every seed.
_TAKES, _VALIDATION_TAKES, _NOISE, _VALIDATION_NOISE = range(4)


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 80
    takes: int = 320  # per epoch, each 7.6 s and never seen before
    repeats: int = 3  # of each take, in other noise
    batch: int = 4
    validation_takes: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.03
    precision: str = "float32"
    hold_out: tuple[str, ...] = ()
    soundfonts: tuple[str, ...] = ()
    speech: bool = False
    from_shipped: bool = False


# From the shipped weights.
GOING_ON: dict[str, Any] = {"epochs": 12, "takes": 200, "learning_rate": 1e-3, "weight_decay": 0.01}
QUICK = {"epochs": 2, "takes": 4, "repeats": 1, "batch": 4, "validation_takes": 2}


def read_ingredients(data: Path, settings: Settings) -> examples.Ingredients:
    """The pianos, performances, noise and rooms of a data folder, and of the settings' soundfonts."""
    corpus = Corpus(data, rate=RATE)
    samples = corpus.samples(index.without(corpus.select("note", label="Piano"), settings.hold_out))
    for path in settings.soundfonts:
        samples += soundfont.samples(Path(path), label="Piano", program=0, keys=_SOUNDFONT_KEYS, seconds=5, rate=RATE)
    if not samples:
        raise InputError(f"{data}: has no piano notes to train on")
    pianos = sampler.pianos([retuned(sample, rate=RATE) for sample in samples], rate=RATE)
    sequenced = [entry for entry in index.scores(data) if entry.is_midi]
    return examples.Ingredients(
        pianos=list(pianos.values()),
        performances=[read_playing(data / entry.path) for entry in (*corpus.select("midi"), *sequenced)],
        noises=noise_sources.training_noise(corpus, settings.soundfonts, speaking=settings.speech),
        rooms=corpus.rooms(),
    )


def dataset(chunks: Sequence[examples.Chunk], repeats: int, batch: int, seed: Sequence[int]) -> feeding.Batches:
    """Batches of (waveform, targets as bytes): every take ``repeats`` times, in a random order and noise."""
    takes = [take for chunk in chunks for take in chunk.takes]
    backgrounds = [background for chunk in chunks for background in chunk.backgrounds]

    def stacked(rng: Generator, chosen: list[examples.Take]) -> tuple[np.ndarray, np.ndarray]:
        waveforms = [examples.in_noise(rng, take, backgrounds) for take in chosen]
        return np.stack(waveforms), np.stack([take.targets for take in chosen])

    return feeding.batches(stacked, takes, repeats=repeats, size=batch, seed=seed)


def loss(truth: Any, output: Any) -> Any:
    """Of both stages, from `targets.targets` and the output of `model.for_training`."""
    truth = ops.cast(truth, "float32") / targets.FULL
    channels = len(targets.CHANNELS)
    live, file, level = ops.split(output, [channels, 2 * channels], axis=-1)
    level = level[..., 0]
    return _LIVE_WEIGHT * stage_loss(truth, live, level) + stage_loss(truth, file, level)


def stage_loss(truth: Any, logits: Any, level: Any) -> Any:
    """Per frame, summed over keys. Onsets are rare, so they count double.

    Velocity counts at onsets alone. How loud a whole take was is hard to know, so that error counts for less.

    Args:
        truth: (batch, frames, 88, 5), from 0 to 1.
        logits: The same shape.
        level: (batch, frames, 88), in dBFS.
    """
    onset, sounding, velocity, held, pedal = ops.unstack(truth, axis=-1)
    onset_logit, sounding_logit, relative_velocity, held_logit, pedal_logit = ops.unstack(logits, axis=-1)
    onsets = ops.sum(onset, axis=(1, 2), keepdims=True) + _LEAST_ONSETS

    def at_onsets(values: Any) -> Any:
        return ops.sum(onset * values, axis=(1, 2), keepdims=True) / onsets

    error = relative_velocity + (level - at_onsets(level)) * (VELOCITY_PER_DECIBEL / MAX_VELOCITY) - velocity
    mean_error = at_onsets(error)
    entropy = partial(ops.binary_crossentropy, from_logits=True)
    by_key = (
        entropy(onset, onset_logit) * (1 + onset)
        + entropy(sounding, sounding_logit) * _WEIGHTS["sounding"]
        + entropy(held, held_logit) * _WEIGHTS["held"]
        + ops.abs(error - mean_error) * onset * _WEIGHTS["velocity"]
        + ops.abs(mean_error) * onset * _WEIGHTS["mean velocity"]
    )
    return ops.sum(by_key, axis=-1) + entropy(pedal[:, :, 0], ops.mean(pedal_logit, axis=-1)) * _WEIGHTS["pedal"]


def fit(
    network: keras.Model, render: Callable[[Generator, int], examples.Chunk], settings: Settings, run: Path
) -> runs.History:
    """``render`` makes a chunk of so many takes."""
    takes = feeding.Renderer(
        render, count=settings.takes, chunk=_TAKES_PER_CHUNK, seed=(settings.seed, _TAKES), epochs=settings.epochs
    )
    validation_takes = feeding.Renderer(
        render, count=settings.validation_takes, chunk=_TAKES_PER_CHUNK, seed=(0, _VALIDATION_TAKES)
    )
    validation = dataset(validation_takes.chunks(0), _VALIDATION_REPEATS, settings.batch, (0, _VALIDATION_NOISE))

    def epoch_data(epoch: int) -> feeding.Batches:
        return dataset(takes.chunks(epoch), settings.repeats, settings.batch, (settings.seed, _NOISE, epoch))

    steps = settings.epochs * max(1, settings.takes * settings.repeats // settings.batch)
    optimizer = loop.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
    trainee = model.for_training(network)
    trainee.compile(optimizer, loss)
    return loop.fit(trainee, epoch_data, validation, run=run, epochs=settings.epochs)


def first_network(settings: Settings) -> keras.Model:
    network = model.network(settings.precision)
    if settings.from_shipped:
        network.set_weights(keras.saving.load_model(PRETRAINED / "model.keras").get_weights())
    return network


def train(data: Path, run: Path, settings: Settings) -> None:
    """Learn from the data folder, into the run folder."""
    runs.begin(run, asdict(settings))
    render = partial(examples.chunk, read_ingredients(data, settings))
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(settings.batch):
        network = first_network(settings)
        history = fit(network, render, settings, run)
    if not export.can_export(run):
        return
    config = save(run, network, settings)
    results = {"weights": network.count_params(), **history[-1]}
    export.report(run, config, results, {"loss": figures.training_curve(history, "loss")})


def save(run: Path, trained: keras.Model, settings: Settings) -> dict[str, Any]:
    """Write both stages, and return the run's ``config.json``."""
    network = model.network()  # in float32, whatever it was trained in
    network.set_weights(trained.get_weights())
    rng = np.random.default_rng(0)
    takes, backgrounds = examples.chunk(examples.Ingredients(), rng, min(_CALIBRATION_TAKES, settings.takes))
    inputs = [{"waveform": examples.in_noise(rng, take, backgrounds)[None]} for take in takes]
    quantize = partial(quantizing.bounded_layers, examples=inputs)
    export.save(run, model.from_waveform(network, "file"), quantize=quantize)
    # In 8 bits, the least rounding would grow, and the sizes of live blocks would change the events.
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
