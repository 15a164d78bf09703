"""Read a spectrum from its pitch upwards, so that each harmonic is the same input on every note."""

from typing import Any

import numpy as np

from iowa_instruments.timbre.front_end import BINS, CHANNELS
from shared.backend import keras, layers, ops
from shared.pitch import KEYS
from shared.spectrogram import BINS_PER_SEMITONE

PITCH_BINS = KEYS * BINS_PER_SEMITONE
_OCTAVE = 12 * BINS_PER_SEMITONE
_PARTIALS = 24
_LOW_PARTIALS = 8  # those that are far enough apart to read between
_SILENT = -2.0  # the front end's floor


@keras.saving.register_keras_serializable("tonesense")
class PartialReader(layers.Layer):
    """Describe each step from its likeliest pitch: (features, pitch logits) to (batch, steps, 1, values)."""

    def call(self, features: Any, pitch: Any) -> Any:
        batch, steps = ops.shape(pitch)[0], ops.shape(pitch)[1]
        spectrum = ops.reshape(features, (-1, BINS, CHANNELS))
        fundamental = likeliest(ops.reshape(pitch, (-1, PITCH_BINS)))

        around = _bins_above(np.arange(1, _PARTIALS + 1))[:, None] + np.arange(-1, 2, dtype="int32")
        between = _bins_above(np.arange(_LOW_PARTIALS) + 0.5)
        padded = ops.pad(spectrum, ((0, 0), (_OCTAVE, 3 * _OCTAVE), (0, 0)), constant_values=_SILENT)
        first_bins = ops.arange(batch * steps, dtype="int32")[:, None] * padded.shape[1] + _OCTAVE
        read = ops.take(ops.reshape(padded, (-1, CHANNELS)), first_bins + fundamental + np.append(around, between), 0)

        near = ops.reshape(read[:, : around.size], (-1, _PARTIALS, 3, CHANNELS))
        strength = ops.max(near, axis=2)
        long = strength[:, :, 0]
        parts = {
            "strength": long,
            "slope": 3 * (long[:, 1 : _LOW_PARTIALS + 1] - long[:, :_LOW_PARTIALS]),
            "flutter": 4 * (strength[:, :, 1:] - strength[:, :, :1]),
            "vibrato": 3 * (near[:, :_LOW_PARTIALS, :, 0] - long[:, :_LOW_PARTIALS, None]),
            "breath and bow noise": read[:, around.size :, :2],
            "envelope": ops.max(ops.reshape(spectrum[:, :, 0], (-1, BINS // 6, 6)), axis=-1),
            "register": _soft_one_hot(ops.cast(fundamental, "float32") / PITCH_BINS, 12),
        }
        flat = [ops.reshape(part, (-1, int(np.prod(part.shape[1:])))) for part in parts.values()]
        values = ops.concatenate(flat, axis=-1)
        return ops.reshape(values, (batch, steps, 1, values.shape[-1]))


def _bins_above(multiples: np.ndarray) -> np.ndarray:
    return np.rint(_OCTAVE * np.log2(multiples)).astype("int32")


def likeliest(logits: Any) -> Any:
    """The index of the largest, in an axis of length 1. `ops.argmax` does not convert to ONNX."""
    return ops.top_k(logits, 1)[1]


def _soft_one_hot(position: Any, size: int) -> Any:
    """(rows, 1) from 0 to 1, as a bump over ``size`` columns."""
    return 2 * ops.exp(-ops.square(position * (size - 1) - np.arange(size, dtype="float32")))
