"""The keyboard network: one small network, shared by all 88 keys, in two stages.

The first stage never looks ahead, and serves live listening. The second reads the first on both sides, for files.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from piano_notes.keyboard import front_end
from piano_notes.keyboard.timing import DELAY, HOP, STEP
from shared.backend import keras, layers, ops
from shared.layers import Combs, TimeConv, residual
from shared.pitch import KEYS
from shared.spectrogram import SEMITONES

# Where a key reads the spectrogram, as (first, spacing, count) in semitones from it: its first twelve partials and
# some higher ones, and the notes that it could be a partial of.
PARTIALS = ((-24, 12, 7), (7, 12, 4), (28, 6, 4), (38, 4, 2), (-19, 64, 2))
RELATED_KEYS = (-36, -31, -28, -24, -19, -12, -12, -7, -5, -2, -1, 1, 2, 12, 19, 24)
LIVE_CHANNELS, LIVE_DILATIONS = 64, (1, 3, 2)
FILE_CHANNELS, FILE_DILATIONS = 80, (1, 2, 4, 2, 1)
STRIDE = 2  # steps of the live stage in one of the file stage
_LIVE_REACH = front_end.REACH + 2 * STEP * sum(LIVE_DILATIONS)
_FILE_REACH = STRIDE * STEP * sum(FILE_DILATIONS)
# Frames before and after that can change an output. Each is a whole number of its stage's steps.
CONTEXT = {"live": (_LIVE_REACH - DELAY, DELAY), "file": (_LIVE_REACH + _FILE_REACH - DELAY, _FILE_REACH + DELAY)}


@keras.saving.register_keras_serializable("tonesense")
class KeyMix(layers.Layer):
    """Let each key hear all others, channel by channel, with a weight that depends on the interval alone."""

    def build(self, shape: Any) -> None:
        start = np.zeros((2 * KEYS - 1, len(RELATED_KEYS)), "float32")
        start[KEYS - 1 + np.array(RELATED_KEYS), np.arange(len(RELATED_KEYS))] = 1
        self.weight = self.add_weight(start.shape, "zeros", name="interval_embedding")
        self.start = start

    def call(self, x: Any) -> Any:
        intervals = (KEYS - 1 + np.arange(KEYS)[:, None] - np.arange(KEYS)).astype("int32")
        matrices = ops.take(ops.transpose(self.start + 0.3 * self.weight), intervals, axis=1)
        return ops.transpose(ops.matmul(ops.transpose(x, (0, 3, 1, 2)), matrices), (0, 2, 3, 1))


@keras.saving.register_keras_serializable("tonesense")
class WholeSteps(layers.Layer):
    """Follow a waveform with the silence that the network needs to give its last frame."""

    def __init__(self, frames: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.frames = frames

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "frames": self.frames}

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], None

    def call(self, waveform: Any) -> Any:
        length, step = ops.shape(waveform)[1], self.frames * HOP
        whole = (length + DELAY * HOP + step - 1) // step * step
        return ops.pad(waveform, ((0, 0), (0, DELAY * HOP + step)))[:, :whole]


@keras.saving.register_keras_serializable("tonesense")
class Frames(layers.Layer):
    """(batch, steps, keys, frames in a step * values) to (batch, frames, keys, values), with the delay taken out."""

    def __init__(self, values: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.values = values

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "values": self.values}

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], None, shape[2], self.values

    def call(self, x: Any) -> Any:
        batch, steps, keys, size = ops.shape(x)
        x = ops.transpose(ops.reshape(x, (batch, steps, keys, size // self.values, self.values)), (0, 1, 3, 2, 4))
        return ops.reshape(x, (batch, -1, keys, self.values))[:, DELAY:]


def network() -> keras.Model:
    """Features to the logits of each stage, (batch, frames, 88, 3): onset, sounding, and velocity."""
    features = keras.Input((None, SEMITONES, front_end.CHANNELS))
    x = layers.ReLU()(Combs(32, [(-1, 1, 3)], SEMITONES)(features))
    x = layers.ReLU()(Combs(LIVE_CHANNELS, PARTIALS, KEYS)(TimeConv(16)(x)))
    x = _blocks(x, LIVE_DILATIONS, causal=True)
    live = _head(x, STEP, "live")
    x = TimeConv(FILE_CHANNELS, taps=STRIDE, stride=STRIDE)(x)
    x = _blocks(x, FILE_DILATIONS, causal=False)
    return keras.Model(features, {"live": live, "file": _head(x, STRIDE * STEP, "file")}, name="network")


def _blocks(x: Any, dilations: Sequence[int], *, causal: bool) -> Any:
    x = residual(x, dilations[0], causal=causal)
    for dilation in dilations[1:]:
        others = KeyMix()(layers.ReLU()(TimeConv(len(RELATED_KEYS))(x)))
        x = residual(x + TimeConv(x.shape[-1], gain=0.3)(others), dilation, causal=causal)
    return x


def _head(x: Any, frames: int, stage: str) -> Any:
    x = TimeConv(3 * frames, gain=0.1, name=f"{stage}_head")(layers.ReLU()(x))
    return Frames(3)(x) + np.array([-5.0, -3.0, 0.5], "float32")


def _heard(network: keras.Model, frames: int) -> tuple[Any, dict[str, Any], Any, Any]:
    """An input, and by frame each stage's logits, the level (..., 1, 1) and the spectrum (..., 88, 1)."""
    waveform = keras.Input((None,), name="waveform")
    features, level = front_end.CausalSpectrogram()(WholeSteps(frames)(waveform))
    level, spectrum = ops.expand_dims(ops.expand_dims(level, -1), -1), features[:, :, :KEYS, 1:2]
    return waveform, network(features), *(Frames(1)(ops.concatenate([x] * STEP, -1)) for x in (level, spectrum))


def for_training(network: keras.Model) -> keras.Model:
    """Waveform to each stage's logits, with the level as a fourth value."""
    waveform, logits, level, spectrum = _heard(network, STRIDE * STEP)
    level = level + ops.zeros_like(spectrum)
    return keras.Model(waveform, {s: layers.Concatenate(name=s)([x, level]) for s, x in logits.items()})


def from_waveform(network: keras.Model, stage: str) -> keras.Model:
    """The model that is exported. See docs/models/keyboard.md for its outputs."""
    if stage == "live":
        network = keras.Model(network.input, {stage: network.output[stage]}, name=network.name)
    waveform, logits, level, spectrum = _heard(network, STEP if stage == "live" else STRIDE * STEP)
    outputs = {
        "onset": ops.sigmoid(logits[stage][:, :, :, 0]),
        "sounding": ops.sigmoid(logits[stage][:, :, :, 1]),
        "velocity": logits[stage][:, :, :, 2],
        "level": level[:, :, 0, 0],
        "spectrum": spectrum[:, :, :, 0],
    }
    return keras.Model(waveform, outputs, name="keyboard")
