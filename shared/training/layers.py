"""Layers that both shipped models use."""

from collections.abc import Sequence
from typing import Any

from shared.training import stored  # noqa: F401 (registers the front end of stored runs)
from shared.training.backend import ON_TENSORFLOW, keras, layers, ops, tf
from shared.training.convolution import convolve

_BYTE_VALUES = 256


@keras.saving.register_keras_serializable("tonesense")
class Bounded(layers.Layer):
    """Clip to a range. Training also rounds to 8 bits, as the export will, so that the network learns to bear it."""

    def __init__(self, low: float, high: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.low = low
        self.high = high

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "low": self.low, "high": self.high}

    def compute_output_shape(self, shape: Any) -> Any:
        return shape

    def call(self, x: Any, training: bool = False) -> Any:
        if not training:
            return ops.clip(x, self.low, self.high)
        if ON_TENSORFLOW and x.dtype == "float32":  # one operation in place of seven
            return tf.quantization.fake_quant_with_min_max_args(x, self.low, self.high)
        clipped = ops.clip(x, self.low, self.high)
        step = (self.high - self.low) / _BYTE_VALUES
        return clipped + ops.stop_gradient(ops.round(clipped / step) * step - clipped)


@keras.saving.register_keras_serializable("tonesense")
class TimeConv(layers.Layer):
    """Convolution along time of (batch, frames, keys, channels), the same for every key.

    The kernel is stored as a matrix, because `keras.optimizers.Muon` leaves every other shape to Adam.

    Args:
        units: Output channels.
        taps: Frames that are read,
        dilation: so many frames apart.
        gain: The size of the first weights, beside the usual.
        stride: Input frames for each output frame.
        causal: Read no later frames.
    """

    def __init__(
        self,
        units: int,
        taps: int = 1,
        dilation: int = 1,
        gain: float = 1.0,
        stride: int = 1,
        causal: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.taps = taps
        self.dilation = dilation
        self.gain = gain
        self.stride = stride
        self.causal = causal

    def get_config(self) -> dict[str, Any]:
        names = "units", "taps", "dilation", "gain", "stride", "causal"
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}

    def build(self, shape: Any) -> None:
        initializer = keras.initializers.VarianceScaling(self.gain**2)
        self.kernel = self.add_weight((self.taps * shape[-1], self.units), initializer, name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def compute_output_shape(self, shape: Any) -> Any:
        batch, frames, keys, _ = shape
        return batch, None if frames is None else frames // self.stride, keys, self.units

    def call(self, x: Any, training: bool = False) -> Any:
        kernel = ops.reshape(self.kernel, (self.taps, 1, -1, self.units))
        reach = (self.taps - self.stride) * self.dilation
        padding = (reach, 0) if self.causal else (reach // 2, reach // 2)
        return convolve(x, kernel, (self.dilation, 1), training, padding=padding, stride=self.stride) + self.bias


@keras.saving.register_keras_serializable("tonesense")
class PlaneConv(layers.Layer):
    """`keras.layers.Conv2D` with "same" padding, whose kernel is stored as a matrix like that of `TimeConv`."""

    def __init__(self, units: int, size: Sequence[int], strides: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.size = tuple(size)
        self.strides = tuple(strides)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "size": self.size, "strides": self.strides}

    def build(self, shape: Any) -> None:
        rows = self.size[0] * self.size[1] * shape[-1]
        self.kernel = self.add_weight((rows, self.units), "he_normal", name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, x: Any) -> Any:
        kernel = ops.reshape(self.kernel, (*self.size, -1, self.units))
        return ops.conv(x, kernel, self.strides, padding="same") + self.bias


@keras.saving.register_keras_serializable("tonesense")
class Combs(layers.Layer):
    """Each of the lowest ``keys`` semitones of (batch, frames, semitones, channels) weighs others at fixed distances.

    A comb is (first, spacing, count), in semitones from the key.
    """

    def __init__(self, units: int, combs: Sequence[Sequence[int]], keys: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.combs = tuple(map(tuple, combs))
        self.keys = keys

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "combs": self.combs, "keys": self.keys}

    def build(self, shape: Any) -> None:
        rows = sum(count for _, _, count in self.combs) * shape[-1]
        self.kernel = self.add_weight((rows, self.units), keras.initializers.VarianceScaling(), name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def compute_output_shape(self, shape: Any) -> Any:
        return *shape[:2], self.keys, self.units

    def call(self, x: Any, training: bool = False) -> Any:
        kernel = ops.reshape(self.kernel, (1, -1, x.shape[-1], self.units))
        total = self.bias
        used = 0  # taps of the kernel
        for first, spacing, count in self.combs:
            end = first + spacing * (count - 1) + self.keys
            margins = max(0, -first), max(0, end - x.shape[2])
            part = x[:, :, first:] if first > 0 else x
            taps = kernel[:, used : used + count]
            total = convolve(part, taps, (1, spacing), training, margins=margins) + total
            used += count
        return total


@keras.saving.register_keras_serializable("tonesense")
class HarmonicStack(layers.Layer):
    """Give each of the lowest ``keys`` semitones the spectrogram at fixed distances from it, in semitones.

    (batch, frames, semitones, bins, channels) becomes (batch, frames, keys, offsets * bins * channels).
    """

    def __init__(self, offsets: Sequence[int], keys: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.offsets = tuple(offsets)
        self.keys = keys

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "offsets": self.offsets, "keys": self.keys}

    def call(self, x: Any) -> Any:
        batch, frames, semitones, bins, channels = ops.shape(x)
        below = -min(self.offsets)
        above = max(0, self.keys + max(self.offsets) - semitones)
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


def residual(x: Any, dilation: int, *, dropout: float = 0.0, causal: bool = False) -> Any:
    """Add to ``x``, shape (batch, frames, keys, channels), what three frames, ``dilation`` apart, say together."""
    hidden = layers.ReLU()(TimeConv(x.shape[-1], taps=3, dilation=dilation, causal=causal)(x))
    if dropout:
        hidden = layers.Dropout(dropout)(hidden)
    return x + TimeConv(x.shape[-1], gain=0.5)(hidden)


def uncompiled(network: keras.Model) -> keras.Model:
    """The same layers and weights without the optimiser and loss, which a saved model should not carry."""
    return keras.Model(network.input, network.output, name=network.name)
