"""Pair the notes of one pass with those of the score, key by key."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from piano_notes.notation.answers import HANDS
from piano_notes.practice.following import Pass
from piano_notes.practice.score import Kind, Score

NONE = -1
# Chosen on the choosing half of benchmarks/practice.py. A tolerance is so many seconds, and a share of the time to the
# hand's nearest other note.
_CLOSE = 0.06
_FAR = 0.25
_SHARE_OF_GAP = 0.7
_LONGEST_GAP = 1.5  # seconds
_GRACE_LEAD = 0.1
_GRACE_TOLERANCE = 0.8


@dataclass
class Match:
    """The score's ``notes`` from the pass's first chord to its last, and the pass's own ``times`` and ``keys``."""

    played: Pass
    times: np.ndarray
    keys: np.ndarray
    rows: np.ndarray  # of the notes, in the score
    notes: np.ndarray
    partners: np.ndarray  # for each of the notes, the played one, or `NONE`
    due: np.ndarray  # when each should have come, by the playing around it
    gaps: np.ndarray  # seconds from each to its hand's nearest other strike

    @property
    def unpaired(self) -> np.ndarray:
        """Played notes."""
        return np.setdiff1d(np.arange(len(self.times)), self.partners)

    def pair(self, wanted: np.ndarray, tolerances: np.ndarray | float, fits: Callable[..., np.ndarray]) -> np.ndarray:
        """Give the ``wanted`` notes that have none a partner, the nearest first. Returns those that got one.

        ``fits`` takes the indices of notes and of played ones, and says which of those pairs may be made.
        """
        waiting = np.flatnonzero(wanted & (self.partners == NONE))
        free = self.unpaired
        reach = np.broadcast_to(tolerances, self.due.shape)[waiting]
        firsts, lasts = np.searchsorted(self.times[free], (self.due[waiting] - reach, self.due[waiting] + reach))
        counts = lasts - firsts
        notes = np.repeat(waiting, counts)
        played = free[np.arange(counts.sum()) + np.repeat(firsts - np.cumsum(counts) + counts, counts)]
        is_possible = fits(notes, played)
        notes = notes[is_possible]
        played = played[is_possible]
        semitones = np.abs(self.keys[played] - self.notes["key"][notes])
        order = np.argsort(np.abs(self.times[played] - self.due[notes]) + _CLOSE * semitones / 2)
        taken: dict[int, int] = {}
        for note, partner in zip(notes[order].tolist(), played[order].tolist(), strict=True):
            if self.partners[note] == NONE and partner not in taken:
                self.partners[note] = partner
                taken[partner] = note
        return np.array(list(taken.values()), int)

    def same_key(self, notes: np.ndarray, played: np.ndarray) -> np.ndarray:
        return self.notes["key"][notes] == self.keys[played]

    def clock(self, hand: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The places that were struck, by one hand or by either, and when."""
        is_anchor = (self.partners != NONE) & (self.notes["kind"] <= Kind.ORNAMENTED)
        if hand is not None:
            is_anchor &= self.notes["hand"] == hand
        return _medians(self.notes["start"][is_anchor], self.times[self.partners[is_anchor]])


def match(score: Score, played: Pass, times: np.ndarray, keys: np.ndarray) -> Match:
    """``times`` and ``keys`` are the whole take's."""
    starts = score.notes["start"]
    rows = np.flatnonzero((starts >= played.places[0]) & (starts <= played.places[-1]))
    notes = score.notes[rows]
    times = times[played.rows]
    is_anchor = played.is_right | ~np.isin(played.places, played.places[played.is_right])  # wrong keys, for want of any
    _, first_strikes = np.unique(np.column_stack([played.places, keys[played.rows]])[is_anchor], True, axis=0)
    due = np.interp(notes["start"], *_medians(played.places[is_anchor][first_strikes], times[is_anchor][first_strikes]))
    is_grace = notes["kind"] == Kind.GRACE
    due -= _GRACE_LEAD * is_grace
    found = Match(played, times, keys[played.rows], rows, notes, np.full(len(rows), NONE), due, _gaps(notes, due))

    is_required = notes["kind"] <= Kind.ORNAMENTED
    found.pair(is_required, _CLOSE, found.same_key)
    found.pair(is_required, _FAR + _SHARE_OF_GAP * found.gaps, found.same_key)
    found.pair(is_grace, _GRACE_TOLERANCE, found.same_key)
    return found


def _medians(places: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places, and the median of each one's times. Of two, that is the later."""
    order = np.lexsort((times, places))
    distinct, firsts, counts = np.unique(places[order], return_index=True, return_counts=True)
    return distinct, np.maximum.accumulate(times[order][firsts + counts // 2])


def _gaps(notes: np.ndarray, due: np.ndarray) -> np.ndarray:
    gaps = np.full(len(notes), _LONGEST_GAP)
    for hand in HANDS:
        rows = np.flatnonzero((notes["hand"] == hand) & (notes["kind"] <= Kind.ORNAMENTED))
        times, strike = np.unique(due[rows], return_inverse=True)
        steps = np.diff(times, prepend=-np.inf, append=np.inf)
        gaps[rows] = np.minimum(steps[:-1], steps[1:]).clip(max=_LONGEST_GAP)[strike]
    return gaps
