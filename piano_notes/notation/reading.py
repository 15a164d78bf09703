"""Run the rhythm network over a performance.

It reads three times: for the metre, then knowing that for the tempo, and then knowing both for everything else. So
all passages are counted in the same beat, and what a user says takes the place of the first two answers.
"""

import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from piano_notes.chords import strike_numbers
from piano_notes.notation import answers, features
from piano_notes.notation.answers import LOG_BEAT_SECONDS, STRIKES
from piano_notes.notation.hints import Hints
from piano_notes.notation.metre import METRES, MOST_BEATS, TICKS, Metre
from piano_notes.note_arrays import KEY, START
from shared import runtime

PRETRAINED = Path(__file__).parent.with_name("pretrained") / "rhythm"
_CONTEXT = 24  # strikes at each end of a passage, whose answers are taken from its neighbour
_SAMPLED = 6  # passages, from which the metre and the tempo of a long piece are found
_TEMPO_BLUR = (1, 2, 3, 2, 1)  # over neighbouring classes
# Factors on the chances. The songs and dances that the network learned from have more of these than pianists play.
_PRIORS = np.array([{"2/4": 0.6, "3/8": 0.15}.get(str(metre), 1) for metre in METRES])
_Answers = dict[str, np.ndarray]


@dataclass(frozen=True)
class Reading:
    """``notes`` are ordered as in `features.Passage`, and ``order`` gives their rows in the notes that were read."""

    notes: np.ndarray
    order: np.ndarray
    strike: np.ndarray
    metre: Metre
    beat_seconds: float
    log_chances: _Answers  # of each of `answers`, shape (strikes or notes, classes)


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    """A run of ``train rhythm``, or with None the shipped model."""
    return runtime.load(PRETRAINED if run is None else run, kinds={"rhythm": ()})


def read(network: runtime.Model, notes: np.ndarray, hints: Hints) -> Reading:
    """``notes`` are one or more, as in `piano_notes.note_arrays`, in order of time."""
    strike = strike_numbers(notes[:, START].tolist())
    order = np.lexsort((notes[:, KEY], strike))
    reader = _Reader(network, notes[order], strike)
    metre = hints.metre or _likeliest_metre(reader.sample(None, _seconds(hints.tempo))["metre"], hints)
    beat_seconds = _seconds(hints.tempo) or _likeliest_beat(reader.sample(metre, None)["tempo"])
    return Reading(reader.notes, order, strike, metre, beat_seconds, reader.everything(metre, beat_seconds))


def _seconds(tempo: float | None) -> float | None:
    return 60 / tempo if tempo else None


def _likeliest_metre(log_chances: np.ndarray, hints: Hints) -> Metre:
    """4/4 and 2/2 share their bars, so they win or lose together."""
    chances = dict(zip(METRES, np.exp(log_chances).mean(axis=0) * _PRIORS, strict=True))
    common, cut = Metre(4, 4), Metre(2, 2)
    lesser, greater = sorted((common, cut), key=chances.__getitem__)
    chances[greater] += chances[lesser]
    possible = [metre for metre in METRES if metre.beats * TICKS > (hints.upbeat_ticks or 0)]
    return max(possible, key=chances.__getitem__, default=Metre(MOST_BEATS - 1, 4))


def _likeliest_beat(log_chances: np.ndarray) -> float:
    chances = np.convolve(np.exp(log_chances).mean(axis=0), _TEMPO_BLUR, "same")
    return float(np.exp(LOG_BEAT_SECONDS[chances.argmax()]))


class _Reader:
    """Cuts a performance into overlapping passages of the length that the network learned from."""

    def __init__(self, network: runtime.Model, notes: np.ndarray, strike: np.ndarray) -> None:
        self.network = network
        self.notes = notes
        self.strike = strike
        self.count = int(strike[-1]) + 1
        passages = max(1, -(-(self.count - 2 * _CONTEXT) // (STRIKES - 2 * _CONTEXT)))
        firsts = np.linspace(0, max(0, self.count - STRIKES), passages).round().astype(int)
        middles = (firsts[1:] + firsts[:-1] + STRIKES) // 2
        kept = pairwise([0, *middles.tolist(), self.count])
        self.passages = list(zip(firsts.tolist(), kept, strict=True))

    def sample(self, metre: Metre | None, beat_seconds: float | None) -> _Answers:
        chosen = np.unique(np.linspace(0, len(self.passages) - 1, _SAMPLED).round().astype(int))
        return _joined([self._read(*self.passages[number], metre, beat_seconds) for number in chosen])

    def everything(self, metre: Metre, beat_seconds: float) -> _Answers:
        return _joined([self._read(*passage, metre, beat_seconds) for passage in self.passages])

    def _read(self, first: int, kept: tuple[int, int], metre: Metre | None, beat_seconds: float | None) -> _Answers:
        rows = slice(*np.searchsorted(self.strike, (first, first + STRIKES)))
        strike = self.strike[rows] - first
        closes = first + STRIKES >= self.count
        passage = features.Passage(self.notes[rows], strike, first == 0, closes, metre, beat_seconds)
        outputs = self.network.predict({name: array[None] for name, array in features.of(passage).items()})
        kept_strikes = (kept[0] - first, kept[1] - first)
        by_strike = outputs["by_strike"][0, slice(*kept_strikes)]
        by_note = outputs["by_note"][0, slice(*np.searchsorted(strike, kept_strikes))]
        return _log_softmax(by_strike, answers.BY_STRIKE) | _log_softmax(by_note, answers.BY_NOTE)


def _log_softmax(logits: np.ndarray, classes: dict[str, int]) -> _Answers:
    parts = np.split(logits, np.cumsum(list(classes.values()))[:-1], axis=1)
    shifted = [part - part.max(axis=1, keepdims=True) for part in parts]
    normalised = [part - np.log(np.exp(part).sum(axis=1, keepdims=True)) for part in shifted]
    return dict(zip(classes, normalised, strict=True))


def _joined(passages: list[_Answers]) -> _Answers:
    return {name: np.concatenate([passage[name] for passage in passages]) for name in passages[0]}
