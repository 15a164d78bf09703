"""Train one network on frames, into a run folder of its own."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from iowa_instruments.thesis import cqt
from iowa_instruments.thesis.dataset import LABELS, Dataset, with_shifts
from iowa_instruments.thesis.experiments import BATCH
from shared import export, training
from shared.backend import keras, tf


def fit(
    network: keras.Model,
    dataset: Dataset,
    *,
    run: Path,
    seed: int,
    epochs: int,
    patience: int | None = None,
    shifts: bool = False,
) -> training.History:
    """Adam on batches of 128. With ``shifts``, an epoch shows each training frame once, at one of its five shifts."""
    if _classifies(network):
        target, loss, metrics = "instrument", "sparse_categorical_crossentropy", ["accuracy"]
    else:
        target, loss, metrics = "midi", "mean_squared_error", []
    alone = network.distribute_strategy.num_replicas_in_sync == 1  # Keras cannot loop over steps on several devices
    network.compile("adam", loss, metrics=metrics, steps_per_execution=32 if alone else 1)
    learn, validate = dataset.frames("train"), dataset.frames("validation")
    count, learn = len(learn.x), with_shifts(learn) if shifts else learn
    options = tf.data.Options()
    options.autotune.enabled = False  # or each of these short epochs ends by waiting for the tuner's thread to wake

    def epoch_data(epoch: int) -> tf.data.Dataset:
        rng, batch = np.random.default_rng([seed, epoch]), min(BATCH, count)
        rows = rng.permutation(count) + count * rng.integers(len(learn.x) // count, size=count)
        batches = rows[: count - count % batch].reshape(-1, batch)
        return tf.data.Dataset.from_tensor_slices((learn.x[batches], getattr(learn, target)[batches])).with_options(
            options
        )

    validation = tf.data.Dataset.from_tensor_slices((validate.x, getattr(validate, target))).batch(4 * BATCH).cache()
    return training.fit(
        network, epoch_data, validation.with_options(options), run=run, epochs=epochs, patience=patience
    )


def predictor(network: keras.Model) -> Callable[[np.ndarray], np.ndarray]:
    return lambda frames: network.predict(frames, batch_size=2 * BATCH, verbose=0)


def finish(
    run: Path,
    network: keras.Model,
    dataset: Dataset,
    results: dict[str, Any],
    *,
    kind: str,
    pictures: Mapping[str, Figure] | None = None,
) -> None:
    """Export the network, with the scale that its frames need and the notes that it was tested on."""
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
        "oversampling": cqt.OVERSAMPLING,
        "scale": dataset.scale,
        "labels": labels,
        "training": results["settings"],
        "test_notes": tested,
    }
    model = keras.Model(frames, {"probabilities" if labels else "midi": x})
    export.finish(run, model, config, results["history"], results=results, pictures=pictures, class_names=labels)


def _classifies(network: keras.Model) -> bool:
    return bool(network.output_shape[-1] > 1)
