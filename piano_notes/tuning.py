"""Find how far a piano is from concert pitch, and play the recording so much faster or slower that it is in tune.

Tunings are in cents above A4 = 440 Hz. The sound alone cannot tell 50 cents sharp from 50 flat of the next key, so the
tuning is taken to lie within 50 cents of the pitch that the user names.
"""

import cmath
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shared.audio.live import LiveInput
from shared.errors import InputError
from shared.pitch import A4_HERTZ, OCTAVE

SEMITONE = 100  # cents
LOWEST_A4 = 370  # Hz
HIGHEST_A4 = 500
_NOTHING = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Listening:
    """Set by hand, from the estimates for real pianos in and out of tune, and for the training noise."""

    step: int = 4096  # samples in a spectrum
    # Hz. In this band a tuner makes the bass's partials agree with the middle keys, so both tell the same.
    lowest: float = 200
    highest: float = 1100
    least_rise: float = 2  # of a partial since the step before, which leaves out hum and machines
    least_prominence: float = 3  # beside the band's mean
    half_life: float = 30  # seconds
    least_agreement: float = 6.5  # which noise reaches once in e to this power
    firm_agreement: float = 40  # from which it is enough to look at
    firm_spacing: int = 4  # one step in so many
    # Cents, on top of the estimate's own doubt.
    tolerance: float = 6  # that the network does not notice
    past_a_quarter_tone: float = 3  # that a tuning may stray, before it is taken for the next key's


LISTENING = Listening()
_WINDOW = np.hanning(LISTENING.step).astype(np.float32)


class Evidence(NamedTuple):
    """Partials, each as an arrow that turns once a semitone. Those of a piano point the same way."""

    arrow: complex = 0j  # their weighted sum
    squares: float = 0.0  # the sum of the squared weights

    def then(self, later: Evidence, kept: float = 1.0) -> Evidence:
        """With the later partials too, and ``kept`` of its own weight."""
        return Evidence(kept * self.arrow + later.arrow, kept**2 * self.squares + later.squares)

    @property
    def agreement(self) -> float:
        """About the number of partials, if all agree, and about 1 if they fall at random."""
        return abs(self.arrow) ** 2 / self.squares if self.squares else 0.0

    @property
    def doubt(self) -> float:
        """Twice the standard error of `cents`."""
        return 2 * SEMITONE / math.tau / math.sqrt(2 * self.agreement)

    def cents(self, near: float) -> float:
        """Of the tunings a semitone apart that it allows, the nearest to that one."""
        cents = SEMITONE * cmath.phase(self.arrow) / math.tau
        return cents + SEMITONE * round((near - cents) / SEMITONE)


def check_a4(hertz: float) -> float:
    """The same pitch, if a piano can have it."""
    if not LOWEST_A4 <= hertz <= HIGHEST_A4:
        raise InputError(f"A4 of {hertz} Hz: expected {LOWEST_A4} to {HIGHEST_A4} Hz")
    return hertz


def new_partials(earlier: np.ndarray, step: np.ndarray, rate: int) -> Evidence:
    """Those that a step of sound has, and the step before it had not. Each is (step,), at ``rate`` Hz."""
    spacing = rate / LISTENING.step  # Hz between bins
    band = slice(int(LISTENING.lowest / spacing), int(LISTENING.highest / spacing))
    before, now = np.abs(np.fft.rfft(np.stack([earlier, step]) * _WINDOW)[:, band])
    floor = np.maximum(LISTENING.least_prominence * now.mean(), LISTENING.least_rise * before[1:-1])
    peaks = 1 + np.flatnonzero(now[1:-1] > np.maximum(floor, np.maximum(now[:-2], now[2:])))
    if not len(peaks):
        return Evidence()
    # Through a Hann window, a sine's place between two bins follows from the three magnitudes around it.
    below, middle, above = now[peaks + np.array([[-1], [0], [1]])]
    hertz = (band.start + peaks + 2 * (above - below) / (below + 2 * middle + above)) * spacing
    weights = np.sqrt(middle / now.max())
    arrows = np.exp(1j * math.tau * OCTAVE * np.log2(hertz / A4_HERTZ))
    return Evidence(complex(weights @ arrows), float(weights @ weights))


class _Stretch(NamedTuple):
    """A part of the recording that is played at one speed. Times are in seconds."""

    retuned_start: float
    start: float
    speed: float


class Retuner:
    """Brings one recording to concert pitch as it comes in. How it is split into blocks does not matter.

    Args:
        rate: That of the samples, in Hz.
        a4: The piano's pitch in Hz, to within a quarter tone.
        lookahead: The seconds that are held back, so that a correction comes before the notes that call for it.
    """

    def __init__(self, rate: int, *, a4: float, lookahead: float) -> None:
        self._rate = rate
        self._named = OCTAVE * SEMITONE * math.log2(check_a4(a4) / A4_HERTZ)
        self._steps_held = round(lookahead * rate / LISTENING.step)
        self._kept = 0.5 ** (LISTENING.step / rate / LISTENING.half_life)
        self._recent = Evidence()
        self._passed = Evidence()  # of what has been given out
        self._whole = Evidence()
        self._step = _NOTHING  # the one that is coming in
        self._last_step = np.zeros(LISTENING.step, np.float32)
        self._steps = 0
        self._held: deque[tuple[np.ndarray, Evidence]] = deque()
        self._taken = self._given = 0  # samples, before and after retuning
        self._stretches = [_Stretch(0.0, 0.0, 1.0)]
        self._resampler: LiveInput | None = None
        self._corrected = 0.0
        if self._named:
            self._correct(self._named)

    @property
    def tuning(self) -> int | None:
        """In cents, over all the sound so far. None until that has enough notes to tell."""
        if self._whole.agreement < LISTENING.least_agreement:
            return None
        return round(self._whole.cents(near=self._corrected))

    def seconds(self, retuned: ArrayLike) -> np.ndarray:
        """When those seconds of the retuned sound are in the recording."""
        retuned_starts, starts, speeds = np.transpose(self._stretches)
        numbers = np.searchsorted(retuned_starts[1:], retuned, side="right")
        return starts[numbers] + (retuned - retuned_starts[numbers]) * speeds[numbers]

    def over(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """A whole recording, retuned."""
        yield from map(self.push, blocks)
        yield self.finish()

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take the next samples, and give those that are ready. Both are float32, shape (samples,)."""
        ready = [_NOTHING]
        step_ends = range(LISTENING.step - len(self._step), len(samples) + 1, LISTENING.step)
        for part in np.split(samples, step_ends):
            if not self._steps_held:  # live sound cannot wait for its step to end
                ready.append(self._retune(part))
            self._step = np.concatenate([self._step, part])
            if len(self._step) == LISTENING.step:
                ready += self._end_step()
        return np.concatenate(ready)

    def finish(self) -> np.ndarray:
        """The samples that were still held back."""
        ready = [_NOTHING]
        if self._steps_held:
            self._weigh(np.pad(self._step, (0, LISTENING.step - len(self._step))))
            ready.append(self._follow())
            ready.append(self._retune(np.concatenate([*(step for step, _ in self._held), self._step])))
        return np.concatenate([*ready, self._flush()])

    def _end_step(self) -> list[np.ndarray]:
        evidence = self._weigh(self._step)
        self._held.append((self._step if self._steps_held else _NOTHING, evidence))
        self._step = _NOTHING
        if len(self._held) <= self._steps_held:
            return []
        step, evidence = self._held.popleft()
        ready = [self._follow(), self._retune(step)]
        self._passed = self._passed.then(evidence)
        return ready

    def _weigh(self, step: np.ndarray) -> Evidence:
        is_skipped = self._recent.agreement >= LISTENING.firm_agreement and self._steps % LISTENING.firm_spacing
        evidence = Evidence() if is_skipped else new_partials(self._last_step, step, self._rate)
        self._last_step = step
        self._steps += 1
        self._recent = self._recent.then(evidence, self._kept)
        self._whole = self._whole.then(evidence)
        return evidence

    def _estimate(self) -> float:
        """Once notes have been given out, a piano that is a quarter tone off must not jump between two keys."""
        staying = self._recent.cents(near=self._corrected)
        furthest = SEMITONE / 2 + LISTENING.past_a_quarter_tone + self._recent.doubt
        if self._passed.agreement >= LISTENING.least_agreement and abs(staying - self._named) < furthest:
            return staying
        return self._recent.cents(near=self._named)

    def _follow(self) -> np.ndarray:
        """Change the correction if it is clearly wrong. Gives the last samples of the old one."""
        if self._recent.agreement < LISTENING.least_agreement:
            return _NOTHING
        cents = self._estimate()
        if abs(cents - self._corrected) < LISTENING.tolerance + self._recent.doubt:
            return _NOTHING
        last = self._flush()
        self._correct(cents)
        return last

    def _correct(self, cents: float) -> None:
        # A flat piano is played faster, which gives fewer samples.
        retuned_rate = round(self._rate * 2 ** (cents / SEMITONE / OCTAVE))
        self._resampler = LiveInput(self._rate, rate=retuned_rate)
        self._corrected = cents
        self._stretches.append(_Stretch(self._given / self._rate, self._taken / self._rate, self._rate / retuned_rate))

    def _retune(self, samples: np.ndarray) -> np.ndarray:
        self._taken += len(samples)
        if self._resampler:
            samples = self._resampler.push(samples)
        self._given += len(samples)
        return samples

    def _flush(self) -> np.ndarray:
        last = self._resampler.finish() if self._resampler else _NOTHING
        self._given += len(last)
        return last
