"""Which of the differences between a pass and the score are the pupil's mistakes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from piano_notes.notation.answers import HANDS
from piano_notes.practice.following import ORNAMENT_REACH
from piano_notes.practice.matching import NONE, Match
from piano_notes.practice.score import Kind
from piano_notes.result import ONSET_SCALE, Transcription
from shared.pitch import LOWEST_KEY, OCTAVE


@dataclass(frozen=True)
class Doubts:
    """Chosen on the choosing half of benchmarks/practice.py. The first four are the network's chances of an onset."""

    struck: float = 0.05  # from which a note that the score expects counts as played
    struck_beside_slip: float = 0.7  # likewise, where a key beside it was heard in its place
    extra: float = 0.9  # below which a note that the score does not expect is let pass
    partial: float = 0.97  # likewise, where it is a partial of a key that was struck with it
    reach: float = 0.08  # seconds around the time at which a note is due
    slip_reach: float = 0.12
    share_of_gap: float = 0.5  # added to both
    stutter: float = 0.6  # seconds, within which a right key that comes again is no mistake
    ornament: float = 0.25  # seconds before and after its note
    hand_share: float = 0.15  # of a hand's notes in a bar, up to which it is silent
    silent_bars: int = 2  # from which the other hand is being practised alone


DOUBTS = Doubts()
_SLIP = 2  # semitones
_PARTIALS = (-12, 12, 19, 24, 28, 31)  # semitones above a key; an octave below has the same partials
_TOGETHER = 0.06  # seconds
_INSTANT = 0.03


class Mark(NamedTuple):
    kind: Literal["wrong", "missed", "extra"]
    row: int  # of the score's note, or for an extra one, of the note nearest to it
    time: float
    key: int | None  # that was played


class Verdict(NamedTuple):
    correct: np.ndarray  # rows of the score
    marks: list[Mark]


def judge(match: Match, take: Transcription, doubts: Doubts = DOUBTS) -> Verdict:
    """Wrong notes become partners in the ``match``."""
    notes = match.notes
    is_plain = notes["kind"] == Kind.PLAIN
    is_correct = match.partners != NONE
    slack = doubts.share_of_gap * match.gaps
    expected = np.zeros(len(notes))
    rows = np.flatnonzero(~is_correct)
    expected[rows] = _chances(take, notes["key"][rows], match.due[rows], doubts.reach + slack[rows], match, 0)
    is_ornament = _is_ornament(match, doubts)
    is_blameable = ~is_ornament & ~_is_stutter(match, doubts) & _is_sure(match, take, doubts)

    def semitones(written: np.ndarray, played: np.ndarray) -> np.ndarray:
        return np.abs(notes["key"][written] - match.keys[played])

    def is_slip(written: np.ndarray, played: np.ndarray) -> np.ndarray:
        return (semitones(written, played) <= _SLIP) & (semitones(written, played) > 0) & ~is_ornament[played]

    def is_other_key(written: np.ndarray, played: np.ndarray) -> np.ndarray:
        return (semitones(written, played) <= OCTAVE) & (semitones(written, played) > 0) & is_blameable[played]

    slips = match.pair(is_plain & (expected < doubts.struck_beside_slip), doubts.slip_reach + slack, is_slip)
    is_correct |= _has_its_ornament(match, is_ornament, doubts)
    is_owed = ~is_correct & (expected < doubts.struck) & (notes["kind"] <= Kind.ORNAMENTED)
    others = match.pair(is_owed, doubts.slip_reach + slack, is_other_key)
    is_attempted = _is_attempted(match, doubts)
    match.partners[others[~is_attempted[others]]] = NONE
    others = others[is_attempted[others]]
    is_correct |= (match.partners == NONE) & is_attempted & (expected >= doubts.struck)

    def played(kind: Literal["wrong", "extra"], written: int, partner: int) -> Mark:
        return Mark(kind, int(match.rows[written]), float(match.times[partner]), int(match.keys[partner]))

    marks = [played("wrong", written, match.partners[written]) for written in (*slips, *others)]
    missed = np.flatnonzero(is_owed & is_attempted & (match.partners == NONE))
    marks += [Mark("missed", int(match.rows[written]), float(match.due[written]), None) for written in missed]
    extra = match.unpaired[is_blameable[match.unpaired]]
    marks += [played("extra", _nearest(match, partner), partner) for partner in extra]
    return Verdict(match.rows[is_correct & (notes["kind"] <= Kind.GRACE)], marks)


def _chances(
    take: Transcription, keys: np.ndarray, times: np.ndarray, reach: np.ndarray, match: Match | None, certain: float
) -> np.ndarray:
    """The network's highest chance of each key's onset near each time. For a MIDI take it is ``certain``.

    With a ``match``, the strikes that already stand for another note are left out.
    """
    if not len(take.onsets):
        return np.full(len(keys), float(certain))
    rate = len(take.onsets) / take.duration
    limits = np.rint(rate * np.column_stack([times - reach, times + reach])).astype(int).clip(0)
    claimed = match.partners[match.partners != NONE] if match else []
    chances = np.zeros(len(keys))
    for number, (key, (first, last)) in enumerate(zip(keys.tolist(), limits.tolist(), strict=True)):
        own = take.onsets[first : last + 1, key - LOWEST_KEY]
        if match:
            strikes = match.times[claimed][match.keys[claimed] == key]
            distances = np.abs((first + np.arange(len(own)))[:, None] / rate - strikes)
            own = own[(distances > _TOGETHER).all(axis=1)]
        chances[number] = own.max(initial=0)
    return np.square(chances / ONSET_SCALE)


def _is_sure(match: Match, take: Transcription, doubts: Doubts) -> np.ndarray:
    """For each played note that has no partner, whether it is beyond the model's usual errors."""
    rows = match.unpaired
    chances = _chances(take, match.keys[rows], match.times[rows], np.full(len(rows), _INSTANT), None, 1)
    is_partial = [
        np.isin(match.keys[row] - match.keys[near], _PARTIALS).any() for row, near in _around(match, _TOGETHER)
    ]
    is_sure = np.zeros(len(match.times), bool)
    is_sure[rows] = chances >= np.where(is_partial, doubts.partial, doubts.extra)
    return is_sure


def _around(match: Match, seconds: float) -> Iterator[tuple[int, slice]]:
    """Each played note that has no partner, and those within so many seconds of it."""
    for row in match.unpaired.tolist():
        yield row, slice(*np.searchsorted(match.times, match.times[row] + np.array([-seconds, seconds])))


def _is_stutter(match: Match, doubts: Doubts) -> np.ndarray:
    """A right key once more: the pupil's second try at a chord, or a held key that the model took for a new strike."""
    is_right = np.isin(np.arange(len(match.times)), match.partners)
    is_stutter = np.zeros(len(match.times), bool)
    for row, near in _around(match, doubts.stutter):
        is_in_chord = match.keys[row] in match.notes["key"][match.notes["start"] == match.played.places[row]]
        is_stutter[row] = is_in_chord or match.keys[row] in match.keys[near][is_right[near]]
    return is_stutter


def _ornaments(match: Match, doubts: Doubts) -> Iterator[tuple[int, np.ndarray]]:
    """Each of the score's notes that is not plain, and the played ones that may belong to it."""
    places, first_rows = np.unique(match.notes["start"], return_index=True)
    for row in np.flatnonzero(match.notes["kind"] != Kind.PLAIN).tolist():
        start, length, key, _, _, kind, _ = match.notes[row].tolist()
        is_ornamented = kind == Kind.ORNAMENTED
        end = np.interp(start + length * is_ornamented, places, match.due[first_rows], right=np.inf)
        first, last = np.searchsorted(match.times, (match.due[row] - doubts.ornament, end + doubts.ornament))
        yield row, first + np.flatnonzero(np.abs(match.keys[first:last] - key) <= ORNAMENT_REACH * is_ornamented)


def _is_ornament(match: Match, doubts: Doubts) -> np.ndarray:
    is_ornament = np.zeros(len(match.times), bool)
    for _, played in _ornaments(match, doubts):
        is_ornament[played] = True
    return is_ornament


def _has_its_ornament(match: Match, is_ornament: np.ndarray, doubts: Doubts) -> np.ndarray:
    """A trill may start late or on its other key."""
    has_it = np.zeros(len(match.notes), bool)
    for row, played in _ornaments(match, doubts):
        has_it[row] = match.notes["kind"][row] == Kind.ORNAMENTED and is_ornament[played].any()
    return has_it


def _is_attempted(match: Match, doubts: Doubts) -> np.ndarray:
    """For each of the score's notes: not in a bar that was left out, nor for a hand that is silent for a while."""
    is_required = match.notes["kind"] <= Kind.ORNAMENTED
    is_played = (match.partners != NONE) & is_required
    bars = match.notes["bar"]
    is_attempted = np.isin(bars, bars[is_played])
    for hand in HANDS:
        rows = np.flatnonzero((match.notes["hand"] == hand) & is_required)
        own_bars, bar = np.unique(bars[rows], return_inverse=True)
        is_silent = np.bincount(bar, is_played[rows]) <= doubts.hand_share * np.bincount(bar)
        run = np.cumsum(np.diff(is_silent, prepend=False))
        is_long = np.bincount(run)[run] >= min(doubts.silent_bars, len(own_bars))
        is_attempted[rows] &= ~(is_silent & is_long)[bar]
    return is_attempted


def _nearest(match: Match, played: int) -> int:
    """Of the score's notes at which a played one came, the one nearest in pitch."""
    rows = np.flatnonzero(match.notes["start"] == match.played.places[played])
    return int(rows[np.abs(match.notes["key"][rows] - match.keys[played]).argmin()])
