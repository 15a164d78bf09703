"""The timbre network: find the pitch, then read the spectrum relative to it."""

from typing import Any

import numpy as np

from shared.backend import keras, layers, ops
from shared.layers import HarmonicStack, KeyBias, TimeConv, residual, uncompiled
from shared.pitch import KEYS
from shared.spectrogram import BINS_PER_SEMITONE, LEVEL_AHEAD, LEVEL_PAST, RISE, SEMITONES, Spectrogram

PITCH_OFFSETS = (-19, -12, -5, -1, 0, 1, 7, 12, 16, 19, 24, 28, 31, 34, 36, 38, 40)
PITCH_DILATION = 3
DILATIONS = (1, 2, 4, 8, 12)
CHANNELS = 96
MEMBERS = 3
VOTE, ONSET = -2, -1  # the last two of a member's logits
PARTIALS = 20
_REACH = 1 + PITCH_DILATION + sum(DILATIONS) + RISE + 4  # the last term is half the long window
CONTEXT = (_REACH + LEVEL_PAST, _REACH + LEVEL_AHEAD)  # frames before and after that can change an output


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


def network(classes: int) -> keras.Model:
    """Features to logits: ``pitch`` (batch, frames, 88) and ``instrument`` (batch, frames, members, classes + 3).

    The last three are "no instrument", the weight of the frame's vote (an attack says more than a steady tone), and
    the start of a note. The members are trained side by side, and their mean is steadier than any one.
    """
    features = keras.Input((None, SEMITONES, BINS_PER_SEMITONE, 3))
    x = HarmonicStack(PITCH_OFFSETS, KEYS)(features[:, :, :, :, :1])
    x = layers.ReLU()(KeyBias(name="pitch_register")(TimeConv(16, name="pitch_partials")(x)))
    x = x + TimeConv(16, gain=0.5, name="pitch_mix")(
        layers.ReLU()(TimeConv(16, 3, PITCH_DILATION, name="pitch_time")(x))
    )
    pitch = TimeConv(1, taps=3, name="pitch_head")(x)[:, :, :, 0]
    partials = Partials()(features, pitch)
    members = [_member(partials, classes, number) for number in range(MEMBERS)]
    return keras.Model(features, {"instrument": ops.concatenate(members, axis=2), "pitch": pitch}, name="network")


def _member(partials: Any, classes: int, number: int) -> Any:
    x = layers.ReLU()(TimeConv(CHANNELS)(layers.Dropout(0.05, noise_shape=(None, 1, 1, None))(partials)))
    for dilation in DILATIONS:
        x = residual(x, dilation, dropout=0.1)
    x = layers.Dropout(0.1)(layers.ReLU()(x))
    return TimeConv(classes + 3, gain=0.1, name=f"head_{number}")(x)


def from_waveform(network: keras.Model) -> keras.Model:
    """The model that is exported. See docs/models/timbre.md for its outputs."""
    waveform = keras.Input((None,), name="waveform")
    features, _ = Spectrogram()(waveform)
    logits = uncompiled(network)(features)
    mean = ops.mean(logits["instrument"], axis=2)
    outputs = {
        "instrument": ops.softmax(mean[:, :, :VOTE]),
        "weight": ops.sigmoid(mean[:, :, VOTE]),
        "onset": ops.sigmoid(mean[:, :, ONSET]),
        "pitch": ops.softmax(logits["pitch"]),
    }
    return keras.Model(waveform, outputs, name="timbre")
