"""The training loop: seeded, and resumed from the last finished epoch."""

from __future__ import annotations

import csv
import json
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from shared.backend import keras, tf
from shared.errors import InputError
from shared.files import replacing

History = list[dict[str, float]]


def devices(batch: int) -> AbstractContextManager[Any]:
    """Networks that are built and fitted within this share each batch among the GPUs, if there are several.

    As many are used as divide the batch evenly, which Keras needs. Without GPUs, logical CPU devices take their place.
    """
    strategy = _strategy(batch) if keras.backend.backend() == "tensorflow" else None
    return strategy.scope() if strategy else nullcontext()


@cache
def _strategy(batch: int) -> Any:
    found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    found = found[: max(count for count in range(1, len(found) + 1) if batch % count == 0)]
    return tf.distribute.MirroredStrategy([device.name for device in found]) if len(found) > 1 else None


def refuse_finished(run: Path) -> None:
    if (run / "config.json").exists():
        raise InputError(f"{run}: holds a finished run. Choose another --out")


def begin(run: Path, settings: dict[str, Any]) -> None:
    """Claim a run folder: a new one, or one that was interrupted with the same settings."""
    saved = run / "checkpoint" / "settings.json"
    text = json.dumps(settings, indent=2)
    refuse_finished(run)
    if saved.exists():
        # A switch that the run's release did not have was off.
        if dict.fromkeys(settings, False) | json.loads(saved.read_text()) != json.loads(text):
            raise InputError(f"{run}: was begun with other settings or recordings (see {saved}). Choose another --out")
    elif run.exists() and any(path.is_file() and not path.name.startswith(".") for path in run.rglob("*")):
        raise InputError(f"{run}: is not empty. Choose another --out")
    with replacing(saved) as partial:
        partial.write_text(text)


def generated(
    make: Callable[[np.random.Generator], Sequence[np.ndarray]],
    shapes: Sequence[tuple[int, ...]],
    count: int,
    seed: Sequence[int],
) -> tf.data.Dataset:
    """``count`` examples of float32 arrays. Each depends on ``seed`` and its position alone."""

    def example(index: tf.Tensor) -> tuple[tf.Tensor, ...]:
        arrays = tf.numpy_function(
            lambda i: make(np.random.default_rng([*seed, int(i)])), [index], [tf.float32] * len(shapes)
        )
        return tuple(tf.ensure_shape(array, shape) for array, shape in zip(arrays, shapes, strict=True))

    options = tf.data.Options()
    options.autotune.enabled = False  # its thread keeps each epoch waiting
    return tf.data.Dataset.range(count).map(example).with_options(options)


def schedule(steps: int, peak: float) -> keras.optimizers.schedules.LearningRateSchedule:
    """A learning rate that warms up briefly, then falls along a cosine to about zero."""
    return keras.optimizers.schedules.CosineDecay(
        0.0, steps, warmup_target=peak, warmup_steps=max(1, min(100, steps // 10))
    )


def muon(steps: int, *, learning_rate: float, weight_decay: float) -> keras.optimizers.Optimizer:
    """Muon on `schedule`. Layers with ``head`` in their name are left to Adam."""
    return keras.optimizers.Muon(
        schedule(steps, learning_rate), weight_decay=weight_decay, exclude_layers=["head"], global_clipnorm=1.0
    )


def fit(
    model: keras.Model,
    epoch_data: Callable[[int], tf.data.Dataset | keras.utils.PyDataset],
    validation: tf.data.Dataset | keras.utils.PyDataset,
    *,
    run: Path,
    epochs: int,
    patience: int | None = None,
) -> History:
    """Train a compiled model, saving its weights and optimiser after each epoch. Returns a row per epoch.

    With ``patience``, stop after that many epochs without a better validation loss, and end on the weights of the best
    validation accuracy.
    """
    history: History = []
    model.optimizer.build(model.trainable_variables)
    checkpoints = sorted((run / "checkpoint").glob("[0-9]*.weights.h5"))
    if checkpoints:
        model.load_weights(checkpoints[-1])
        history = read_history(run)[: int(checkpoints[-1].name.split(".")[0])]
        print(f"Resuming after epoch {len(history)} of {epochs}", file=sys.stderr)

    def checkpoint(row: dict[str, float]) -> Path:
        return run / "checkpoint" / f"{row['epoch']:06}.weights.h5"

    for epoch in range(len(history), epochs):
        if patience and history and epoch - min(history, key=lambda row: row["val_loss"])["epoch"] >= patience:
            break
        logs = model.fit(
            data if isinstance(data := epoch_data(epoch), keras.utils.PyDataset) else data.prefetch(2),
            validation_data=validation,
            initial_epoch=epoch,
            epochs=epoch + 1,
            shuffle=False,
            verbose=1 if sys.stdout.isatty() else 0,
        ).history
        row = {name: float(values[0]) for name, values in logs.items()}
        history.append({"epoch": epoch + 1, **row})
        limit = f"at most {epochs}" if patience else epochs
        print(f"Epoch {epoch + 1} of {limit}:", ", ".join(f"{k} {v:.4f}" for k, v in row.items()), file=sys.stderr)
        write_history(run, history)
        checkpoints.append(checkpoint(history[-1]))
        with replacing(checkpoints[-1]) as partial:
            model.save_weights(partial)
        kept = {checkpoints[-1], *([checkpoint(best_epoch(history))] if patience else [])}
        for path in set(checkpoints) - kept:
            path.unlink()
        checkpoints = sorted(kept)
    if patience:
        model.load_weights(checkpoint(best_epoch(history)))
    return history


def best_epoch(history: History) -> dict[str, float]:
    return max(history, key=lambda row: row["val_accuracy"])


def write_history(run: Path, history: History) -> None:
    with replacing(run / "history.csv") as partial, partial.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(history[0]))
        writer.writeheader()
        writer.writerows(history)


def read_history(run: Path) -> History:
    with (run / "history.csv").open(newline="") as file:
        return [{name: json.loads(value) for name, value in row.items()} for row in csv.DictReader(file)]


def describe(settings: Any) -> dict[str, Any]:
    """A settings dataclass as it is kept in ``config.json``, where soundfonts go by name and not by path."""
    return {**asdict(settings), "soundfonts": [Path(path).name for path in settings.soundfonts]}
