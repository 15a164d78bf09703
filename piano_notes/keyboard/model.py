"""The keyboard network: one small network, shared by all 88 keys."""

from typing import Any

import numpy as np

from shared.backend import keras, layers, ops
from shared.layers import HarmonicStack, KeyBias, TimeConv, residual, uncompiled
from shared.pitch import KEYS
from shared.spectrogram import BINS_PER_SEMITONE, LEVEL_AHEAD, LEVEL_PAST, RISE, SEMITONES, Spectrogram

# Semitones from a key: the notes that it could be a partial of, its neighbours, and its first twelve partials.
OFFSETS = (-24, -19, -12, -1, 0, 1, 7, 12, 19, 24, 28, 31, 34, 36, 38, 40, 42, 43)
RELATED_KEYS = (-36, -31, -28, -24, -19, -12, -12, -7, -5, -2, -1, 1, 2, 12, 19, 24)
CHANNELS = 48
DILATIONS = (1, 2, 4, 8, 1)
_REACH = sum(DILATIONS) + RISE + 4  # the last term is half the long window
CONTEXT = (_REACH + LEVEL_PAST, _REACH + LEVEL_AHEAD)  # frames before and after that can change an output


@keras.saving.register_keras_serializable("tonesense")
class KeyMix(layers.Layer):
    """Let each key hear all others, channel by channel, with a weight that depends on the interval alone."""

    def build(self, shape: Any) -> None:
        start = np.zeros((2 * KEYS - 1, len(RELATED_KEYS)), "float32")
        start[KEYS - 1 + np.array(RELATED_KEYS), np.arange(len(RELATED_KEYS))] = 1
        self.weight = self.add_weight(start.shape, "zeros", name="interval_embedding")
        self.start = start

    def call(self, x: Any) -> Any:
        intervals = KEYS - 1 + np.arange(KEYS)[:, None] - np.arange(KEYS)
        matrices = ops.take(ops.transpose(self.start + 0.3 * self.weight), intervals, axis=1)
        return ops.transpose(ops.matmul(ops.transpose(x, (0, 3, 1, 2)), matrices), (0, 2, 3, 1))


def network() -> keras.Model:
    """Features to (batch, frames, 88, 3): onset logit, sounding logit, and velocity / 127 less the level's share."""
    features = keras.Input((None, SEMITONES, BINS_PER_SEMITONE, 3))
    x = HarmonicStack(OFFSETS, KEYS)(features)
    x = layers.ReLU()(KeyBias()(TimeConv(CHANNELS)(x)))
    for dilation in DILATIONS[:-1]:
        x = residual(x, dilation)
        others = KeyMix()(layers.ReLU()(TimeConv(len(RELATED_KEYS))(x)))
        x = x + TimeConv(CHANNELS, gain=0.3)(others)
    x = layers.ReLU()(TimeConv(CHANNELS, taps=3, dilation=DILATIONS[-1])(x))
    x = TimeConv(3, gain=0.1, name="head")(x) + np.array([-5.0, -3.0, 0.5], "float32")
    return keras.Model(features, x, name="network")


def from_waveform(network: keras.Model) -> keras.Model:
    """The model that is exported. See docs/models/keyboard.md for its outputs."""
    waveform = keras.Input((None,), name="waveform")
    features, level = Spectrogram()(waveform)
    x = uncompiled(network)(features)
    outputs = {
        "onset": ops.sigmoid(x[:, :, :, 0]),
        "sounding": ops.sigmoid(x[:, :, :, 1]),
        "velocity": x[:, :, :, 2],
        "level": level,
        "spectrum": features[:, :, :KEYS, 1, 0],
    }
    return keras.Model(waveform, outputs, name="keyboard")
