"""The spectrogram that both shipped models start from: power at three bins a semitone, from A0 upwards."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shared.pitch import LOWEST_KEY, OCTAVE, frequency
from shared.training.backend import ops
from shared.training.fourier import hann_power

BINS_PER_SEMITONE = 3
SILENCE = 1e-13  # power, so -130 dBFS
_DC_BINS = 2  # the Fourier bins that an offset lands in, through a Hann window


def bin_hertz(semitones: int) -> np.ndarray:
    """The centre of each bin. A semitone's middle bin is its key's own pitch."""
    above_lowest_key = (np.arange(semitones * BINS_PER_SEMITONE) - 1) / BINS_PER_SEMITONE
    return frequency(LOWEST_KEY + above_lowest_key)


@dataclass(frozen=True)
class Analysis:
    """A Hann window that moves along a waveform.

    Attributes:
        rate: The waveform's, in Hz.
        factors: The window's length in samples, as the two factors that `hann_power` takes.
        hop: Samples from one window to the next.
        lead: Samples by which a window starts before its hop.
        semitones: How many are measured.
    """

    rate: int
    factors: tuple[int, int]
    hop: int
    lead: int
    semitones: int

    @property
    def size(self) -> int:
        return math.prod(self.factors)

    def pitch_power(self, waveform: Any) -> Any:
        """Waveform (batch, whole hops of samples) to power (batch, hops, bins)."""
        power, bank = self.fourier_power(waveform)
        shape = ops.shape(waveform)[0], ops.shape(waveform)[1] // self.hop, bank.shape[1]
        return ops.reshape(ops.matmul(power, bank), shape)

    def fourier_power(self, waveform: Any) -> tuple[Any, np.ndarray]:
        """The power (batch * hops, Fourier bins), and the matrix that takes it to pitch bins."""
        batch = ops.shape(waveform)[0]
        count = ops.shape(waveform)[1] // self.hop
        span = math.ceil(self.size / self.hop)  # hops that a window reaches over
        padded = ops.pad(waveform, ((0, 0), (self.lead, span * self.hop - self.lead)))
        hops = ops.reshape(padded, (batch, count + span, self.hop))
        parts = [hops[:, i : i + count, : self.size - i * self.hop] for i in range(span)]
        highest_bin = int(frequency(LOWEST_KEY + self.semitones) * self.size / self.rate)
        power, bins = hann_power(ops.concatenate(parts, axis=-1), *self.factors, highest_bin=highest_bin)
        return power, self.bank(bins)

    def bank(self, bins: np.ndarray) -> np.ndarray:
        """Weights (Fourier ``bins``, pitch bins). They interpolate in the bass, and add up the treble."""
        centres = bin_hertz(self.semitones)[:, None]
        spacing = self.rate / self.size  # Hz between Fourier bins
        widths = np.maximum(centres * (2 ** (1 / OCTAVE / BINS_PER_SEMITONE) - 1), spacing)
        hertz = np.arange(self.size // 2 + 1) * spacing
        triangles = np.maximum(0, 1 - np.abs(hertz - centres) / widths)
        triangles[:, :_DC_BINS] = 0
        copies = np.bincount(bins)[bins]
        return (triangles[:, bins] / copies).T.astype("float32")


def decibels(power: Any) -> Any:
    """Of a tensor of powers."""
    return ops.log(power) * (10 / math.log(10))
