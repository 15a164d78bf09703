"""What the timbre network hears: power at three bins a semitone, through a long window and a short one."""

import math
from typing import Any

import numpy as np

from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE, SILENCE, Analysis, bin_hertz

RATE = 32_000
HOP = 640  # samples in a frame, 20 ms
STEP = 2  # frames that the network takes at a time
SEMITONES = 110  # from A0 to 15.8 kHz
BINS = SEMITONES * BINS_PER_SEMITONE
CHANNELS = 1 + STEP  # the long window, and the short one at each frame of the step
HERTZ = bin_hertz(SEMITONES).astype(np.float32)
LEVEL_STEPS = 8  # either side, within which the loudest step sets the level
AT_LEVEL = 2.0  # what a bin reads that holds the whole level
AT_FLOOR = -2.0

# 32 ms, centred on each frame.
_SHORT = Analysis(RATE, factors=(32, 32), hop=HOP, lead=1024 // 2, semitones=SEMITONES)
# 128 ms, centred between the two frames of a step. It ends at 4 kHz, above which the short one resolves the bins too.
_LONG = Analysis(RATE, factors=(32, 128), hop=STEP * HOP, lead=4096 // 2 - HOP // 2, semitones=86)
_FLOOR = 1e-8  # power beside the level, so -80 dB


@keras.saving.register_keras_serializable("tonesense")
class PowerSpectra(layers.Layer):
    """Waveform (batch, whole steps of samples) to power (batch, steps, 330 bins, 3 channels)."""

    def compute_output_shape(self, shape: Any) -> Any:
        return shape[0], None, BINS, CHANNELS

    def call(self, waveform: Any) -> Any:
        short = ops.reshape(_SHORT.pitch_power(waveform), (ops.shape(waveform)[0], -1, STEP, BINS))
        long = _LONG.pitch_power(waveform)
        treble = ops.mean(short[..., _LONG.semitones * BINS_PER_SEMITONE :], axis=2)
        long = ops.concatenate([long, treble], axis=-1)
        channels_first = ops.concatenate([long[:, :, None], short], axis=2)
        return ops.transpose(channels_first, (0, 1, 3, 2))


@keras.saving.register_keras_serializable("tonesense")
class RelativeLog(layers.Layer):
    """Power to its logarithm beside the local level, from `AT_FLOOR` to `AT_LEVEL`. Gain changes nothing."""

    def call(self, power: Any) -> Any:
        total = ops.sum(power[..., 0], axis=-1, keepdims=True)
        level = ops.max_pool(total, 2 * LEVEL_STEPS + 1, strides=1, padding="same") + SILENCE
        scale = (AT_FLOOR - AT_LEVEL) / math.log(_FLOOR)
        return ops.log(power / level[..., None] + _FLOOR) * scale + AT_LEVEL
