"""What the timbre network hears: power at three bins a semitone, through a long window and a short one."""

from typing import Any

import numpy as np

from shared.backend import keras, layers, ops
from shared.fourier import hann_power
from shared.pitch import LOWEST_KEY, frequency
from shared.spectrogram import BINS_PER_SEMITONE, SILENCE, pitch_bank

RATE = 32_000
HOP = 640  # samples in a frame, 20 ms
STEP = 2  # frames that the network takes at a time
SEMITONES = 110  # from A0 to 15.8 kHz
BINS = SEMITONES * BINS_PER_SEMITONE
CHANNELS = 1 + STEP  # the long window, and the short one at each frame of the step
HERTZ = frequency(LOWEST_KEY + (np.arange(BINS) - 1) / BINS_PER_SEMITONE).astype(np.float32)  # of each bin
LEVEL_STEPS = 8  # either side, within which the loudest step sets the level

_LONG = (32, 128)  # 128 ms, as the two factors of its length in samples
_SHORT = (32, 32)  # 32 ms
_LONG_SEMITONES = 86  # up to 4 kHz. Above that, the short window resolves the bins as well
_FLOOR = 1e-8  # power beside the level, so -80 dB


@keras.saving.register_keras_serializable("tonesense")
class PowerSpectra(layers.Layer):
    """Waveform (batch, whole steps of samples) to power (batch, steps, 330 bins, 3 channels).

    Frame ``i`` is centred on sample ``i * HOP``, and the long window midway between the two frames of its step.
    """

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], None, BINS, CHANNELS

    def call(self, waveform: Any) -> Any:
        short = _pitch_power(waveform, _SHORT, hop=HOP, centre=0, semitones=SEMITONES)
        long = _pitch_power(waveform, _LONG, hop=STEP * HOP, centre=HOP // 2, semitones=_LONG_SEMITONES)
        short = ops.reshape(short, (ops.shape(waveform)[0], -1, STEP, BINS))
        treble = ops.mean(short[..., _LONG_SEMITONES * BINS_PER_SEMITONE :], axis=2)
        long = ops.concatenate([long, treble], axis=-1)
        return ops.transpose(ops.concatenate([long[:, :, None], short], axis=2), (0, 1, 3, 2))


def _pitch_power(waveform: Any, factors: tuple[int, int], *, hop: int, centre: int, semitones: int) -> Any:
    """Power (batch, windows, bins) of windows that are centred on sample ``centre`` of each hop."""
    size = factors[0] * factors[1]
    batch = ops.shape(waveform)[0]
    count = ops.shape(waveform)[1] // hop
    span = -(-size // hop)  # hops that a window reaches over
    before = size // 2 - centre
    hops = ops.reshape(ops.pad(waveform, ((0, 0), (before, span * hop - before))), (batch, count + span, hop))
    windows = ops.concatenate([hops[:, i : i + count, : size - i * hop] for i in range(span)], axis=-1)
    highest_bin = int(frequency(LOWEST_KEY + semitones) * size / RATE)
    power, bins = hann_power(windows, *factors, highest_bin=highest_bin)
    power = ops.matmul(power, pitch_bank(bins, size, RATE, semitones))
    return ops.reshape(power, (batch, count, semitones * BINS_PER_SEMITONE))


@keras.saving.register_keras_serializable("tonesense")
class RelativeLog(layers.Layer):
    """Power to its logarithm beside the local level, from -2 at the floor to 2 at the level. Gain changes nothing."""

    def call(self, power: Any) -> Any:
        total = ops.sum(power[..., 0], axis=-1, keepdims=True)
        level = ops.max_pool(total, 2 * LEVEL_STEPS + 1, strides=1, padding="same") + SILENCE
        return ops.log(power / level[..., None] + _FLOOR) * float(-4 / np.log(_FLOOR)) + 2
