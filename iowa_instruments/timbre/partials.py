"""Read a spectrum from its pitch upwards, so that each harmonic is the same input on every note."""

import math
from typing import Any

import numpy as np

from iowa_instruments.timbre.front_end import AT_FLOOR, BINS, CHANNELS
from shared.pitch import KEYS, OCTAVE
from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE

PITCH_BINS = KEYS * BINS_PER_SEMITONE
_OCTAVE_BINS = OCTAVE * BINS_PER_SEMITONE
_PARTIALS = 24
_LOW_PARTIALS = 8  # those that are far enough apart to read between
_NEIGHBOURS = np.array([-1, 0, 1], "int32")  # bins that are read around each partial
_OCTAVES_PAST_THE_TOP = 4  # of a spectrum, to which the top key's partials may reach
_ENVELOPE_BINS = 6  # in each of its bands
_REGISTERS = 12
# Factors that bring each kind of value to about the same size.
_SLOPE_GAIN = 3
_FLUTTER_GAIN = 4
_VIBRATO_GAIN = 3
_REGISTER_GAIN = 2


@keras.saving.register_keras_serializable("tonesense")
class PartialReader(layers.Layer):
    """Describe each step from its likeliest pitch.

    Features (batch, steps, bins, 3) and pitch logits (batch, steps, 264) give (batch, steps, 1, values).
    """

    def call(self, features: Any, pitch: Any) -> Any:
        spectrum = ops.reshape(features, (-1, BINS, CHANNELS))
        fundamental = likeliest(ops.reshape(pitch, (-1, PITCH_BINS)))
        around = bins_above(np.arange(1, _PARTIALS + 1))[:, None] + _NEIGHBOURS
        between = bins_above(np.arange(_LOW_PARTIALS) + 0.5)
        read = read_bins(spectrum, fundamental + np.append(around, between), beyond=AT_FLOOR)

        near = ops.reshape(read[:, : around.size], (-1, _PARTIALS, len(_NEIGHBOURS), CHANNELS))
        strength = ops.max(near, axis=2)
        long = strength[:, :, 0]
        bands = ops.reshape(spectrum[:, :, 0], (-1, BINS // _ENVELOPE_BINS, _ENVELOPE_BINS))
        parts = {
            "strength": long,
            "slope": _SLOPE_GAIN * (long[:, 1 : _LOW_PARTIALS + 1] - long[:, :_LOW_PARTIALS]),
            "flutter": _FLUTTER_GAIN * (strength[:, :, 1:] - strength[:, :, :1]),
            "vibrato": _VIBRATO_GAIN * (near[:, :_LOW_PARTIALS, :, 0] - long[:, :_LOW_PARTIALS, None]),
            "breath and bow noise": read[:, around.size :, :2],
            "envelope": ops.max(bands, axis=-1),
            "register": _REGISTER_GAIN * _soft_one_hot(ops.cast(fundamental, "float32") / PITCH_BINS, _REGISTERS),
        }
        flat = [ops.reshape(part, (-1, math.prod(part.shape[1:]))) for part in parts.values()]
        values = ops.concatenate(flat, axis=-1)
        return ops.reshape(values, (ops.shape(pitch)[0], ops.shape(pitch)[1], 1, values.shape[-1]))


def bins_above(multiples: np.ndarray) -> np.ndarray:
    """How many bins above a frequency those multiples of it lie."""
    return np.rint(_OCTAVE_BINS * np.log2(multiples)).astype("int32")


def likeliest(logits: Any) -> Any:
    """The index of the largest, in an axis of length 1. `ops.argmax` does not convert to ONNX."""
    return ops.top_k(logits, 1)[1]


def read_bins(spectrum: Any, bins: Any, *, beyond: float) -> Any:
    """Each row of (rows, bins, channels) at its own ``bins`` (rows, places). Past either end it reads ``beyond``."""
    margins = (_OCTAVE_BINS, _OCTAVES_PAST_THE_TOP * _OCTAVE_BINS)
    padded = ops.pad(spectrum, ((0, 0), margins, (0, 0)), constant_values=beyond)
    first_bins = ops.arange(ops.shape(spectrum)[0], dtype="int32")[:, None] * padded.shape[1] + margins[0]
    return ops.take(ops.reshape(padded, (-1, padded.shape[2])), first_bins + bins, axis=0)


def _soft_one_hot(position: Any, size: int) -> Any:
    """(rows, 1) from 0 to 1, as a bump over ``size`` columns."""
    return ops.exp(-ops.square(position * (size - 1) - np.arange(size, dtype="float32")))
