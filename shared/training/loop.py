"""The training loop, which goes on from the last finished epoch."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

from shared.files import replacing
from shared.training import feeding, runs
from shared.training.backend import ON_TENSORFLOW, keras, tf
from shared.training.runs import History

_WARM_UP_STEPS = 100
_WARM_UP_SHARE = 0.1  # of a run that is too short for those


def devices(batch: int) -> AbstractContextManager[Any]:
    """Networks that are built and fitted within this share each batch among the GPUs, if there are several.

    As many are used as divide the batch evenly, which Keras needs. Without GPUs, logical CPU devices take their place.
    """
    strategy = _strategy(batch) if ON_TENSORFLOW else None
    return strategy.scope() if strategy else nullcontext()


@cache
def _strategy(batch: int) -> Any:
    found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    count = max(count for count in range(1, len(found) + 1) if batch % count == 0)
    return tf.distribute.MirroredStrategy([device.name for device in found[:count]]) if count > 1 else None


@contextmanager
def computing_in(precision: str) -> Iterator[None]:
    """Layers that are made within this have that dtype policy."""
    earlier = keras.config.dtype_policy()
    keras.config.set_dtype_policy(precision)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(earlier)


def schedule(steps: int, peak: float) -> keras.optimizers.schedules.LearningRateSchedule:
    """A learning rate that warms up briefly to ``peak``, then falls along a cosine to about zero."""
    warm_up = max(1, min(_WARM_UP_STEPS, int(_WARM_UP_SHARE * steps)))
    return keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=peak, warmup_steps=warm_up)


def muon(steps: int, *, learning_rate: float, weight_decay: float) -> keras.optimizers.Optimizer:
    """Muon on `schedule`. Layers with ``head`` in their name are left to Adam."""
    return keras.optimizers.Muon(
        schedule(steps, learning_rate), weight_decay=weight_decay, exclude_layers=["head"], global_clipnorm=1.0
    )


def fit(
    model: keras.Model,
    epoch_data: Callable[[int], feeding.Batches],
    validation: feeding.Batches,
    *,
    run: Path,
    epochs: int,
    patience: int | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> History:
    """`keras.Model.fit`, an epoch at a time, with the weights and the optimiser saved after each.

    Args:
        model: A compiled one.
        epoch_data: Gives the batches of an epoch, counted from 0.
        validation: Its batches.
        run: The run folder.
        epochs: How many, at most.
        patience: Stop after so many epochs without a better validation loss, and end on the weights of the best
            validation accuracy.
        callbacks: For Keras.
    """
    model.optimizer.build(model.trainable_variables)
    history = _resume(model, run, epochs)
    while len(history) < epochs and not (patience and _epochs_since_best_loss(history) >= patience):
        epoch = len(history)
        logs = model.fit(
            epoch_data(epoch).prefetch(2) if ON_TENSORFLOW else epoch_data(epoch),
            validation_data=validation,
            initial_epoch=epoch,
            epochs=epoch + 1,
            shuffle=False,
            callbacks=list(callbacks),
            verbose=1 if sys.stdout.isatty() else 0,
        ).history
        metrics = {name: float(values[0]) for name, values in logs.items()}
        history.append({"epoch": epoch + 1, **metrics})
        limit = f"at most {epochs}" if patience else epochs
        summary = ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        print(f"Epoch {epoch + 1} of {limit}: {summary}", file=sys.stderr)
        _save(model, run, history, keep_best=bool(patience))
    if patience:
        model.load_weights(runs.checkpoint(run, best_epoch(history)))
    return history


def best_epoch(history: History) -> int:
    """That of the best validation accuracy, counted from 1."""
    return int(max(history, key=lambda row: row["val_accuracy"])["epoch"])


def _epochs_since_best_loss(history: History) -> int:
    losses = [row["val_loss"] for row in history]
    return len(losses) - 1 - losses.index(min(losses)) if losses else 0


def _resume(model: keras.Model, run: Path, epochs: int) -> History:
    saved = runs.saved_epochs(run)
    if not saved:
        return []
    model.load_weights(runs.checkpoint(run, saved[-1]))
    print(f"Resuming after epoch {saved[-1]} of {epochs}", file=sys.stderr)
    return runs.read_history(run)[: saved[-1]]


def _save(model: keras.Model, run: Path, history: History, *, keep_best: bool) -> None:
    runs.write_history(run, history)
    with replacing(runs.checkpoint(run, len(history))) as partial:
        model.save_weights(partial)
    kept = {len(history), best_epoch(history)} if keep_best else {len(history)}
    for epoch in set(runs.saved_epochs(run)) - kept:
        runs.checkpoint(run, epoch).unlink()
