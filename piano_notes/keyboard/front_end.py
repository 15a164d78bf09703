"""What the keyboard network hears: a log-frequency spectrogram that never looks ahead."""

from typing import Any

import numpy as np

from piano_notes.frames import AT_LEVEL, HOP, LOG_DIVISOR, RATE, STEP
from shared.training.backend import keras, layers, ops
from shared.training.front_end import BINS_PER_SEMITONE, SILENCE, Analysis, decibels

SEMITONES = 98  # from A0 to just under 8 kHz
CHANNELS = 5 * BINS_PER_SEMITONE + 1
LEVEL_STEPS = 10  # before a step, that set its level
# 160 ms and 40 ms. Each ends with its hop.
_LONG = Analysis(RATE, factors=(128, 20), hop=STEP * HOP, lead=2560 - STEP * HOP, semitones=SEMITONES)
_SHORT = Analysis(RATE, factors=(32, 20), hop=HOP, lead=640 - HOP, semitones=SEMITONES)
REACH = _LONG.size // HOP + LEVEL_STEPS * STEP  # frames before a step that can change it

_FLOOR = 1e-7  # power beside the level, so -70 dB
_FOURIER_FLOOR = 1e-10  # likewise, which keeps its square from being subnormal
# So much of the samples' own power counts towards the level, or a bare DC offset's rounding error would fill it.
_OFFSET_SHARE = 1e-6
# Factors that bring each kind of channel to about the same size.
_RISE_GAIN = 2
_PEAK_GAIN = 6
_REGISTER = np.linspace(-2, 2, SEMITONES, dtype="float32")


@keras.saving.register_keras_serializable("tonesense")
class CausalSpectrogram(layers.Layer):
    """Waveform (batch, whole steps of samples) to features (batch, steps, semitones, 16) and level (batch, steps).

    Each semitone has three bins of: log power through the long window, its rise since the last step, how much of it
    lies in one narrow peak, and log power through the short window at both frames of the step. The last channel is
    the register. All are relative to the recent level, which is in dBFS.
    """

    def compute_output_shape(self, shape: Any) -> Any:
        return (shape[0], None, SEMITONES, CHANNELS), (shape[0], None)

    def call(self, waveform: Any) -> tuple[Any, Any]:
        batch = ops.shape(waveform)[0]
        steps = ops.shape(waveform)[1] // _LONG.hop
        bins = SEMITONES * BINS_PER_SEMITONE
        fourier, bank = _LONG.fourier_power(waveform)
        long = ops.reshape(ops.matmul(fourier, bank), (batch, steps, bins))
        earlier = ops.pad(long, ((0, 0), (1, 0), (0, 0)))[:, :-1]
        short = ops.reshape(_SHORT.pitch_power(waveform), (batch, steps, STEP * bins))
        level = _recent_level(long, ops.reshape(waveform, (batch, steps, _LONG.hop)))

        # The root of a bin's summed squares is nearly its sum where one Fourier bin holds it all.
        fourier = fourier / ops.reshape(level, (-1, 1)) + _FOURIER_FLOOR
        squares = ops.reshape(ops.matmul(fourier * fourier, bank), (batch, steps, bins))
        peak = ops.log(squares + _FLOOR**2) / (2 * LOG_DIVISOR) + AT_LEVEL
        long, earlier, short = (
            ops.log(power / level + _FLOOR) / LOG_DIVISOR + AT_LEVEL for power in (long, earlier, short)
        )
        features = ops.concatenate([long, _RISE_GAIN * (long - earlier), _PEAK_GAIN * (peak - long), short], axis=-1)

        features = ops.reshape(features, (batch, steps, -1, SEMITONES, BINS_PER_SEMITONE))
        features = ops.transpose(features, (0, 1, 3, 2, 4))
        features = ops.reshape(features, (batch, steps, SEMITONES, CHANNELS - 1))
        register = ops.broadcast_to(_REGISTER[:, None], (batch, steps, SEMITONES, 1))
        return ops.concatenate([features, register], axis=-1), decibels(level[:, :, 0])


def _recent_level(power: Any, samples: Any) -> Any:
    """From power (batch, steps, bins) and samples (batch, steps, samples), a smooth mean (batch, steps, 1)."""
    total = ops.sum(power, axis=-1, keepdims=True) + _OFFSET_SHARE * ops.mean(samples * samples, axis=-1, keepdims=True)
    total = ops.pad(total, ((0, 0), (LEVEL_STEPS, 0), (0, 0)))
    rising = np.hanning(2 * LEVEL_STEPS + 3)[1 : LEVEL_STEPS + 2]
    return ops.conv(total, (rising / rising.sum()).astype("float32")[:, None, None]) + SILENCE
