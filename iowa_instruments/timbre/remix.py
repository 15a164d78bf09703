"""A new training example from stored clips: another microphone, noise, and sometimes a piano beside the soloist.

All of it is arithmetic on spectrograms, which costs a tenth of rendering a clip.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from iowa_instruments.timbre import clips
from iowa_instruments.timbre.clips import FRAMES, LABEL, ONSET, PITCH, PRESENT, STEPS, UNKNOWN, Clips
from iowa_instruments.timbre.front_end import BINS, CHANNELS, HERTZ, STEP
from shared.data.acoustics import MICROPHONES, random_curve
from shared.data.augment import TINY, Range, gain, log_uniform
from shared.pitch import LOWEST_KEY
from shared.training.front_end import BINS_PER_SEMITONE

# An example's frame targets are a clip's first three columns, and then whether a piano plays beside the soloist.
ACCOMPANIED = 3
# Power (steps, bins, channels); frame targets (frames, 4); and each step's pitch, in bins.
Example = tuple[np.ndarray, np.ndarray, np.ndarray]
SHAPES = ((STEPS, BINS, CHANNELS), (FRAMES, len(clips.COLUMNS)), (STEPS,))

_OCTAVES = np.log2(HERTZ / 700)  # from the middle of the bins
# These ranges are guesses, and none is fitted to a test.
_SHIFTS = (-2, -1, 0, 0, 0, 1, 2)  # bins
_KNOTS = (5, 40)  # of an equaliser's curve
_LOWEST_HERTZ = (40, 280)  # of a small microphone
_HIGHEST_HERTZ = (3500, 15_000)
_CODEC_FLOOR = (1e-8, 1e-6)  # power beside the peak, below which a codec leaves a hole
_EARLY_END_SHARE = 0.15
_TWO_HANDS_SHARE = 0.5  # of accompaniments
_OTHER_HAND_DECIBELS = (-8, 0)
_PIANO_HEARD = 0.05  # its power beside its mean
_FADED = 1e-4  # power beside a clip's loudest frame, below which a note has died away
_BURIED = 0.15  # a note's power beside the noise, below which it cannot be named
# The cosine of the phase between two sounds that are added. Neighbouring bins share a Fourier bin, and so a phase.
_PHASES = np.cos(np.random.default_rng(0).uniform(0, 2 * np.pi, (50 * STEPS, BINS, CHANNELS))).astype(np.float32)
_PHASES = ndimage.uniform_filter1d(_PHASES, 3, axis=1)


@dataclass(frozen=True)
class Conditions:
    """How often and how far a recording departs from its clip. Levels are in dB below the soloist.

    The equaliser's depth was chosen on half of the strangers' solos. The rest are guesses.
    """

    noise_alone_share: float = 0.13
    accompanied_share: float = 0.33
    piano_below: Range = (-2, 12)
    bleed_share: float = 0.07  # where another instrument is heard from afar
    bleed_below: Range = (12, 28)
    noisy_share: float = 0.35
    noise_below: Range = (3, 25)
    hiss_below: Range = (30, 85)
    equaliser_depth: Range = (0.3, 2.2)
    band_limit_share: float = 0.18  # for the bass and the treble each


ANYWHERE = Conditions()
SAME_ROOM = Conditions(
    accompanied_share=0, bleed_share=0, noisy_share=0, hiss_below=(70, 90), equaliser_depth=(0, 1), band_limit_share=0
)


@dataclass(frozen=True)
class Remixer:
    """Called with a random generator, it gives an `Example`."""

    played: Clips
    noises: Clips
    hisses: Clips
    pianos: np.ndarray  # the indices of the played clips that may accompany the others
    conditions: Conditions = ANYWHERE

    def __call__(self, rng: Generator) -> Example:
        if rng.random() < self.conditions.noise_alone_share:
            magnitudes = _any(rng, self.noises)
            targets = clips.silent_targets()
        else:
            magnitudes, targets = _shifted(rng, self.played, int(rng.integers(len(self.played))))
        magnitudes *= _equaliser(rng, rng.uniform(*self.conditions.equaliser_depth))
        loudness = _frame_power(magnitudes)
        playing = targets[:, PRESENT] == 1
        level = np.sqrt(loudness[playing].mean() if playing.any() else loudness.mean())
        _forget(targets, playing & (loudness < _FADED * loudness.max()))

        accompanied = np.where(playing, 0, UNKNOWN)
        if playing.any() and rng.random() < self.conditions.accompanied_share:
            magnitudes = self._accompany(rng, magnitudes, targets, accompanied, level)
        elif playing.any() and rng.random() < self.conditions.bleed_share:
            other = _at_level(_any(rng, self.played), level * gain(-rng.uniform(*self.conditions.bleed_below)))
            magnitudes = np.sqrt(_sum_power(rng, magnitudes, other))
            _forget(targets, ~playing)
        noisy = rng.random() < self.conditions.noisy_share
        below = rng.uniform(*(self.conditions.noise_below if noisy else self.conditions.hiss_below))
        noise = _at_level(_any(rng, self.noises if noisy else self.hisses), level * gain(-below))
        _forget(targets, playing & (loudness < _BURIED * _frame_power(noise)))
        power = _recorded(rng, _sum_power(rng, magnitudes, noise), self.conditions)

        if rng.random() < _EARLY_END_SHARE:
            end = rng.integers(STEPS // 4, STEPS)
            power[end:] = 0
            targets[end * STEP :] = clips.silent_targets()[end * STEP :]
        accompanied = np.where(targets[:, PRESENT] == 1, accompanied, UNKNOWN)
        frames = np.column_stack([targets[:, :ACCOMPANIED], accompanied]).astype(np.float32)
        return power, frames, _pitch_bins(targets[:, PITCH])

    def _accompany(
        self, rng: Generator, solo: np.ndarray, targets: np.ndarray, accompanied: np.ndarray, level: float
    ) -> np.ndarray:
        """Add a piano, which takes over the targets wherever the soloist has long been silent."""
        if not len(self.pianos):
            return solo
        piano, piano_targets = _shifted(rng, self.played, rng.choice(self.pianos))
        if piano_targets[:, LABEL].max() == targets[:, LABEL].max():
            return solo
        if rng.random() < _TWO_HANDS_SHARE:
            other_hand, _ = _shifted(rng, self.played, rng.choice(self.pianos))
            other_hand = _at_level(other_hand, gain(rng.uniform(*_OTHER_HAND_DECIBELS)))
            piano = np.sqrt(_sum_power(rng, _at_level(piano, 1), other_hand))
        piano = _at_level(piano, level * gain(-rng.uniform(*self.conditions.piano_below)))
        loudness = _frame_power(piano)
        together = (targets[:, PRESENT] == 1) & (loudness > _PIANO_HEARD * loudness.mean())
        accompanied[:] = np.where(together, 1, UNKNOWN)
        resting = targets[:, PRESENT] == 0
        targets[resting] = piano_targets[resting]
        _forget(targets, resting & (targets[:, PRESENT] == 1) & (loudness < _FADED * loudness.max()))
        targets[targets[:, PRESENT] == UNKNOWN, ONSET] = UNKNOWN
        return np.sqrt(_sum_power(rng, solo, piano))


def _any(rng: Generator, source: Clips) -> np.ndarray:
    return _shifted(rng, source, int(rng.integers(len(source))))[0]


def _shifted(rng: Generator, source: Clips, index: int) -> tuple[np.ndarray, np.ndarray]:
    """A clip's magnitudes and targets, up to two bins higher or lower."""
    bins = int(rng.choice(_SHIFTS))
    magnitudes = source.magnitudes(index).take(np.arange(BINS) - bins, axis=1, mode="clip")
    targets = source.targets[index].copy()
    targets[targets[:, PITCH] != UNKNOWN, PITCH] += bins / BINS_PER_SEMITONE
    return magnitudes, targets


def _frame_power(magnitudes: np.ndarray) -> np.ndarray:
    long = magnitudes[:, :, 0]
    return np.einsum("sb,sb->s", long, long).repeat(STEP)


def _at_level(magnitudes: np.ndarray, level: float) -> np.ndarray:
    return magnitudes * np.float32(level / np.sqrt(_frame_power(magnitudes).mean() + TINY**2))


def _forget(targets: np.ndarray, frames: np.ndarray) -> None:
    targets[frames] = UNKNOWN


def _sum_power(rng: Generator, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The power of two sounds together, from their magnitudes."""
    start = rng.integers(len(_PHASES) - STEPS)
    return first * first + second * (second + 2 * _PHASES[start : start + STEPS] * first)


def _per_bin(curve: np.ndarray) -> np.ndarray:
    return curve.astype(np.float32).repeat(CHANNELS).reshape(BINS, CHANNELS)


def _equaliser(rng: Generator, depth: float) -> np.ndarray:
    """The gains of a random smooth curve of about ``depth`` dB."""
    return _per_bin(10 ** (random_curve(rng, _OCTAVES, depth=depth, knots=_KNOTS) / 20))


def _recorded(rng: Generator, power: np.ndarray, conditions: Conditions) -> np.ndarray:
    """With the band limits of a small microphone or a codec, and the holes that a codec leaves."""
    if rng.random() < conditions.band_limit_share:
        below_corner = log_uniform(rng, *_LOWEST_HERTZ) / HERTZ
        power *= _per_bin(1 / (1 + below_corner ** rng.choice(MICROPHONES.low_orders)))
    if rng.random() < conditions.band_limit_share:
        above_corner = HERTZ.astype(float) / log_uniform(rng, *_HIGHEST_HERTZ)
        power *= _per_bin(1 / (1 + above_corner ** rng.choice(MICROPHONES.high_orders)))
    if rng.random() < conditions.band_limit_share / 2:
        floor = power.max() * log_uniform(rng, *_CODEC_FLOOR)
        power[power <= floor] = 0
    return power


def _pitch_bins(frames: np.ndarray) -> np.ndarray:
    """Each step's pitch in bins, where both of its frames have one and agree."""
    first, second = frames.reshape(STEPS, STEP).T
    bins = (second - LOWEST_KEY) * BINS_PER_SEMITONE + 1
    return np.where((first == second) & (second != UNKNOWN), bins.clip(0), UNKNOWN).astype(np.float32)
