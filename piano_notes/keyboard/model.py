"""The keyboard network: one small network, shared by all 88 keys, in two stages.

The first stage never looks ahead, and serves live listening. The second reads the first on both sides, for files.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from piano_notes.frames import DELAY, HOP, STEP
from piano_notes.keyboard import front_end, targets
from piano_notes.keyboard.front_end import SEMITONES
from piano_notes.keyboard.targets import HELD, ONSET, PEDAL, SOUNDING, VELOCITY
from shared.pitch import KEYS
from shared.training import loop
from shared.training.backend import keras, layers, ops
from shared.training.layers import Bounded, Combs, TimeConv

# Where a key reads the spectrogram, as (first, spacing, count) in semitones from it: its first twelve partials and
# some higher ones, and the notes that it could be a partial of.
PARTIALS = ((-24, 12, 7), (7, 12, 4), (28, 6, 4), (38, 4, 2), (-19, 64, 2))
RELATED_KEYS = (-36, -31, -28, -24, -19, -12, -12, -7, -5, -2, -1, 1, 2, 12, 19, 24)
POOLED = 4  # further channels, in which a key hears the whole keyboard alike
NEIGHBOURS = ((-1, 1, 3),)
BIN_CHANNELS = (32, 16)
LIVE_CHANNELS = 64
LIVE_DILATIONS = (1, 3, 2)
FILE_CHANNELS = 80
FILE_DILATIONS = (1, 2, 4, 2, 1)
_LIMIT = 8.0  # of every value between the layers, so that 8 bits can hold it
STRIDE = 2  # steps of the live stage in one of the file stage
_INTERVAL_GAIN = 0.3  # which slows the learning of the intervals' weights
_POOLED_WEIGHT = 0.04
_BRANCH_GAIN = 0.3
# Before training: onsets are rare, and a key seldom sounds.
_FIRST_OUTPUTS = np.array([-5.0, -3.0, 0.5, -3.0, 0.0], "float32")
_MIDDLE_BIN = slice(1, 2)  # the channel that has a semitone's own pitch through the long window
_LIVE_REACH = front_end.REACH + 2 * STEP * sum(LIVE_DILATIONS)
_FILE_REACH = STRIDE * STEP * sum(FILE_DILATIONS)
# Frames before and after that can change an output. Each is a whole number of its stage's steps.
CONTEXT = {"live": (_LIVE_REACH - DELAY, DELAY), "file": (_LIVE_REACH + _FILE_REACH - DELAY, _FILE_REACH + DELAY)}


@keras.saving.register_keras_serializable("tonesense")
class KeyMix(layers.Layer):
    """Let each key hear all others, channel by channel, with a weight that depends on the interval alone.

    At first a channel hears one of `RELATED_KEYS`. Any further channels hear all keys alike.
    """

    def build(self, shape: Any) -> None:
        start = np.zeros((2 * KEYS - 1, shape[-1]), "float32")
        start[KEYS - 1 + np.array(RELATED_KEYS), np.arange(len(RELATED_KEYS))] = 1
        start[:, len(RELATED_KEYS) :] = _POOLED_WEIGHT
        self.weight = self.add_weight(start.shape, "zeros", name="interval_embedding", autocast=False)
        self.start = start

    def call(self, x: Any) -> Any:
        intervals = (KEYS - 1 + np.arange(KEYS)[:, None] - np.arange(KEYS)).astype("int32")
        matrices = ops.take(ops.transpose(self.start + _INTERVAL_GAIN * self.weight), intervals, axis=1)
        mixed = ops.matmul(ops.transpose(x, (0, 3, 1, 2)), ops.cast(matrices, x.dtype))
        return ops.transpose(mixed, (0, 2, 3, 1))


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
        length = ops.shape(waveform)[1]
        step = self.frames * HOP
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


def network(precision: str = "float32") -> keras.Model:
    """Features to the logits of each stage, (batch, frames, 88, 5): onset, sounding, velocity, held, and pedal."""
    features = keras.Input((None, SEMITONES, front_end.CHANNELS))
    with loop.computing_in(precision):
        x = _rectified(Combs(units=BIN_CHANNELS[0], combs=NEIGHBOURS, keys=SEMITONES)(features))
        x = _bounded(TimeConv(units=BIN_CHANNELS[1])(x))
        combs = [_bounded(Combs(units=LIVE_CHANNELS, combs=[comb], keys=KEYS)(x)) for comb in PARTIALS]
        live = _blocks(_rectified(layers.Add()([reduce(_sum, combs[1:]), combs[0]])), LIVE_DILATIONS, causal=True)
        x = _bounded(TimeConv(FILE_CHANNELS, taps=STRIDE, stride=STRIDE)(live))
        file = _blocks(x, FILE_DILATIONS, causal=False)
    outputs = {"live": _head(live, STEP, "live"), "file": _head(file, STRIDE * STEP, "file")}
    return keras.Model(features, outputs, name="network")


def _bounded(x: Any) -> Any:
    return Bounded(-_LIMIT, _LIMIT)(x)


def _rectified(x: Any) -> Any:
    return Bounded(0, _LIMIT)(x)


def _sum(x: Any, other: Any) -> Any:
    return _bounded(layers.Add()([x, other]))


def _with_branch(x: Any, hidden: Any) -> Any:
    return _sum(x, _bounded(TimeConv(x.shape[-1], gain=_BRANCH_GAIN)(hidden)))


def _blocks(x: Any, dilations: Sequence[int], *, causal: bool) -> Any:
    """Residual blocks along time, with one across the keys between each two."""
    for number, dilation in enumerate(dilations):
        if number:
            told = _rectified(TimeConv(len(RELATED_KEYS) + POOLED)(x))
            x = _with_branch(x, _bounded(KeyMix()(told)))
        x = _with_branch(x, _rectified(TimeConv(x.shape[-1], taps=3, dilation=dilation, causal=causal)(x)))
    return x


def _head(x: Any, frames: int, stage: str) -> Any:
    x = TimeConv(len(targets.CHANNELS) * frames, gain=0.1, name=f"{stage}_head")(layers.ReLU()(x))
    return Frames(len(targets.CHANNELS))(x + np.tile(_FIRST_OUTPUTS, frames))


def _stages(network: keras.Model, frames: int) -> tuple[Any, dict[str, Any], Any, Any]:
    """An input, and by frame each stage's logits, the level (..., 1, 1) and the spectrum (..., 88, 1)."""
    waveform = keras.Input((None,), name="waveform")
    features, level = front_end.CausalSpectrogram()(WholeSteps(frames)(waveform))
    level = ops.expand_dims(ops.expand_dims(level, -1), -1)
    spectrum = features[:, :, :KEYS, _MIDDLE_BIN]
    return waveform, network(features), _each_frame(level), _each_frame(spectrum)


def _each_frame(steps: Any) -> Any:
    return Frames(1)(ops.concatenate([steps] * STEP, -1))


def for_training(network: keras.Model) -> keras.Model:
    """Waveform to the logits of the live stage, those of the file stage, and the level, side by side."""
    waveform, logits, level, spectrum = _stages(network, STRIDE * STEP)
    return keras.Model(
        waveform, layers.Concatenate()([logits["live"], logits["file"], level + ops.zeros_like(spectrum)])
    )


def from_waveform(network: keras.Model, stage: str) -> keras.Model:
    """The model that is exported. See docs/models/keyboard.md for its outputs."""
    if stage == "live":
        network = keras.Model(network.input, {stage: network.output[stage]}, name=network.name)
    waveform, logits, level, spectrum = _stages(network, STEP if stage == "live" else STRIDE * STEP)
    outputs = {
        "onset": ops.sigmoid(logits[stage][:, :, :, ONSET]),
        "sounding": ops.sigmoid(logits[stage][:, :, :, SOUNDING]),
        "velocity": logits[stage][:, :, :, VELOCITY],
        "held": ops.sigmoid(logits[stage][:, :, :, HELD]),
        "pedal": ops.sigmoid(ops.mean(logits[stage][:, :, :, PEDAL], axis=-1)),
        "level": level[:, :, 0, 0],
        "spectrum": spectrum[:, :, :, 0],
    }
    return keras.Model(waveform, outputs, name="keyboard")
