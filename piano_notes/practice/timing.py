"""The tempo in each bar of a take, and where the pupil hesitated or went back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from piano_notes.practice.matching import Match
from piano_notes.practice.score import Kind, Score

_NEARBY = 8  # steps on each side, which give the tempo at one
# A step is a hesitation if it takes so many times as long as it should, and so many seconds longer.
_TIMES_AS_LONG = 1.8
_SECONDS_LONGER = 0.45
_LEAST_SHARE = 0.4  # of a bar that has to be played for its tempo


@dataclass(frozen=True, slots=True)
class Tempo:
    """Beats a minute, without the hesitations. A bar that was played again has its median."""

    bar: int
    tempo: int


@dataclass(frozen=True, slots=True)
class Hesitation:
    """A ``pause`` of so many seconds before a note of that bar, or a ``restart`` from a stop in it."""

    kind: Literal["pause", "restart"]
    bar: int
    time: float
    seconds: float


def measure(score: Score, matches: Sequence[Match]) -> tuple[tuple[Tempo, ...], tuple[Hesitation, ...]]:
    tempi = defaultdict(list)
    hesitations = list(_restarts(score, matches))
    for match in matches:
        places, times = match.clock()
        if len(places) > 1:
            delays = _delays(places, times)
            for step in np.flatnonzero(delays * ~_may_linger(score, match, places)).tolist():
                bar = _bar_at(score, match, places[step + 1])
                hesitations.append(Hesitation("pause", bar, round(times[step + 1], 3), round(delays[step], 2)))
            for bar, tempo in _tempi(score, match, places, times - np.append(0, np.cumsum(delays))):
                tempi[bar].append(tempo)
    by_bar = tuple(Tempo(bar, round(np.median(own))) for bar, own in sorted(tempi.items()))
    return by_bar, tuple(sorted(hesitations, key=lambda hesitation: hesitation.time))


def _bar_at(score: Score, match: Match, place: float) -> int:
    return score.bars[match.notes["bar"][match.notes["start"] == place][0]].number


def _restarts(score: Score, matches: Sequence[Match]) -> Iterator[Hesitation]:
    """Going back is no restart at a repeat sign, or from the end of the piece."""
    end = score.notes["start"][score.is_required].max()
    for earlier, later in pairwise(matches):
        stop = earlier.played.places[-1]
        if later.played.places[0] <= stop < end and not later.played.by_sign:
            time = float(earlier.times[-1])
            yield Hesitation("restart", _bar_at(score, earlier, stop), time, round(float(later.times[0]) - time, 2))


def _delays(places: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each step from one strike to the next, the seconds by which it is too long, or 0 if it hardly is."""
    paces = np.diff(times) / np.diff(places)
    padded = np.pad(paces, _NEARBY, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, _NEARBY)
    # The slower side counts, so that a change of tempo is no hesitation.
    usual = np.maximum(np.median(windows[: len(paces)], axis=1), np.median(windows[_NEARBY + 1 :], axis=1))
    delays = (paces - usual) * np.diff(places)
    return np.where((paces > _TIMES_AS_LONG * usual) & (delays > _SECONDS_LONGER), delays, 0)


def _may_linger(score: Score, match: Match, places: np.ndarray) -> np.ndarray:
    """For each step: at a fermata, beside grace notes and small notes, and into the last chord."""
    is_free = match.notes["fermata"] | np.isin(match.notes["kind"], (Kind.GRACE, Kind.SMALL))
    free = np.sort(match.notes["start"][is_free])
    has_free = np.searchsorted(free, places[1:], "right") > np.searchsorted(free, places[:-1])
    return has_free | (places[1:] == score.notes["start"][score.is_required].max())


def _tempi(score: Score, match: Match, places: np.ndarray, times: np.ndarray) -> Iterator[tuple[int, float]]:
    for index in np.unique(match.notes["bar"]).tolist():
        bar = score.bars[index]
        limits = np.clip((bar.start, bar.end), places[0], places[-1])
        seconds = np.ptp(np.interp(limits, places, times))
        if np.ptp(limits) >= _LEAST_SHARE * (bar.end - bar.start) and seconds > 0:
            yield bar.number, 60 * np.ptp(limits) / bar.beat / seconds
