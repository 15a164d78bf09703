"""The thesis's network (section 4.3.1, Table 2)."""

from typing import Any

import numpy as np

from piano_notes.clip_classes import CLIP_SECONDS, RATE
from shared.training.backend import keras, layers, ops
from shared.training.fourier import hann_power
from shared.training.layers import uncompiled

SAMPLES = CLIP_SECONDS * RATE
FRAME = 512  # samples
STEP = 256
SIDE = 128  # of the image that the network gets
_FRAME_FACTORS = (32, 16)
# The thesis gives no scaling. This one was chosen on the validation clips of chords in rain.
_BACKGROUND_DEVIATIONS = 3
_COMPRESSION = 30
_LEAST_PEAK = 1e-9


def front_end() -> keras.Model:
    """The layers without weights: waveform (batch, up to 7 s) to (batch, 128, 128, 1), time first."""
    return keras.Sequential([keras.Input((None,)), Magnitudes(), Resizing(), Scaling()], name="front_end")


def network(classes: int, *, precision: str = "float32") -> keras.Model:
    """The rest of Table 2: from those images to logits (batch, classes)."""
    image = x = keras.Input((SIDE, SIDE, 1))
    x = layers.Conv2D(filters=32, kernel_size=3, activation="relu", dtype=precision)(x)
    x = layers.Conv2D(filters=64, kernel_size=3, activation="relu", dtype=precision)(x)
    x = layers.MaxPooling2D(dtype=precision)(x)
    x = layers.Dropout(rate=0.25, dtype=precision)(x)
    x = layers.Flatten(dtype=precision)(x)
    x = layers.Dense(units=128, activation="relu", dtype=precision)(x)
    x = layers.Dropout(rate=0.5, dtype=precision)(x)
    x = layers.Dense(classes)(x)
    return keras.Model(image, x, name="network")


def from_waveform(network: keras.Model) -> keras.Model:
    """The model that is exported: waveform to ``probabilities`` (batch, classes)."""
    waveform = keras.Input((None,), name="waveform")
    logits = uncompiled(network)(front_end()(waveform))
    return keras.Model(waveform, {"probabilities": ops.softmax(logits)})


@keras.saving.register_keras_serializable("tonesense")
class Magnitudes(layers.Layer):
    """The 1204 x 257 magnitude spectrogram of 7 s. A shorter clip is centred in silence."""

    def call(self, waveform: Any) -> Any:
        missing = SAMPLES - ops.shape(waveform)[1]
        waveform = ops.pad(waveform, ((0, 0), (missing // 2, missing - missing // 2)))
        count = SAMPLES // STEP
        steps = ops.reshape(waveform[:, : count * STEP], (-1, count, STEP))
        frames = ops.concatenate([steps[:, :-1], steps[:, 1:]], axis=-1)
        power, bins = hann_power(frames, *_FRAME_FACTORS)
        _, in_order = np.unique(bins, return_index=True)
        magnitudes = ops.sqrt(ops.take(power, in_order, axis=1)) * (FRAME / 2)
        return ops.reshape(magnitudes, (-1, count - 1, FRAME // 2 + 1, 1))


@keras.saving.register_keras_serializable("tonesense")
class Resizing(layers.Layer):
    """`keras.layers.Resizing(128, 128, antialias=True)`, as two matrix products, which ONNX can express."""

    def call(self, x: Any) -> Any:
        rows, columns = (self._matrix(size) for size in x.shape[1:3])
        return ops.matmul(ops.matmul(rows, x[..., 0]), columns.T)[..., None]

    @staticmethod
    def _matrix(size: int) -> np.ndarray:
        distance = np.abs((np.arange(size) + 0.5) * SIDE / size - (np.arange(SIDE)[:, None] + 0.5))
        triangles = np.maximum(0, 1 - distance)
        return (triangles / triangles.sum(axis=1, keepdims=True)).astype("float32")


@keras.saving.register_keras_serializable("tonesense")
class Scaling(layers.Layer):
    """Keep what stands out of each frequency's background, relative to the clip's peak, on a logarithmic scale."""

    def call(self, x: Any) -> Any:
        x = ops.transpose(x[..., 0], (0, 2, 1))
        x = x - self._median(x)
        x = ops.relu(x - _BACKGROUND_DEVIATIONS * self._median(ops.abs(x)))
        peak = ops.max(x, axis=(1, 2), keepdims=True) + _LEAST_PEAK
        x = ops.log(1 + _COMPRESSION * x / peak)
        return ops.transpose(x, (0, 2, 1))[..., None]

    @staticmethod
    def _median(x: Any) -> Any:
        return ops.top_k(x, SIDE // 2)[0][:, :, -1:]
