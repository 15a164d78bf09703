"""The pitch bins that the shipped models' front ends share, and the front end that stored runs were saved with."""

from typing import Any

import numpy as np

from shared.backend import keras, layers, ops
from shared.fourier import hann_power
from shared.pitch import LOWEST_KEY, frequency

RATE = 16_000
HOP = 320
SEMITONES = 98  # from A0 to just under 8 kHz
BINS_PER_SEMITONE = 3
LEVEL_PAST, LEVEL_AHEAD = 40, 4  # frames that set the local level
RISE = 2  # frames either side over which a rise in power is measured
WINDOWS = ((64, 40), (32, 20))  # 160 ms and 40 ms, each as the two factors of its length in samples
SILENCE = 1e-13  # power, so -130 dBFS


@keras.saving.register_keras_serializable("tonesense")
class Spectrogram(layers.Layer):
    """Waveform (batch, samples) to features (batch, frames, semitones, 3 bins, 3 channels) and level (batch, frames).

    Frame ``i`` is centred on sample ``i * hop``; samples past the last whole hop are ignored. The channels are log
    power through a long window and a short one, and the rise in the first. All are relative to the local level,
    so the recording's gain does not change them. That level is in dBFS.
    """

    def __init__(self, rate: int = RATE, hop: int = HOP, windows: Any = WINDOWS, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate, self.hop, self.windows = rate, hop, windows

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate, "hop": self.hop, "windows": self.windows}

    def compute_output_shape(self, shape: Any) -> Any:
        return (shape[0], None, SEMITONES, BINS_PER_SEMITONE, 3), (shape[0], None)

    def call(self, waveform: Any) -> tuple[Any, Any]:
        batch, frames = ops.shape(waveform)[0], ops.shape(waveform)[1] // self.hop
        hops = ops.reshape(waveform[:, : frames * self.hop], (batch, frames, self.hop))
        bins = SEMITONES * BINS_PER_SEMITONE
        long, short = (ops.reshape(self._power(hops, *factors), (batch, frames, bins)) for factors in self.windows)

        taper = np.concatenate([np.hanning(2 * LEVEL_PAST + 3)[1 : LEVEL_PAST + 2], np.linspace(0.8, 0.2, LEVEL_AHEAD)])
        # The second term keeps the rounding error of a bare DC offset from being raised to full level.
        total = ops.sum(long, axis=-1, keepdims=True) + 1e-6 * ops.mean(hops * hops, axis=-1, keepdims=True)
        total = ops.pad(total, ((0, 0), (LEVEL_PAST, LEVEL_AHEAD), (0, 0)))
        level = ops.conv(total, (taper / taper.sum()).astype("float32")[:, None, None]) + SILENCE

        long, short = (ops.log(power / level + 1e-7) / 4 + 2 for power in (long, short))
        padded = ops.pad(long, ((0, 0), (RISE, RISE), (0, 0)))
        rise = 2 * ops.relu(padded[:, 2 * RISE :] - padded[:, : -2 * RISE])
        features = ops.stack([long, short, rise], axis=-1)
        features = ops.reshape(features, (batch, frames, SEMITONES, BINS_PER_SEMITONE, 3))
        return features, ops.log(level[:, :, 0]) * float(10 / np.log(10))

    def _power(self, hops: Any, n1: int, n2: int) -> Any:
        """Power per frame and pitch bin, shape (batch * frames, bins)."""
        size, span, frames = n1 * n2, n1 * n2 // self.hop, ops.shape(hops)[1]
        padded = ops.pad(hops, ((0, 0), (span // 2, span // 2), (0, 0)))
        power, bins = hann_power(ops.concatenate([padded[:, i : i + frames] for i in range(span)], axis=-1), n1, n2)
        return ops.matmul(power, pitch_bank(bins, size, self.rate))


def pitch_bank(bins: np.ndarray, size: int, rate: int, semitones: int = SEMITONES) -> np.ndarray:
    """Weights from `hann_power`'s columns to pitch bins. They interpolate in the bass, and add up the treble."""
    centres = frequency(LOWEST_KEY + (np.arange(semitones * BINS_PER_SEMITONE) - 1) / BINS_PER_SEMITONE)[:, None]
    step = rate / size
    widths = np.maximum(centres * (2 ** (1 / 12 / BINS_PER_SEMITONE) - 1), step)
    weights = np.maximum(0, 1 - np.abs(np.arange(size // 2 + 1) * step - centres) / widths)
    weights[:, :2] = 0  # a DC offset lands here
    return (weights[:, bins] / np.bincount(bins)[bins]).T.astype("float32")
