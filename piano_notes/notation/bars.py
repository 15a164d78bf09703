"""From the network's chances to whole bars of one metre: a place for every strike.

A beam search steps from strike to strike. Each of its paths has a place in the bar, a tempo, and a measure of how
evenly the pianist has played along it. So exact playing is followed by the clock, and free playing by the network.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from piano_notes.notation.metre import LENGTHS, OFFSETS, TICKS, UNUSUAL, Metre, length_class


@dataclass(frozen=True)
class Search:
    """Chosen on the choosing half of benchmarks/notation.py. Errors are those of a gap's logarithm."""

    paths: int = 32
    beat_weight: float = 0.5
    offset_weight: float = 1.0
    step_weight: float = 1.0
    timing_weight: float = 1.0
    least_log_chance: float = -9.0
    unusual_step: float = -2.0  # since that class stands for many lengths
    slack: float = 0.12  # seconds added to a gap, since a short one is relatively less exact
    tail: float = 3.0  # the degrees of freedom of Student's t
    hesitation: float = -4.0  # the least log likelihood of a gap that is too long
    first_error: float = 0.1
    least_error: float = 0.015
    most_error: float = 0.3  # that moves the tempo
    error_gain: float = 0.1
    tempo_gain: float = 0.4  # of an error over a whole beat
    tempo_pull: float = 0.05  # towards the network's tempo, at the first error
    tempo_weight: float = 2.0  # of its squared distance from that, for each beat
    upbeat_doubt: float = 6.0  # see `follow`


SEARCH = Search()
_SWING_DELAY = 0.15 * TICKS  # of a beat's second half


class Strikes(NamedTuple):
    """Those with a written note. Each array has a row for each; the last three are log chances."""

    times: np.ndarray
    log_beat_seconds: np.ndarray
    beat: np.ndarray
    offset: np.ndarray
    step: np.ndarray


def follow(strikes: Strikes, metre: Metre, *, swing: bool, upbeat: int | None, search: Search = SEARCH) -> np.ndarray:
    """Each strike's place in ticks, from the bar line before the first.

    Where the first is not at the ``upbeat`` that the user gave, the network is wrong either about the opening alone or
    about every bar line. All places are moved only by whole beats, and only if a path from the upbeat is much worse.
    """
    lattice = _Lattice(strikes, metre, swing, search)
    fit, places = lattice.best_path(None)
    if upbeat is None:
        return places
    first = int(lattice.places[np.abs(lattice.places - -upbeat % metre.bar).argmin()])
    if places[0] == first:
        return places
    forced_fit, forced = lattice.best_path(first)
    is_whole_beats = (first - places[0]) % TICKS == 0
    return places - places[0] + first if is_whole_beats and fit - forced_fit > search.upbeat_doubt else forced


class _Lattice:
    def __init__(self, strikes: Strikes, metre: Metre, swing: bool, search: Search) -> None:
        self.strikes = strikes
        self.search = search
        self.bar = metre.bar
        self.places = (TICKS * np.arange(metre.beats)[:, None] + metre.offsets).ravel()
        self.steps = (self.places - self.places[:, None]) % self.bar  # from a row's place to a column's
        delays = swing * _SWING_DELAY * (self.places % TICKS == TICKS // 2)
        self.delays = (delays - delays[:, None]).astype(np.float32)
        beat = search.beat_weight * strikes.beat[:, : metre.beats].clip(search.least_log_chance)
        offset = strikes.offset[:, np.searchsorted(OFFSETS, metre.offsets)].clip(search.least_log_chance)
        self.place_fits = (beat[:, :, None] + search.offset_weight * offset[:, None]).reshape(len(beat), -1)
        self.step_fits = search.step_weight * strikes.step.clip(search.least_log_chance)
        self.step_fits[:, UNUSUAL] += search.unusual_step

    def best_path(self, first: int | None) -> tuple[float, np.ndarray]:
        """Its fit, and its places. ``first`` is the place where it must start."""
        search = self.search
        strikes = self.strikes
        gaps = np.diff(strikes.times).tolist()
        fits = self.place_fits[0] if first is None else np.where(self.places == first, self.place_fits[0], -np.inf)
        at = openings = np.argsort(-fits)[: search.paths]
        fits = fits[at].astype(np.float32)
        log_beats = np.full(len(at), strikes.log_beat_seconds[0], np.float32)
        errors = np.full(len(at), search.first_error, np.float32)
        parents = np.empty((len(gaps), len(at)), np.uint8)
        steps_taken = np.empty((len(gaps), len(at)), np.int32)
        total = 0.0
        for number, gap in enumerate(gaps, 1):
            steps, misses = self._steps(at, gap, log_beats)
            options = self._timing_fits(misses, errors) + self.step_fits[number].take(length_class(steps))
            options += fits[:, None]
            fits = options.max(axis=0) + self.place_fits[number]
            at = np.argsort(-fits)[: search.paths]
            parent = parents[number - 1] = options[:, at].argmax(axis=0)
            step = steps_taken[number - 1] = steps[parent, at]
            total += float(fits[at[0]])
            fits = fits[at] - fits[at[0]]
            log_beats, errors = self._learn(number, step, misses[parent, at], log_beats[parent], errors[parent])
            beats = min(gap / math.exp(strikes.log_beat_seconds[number]), 1)
            fits -= search.tempo_weight * beats * np.square(log_beats - strikes.log_beat_seconds[number])

        path = 0
        backwards = []
        for number in reversed(range(len(gaps))):
            backwards.append(steps_taken[number, path])
            path = parents[number, path]
        return total, self.places[openings[path]] + np.cumsum([0, *reversed(backwards)])

    def _steps(self, at: np.ndarray, gap: float, log_beats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From each path to each place: the ticks, and how much longer the gap is than they should take."""
        steps = self.steps[at]
        tick_seconds = np.exp(log_beats)[:, None] / TICKS
        if gap > tick_seconds.min() * self.bar / 2:
            whole_bars = np.rint((gap / tick_seconds - steps) / self.bar).clip(0)
            steps = steps + self.bar * whole_bars.astype(int)
        expected = np.abs(steps.astype(np.float32) + self.delays[at]) * tick_seconds
        return steps, np.log((gap + self.search.slack) / (expected + self.search.slack))

    def _timing_fits(self, misses: np.ndarray, errors: np.ndarray) -> np.ndarray:
        search = self.search
        spreads = errors[:, None]
        fits = -(search.tail + 1) / 2 * np.log1p(np.square(misses / spreads) / search.tail) - np.log(spreads)
        as_hesitation = search.hesitation - misses - LENGTHS[-1] * (misses < 0)
        return search.timing_weight * np.maximum(fits, as_hesitation.astype(np.float32))

    def _learn(
        self, number: int, steps: np.ndarray, misses: np.ndarray, log_beats: np.ndarray, errors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each path's tempo and usual error after its step."""
        search = self.search
        limits = np.minimum(search.most_error, search.tail * errors)
        misses = np.minimum(np.maximum(misses, -limits), limits)
        gains = search.tempo_gain * np.sqrt(np.minimum(steps, TICKS) / TICKS, dtype=np.float32)
        pulls = search.tempo_pull / search.first_error * errors
        log_beats = log_beats + gains * misses + pulls * (self.strikes.log_beat_seconds[number] - log_beats)
        errors = np.maximum(search.least_error, errors + search.error_gain * (np.abs(misses) - errors))
        return log_beats, errors
