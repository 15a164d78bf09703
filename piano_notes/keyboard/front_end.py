"""What the keyboard network hears: a log-frequency spectrogram that never looks ahead."""

from typing import Any

import numpy as np

from piano_notes.keyboard.timing import HOP, RATE, STEP
from shared.backend import keras, layers, ops
from shared.fourier import hann_power
from shared.spectrogram import BINS_PER_SEMITONE, SEMITONES, SILENCE, pitch_bank

LONG, SHORT = (128, 20), (32, 20)  # 160 ms and 40 ms, each as the two factors of its length in samples
LEVEL_STEPS = 10
CHANNELS = 5 * BINS_PER_SEMITONE + 1
REACH = LONG[0] * LONG[1] // HOP + LEVEL_STEPS * STEP  # frames before a step that can change it


@keras.saving.register_keras_serializable("tonesense")
class CausalSpectrogram(layers.Layer):
    """Waveform (batch, whole steps of samples) to features (batch, steps, semitones, 16) and level (batch, steps).

    Every window ends with its step. Each semitone has three bins of: log power through the long window, its rise
    since the last step, how much of it lies in one narrow peak, and log power through the short window at both frames
    of the step. The last channel is the register. All are relative to the recent level, which is in dBFS.
    """

    def compute_output_shape(self, shape: Any) -> Any:
        return (shape[0], None, SEMITONES, CHANNELS), (shape[0], None)

    def call(self, waveform: Any) -> tuple[Any, Any]:
        batch, size = ops.shape(waveform)[0], STEP * HOP
        steps, bins = ops.shape(waveform)[1] // size, SEMITONES * BINS_PER_SEMITONE
        power, bank = _power(waveform, size, *LONG)
        long = ops.reshape(ops.matmul(power, bank), (batch, steps, bins))
        short = ops.reshape(ops.matmul(*_power(waveform, HOP, *SHORT)), (batch, steps, STEP * bins))

        # The second term keeps the rounding error of a bare DC offset from being raised to full level.
        mean_square = ops.mean(ops.reshape(waveform * waveform, (batch, steps, size)), axis=-1, keepdims=True)
        total = ops.pad(ops.sum(long, axis=-1, keepdims=True) + 1e-6 * mean_square, ((0, 0), (LEVEL_STEPS, 0), (0, 0)))
        taper = np.hanning(2 * LEVEL_STEPS + 3)[1 : LEVEL_STEPS + 2]
        level = ops.conv(total, (taper / taper.sum()).astype("float32")[:, None, None]) + SILENCE

        power = power / ops.reshape(level, (-1, 1)) + 1e-10
        peak = ops.log(ops.reshape(ops.matmul(power * power, bank), (batch, steps, bins)) + 1e-14) / 8 + 2
        earlier = ops.pad(long, ((0, 0), (1, 0), (0, 0)))[:, :-1]
        long, earlier, short = (ops.log(part / level + 1e-7) / 4 + 2 for part in (long, earlier, short))
        features = ops.concatenate([long, 2 * (long - earlier), 6 * (peak - long), short], axis=-1)
        features = ops.transpose(
            ops.reshape(features, (batch, steps, -1, SEMITONES, BINS_PER_SEMITONE)), (0, 1, 3, 2, 4)
        )
        features = ops.reshape(features, (batch, steps, SEMITONES, CHANNELS - 1))
        register = ops.broadcast_to(
            np.linspace(-2, 2, SEMITONES, dtype="float32")[:, None], (batch, steps, SEMITONES, 1)
        )
        return ops.concatenate([features, register], axis=-1), ops.log(level[:, :, 0]) * float(10 / np.log(10))


def _power(waveform: Any, hop: int, n1: int, n2: int) -> tuple[Any, np.ndarray]:
    """The power (batch * hops, columns) in windows that end with each hop, and the matrix that takes it to pitches."""
    hops, span = ops.reshape(waveform, (ops.shape(waveform)[0], -1, hop)), n1 * n2 // hop
    padded, count = ops.pad(hops, ((0, 0), (span - 1, 0), (0, 0))), ops.shape(hops)[1]
    power, bins = hann_power(ops.concatenate([padded[:, i : i + count] for i in range(span)], axis=-1), n1, n2)
    return power, pitch_bank(bins, n1 * n2, RATE)
