"""The front end that Keras needs to open the ``model.keras`` of a stored run, of format version 1 or 2."""

from typing import Any

import numpy as np

from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE, SILENCE, Analysis, decibels

SEMITONES = 98
_LEVEL_PAST = 40  # frames that set the local level
_LEVEL_AHEAD = (0.8, 0.6, 0.4, 0.2)  # the weights of the later ones
_OFFSET_SHARE = 1e-6
_FLOOR = 1e-7
_RISE = 2  # frames either side over which a rise in power is measured


@keras.saving.register_keras_serializable("tonesense")
class Spectrogram(layers.Layer):
    """Waveform (batch, samples) to features (batch, frames, semitones, 3 bins, 3 channels) and level (batch, frames).

    Frame ``i`` is centred on sample ``i * hop``. The channels are log power through a long window and a short one,
    and the rise in the first. All are relative to the local level, which is in dBFS.
    """

    def __init__(self, rate: int = 16_000, hop: int = 320, windows: Any = ((64, 40), (32, 20)), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.hop = hop
        self.windows = windows

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "hop": self.hop, "windows": self.windows}

    def compute_output_shape(self, shape: Any) -> Any:
        return (shape[0], None, SEMITONES, BINS_PER_SEMITONE, 3), (shape[0], None)

    def call(self, waveform: Any) -> tuple[Any, Any]:
        batch = ops.shape(waveform)[0]
        frames = ops.shape(waveform)[1] // self.hop
        waveform = waveform[:, : frames * self.hop]
        long, short = (
            Analysis(self.rate, (n1, n2), self.hop, lead=n1 * n2 // 2, semitones=SEMITONES).pitch_power(waveform)
            for n1, n2 in self.windows
        )

        hops = ops.reshape(waveform, (batch, frames, self.hop))
        total = ops.sum(long, axis=-1, keepdims=True) + _OFFSET_SHARE * ops.mean(hops * hops, axis=-1, keepdims=True)
        total = ops.pad(total, ((0, 0), (_LEVEL_PAST, len(_LEVEL_AHEAD)), (0, 0)))
        taper = np.append(np.hanning(2 * _LEVEL_PAST + 3)[1 : _LEVEL_PAST + 2], _LEVEL_AHEAD)
        level = ops.conv(total, (taper / taper.sum()).astype("float32")[:, None, None]) + SILENCE

        long, short = (ops.log(power / level + _FLOOR) / 4 + 2 for power in (long, short))
        padded = ops.pad(long, ((0, 0), (_RISE, _RISE), (0, 0)))
        rise = 2 * ops.relu(padded[:, 2 * _RISE :] - padded[:, : -2 * _RISE])
        features = ops.stack([long, short, rise], axis=-1)
        return ops.reshape(features, (batch, frames, SEMITONES, BINS_PER_SEMITONE, 3)), decibels(level[:, :, 0])
