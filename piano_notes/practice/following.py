"""Where in the score each note of a take was played: the Viterbi path through a hidden Markov model.

A state is one of the score's chords, for both hands or for one alone. A last state stands for playing something else.
The model follows Nakamura, Nakamura and Sagayama (2016), with errors, repeats and skips.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from piano_notes.notation.answers import HANDS
from piano_notes.practice.score import Kind, Score
from shared.pitch import KEYS, LOWEST_KEY

ORNAMENT_REACH = 2  # semitones


@dataclass(frozen=True)
class Costs:
    """Minus the logarithms of chances, chosen on the choosing half of benchmarks/practice.py. A right key costs 0."""

    ornament: float = 1.0
    neighbour: float = 2.5  # a key of the chord before or after
    slip: float = 4.0  # a key near a right one
    wrong: float = 6.0
    one_hand: float = 0.1  # for each note
    elsewhere: float = 2.2  # for each note of something else,
    leaving: float = 12.0  # and for going there
    together: float = 0.05  # seconds between two notes, at which they are as likely as not of one chord
    most_timing: float = 3.0
    skips: tuple[float, ...] = (0, 3, 5, 7)  # for passing over no chord, one, and so on
    jump: float = 9.0  # after a pause, to the start of a bar nearby
    without_pause: float = 5.0
    pause: float = 0.5  # seconds
    mid_bar: float = 2.5
    distance: float = 1.0  # for the logarithm of the bars that are jumped
    repeat: float = 1.0
    late_start: float = 3.0


COSTS = Costs()
_LEAST_PASS = 3  # right notes
_ABOUT_AS_MANY = 2  # a factor
_TIMING_STEEPNESS = 3
_SETTLED_AFTER = 500  # notes, by which every path that may still win agrees about the past
_NEVER = np.float32(1e9)
_ELSEWHERE = -1


class Pass(NamedTuple):
    """A stretch that was played without a jump."""

    rows: np.ndarray  # of the take's notes
    places: np.ndarray  # of the chord at which each was played
    is_right: np.ndarray  # whether that chord has its key
    by_sign: bool  # whether a repeat sign or the like led here


def follow(score: Score, times: np.ndarray, keys: np.ndarray, costs: Costs = COSTS) -> list[Pass]:
    """The take's notes are in order of time. Those that belong nowhere in the score are in no pass."""
    model = _Model(score, costs)
    path = model.best_path(np.diff(times, prepend=-np.inf).clip(max=costs.pause), keys - LOWEST_KEY)
    steps = np.diff(path)
    is_jump = (steps < 0) | (steps > len(costs.skips)) | (path[:-1] == _ELSEWHERE)
    is_jump |= np.diff(model.hands[path]) != 0
    is_jump |= np.array([pair in model.repeats for pair in pairwise(path.tolist())], bool)
    least = min(_LEAST_PASS, len(keys), score.is_required.sum())
    passes: list[Pass] = []
    for rows in np.split(np.arange(len(path)), np.flatnonzero(is_jump) + 1):
        states = path[rows]
        is_right = model.has[keys[rows] - LOWEST_KEY, states]
        if states[0] != _ELSEWHERE and is_right.sum() >= least:
            by_sign = rows[0] > 0 and (model.bars[path[rows[0] - 1]], model.bars[states[0]]) in score.jumps
            fresh = Pass(rows, model.places[states], is_right, bool(by_sign))
            bridged = _bridged(score, times, passes[-1], fresh) if passes else None
            if bridged:
                passes[-1] = bridged
            else:
                passes.append(fresh)
    return passes


def _bridged(score: Score, times: np.ndarray, earlier: Pass, later: Pass) -> Pass | None:
    """The two as one, if about as many notes lie between them in the take as in the score. Those were played badly."""
    rows = np.arange(earlier.rows[-1] + 1, later.rows[0])
    limits = (earlier.places[-1], later.places[0])
    starts = np.sort(score.notes["start"][score.is_required])
    starts = starts[(starts > limits[0]) & (starts < limits[1])]
    if not len(rows) or not len(starts) / _ABOUT_AS_MANY <= len(rows) <= len(starts) * _ABOUT_AS_MANY:
        return None
    guesses = np.interp(times[rows], times[[earlier.rows[-1], later.rows[0]]], limits)
    between = (rows, starts[np.searchsorted((starts[1:] + starts[:-1]) / 2, guesses)], np.zeros(len(rows), bool))
    joined_rows, places, is_right = map(np.concatenate, zip(earlier[:3], between, later[:3], strict=True))
    return Pass(joined_rows, places, is_right, earlier.by_sign)


class _Model:
    """Arrays have a column for each state: the chords of both hands in order, then those of each hand."""

    def __init__(self, score: Score, costs: Costs) -> None:
        self.costs = costs
        notes = score.notes
        choices = [notes] + [notes[notes["hand"] == hand] for hand in HANDS if np.ptp(notes["hand"])]
        parts = [_Chords(own) for own in choices if (own["kind"] <= Kind.ORNAMENTED).any()]
        self.hands = np.concatenate([np.full(len(part.places), number) for number, part in enumerate(parts)])
        self.places = np.concatenate([part.places for part in parts])
        self.bars = np.concatenate([part.bars for part in parts])
        self.has = np.concatenate([part.has for part in parts], axis=1)
        self.key_costs = np.concatenate([part.key_costs(costs) for part in parts], axis=1)
        self.key_costs += np.float32(costs.one_hand) * (self.hands > 0)
        self.is_plain = np.concatenate([~part.ornaments.any(axis=0) for part in parts]).astype(np.float32)
        self.firsts = np.flatnonzero(np.diff(self.hands, prepend=-1))
        opens_bar = np.diff(self.bars, prepend=-1) != 0
        self.landing = (costs.jump + costs.mid_bar * ~opens_bar).astype(np.float32)
        # From the last state before each jump to the first after it.
        self.repeats = {
            (first + source, first + target)
            for first, part in zip(self.firsts.tolist(), parts, strict=True)
            for last_bar, next_bar in score.jumps
            for source, target in [np.searchsorted(part.bars, (last_bar + 1, next_bar)) - (1, 0)]
            if source >= 0 and target < len(part.bars) and target != source + 1
        }
        self.sources, self.targets = np.reshape(sorted(self.repeats), (-1, 2)).astype(int).T
        # For each skip, what it costs to arrive at each state. None leads from one hand's chords into another's.
        self.skip_costs = [
            np.where(self.hands[step:] == self.hands[:-step], np.float32(cost), _NEVER)
            for step, cost in enumerate(costs.skips, 1)
        ]
        self.jump_costs = lru_cache(maxsize=8)(self._jump_costs)

    def best_path(self, gaps: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """Each note's state. The costs of only so many notes are kept, so memory does not grow with the take."""
        first = np.append(self.landing - self.costs.jump + self.costs.late_start, np.float32(self.costs.late_start))
        first[self.firsts] = 0
        settled: list[int] = []
        totals: list[np.ndarray] = []
        for gap, key in zip(gaps.tolist(), keys.tolist(), strict=True):
            total = self._moved(totals[-1], gap) if totals else first
            total[:_ELSEWHERE] += self.key_costs[key]
            total[_ELSEWHERE] += self.costs.elsewhere
            totals.append(total - total.min())
            if len(totals) == 2 * _SETTLED_AFTER:
                settled += self._traced(totals, gaps[len(settled) :])[:_SETTLED_AFTER]
                del totals[:_SETTLED_AFTER]
        return np.array(settled + self._traced(totals, gaps[len(settled) :]))

    def _timing(self, gap: float) -> tuple[float, float, float]:
        """What it costs after that gap to stay in a chord, to move on, and, beyond `_jump_costs`, to jump."""
        costs = self.costs
        odds = (max(gap, 1e-3) / costs.together) ** _TIMING_STEEPNESS  # of moving on
        staying, moving = np.minimum(np.log1p([odds, 1 / odds]), costs.most_timing).tolist()
        return staying, moving, costs.without_pause * (1 - gap / costs.pause)

    def _jump_costs(self, bar: int) -> np.ndarray:
        return self.landing + self.costs.distance * np.log1p(np.abs(self.bars - bar), dtype=np.float32)

    def _moved(self, before: np.ndarray, gap: float) -> np.ndarray:
        """The least cost of being in each state for the next note."""
        staying, moving, jumping = self._timing(gap)
        chords = before[:_ELSEWHERE]
        best = int(chords.argmin())
        total = np.minimum(
            chords + staying * self.is_plain, self.jump_costs(self.bars[best]) + (chords[best] + jumping)
        )
        np.minimum(total, self.landing + before[_ELSEWHERE], out=total)
        moved = chords + moving
        for step, skip_costs in enumerate(self.skip_costs, 1):
            np.minimum(total[step:], moved[:-step] + skip_costs, out=total[step:])
        np.minimum.at(total, self.targets, moved[self.sources] + self.costs.repeat)
        return np.append(total, min(before[_ELSEWHERE], chords[best] + self.costs.leaving))

    def _traced(self, totals: list[np.ndarray], gaps: np.ndarray) -> list[int]:
        last = int(totals[-1].argmin())
        path = [last if last < len(self.places) else _ELSEWHERE]
        for number in reversed(range(1, len(totals))):
            path.append(self._source(totals[number - 1], float(gaps[number]), path[-1]))
        return path[::-1]

    def _source(self, before: np.ndarray, gap: float, state: int) -> int:
        """Which of the moves of `_moved` led to that state."""
        staying, moving, jumping = self._timing(gap)
        best = int(before[:_ELSEWHERE].argmin())
        if state == _ELSEWHERE:
            return _ELSEWHERE if before[_ELSEWHERE] <= before[best] + self.costs.leaving else best
        moves = [(state, staying * self.is_plain[state])]
        moves += [(state - n, moving + own[state - n]) for n, own in enumerate(self.skip_costs, 1) if state >= n]
        moves += [(source, moving + self.costs.repeat) for source in self.sources[self.targets == state].tolist()]
        moves += [(best, self.jump_costs(self.bars[best])[state] + jumping), (_ELSEWHERE, self.landing[state])]
        return min(moves, key=lambda move: before[move[0]] + move[1])[0]


class _Chords:
    """The places at which some notes have to be struck. ``has`` and ``ornaments`` have shape (88, places)."""

    def __init__(self, notes: np.ndarray) -> None:
        required = notes[notes["kind"] <= Kind.ORNAMENTED]
        self.places, first_rows, chord = np.unique(required["start"], return_index=True, return_inverse=True)
        self.bars = required["bar"][first_rows]
        self.has = np.zeros((KEYS, len(self.places)), bool)
        self.has[required["key"] - LOWEST_KEY, chord] = True
        self.ornaments = np.zeros_like(self.has)
        for start, length, key, _, _, kind, _ in notes[notes["kind"] != Kind.PLAIN].tolist():
            reach = ORNAMENT_REACH if kind == Kind.ORNAMENTED else 0
            first = np.searchsorted(self.places, start, "left" if kind == Kind.GRACE else "right") - 1
            last = np.searchsorted(self.places, start + length * bool(reach), "right")
            self.ornaments[max(0, key - LOWEST_KEY - reach) : key - LOWEST_KEY + reach + 1, max(0, first) : last] = True

    def key_costs(self, costs: Costs) -> np.ndarray:
        padded = np.pad(self.has, ((ORNAMENT_REACH, ORNAMENT_REACH), (1, 1)))
        is_neighbour = (padded[:, :-2] | padded[:, 2:])[ORNAMENT_REACH:-ORNAMENT_REACH]
        is_slip = np.any([padded[shift : shift + KEYS, 1:-1] for shift in range(2 * ORNAMENT_REACH + 1)], axis=0)
        cases = [self.has, self.ornaments, is_neighbour, is_slip]
        return np.select(cases, [0, costs.ornament, costs.neighbour, costs.slip], costs.wrong).astype(np.float32)
