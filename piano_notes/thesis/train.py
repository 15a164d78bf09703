"""Run one experiment: train on its dataset, test, draw and export."""

import math
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from piano_notes.clip_classes import RATE, class_names
from piano_notes.thesis import dataset, model
from piano_notes.thesis import figures as thesis_figures
from piano_notes.thesis.experiments import LEARNING_RATES, SGD_MOMENTUM, Experiment
from shared import audio, metrics
from shared.errors import InputError
from shared.training import export, figures, loop, runs
from shared.training.backend import keras, tf

_DURATION_BANDS = (50, 250, 750, 1501)  # ms
_LEAST_CLIPS = 10  # of which one is for validation
_EXAMPLE_AMONG = 7  # the last test clips, whose longest strike is drawn


def images(folder: Path, clips: list[dataset.Clip], labels: list[str]) -> tf.data.Dataset:
    """(128 x 128 image, class index), read from the files. Two clips at most exist as full spectrograms at a time."""
    front_end = model.front_end()

    def image(path: Any, label: Any) -> tuple[Any, Any]:
        wav = tf.audio.decode_wav(tf.io.read_file(path), desired_channels=1, desired_samples=model.SAMPLES)
        return front_end(tf.transpose(wav.audio))[0], label

    paths = [str(folder / clip.path) for clip in clips]
    classes = [labels.index(clip.label) for clip in clips]
    return tf.data.Dataset.from_tensor_slices((paths, classes)).map(image, num_parallel_calls=2)


def time_shifted(examples: tf.data.Dataset, rng: np.random.Generator) -> tf.data.Dataset:
    """Each image rotated along time by a random amount, since the dense layer learns every position separately."""
    shifts = tf.data.Dataset.from_tensor_slices(rng.integers(model.SIDE, size=len(examples)))
    return tf.data.Dataset.zip(examples, shifts).map(lambda pair, shift: (tf.roll(pair[0], shift, 0), pair[1]))


def optimizer(experiment: Experiment, steps: int) -> keras.optimizers.Optimizer:
    """Adam or SGD, with a learning rate that falls over ``steps`` batches."""
    schedule = loop.schedule(steps, LEARNING_RATES[experiment.optimizer])
    if experiment.optimizer == "sgd":
        return keras.optimizers.SGD(schedule, momentum=SGD_MOMENTUM, global_clipnorm=1.0)
    return keras.optimizers.Adam(schedule)


def compiled(experiment: Experiment, steps: int) -> keras.Model:
    """The experiment's network with its first weights, ready for ``steps`` batches."""
    keras.utils.set_random_seed(experiment.seed)
    network = model.network(len(class_names(experiment.clips.max_notes)), precision=experiment.precision)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    network.compile(optimizer(experiment, steps), loss, metrics=["accuracy"])
    return network


def train(experiment: Experiment, *, folder: Path, data: Path, run: Path) -> dict[str, Any]:
    """Train on the dataset in ``folder``, making it from ``data`` if it is not there. Returns the run's metrics."""
    if experiment.clips.count < _LEAST_CLIPS:
        raise InputError(f"training needs at least {_LEAST_CLIPS} clips, and the dataset has {experiment.clips.count}")
    dataset.make(experiment.clips, folder, data)
    runs.begin(run, asdict(experiment))
    labels = class_names(experiment.clips.max_notes)
    clips = dataset.read(folder)
    learn = images(folder, clips["train"], labels)
    validate = images(folder, clips["validation"], labels)
    weights, history = _fit(experiment, learn, validate, run)
    keras.backend.clear_session()  # frees the optimiser and the cached images, whose memory the export needs
    exported = model.network(len(labels))
    exported.set_weights(weights)
    logits = exported.predict(images(folder, clips["test"], labels).batch(experiment.batch), verbose=0)
    test = _measure(clips["test"], [labels[index] for index in logits.argmax(axis=1)])

    example = max(clips["test"][-_EXAMPLE_AMONG:], key=lambda clip: clip.duration_ms)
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
) -> tuple[list[np.ndarray], runs.History]:
    # Each image is computed once and kept: 64 kB, where its spectrogram has 1.2 MB.
    learn = learn.cache()
    validate = validate.cache()

    def epoch_data(epoch: int) -> tf.data.Dataset:
        examples = learn.shuffle(len(learn), seed=experiment.seed + epoch)
        if experiment.time_shift:
            examples = time_shifted(examples, np.random.default_rng([experiment.seed, epoch]))
        return examples.batch(experiment.batch)

    steps = experiment.epochs * math.ceil(len(learn) / experiment.batch)
    first_batches = [min(experiment.batch, len(part)) for part in (learn, validate)]
    with loop.devices(math.gcd(*first_batches)):
        network = compiled(experiment, steps)
        history = loop.fit(network, epoch_data, validate.batch(experiment.batch), run=run, epochs=experiment.epochs)
    return network.get_weights(), history


def _measure(clips: list[dataset.Clip], predicted: list[str]) -> dict[str, Any]:
    right = np.array([clip.label == guess for clip, guess in zip(clips, predicted, strict=True)])
    band = np.digitize([clip.duration_ms for clip in clips], _DURATION_BANDS[1:])
    names = [f"{low} to {high - 1} ms" for low, high in pairwise(_DURATION_BANDS)]
    by_duration = {names[i]: float(right[band == i].mean()) for i in np.unique(band)}
    return {**metrics.classification([clip.label for clip in clips], predicted), "accuracy_by_duration": by_duration}
