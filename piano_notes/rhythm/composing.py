"""Made-up pieces of the kinds that the scores lack: pop, swing, beginners' tunes, exercises and two-part inventions.

A pitch is a degree of the scale, counted in steps from the tonic nearest middle C. The shares are guesses.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from piano_notes.notation.answers import LEFT, RIGHT
from piano_notes.notation.metre import TICKS, Metre
from piano_notes.rhythm.pieces import Piece, new_notes
from shared.data.augment import Range, log_uniform, pick
from shared.pitch import MIDDLE_C, OCTAVE

Cells = Sequence[tuple[float, ...]]  # rhythms of whole beats, as lengths in beats; a negative one is a rest
_DEGREES = 7
_SEMITONES = np.array([0, 2, 4, 5, 7, 9, 11])
_FIFTHS = np.array([0, 2, 4, -1, 1, 3, 5])
_RELATIVE_MINOR = 5  # the degree
_LEADING_NOTE_OF_MINOR = 4
_PROGRESSIONS = ((0, 4, 5, 3), (0, 5, 3, 4), (0, 3, 4, 0), (0, 4, 4, 0), (1, 4, 0, 5), (3, 4, 2, 5), (0, 3, 0, 4))
_PROGRESSIONS_OF_CHANCE = 0.3
_PHRASE = 4  # bars

_PLAIN: Cells = [(1,)] * 7 + [(0.5, 0.5)] * 4 + [(2,)] * 3 + [(1.5, 0.5), (3,), (4,), (-1,)]
_LIVELY: Cells = [*_PLAIN, (0.25,) * 4, (0.75, 0.25), (0.5, 0.25, 0.25), (0.25, 0.25, 0.5), (1 / 3,) * 3, (-0.5, 0.5)]
_POP: Cells = [
    *[(0.5, 0.5), (0.5, 1, 0.5), (0.5, 1.5), (0.75, 0.75, 0.5), (1,), (-0.5, 0.5)] * 2,
    *[(0.25, 0.5, 0.25), (0.5, 0.25, 0.25), (0.25, 0.25, 0.5), (0.75, 1.25), (1.5, 1.5, 1), (2,), (-1,), (0.25, 0.75)],
]
_SWING: Cells = [(0.5, 0.5)] * 7 + [(1,), (1,), (0.5, 1.5), (1.5, 0.5), (-0.5, 0.5), (0.5, 1, 0.5), (2,), (-1,)]
_RUNNING: Cells = [(0.25,) * 4] * 7 + [(0.5, 0.5)] * 3 + [(-0.25, 0.25, 0.25, 0.25), (0.5, 0.25, 0.25), (1,)]
_WALKING: Cells = (
    [(0.5, 0.5)] * 6 + [(0.25,) * 4] * 2 + [(1,), (1,), (-0.5, 0.5), (0.5, 1, 0.5), (1.25, 0.25, 0.25, 0.25)]
)
_COMPOUND: Cells = [(1 / 3,) * 3] * 4 + [(2 / 3, 1 / 3)] * 3 + [(1,), (1,), (2,), (1 / 6,) * 6, (1 / 2, 1 / 6, 1 / 3)]
_EVEN = (1, 1 / 2, 1 / 2, 1 / 4, 1 / 4, 1 / 3, 1 / 6, 1 / 8)  # beats, for exercises
_EVEN_COMPOUND = (1 / 3, 1 / 3, 1 / 6)
_FASTEST = 0.065  # seconds a note
# Broken chords, in degrees above the root.
_FIGURES = ((0, 4, 2, 4), (0, 4, 7, 4), (0, 4, 7, 9), (0, 2, 4, 7), (0, 7), (0, 4, 7, 9, 11, 9, 7, 4))
_FIGURES_IN_THREES = ((0, 2, 4), (0, 4, 7), (0, 4, 7, 9, 7, 4), (0, 2, 4, 7, 4, 2))
_MELODIC_STEPS = (-1, -1, -1, 1, 1, 1, 0, 2, -2, 3, -3)


@dataclass(frozen=True)
class Style:
    share: float
    tempo: Range  # quarters a minute
    metres: str
    right: tuple[str, ...]  # the ways in which each hand may play
    left: tuple[str, ...]
    cells: Cells
    swing: bool = False


_ANY_METRE = "4/4 4/4 4/4 4/4 4/4 3/4 3/4 3/4 2/4 2/4 6/8 6/8 2/2 3/8 9/8 12/8 5/4 7/8"
_ACCOMPANIMENTS = ("held", "held", "bass", "broken", "broken", "oom-pah", "off-beat", "pulse", "none")
_STYLES = {
    "beginner": Style(3, (56, 150), _ANY_METRE, ("tune",) * 5 + ("held", "pulse"), _ACCOMPANIMENTS, _PLAIN),
    "lively": Style(2, (60, 140), _ANY_METRE, ("tune",) * 4 + ("broken", "off-beat"), _ACCOMPANIMENTS, _LIVELY),
    "exercise": Style(1.5, (56, 132), _ANY_METRE, ("scale", "broken", "held"), ("scale", *_ACCOMPANIMENTS), _PLAIN),
    "pop": Style(
        3,
        (60, 136),
        "4/4 " * 12 + "3/4 6/8 12/8",
        ("tune", "tune", "tune", "comp", "pulse"),
        ("broken", "broken", "comp", "bass", "held", "pulse"),
        _POP,
    ),
    "swing": Style(1.2, (90, 200), "4/4 " * 9 + "3/4", ("tune",), ("walk", "walk", "comp", "oom-pah"), _SWING, True),
    "invention": Style(2.5, (56, 116), "4/4 4/4 4/4 4/4 3/4 2/4 6/8 3/8", ("line",), ("line", "walk"), _RUNNING),
}
_BARS = (4, 40)
_MINOR_SHARE = 0.3
_UPBEAT_SHARE = 0.25
_REPEAT_SHARE = 0.55  # of the bars, whose rhythm is that of the bar two before
_DOUBLED_SHARE = 0.2  # of the tunes, which have a second note below
_Event = tuple[float, float, Sequence[int]]  # start and length in beats, and degrees


def compose(rng: Generator) -> Piece:
    styles = list(_STYLES.values())
    style = pick(rng, styles, np.array([style.share for style in styles]))
    metre = Metre.parse(pick(rng, style.metres.split()))
    beat_seconds = 60 / log_uniform(rng, *style.tempo) * float(metre.quarters) ** 0.6
    song = _Song(rng, style, metre, beat_seconds)
    rows = [
        (start, length, degree, hand)
        for hand, ways in ((RIGHT, style.right), (LEFT, style.left))
        for start, length, degrees in song.part(hand, pick(rng, ways))
        for degree in degrees
    ]
    starts, lengths, degrees, hands = np.array(rows).T
    octaves, steps = np.divmod(degrees.astype(int), _DEGREES)
    is_raised = song.is_minor & (steps == _LEADING_NOTE_OF_MINOR)
    notes = new_notes(
        len(rows),
        start=np.round(starts * TICKS) + metre.bar,
        length=np.round(lengths * TICKS),
        key=MIDDLE_C + OCTAVE * octaves + _SEMITONES[steps] + is_raised,
        fifths=_FIFTHS[steps] + _DEGREES * is_raised,
        hand=hands,
    )
    return Piece(notes, metre, beat_seconds, swing=style.swing)


class _Song:
    """A chord for each bar or half bar, over which each hand plays in one way. It ends on a whole bar of the tonic."""

    def __init__(self, rng: Generator, style: Style, metre: Metre, beat_seconds: float) -> None:
        self.rng = rng
        self.style = style
        self.metre = metre
        self.beat_seconds = beat_seconds
        self.bars = int(rng.integers(*_BARS))
        self.is_minor = rng.random() < _MINOR_SHARE
        self.tonic = _RELATIVE_MINOR * self.is_minor
        self.chord_beats = metre.beats // pick(rng, (1, 1, 2)) if metre.beats % 2 == 0 else metre.beats
        self.roots: list[int] = []
        while len(self.roots) * self.chord_beats <= self.bars * metre.beats:
            by_chance = rng.random() < _PROGRESSIONS_OF_CHANCE
            self.roots += list(rng.integers(_DEGREES, size=_PHRASE) if by_chance else pick(rng, _PROGRESSIONS))

    def part(self, hand: int, way: str) -> list[_Event]:
        if way == "none":
            return []
        lowest = int(self.rng.integers(0, 5) if hand == RIGHT else self.rng.integers(-15, -8))
        if way in ("tune", "line"):
            events = list(self._tune(lowest + 4, self.style.cells if hand == RIGHT else _WALKING, way == "tune"))
        elif way in ("scale", "walk"):
            events = list(self._scale(lowest, 1 if way == "walk" else self._even_length()))
        else:
            events = list(self._accompaniment(way, lowest))
        last = lowest + (self.tonic - lowest) % _DEGREES
        chord = (last,) if way in ("tune", "line", "scale", "bass") else (last, last + 2, last + 4)
        return [*events, (self.bars * self.metre.beats, self.metre.beats, chord)]

    def _root(self, beat: float, lowest: int) -> int:
        root = self.roots[max(0, int(beat // self.chord_beats))] + self.tonic
        return lowest + (root - lowest) % _DEGREES

    def _even_length(self) -> float:
        lengths = _EVEN_COMPOUND if self.metre.compound else _EVEN
        return pick(self.rng, [length for length in lengths if length * self.beat_seconds > _FASTEST] or [1])

    def _rhythm(self, cells: Cells, beats: int) -> list[float]:
        """Lengths that fill so many beats."""
        lengths: list[float] = []
        while beats:
            cell = pick(self.rng, _COMPOUND if self.metre.compound else cells)
            size = round(sum(map(abs, cell)))
            if size <= beats:
                lengths += cell
                beats -= size
        return lengths

    def _tune(self, centre: int, cells: Cells, has_phrases: bool) -> Iterator[_Event]:
        rng = self.rng
        beats = self.metre.beats
        rhythms: list[list[float]] = []
        for bar in range(self.bars):
            is_repeat = bar >= 2 and rng.random() < _REPEAT_SHARE
            held = beats - beats // 2 if has_phrases and bar % _PHRASE == _PHRASE - 1 else 0
            fresh = [held] * bool(held) + self._rhythm(cells, beats - held)
            rhythms.append(rhythms[-2] if is_repeat and not held else fresh)
        upbeat = self._rhythm(cells, 1)[-int(rng.integers(1, 3)) :] if rng.random() < _UPBEAT_SHARE else []
        lengths = np.array([*upbeat, *(length for rhythm in rhythms for length in rhythm)])
        starts = (np.cumsum(np.abs(lengths)) - np.abs(lengths) - sum(map(abs, upbeat))).round(6)
        below = pick(rng, (2, 5, _DEGREES)) if has_phrases and rng.random() < _DOUBLED_SHARE else 0
        degree = centre
        step = 1
        for start, length, turn, choice in zip(starts, lengths, *rng.random((2, len(starts))), strict=True):
            if has_phrases or turn < 1 / 2:  # a line keeps its direction for longer
                step = _MELODIC_STEPS[int(choice * len(_MELODIC_STEPS))]
            degree += step if abs(degree + step - centre) <= _DEGREES - 1 else -step
            if start % 1 == 0 and turn < 4 / 5:  # most beats have a note of the chord
                degree -= (degree - self._root(start, 0)) % _DEGREES in (1, 3, 5)
            if length > 0:
                yield start, length, (degree - below, degree) if below else (degree,)

    def _scale(self, lowest: int, length: float) -> Iterator[_Event]:
        """Up and down, from the tonic; or in whole beats, a bass that walks from each chord's root."""
        span = pick(self.rng, (4, _DEGREES, 2 * _DEGREES))
        for number in range(round(self.bars * self.metre.beats / length)):
            if length == 1 and lowest < 0:
                degree = self._root(number, lowest) + number % self.chord_beats * pick(self.rng, (1, 1, 2, -1))
            else:
                degree = lowest + (self.tonic - lowest) % _DEGREES + span - abs(number % (2 * span) - span)
            yield number * length, length, (degree,)

    def _accompaniment(self, way: str, lowest: int) -> Iterator[_Event]:
        pattern = self._pattern(way)
        for beat in range(0, self.bars * self.metre.beats, self.chord_beats):
            root = self._root(beat, lowest)
            for start, length, degrees in pattern:
                yield beat + start, length, [root + degree for degree in degrees]

    def _pattern(self, way: str) -> list[_Event]:
        """What a hand plays to one chord, in degrees above its root."""
        rng = self.rng
        beats = self.chord_beats
        chord = pick(rng, ((0, 2, 4), (0, 2, 4), (0, 4, 7), (0, 4), (0, 7), (0, 2, 4, 6), (2, 4, 7)))
        part = 1 / 3 if self.metre.compound else 1 / 2
        if way == "held":
            return [(0, beats, chord)]
        if way == "bass":
            step = pick(rng, (1, beats))
            return [(start, step, (pick(rng, (0, 0, 4)) * bool(start),)) for start in range(0, beats, step)]
        if way == "oom-pah":
            return [(beat, 1, (4, 7, 9) if beat % (3 if beats % 2 else 2) else (0,)) for beat in range(beats)]
        if way == "off-beat":
            offbeats: list[_Event] = [(beat + 1 - part, part, chord) for beat in range(beats)]
            basses: list[_Event] = [(beat, part, (-3,)) for beat in range(beats)]
            return offbeats + basses * pick(rng, (0, 1))
        if way == "comp":
            lengths = self._rhythm(self.style.cells, beats)
            limits = pairwise(np.cumsum([0, *map(abs, lengths)]))
            return [(start, end - start, chord) for (start, end), own in zip(limits, lengths, strict=True) if own > 0]
        length = pick(rng, (1, part)) if way == "pulse" else self._even_length()
        count = round(beats / length)
        figure = pick(rng, _FIGURES_IN_THREES if count % 3 == 0 else _FIGURES)
        return [(i * length, length, chord if way == "pulse" else (figure[i % len(figure)],)) for i in range(count)]
