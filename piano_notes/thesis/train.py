"""Run one experiment: train on its dataset, test, draw and export."""

import math
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from piano_notes.thesis import dataset, model
from piano_notes.thesis import figures as thesis_figures
from piano_notes.thesis.classes import RATE, class_names
from piano_notes.thesis.experiments import LEARNING_RATES, Experiment
from shared import audio, export, figures, metrics, training
from shared.backend import keras, tf
from shared.errors import InputError

_DURATION_BANDS = (50, 250, 750, 1501)  # ms


def images(folder: Path, clips: list[dataset.Clip], labels: list[str]) -> tf.data.Dataset:
    """(128 x 128 image, class index), read from the files. Two clips at most exist as full spectrograms at a time."""
    front_end = model.front_end()

    def read(path: Any, label: Any) -> tuple[Any, Any]:
        return tf.audio.decode_wav(tf.io.read_file(path), 1, model.SAMPLES).audio[:, 0], label

    files = tf.data.Dataset.from_tensor_slices(
        ([str(folder / c.path) for c in clips], [labels.index(c.label) for c in clips])
    )
    return files.map(read).map(lambda sound, label: (front_end(sound[None])[0], label), num_parallel_calls=2)


def time_shifted(examples: tf.data.Dataset, rng: np.random.Generator) -> tf.data.Dataset:
    """Each image rotated along time by a random amount, since the dense layer learns every position separately."""
    shifts = tf.data.Dataset.from_tensor_slices(rng.integers(model.SIDE, size=len(examples)))
    return tf.data.Dataset.zip(examples, shifts).map(lambda pair, shift: (tf.roll(pair[0], shift, 0), pair[1]))


def optimizer(experiment: Experiment, steps: int) -> keras.optimizers.Optimizer:
    schedule = training.schedule(steps, LEARNING_RATES[experiment.optimizer])
    if experiment.optimizer == "sgd":
        return keras.optimizers.SGD(schedule, momentum=0.9, global_clipnorm=1.0)
    return keras.optimizers.Adam(schedule)


def compiled(experiment: Experiment, steps: int) -> keras.Model:
    keras.utils.set_random_seed(experiment.seed)
    network = model.network(len(class_names(experiment.clips.max_notes)), precision=experiment.precision)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    network.compile(optimizer(experiment, steps), loss, metrics=["accuracy"])
    return network


def train(experiment: Experiment, *, folder: Path, data: Path, run: Path) -> dict[str, Any]:
    """Train on the dataset in ``folder``, making it from ``data`` if it is not there. Returns the run's metrics."""
    if experiment.clips.count < 10:
        raise InputError(f"training needs at least 10 clips, and the dataset has {experiment.clips.count}")
    dataset.make(experiment.clips, folder, data)
    training.begin(run, asdict(experiment))
    labels, clips = class_names(experiment.clips.max_notes), dataset.read(folder)
    learn, validate = (images(folder, clips[split], labels) for split in ("train", "validation"))
    weights, history = _fit(experiment, learn, validate, run)
    keras.backend.clear_session()  # frees the optimiser and the cached images, whose memory the export needs
    exported = model.network(len(labels))
    exported.set_weights(weights)
    logits = exported.predict(images(folder, clips["test"], labels).batch(experiment.batch), verbose=0)
    test = _score(clips["test"], [labels[index] for index in logits.argmax(axis=1)])

    example = max(clips["test"][-7:], key=lambda clip: clip.duration_ms)
    pictures = {
        "spectrogram": thesis_figures.spectrogram(audio.load(folder / example.path, rate=RATE), title=example.label),
        "network": thesis_figures.network_diagram(exported),
        "accuracy": figures.training_curve(history, "accuracy"),
        "confusion": figures.confusion_matrix(test["confusion"]),
    }
    config = {"model": "thesis", "rate": RATE, "labels": labels, "training": asdict(experiment)}
    results = {"experiment": asdict(experiment), "history": history, "test": test}
    export.finish(
        run, model.from_waveform(exported), config, history, results=results, pictures=pictures, class_names=labels
    )
    return results


def _fit(
    experiment: Experiment, learn: tf.data.Dataset, validate: tf.data.Dataset, run: Path
) -> tuple[list[np.ndarray], training.History]:
    # Each image is computed once and kept: 64 kB, where its spectrogram has 1.2 MB.
    learn, validate = learn.cache(), validate.cache()

    def epoch_data(epoch: int) -> tf.data.Dataset:
        examples = learn.shuffle(len(learn), seed=experiment.seed + epoch)
        if experiment.time_shift:
            examples = time_shifted(examples, np.random.default_rng([experiment.seed, epoch]))
        return examples.batch(experiment.batch)

    with training.devices(math.gcd(*(min(experiment.batch, len(part)) for part in (learn, validate)))):
        network = compiled(experiment, experiment.epochs * -(-len(learn) // experiment.batch))
        history = training.fit(network, epoch_data, validate.batch(experiment.batch), run=run, epochs=experiment.epochs)
    return network.get_weights(), history


def _score(clips: list[dataset.Clip], predicted: list[str]) -> dict[str, Any]:
    right = np.array([clip.label == guess for clip, guess in zip(clips, predicted, strict=True)])
    band = np.digitize([clip.duration_ms for clip in clips], _DURATION_BANDS[1:])
    names = [f"{low} to {high - 1} ms" for low, high in pairwise(_DURATION_BANDS)]
    by_duration = {names[i]: float(right[band == i].mean()) for i in np.unique(band)}
    return {**metrics.classification([clip.label for clip in clips], predicted), "accuracy_by_duration": by_duration}
