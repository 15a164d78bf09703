"""The layer that Keras needs to open the ``model.keras`` of a timbre run of format version 1 or 2."""

import math
from typing import Any

import numpy as np

from iowa_instruments.timbre.partials import bins_above, likeliest, read_bins
from shared.pitch import KEYS
from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE
from shared.training.stored import SEMITONES

_BINS = SEMITONES * BINS_PER_SEMITONE
_CHANNELS = 3
_PARTIALS = 20
_LOW = 8  # partials
_ENVELOPE_BINS = 7
_REGISTERS = np.linspace(0, KEYS, 12, dtype="float32")
_REGISTER_WIDTH = 9


@keras.saving.register_keras_serializable("tonesense")
class Partials(layers.Layer):
    """Describe each frame from its likeliest pitch: (features, pitch logits) to (batch, frames, 1, values)."""

    def call(self, features: Any, pitch: Any) -> Any:
        spectrum = ops.reshape(features, (-1, _BINS, _CHANNELS))
        key = likeliest(ops.reshape(pitch, (-1, KEYS)))
        around = bins_above(np.arange(1, _PARTIALS + 1))[:, None] + np.arange(-1, 2, dtype="int32")
        offsets = np.append(around, bins_above(np.arange(_LOW) + 0.5))
        read = read_bins(spectrum, key * BINS_PER_SEMITONE + 1 + offsets, beyond=-1.0)

        near = ops.reshape(read[:, : around.size], (-1, *around.shape, _CHANNELS))
        strength = ops.max(near, axis=2)
        bands = ops.reshape(spectrum[:, :, 0], (-1, _BINS // _ENVELOPE_BINS, _ENVELOPE_BINS))
        parts = {
            "strength": strength[:, :, :2],
            "slope": 2 * (strength[:, 1 : _LOW + 1, 0] - strength[:, :_LOW, 0]),
            "rise": strength[:, :_LOW, 2],
            "vibrato": 3 * (near[:, :_LOW, :, 0] - strength[:, :_LOW, :1]),
            "breath and bow noise": read[:, around.size :, :2],
            "envelope": ops.max(bands, axis=-1),
            "register": 2 * ops.exp(-ops.square((ops.cast(key, "float32") - _REGISTERS) / _REGISTER_WIDTH)),
        }
        values = ops.concatenate([ops.reshape(part, (-1, math.prod(part.shape[1:]))) for part in parts.values()], -1)
        return ops.reshape(values, (ops.shape(pitch)[0], ops.shape(pitch)[1], 1, values.shape[-1]))
