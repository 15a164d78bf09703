"""The layer that Keras needs to open the ``model.keras`` of a timbre run of format version 1 or 2."""

from typing import Any

import numpy as np

from shared.backend import keras, layers, ops
from shared.pitch import KEYS
from shared.spectrogram import BINS_PER_SEMITONE, SEMITONES

PARTIALS = 20


@keras.saving.register_keras_serializable("tonesense")
class Partials(layers.Layer):
    """Describe each frame from its likeliest pitch: (features, pitch logits) to (batch, frames, 1, values).

    The values are each partial's strength, the bins around and between the first eight (vibrato, breath and bow
    noise), the spectral envelope, and the register.
    """

    def call(self, features: Any, pitch: Any) -> Any:
        batch, frames = ops.shape(pitch)[0], ops.shape(pitch)[1]
        bins, octave = SEMITONES * BINS_PER_SEMITONE, 12 * BINS_PER_SEMITONE
        spectrum = ops.reshape(features, (-1, bins, 3))
        key = ops.top_k(ops.reshape(pitch, (-1, KEYS)), 1)[1][:, 0]  # ops.argmax does not convert to ONNX

        def places(multiples: np.ndarray) -> np.ndarray:
            return np.rint(octave * np.log2(multiples)).astype("int32")

        around = places(np.arange(1, PARTIALS + 1))[:, None] + np.arange(-1, 2, dtype="int32")
        offsets = np.append(around, places(np.arange(8) + 0.5))
        padded = ops.pad(spectrum, ((0, 0), (octave, 4 * octave), (0, 0)), constant_values=-1.0)
        fundamental = (
            ops.arange(batch * frames, dtype="int32") * (bins + 5 * octave) + octave + 1 + key * BINS_PER_SEMITONE
        )
        read = ops.take(ops.reshape(padded, (-1, 3)), fundamental[:, None] + offsets, axis=0)

        near = ops.reshape(read[:, : around.size], (-1, PARTIALS, 3, 3))
        strength = ops.max(near, axis=2)
        parts = [
            strength[:, :, :2],
            2 * (strength[:, 1:9, 0] - strength[:, :8, 0]),
            strength[:, :8, 2],
            3 * (near[:, :8, :, 0] - strength[:, :8, :1]),
            read[:, around.size :, :2],
            ops.max(ops.reshape(spectrum[:, :, 0], (-1, bins // 7, 7)), axis=-1),
            2
            * ops.exp(-ops.square((ops.cast(key[:, None], "float32") - np.linspace(0, KEYS, 12, dtype="float32")) / 9)),
        ]
        sizes = [int(np.prod(part.shape[1:])) for part in parts]
        values = ops.concatenate([ops.reshape(part, (-1, size)) for part, size in zip(parts, sizes, strict=True)], -1)
        return ops.reshape(values, (batch, frames, 1, sum(sizes)))
