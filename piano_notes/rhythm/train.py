"""``train rhythm``: rebuild the shipped model from a seed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from piano_notes.notation import answers
from piano_notes.rhythm import examples, library, model
from shared.training import export, feeding, loop, runs
from shared.training.backend import keras, ops, tf

_INPUTS = ("strikes", "notes", "strike")
_OUTPUTS = {"by_strike": answers.BY_STRIKE, "by_note": answers.BY_NOTE}
_WEIGHTS = {"beat": 1.5, "metre": 0.5, "tempo": 0.3, "sharps": 0.3, "swing": 0.3, "ending": 0.5, "fifths": 0.5}  # or 1
_VALIDATION_EVERY = 25  # scores
_TRAINING, _VALIDATION = range(2)  # streams of random numbers


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    epochs: int = 36
    steps: int = 300  # in an epoch
    batch: int = 16
    validation_steps: int = 12
    learning_rate: float = 3e-3
    weight_decay: float = 0.05
    scores: int | None = None  # of each corpus; all


QUICK = {"epochs": 2, "steps": 2, "batch": 2, "validation_steps": 1, "scores": 2}


def dataset(source: examples.Source, steps: int, batch: int, seed: Sequence[int]) -> tf.data.Dataset:
    """Batches of (inputs, targets), each by name. A target has a column for each of its output's answers."""

    def arrays(rng: Generator) -> list[np.ndarray]:
        example = source.example(rng)
        targets = [np.column_stack([example[name] for name in classes]) for classes in _OUTPUTS.values()]
        return [*(example[name] for name in _INPUTS), *targets]

    def named(*tensors: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        inputs = dict(zip(_INPUTS, tensors, strict=False))
        return inputs, dict(zip(_OUTPUTS, tensors[len(_INPUTS) :], strict=True))

    shapes = [array.shape for array in arrays(np.random.default_rng(0))]
    return feeding.generated(arrays, shapes, steps * batch, seed).batch(batch, drop_remainder=True).map(named)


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
    source = examples.Source(learned)
    validation = dataset(examples.Source(held_out), settings.validation_steps, settings.batch, (0, _VALIDATION))

    def epoch_data(epoch: int) -> tf.data.Dataset:
        return dataset(source, settings.steps, settings.batch, (settings.seed, _TRAINING, epoch))

    keras.utils.set_random_seed(settings.seed)
    inputs, _ = validation.element_spec
    with loop.devices(settings.batch):
        network = model.network(inputs["strikes"].shape[-1], inputs["notes"].shape[-1])
        optimizer = loop.muon(
            settings.epochs * settings.steps, learning_rate=settings.learning_rate, weight_decay=settings.weight_decay
        )
        network.compile(optimizer, {name: loss(classes) for name, classes in _OUTPUTS.items()}, jit_compile=True)
        history = loop.fit(network, epoch_data, validation.cache(), run=run, epochs=settings.epochs)
    exported = keras.Model(network.input, network.output, name=network.name)  # without the optimiser
    export.finish(run, exported, {"model": "rhythm", "training": asdict(settings)}, history)
