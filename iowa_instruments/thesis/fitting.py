"""Train one network on frames, into a run folder of its own."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from iowa_instruments.thesis import cqt
from iowa_instruments.thesis.dataset import LABELS, Dataset, with_shifts
from iowa_instruments.thesis.experiments import BATCH
from iowa_instruments.thesis.fast_layers import FusedBatchNorm
from shared.training import export, feeding, loop
from shared.training.backend import keras, tf
from shared.training.runs import History

_STEPS_PER_CALL = 32  # a step is so short that returning to Python after each would show
_MEASURED_FRAMES = 2048
_PREDICTED_FRAMES = 256  # at a time


class MeasureStatistics(keras.callbacks.Callback):
    """Before each validation, set the statistics of batch normalisation from some of the training ``frames``.

    Dropout adds to the variances that a layer sees in training, and the layer would take those into testing, where
    there is no dropout. So they are measured without it.
    """

    def __init__(self, frames: np.ndarray) -> None:
        super().__init__()
        order = np.random.default_rng(0).permutation(len(frames))
        self.frames = frames[order[:_MEASURED_FRAMES]]

    def on_test_begin(self, logs: Any = None) -> None:
        if not any(isinstance(layer, FusedBatchNorm) for layer in self.model.layers):
            return
        x = tf.constant(self.frames)
        for layer in self.model.layers:
            if isinstance(layer, FusedBatchNorm):
                layer.measure(x)
            x = layer(x)


def fit(
    network: keras.Model,
    dataset: Dataset,
    *,
    run: Path,
    seed: int,
    epochs: int,
    patience: int | None = None,
    shifts: bool = False,
) -> History:
    """Adam on batches of 128. With ``shifts``, an epoch shows each training frame at all five of them."""
    training = dataset.frames("train")
    if shifts:
        training = with_shifts(training)
    validation = dataset.frames("validation")
    # Keras cannot loop over steps on several devices.
    steps_per_call = _STEPS_PER_CALL if network.distribute_strategy.num_replicas_in_sync == 1 else 1
    if _classifies(network):
        network.compile(
            "adam", "sparse_categorical_crossentropy", metrics=["accuracy"], steps_per_execution=steps_per_call
        )
        targets = training.instrument
        validation_targets = validation.instrument
    else:
        network.compile("adam", "mean_squared_error", steps_per_execution=steps_per_call)
        targets = training.midi
        validation_targets = validation.midi
    validation_batches = tf.data.Dataset.from_tensor_slices((validation.x, validation_targets)).batch(4 * BATCH)
    return loop.fit(
        network,
        lambda epoch: shuffled_batches(training.x, targets, np.random.default_rng([seed, epoch])),
        feeding.untuned(validation_batches.cache()),
        run=run,
        epochs=epochs,
        patience=patience,
        callbacks=[MeasureStatistics(training.x)],
    )


def shuffled_batches(x: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> tf.data.Dataset:
    """An epoch of frames (frames, bins) and their targets (frames,). The few that fill no batch are left out.

    Whole batches are drawn with NumPy, which is faster than gathering single frames in tf.data.
    """
    size = min(BATCH, len(x))
    order = rng.permutation(len(x))
    rows = order[: len(x) - len(x) % size].reshape(-1, size)
    return feeding.untuned(tf.data.Dataset.from_tensor_slices((x[rows], targets[rows])))


def predictor(network: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    """From frames (frames, bins) to the network's outputs for them."""
    call = tf.function(network, input_signature=[tf.TensorSpec(network.input_shape)], autograph=False)

    def predict(frames: np.ndarray) -> np.ndarray:
        batches = np.array_split(frames, math.ceil(len(frames) / _PREDICTED_FRAMES))
        return np.concatenate([call(batch) for batch in batches])

    return predict


def finish(
    run: Path,
    network: keras.Model,
    dataset: Dataset,
    results: dict[str, Any],
    *,
    kind: str,
    pictures: Mapping[str, Figure] | None = None,
) -> None:
    """Export the network, with the level and scale that its frames need and the notes that it was tested on."""
    frames = x = keras.Input(network.input_shape[1:], name="frames")
    for layer in network.layers:  # without the optimiser
        x = layer(x)
    labels = LABELS if _classifies(network) else ()
    tested = {name: [note.midi for note in dataset.notes["test"] if note.entry.label == name] for name in LABELS}
    config = {
        "model": kind,
        "rate": cqt.RATE,
        "hop": cqt.HOP,
        "context": [cqt.CONTEXT, cqt.CONTEXT],
        "peak": dataset.peak,
        "scale": dataset.scale,
        "labels": labels,
        "training": results["settings"],
        "test_notes": tested,
    }
    model = keras.Model(frames, {"probabilities" if labels else "midi": x})
    export.finish(run, model, config, results["history"], results=results, pictures=pictures, class_names=labels)


def _classifies(network: keras.Model) -> bool:
    return bool(network.output_shape[-1] > 1)
