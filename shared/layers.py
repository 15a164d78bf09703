"""Layers that both shipped models use."""

from collections.abc import Sequence
from typing import Any

from shared.backend import keras, layers, ops, tf


@keras.saving.register_keras_serializable("tonesense")
class TimeConv(layers.Layer):
    """Convolution along time of (batch, frames, keys, channels), the same for every key.

    The kernel is stored as a matrix, because `keras.optimizers.Muon` leaves every other shape to Adam.
    """

    def __init__(self, units: int, taps: int = 1, dilation: int = 1, gain: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.settings = {"units": units, "taps": taps, "dilation": dilation, "gain": gain}
        self.units, self.taps, self.dilation, self.gain = units, taps, dilation, gain

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self.settings}

    def build(self, shape: Any) -> None:
        initializer = keras.initializers.VarianceScaling(self.gain**2)
        self.kernel = self.add_weight((self.taps * shape[-1], self.units), initializer, name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, x: Any, training: bool = False) -> Any:
        kernel = ops.reshape(self.kernel, (self.taps, 1, -1, self.units))
        if not training and keras.backend.backend() == "tensorflow":
            # ops.conv dilates by reshaping, which has a gradient on every CPU but exports as a slow graph.
            padding = [[0, 0], [self.taps // 2 * self.dilation] * 2, [0, 0], [0, 0]]
            return tf.nn.conv2d(x, kernel, 1, padding, dilations=(self.dilation, 1)) + self.bias
        return ops.conv(x, kernel, padding="same", dilation_rate=(self.dilation, 1)) + self.bias


@keras.saving.register_keras_serializable("tonesense")
class HarmonicStack(layers.Layer):
    """Give each of the lowest ``keys`` semitones the spectrogram at fixed distances from it, in semitones.

    (batch, frames, semitones, bins, channels) becomes (batch, frames, keys, offsets * bins * channels).
    """

    def __init__(self, offsets: Sequence[int], keys: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.offsets, self.keys = tuple(offsets), keys

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "offsets": self.offsets, "keys": self.keys}

    def call(self, x: Any) -> Any:
        batch, frames, semitones, bins, channels = ops.shape(x)
        below, above = -min(self.offsets), max(0, self.keys + max(self.offsets) - semitones)
        # Stacked channels first, which is how ONNX convolves: the last transpose cancels in the export.
        x = ops.transpose(ops.reshape(x, (batch, frames, semitones, bins * channels)), (0, 3, 1, 2))
        x = ops.pad(x, ((0, 0), (0, 0), (0, 0), (below, above)))
        x = ops.concatenate([x[..., below + offset : below + offset + self.keys] for offset in self.offsets], axis=1)
        return ops.transpose(x, (0, 2, 3, 1))


@keras.saving.register_keras_serializable("tonesense")
class KeyBias(layers.Layer):
    """Add a learned vector per key, so that a shared network knows the register."""

    def build(self, shape: Any) -> None:
        self.bias = self.add_weight(tuple(shape[2:]), "zeros", name="embedding")

    def call(self, x: Any) -> Any:
        return x + self.bias


def residual(x: Any, dilation: int, *, dropout: float = 0.0) -> Any:
    """Add to ``x`` what three frames, ``dilation`` apart, say together."""
    hidden = layers.ReLU()(TimeConv(x.shape[-1], taps=3, dilation=dilation)(x))
    hidden = layers.Dropout(dropout)(hidden) if dropout else hidden
    return x + TimeConv(x.shape[-1], gain=0.5)(hidden)


def uncompiled(network: keras.Model) -> keras.Model:
    """The same layers and weights without the optimiser and loss, which a saved model should not carry."""
    return keras.Model(network.input, network.output, name=network.name)
