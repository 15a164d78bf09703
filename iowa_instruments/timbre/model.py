"""The timbre network: two kinds of member, whose logits are averaged, and a small network that finds the pitch.

A *spectrum* member reads the spectrogram as a picture, and so sees formants and noise where they lie. A *partials*
member reads it from the pitch upwards, and so sees each harmonic as the same input on every note.
"""

from typing import Any

import numpy as np

from iowa_instruments.timbre import stored  # noqa: F401 (registers a layer of stored runs)
from iowa_instruments.timbre.front_end import BINS, CHANNELS, HOP, SEMITONES, STEP, PowerSpectra, RelativeLog
from iowa_instruments.timbre.partials import PITCH_BINS, PartialReader, likeliest
from shared.pitch import KEYS
from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE
from shared.training.layers import HarmonicStack, KeyBias, PlaneConv, TimeConv, residual, uncompiled

# After a member's logit for each label: an instrument plays, a note starts, a piano accompanies, the vote's weight.
PRESENT, ONSET, ACCOMPANIED, VOTE = EXTRA_LOGITS = range(-4, 0)
STRIDE = 2 * STEP  # frames in a step of a spectrum member
CONTEXT = (68, 68)  # frames before and after that can change an output; a multiple of STRIDE

_PITCH_OFFSETS = (-19, -12, -5, -1, 0, 1, 7, 12, 16, 19, 24, 28, 31, 34, 36, 38, 40)  # semitones from the key
_HEAD_REACH = 20  # frames either side
_SAME_NOTE = 1.1  # semitones from a key, within which the bins give its cents
_LEAST_VOTE = 0.02  # so that training cannot silence a frame altogether


def network(classes: int, *, members: int) -> keras.Model:
    """Power (batch, steps, bins, 3) to logits, with ``members`` of each kind.

    They are ``pitch`` (batch, steps, 264 bins) and ``instrument`` (batch, frames, members, classes + 4).
    """
    power = keras.Input((None, BINS, CHANNELS))
    features = RelativeLog()(power)
    pitch = _pitch(features)
    partials = PartialReader()(features, pitch)
    logits = [_spectrum_member(features, classes, name=f"head_spectrum_{i}") for i in range(members)]
    logits += [_partials_member(partials, classes, name=f"head_partials_{i}") for i in range(members)]
    return keras.Model(power, {"instrument": ops.concatenate(logits, axis=2), "pitch": pitch}, name="network")


def _pitch(features: Any) -> Any:
    x = layers.Reshape((-1, SEMITONES, BINS_PER_SEMITONE, 1))(features[..., 0])
    x = HarmonicStack(_PITCH_OFFSETS, KEYS)(x)
    x = TimeConv(units=16, name="pitch_partials")(x)
    x = layers.ReLU()(KeyBias(name="pitch_register")(x))
    for dilation in (1, 4):
        hidden = layers.ReLU()(TimeConv(units=16, taps=3, dilation=dilation, name=f"pitch_time_{dilation}")(x))
        x = x + TimeConv(units=16, gain=0.5, name=f"pitch_mix_{dilation}")(hidden)
    x = TimeConv(BINS_PER_SEMITONE, name="pitch_head")(x)
    return layers.Reshape((-1, PITCH_BINS))(x)


def _spectrum_member(features: Any, classes: int, *, name: str) -> Any:
    x = PlaneConv(units=16, size=(3, 5), strides=(1, BINS_PER_SEMITONE))(features)
    x = layers.ReLU()(KeyBias()(x))  # tells each semitone where it lies
    x = layers.ReLU()(PlaneConv(units=32, size=(3, 3), strides=(STRIDE // STEP, 2))(x))
    x = layers.ReLU()(PlaneConv(units=64, size=(3, 3), strides=(1, 2))(x))
    x = layers.ReLU()(PlaneConv(units=64, size=(3, 3), strides=(1, 2))(x))
    x = layers.Reshape((-1, 1, x.shape[2] * x.shape[3]))(x)
    x = layers.ReLU()(TimeConv(units=160)(layers.Dropout(rate=0.1)(x)))
    x = residual(x, dilation=2, dropout=0.1)
    return _head(x, classes, frames=STRIDE, name=name)


def _partials_member(partials: Any, classes: int, *, name: str) -> Any:
    x = layers.Dropout(rate=0.05, noise_shape=(None, 1, 1, None))(partials)
    x = layers.ReLU()(TimeConv(units=128)(x))
    for dilation in (1, 2, 4):
        x = residual(x, dilation, dropout=0.1)
    return _head(x, classes, frames=STEP, name=name)


def _head(x: Any, classes: int, *, frames: int, name: str) -> Any:
    """Logits for the ``frames`` of each step, from its own features and the strongest within 0.4 s."""
    reach = _HEAD_REACH // frames
    x = layers.ReLU()(x)
    nearby = layers.MaxPooling2D((2 * reach + 1, 1), strides=1, padding="same")(x)
    x = layers.Dropout(rate=0.15)(layers.Concatenate()([x, nearby]))
    labels = layers.UpSampling2D((frames, 1))(TimeConv(classes, gain=0.1, name=f"{name}_labels")(x))
    extra = TimeConv(frames * len(EXTRA_LOGITS), gain=0.1, name=f"{name}_extra")(x)
    return layers.Concatenate()([labels, layers.Reshape((-1, 1, len(EXTRA_LOGITS)))(extra)])


def vote_weight(logit: Any) -> Any:
    """How much a frame counts when its note is named. An attack says more than a steady tone."""
    return ops.sigmoid(logit) + _LEAST_VOTE


@keras.saving.register_keras_serializable("tonesense")
class Timbre(layers.Layer):
    """Run a `network` on a waveform of any length, and give its outputs as probabilities for each frame."""

    def __init__(self, network: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.network = network
        self.spectra = PowerSpectra()

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "network": keras.saving.serialize_keras_object(self.network)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Timbre:
        return cls(**{**config, "network": keras.saving.deserialize_keras_object(config["network"])})

    def build(self, shape: Any) -> None:
        self.spectra.build(shape)

    def call(self, waveform: Any) -> dict[str, Any]:
        samples = ops.shape(waveform)[1]
        whole_steps = ops.pad(waveform, ((0, 0), (0, STRIDE * HOP - samples % (STRIDE * HOP))))
        power = self.spectra(whole_steps)
        amplitude = ops.sqrt(ops.sum(power[..., 0], axis=-1, keepdims=True))
        logits = self.network(power)
        mean = ops.mean(logits["instrument"], axis=2)
        present = ops.sigmoid(mean[:, :, PRESENT, None])
        labels = ops.softmax(mean[:, :, : -len(EXTRA_LOGITS)])
        keys, cents = _keys_and_cents(ops.softmax(logits["pitch"]))
        outputs = {
            "instrument": ops.concatenate([labels * present, 1 - present], axis=-1),
            "weight": vote_weight(mean[:, :, VOTE]) * _each_frame(amplitude)[:, :, 0],
            "onset": ops.sigmoid(mean[:, :, ONSET]),
            "accompanied": ops.sigmoid(mean[:, :, ACCOMPANIED]),
            "pitch": _each_frame(keys),
            "cents": _each_frame(cents)[:, :, 0],
        }
        return {name: value[:, : samples // HOP] for name, value in outputs.items()}


def _keys_and_cents(bins: Any) -> tuple[Any, Any]:
    """From each pitch bin's probability: each key's, and how far above the likeliest key the bins near it centre."""
    keys = ops.sum(ops.reshape(bins, (ops.shape(bins)[0], -1, KEYS, BINS_PER_SEMITONE)), axis=-1)
    places = (np.arange(PITCH_BINS, dtype="float32") - 1) / BINS_PER_SEMITONE
    semitones = places - ops.cast(likeliest(keys), "float32")
    near = bins * ops.cast(ops.abs(semitones) < _SAME_NOTE, "float32")
    return keys, 100 * ops.sum(near * semitones, axis=-1, keepdims=True) / ops.sum(near, axis=-1, keepdims=True)


def _each_frame(steps: Any) -> Any:
    """(batch, steps, values) to (batch, frames, values)."""
    return ops.reshape(ops.concatenate([steps] * STEP, axis=-1), (ops.shape(steps)[0], -1, steps.shape[-1]))


def from_waveform(network: keras.Model) -> keras.Model:
    """The model that is exported, without the optimiser. docs/models/timbre.md lists its outputs."""
    waveform = keras.Input((None,), name="waveform")
    return keras.Model(waveform, Timbre(uncompiled(network), name="frames")(waveform), name="timbre")
