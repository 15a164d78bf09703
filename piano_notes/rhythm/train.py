"""``train rhythm``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from piano_notes.notation import answers
from piano_notes.rhythm import examples, library, model
from shared.training import export, feeding, loop, quantizing, runs
from shared.training.backend import keras, ops
from shared.training.layers import uncompiled

_WEIGHTS = {"beat": 1.5, "metre": 0.5, "tempo": 0.3, "sharps": 0.3, "swing": 0.3, "ending": 0.5, "fifths": 0.5}  # or 1
_VALIDATION_EVERY = 25  # scores
_EXAMPLES_PER_CHUNK = 100
_TRAINING, _VALIDATION, _ORDER = range(3)  # streams of random numbers


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 36
    examples: int = 4800  # in an epoch, each never seen before
    batch: int = 16
    validation_examples: int = 192
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    scores: int | None = None  # of each corpus; all


QUICK = {"epochs": 2, "examples": 4, "batch": 2, "validation_examples": 2, "scores": 2}


def dataset(chunks: Sequence[list[examples.Pair]], batch: int, seed: Sequence[int]) -> feeding.Batches:
    """Batches of (inputs, targets), each by name."""

    def stacked(_: Generator, chosen: list[examples.Pair]) -> Any:
        return keras.tree.map_structure(lambda *arrays: np.stack(arrays), *chosen)

    pairs = [pair for chunk in chunks for pair in chunk]
    return feeding.batches(stacked, pairs, repeats=1, size=batch, seed=seed)


def loss(classes: Mapping[str, int]) -> Callable[[Any, Any], Any]:
    """The weighted sum of an output's cross-entropies, over the targets that are known."""

    def of_batch(targets: Any, logits: Any) -> Any:
        parts = ops.split(logits, np.cumsum(list(classes.values()))[:-1], axis=-1)
        total = 0
        for name, target, part in zip(classes, ops.unstack(targets, axis=-1), parts, strict=True):
            entropy = ops.sparse_categorical_crossentropy(ops.relu(target), part, from_logits=True)
            total += _WEIGHTS.get(name, 1) * entropy * ops.cast(target != examples.IGNORED, "float32")
        return total

    return of_batch


def train(data: Path, run: Path, settings: Settings, *, cache: Path) -> None:
    """Learn from the data folder's scores, into the run folder."""
    runs.begin(run, asdict(settings))
    scores = library.read(data, cache, corpora=tuple(examples.SHARES), most=settings.scores)
    held_out = {corpus: own[1::_VALIDATION_EVERY] for corpus, own in scores.items()}
    learned = {
        corpus: [score for number, score in enumerate(own) if number % _VALIDATION_EVERY != 1]
        for corpus, own in scores.items()
    }
    renderer = partial(feeding.Renderer, chunk=_EXAMPLES_PER_CHUNK)
    validation_examples = renderer(
        examples.Source(held_out).chunk, count=settings.validation_examples, seed=(0, _VALIDATION)
    ).chunks(0)
    validation = dataset(validation_examples, settings.batch, (0, _ORDER))
    training = renderer(
        examples.Source(learned).chunk, count=settings.examples, seed=(settings.seed, _TRAINING), epochs=settings.epochs
    )

    def epoch_data(epoch: int) -> feeding.Batches:
        return dataset(training.chunks(epoch), settings.batch, (settings.seed, _ORDER, epoch))

    keras.utils.set_random_seed(settings.seed)
    inputs, _ = validation_examples[0][0]
    with loop.devices(settings.batch):
        network = model.network(inputs["strikes"].shape[-1], inputs["notes"].shape[-1])
        steps = settings.epochs * (settings.examples // settings.batch)
        optimizer = loop.muon(steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay)
        losses = {name: loss(classes) for name, classes in answers.OUTPUTS.items()}
        network.compile(optimizer, losses, jit_compile=True)
        history = loop.fit(network, epoch_data, validation, run=run, epochs=settings.epochs)
    if not export.can_export(run):
        return
    config = {"model": "rhythm", "training": asdict(settings)}
    export.finish(run, uncompiled(network), config, history, quantize=quantizing.dense_layers)
