"""What the timbre network is asked to get right."""

from typing import Any

import numpy as np

from iowa_instruments.timbre import clips, model, remix
from shared.training.backend import ops

_SMOOTHING = 0.1  # of the labels
_PITCH_BLUR = 0.7  # bins, as a standard deviation, so that the mean of the bins gives the cents
_VOTE_WEIGHT = 0.7  # of the clip's vote, beside a single frame's label
_ONSET_WEIGHT = 2.0
_ACCOMPANIED_WEIGHT = 0.3
_LEAST_WEIGHT = 1e-6  # of a clip in which nobody plays


def pitch_loss(truth: Any, logits: Any) -> Any:
    """Cross-entropy for each step. ``truth`` is (batch, steps), in bins."""
    distances = truth[..., None] - np.arange(model.PITCH_BINS, dtype="float32")
    bump = ops.softmax(-0.5 * ops.square(distances / _PITCH_BLUR))
    return -_known(truth) * ops.sum(bump * ops.log_softmax(logits), axis=-1)


def instrument_loss(truth: Any, output: Any) -> Any:
    """The mean of the members' losses, from targets (batch, frames, 4) and logits (batch, frames, members, all)."""
    truth = truth[:, :, None]
    label = truth[..., clips.LABEL]
    by_frame = (
        _label_loss(label, output[..., : -len(model.EXTRA_LOGITS)])
        + _binary_loss(truth[..., clips.PRESENT], output[..., model.PRESENT])
        + _binary_loss(truth[..., clips.ONSET], output[..., model.ONSET]) * _ONSET_WEIGHT
        + _binary_loss(truth[..., remix.ACCOMPANIED], output[..., model.ACCOMPANIED]) * _ACCOMPANIED_WEIGHT
    )
    by_clip = _label_loss(*_vote(truth, output))
    return ops.mean(ops.mean(by_frame, axis=1) + _VOTE_WEIGHT * by_clip, axis=-1)


def accuracy(truth: Any, output: Any) -> Any:
    """The share of a batch's played clips that the members name rightly together."""
    label, logits = _vote(truth[:, :, None], ops.mean(output, axis=2, keepdims=True))
    right = ops.cast(ops.cast(ops.argmax(logits, axis=-1), "float32") == label, "float32")
    return ops.sum(right) / ops.maximum(1.0, ops.sum(_known(label)))


def _vote(truth: Any, output: Any) -> tuple[Any, Any]:
    """Each clip's label, and the weighted mean of its frames' logits. A piano in the soloist's rests has no say."""
    soloist = _known(truth[..., remix.ACCOMPANIED]) * _known(truth[..., clips.LABEL])
    label = ops.max(ops.where(soloist > 0, truth[..., clips.LABEL], float(clips.UNKNOWN)), axis=1)
    weights = (model.vote_weight(output[..., model.VOTE]) * soloist)[..., None]
    total = ops.sum(weights * output[..., : -len(model.EXTRA_LOGITS)], axis=1)
    return label, total / (ops.sum(weights, axis=1) + _LEAST_WEIGHT)


def _label_loss(label: Any, logits: Any) -> Any:
    classes = logits.shape[-1]
    smoothed = (1 - _SMOOTHING) * ops.one_hot(ops.cast(label, "int32"), classes) + _SMOOTHING / classes
    return -_known(label) * ops.sum(smoothed * ops.log_softmax(logits), axis=-1)


def _binary_loss(truth: Any, logit: Any) -> Any:
    return _known(truth) * (ops.softplus(logit) - truth * logit)


def _known(truth: Any) -> Any:
    return ops.cast(truth != clips.UNKNOWN, "float32")
