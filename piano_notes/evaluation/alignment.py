"""Bring a MIDI file to the clock of the recording that was made beside it. Needs the ``train`` extra."""

from dataclasses import dataclass

import numpy as np

from piano_notes.evaluation import matching
from piano_notes.note_arrays import END, KEY, START, TIMES

_MOST_DRIFT = 0.005  # sound cards differ by a fiftieth of this, and video that changed its frame rate by a fifth
_BIN = 0.025  # seconds
_SMOOTHING = (0.5, 1, 0.5)  # of the votes, over neighbouring bins
_VOTERS = 400  # played notes, spread over the piece
_LEAST_F1 = 0.4  # of a pair that matches. Another performance of the same piece reaches about half of it
_LEAST_HITS = 10
_PART = 60  # notes
_EVENNESS = 0.35  # the share of notes found in the worst part, beside that in the best


@dataclass(frozen=True)
class Alignment:
    """A note at ``t`` seconds in the MIDI file sounds at ``offset + t * (1 + drift)`` in the recording."""

    offset: float
    drift: float

    def in_recording(self, times: np.ndarray) -> np.ndarray:
        return self.offset + times * (1 + self.drift)

    def apply(self, notes: np.ndarray) -> np.ndarray:
        moved = notes.copy()
        moved[:, TIMES] = self.in_recording(notes[:, TIMES])
        return moved

    def within(self, notes: np.ndarray, seconds: float) -> np.ndarray:
        """`apply`, without the notes that were struck before or after a recording of that length."""
        moved = self.apply(notes)
        moved = moved[(moved[:, START] > -_BIN) & (moved[:, END] > 0) & (moved[:, START] < seconds)]
        moved[:, START] = moved[:, START].clip(0)
        return moved

    @property
    def offset_ms(self) -> float:
        return 1000 * self.offset

    @property
    def drift_ms_per_minute(self) -> float:
        return 60 * 1000 * self.drift

    def __str__(self) -> str:
        return f"offset {self.offset_ms:+.0f} ms, drift {self.drift_ms_per_minute:+.0f} ms a minute"


def estimate(played: np.ndarray, heard: np.ndarray, seconds: float) -> Alignment | None:
    """From the MIDI file's notes and those heard in a recording of that length, each (notes, 4).

    None if the two do not match throughout, as when they are different performances or one of them was paused.
    """
    if not len(played) or not len(heard):
        return None
    alignment = _vote(played, heard)
    for _ in range(2):  # each fit brings more notes within reach of the next
        recorded = alignment.within(played, seconds)
        own, theirs = matching.match(recorded, heard)
        if len(own) < min(_LEAST_HITS, _LEAST_F1 * len(played)):
            return None
        times = (recorded[own, START] - alignment.offset) / (1 + alignment.drift)
        alignment = _line(times, heard[theirs, START] - times)
    hits = np.isin(np.arange(len(recorded)), own)
    recalls = [part.mean() for part in np.array_split(hits, max(1, len(hits) // _PART))]
    f1 = 2 * len(own) / (len(recorded) + len(heard))
    is_even = min(recalls) >= _EVENNESS * max(recalls)
    return alignment if f1 >= _LEAST_F1 and is_even else None


def _vote(played: np.ndarray, heard: np.ndarray) -> Alignment:
    """A Hough transform: each played note votes, with every heard note of its key, for the offset between them."""
    voters = played[:: 1 + len(played) // _VOTERS]
    own, theirs = np.nonzero(voters[:, KEY, None] == heard[:, KEY])
    if not len(own):
        return Alignment(0, 0)
    times = voters[own, START]
    delays = heard[theirs, START] - times
    step = 2 * _BIN / max(1, np.ptp(played[:, START]))
    steps_each_way = _MOST_DRIFT // step
    best = Alignment(0, 0)
    most_votes = 0.0
    for drift in sorted(step * np.arange(-steps_each_way, steps_each_way + 1), key=abs):
        bins = np.rint((delays - drift * times) / _BIN).astype(int)
        votes = np.convolve(np.bincount(bins - bins.min()), _SMOOTHING)[1:-1]
        if votes.max() > most_votes:
            most_votes = votes.max()
            best = Alignment((votes.argmax() + bins.min()) * _BIN, drift)
    return best


def _line(times: np.ndarray, delays: np.ndarray) -> Alignment:
    """The least-squares line. Its slope is kept only where it moves a note by more than the model's own scatter."""
    spread = times - times.mean()
    drift = float(spread @ delays / (spread @ spread)) if spread.any() else 0.0
    if abs(drift) * np.ptp(times) < _BIN:
        drift = 0.0
    return Alignment(float(np.mean(delays - drift * times)), drift)
