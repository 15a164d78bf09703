"""One voice's bar as the symbols that a musician reads: notes and rests that show the beat, ties, tuplets and beams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby
from typing import NamedTuple

from piano_notes.notation.metre import TICKS, Metre
from piano_notes.notation.values import Division
from piano_notes.notation.voices import Stem

_TYPES = ("long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th", "256th")
_QUARTERS_PER_LONG = 16
_BEAMED = _TYPES[_TYPES.index("eighth") :]
_DOTTED = Fraction(3, 2)
_HALF_BEAT = TICKS // 2
_SEXTUPLET = 6


class Shape(NamedTuple):
    type: str
    dotted: bool


class Tuplet(NamedTuple):
    start: int
    end: int
    notes: int  # 3 in the time of 2, or 6 in the time of 4


@dataclass(slots=True)
class Symbol:
    """A note or chord, or without ``stem`` a rest. ``start`` and ``end`` are in ticks from its bar line."""

    start: int
    end: int
    shape: Shape
    stem: Stem | None
    tuplet: Tuplet | None
    beam: str | None = None  # begin, continue or end


def of_bar(stems: Sequence[Stem], bar_line: int, first: int, metre: Metre) -> list[Symbol]:
    """From ``first``, which is 0 but in an upbeat, to the next bar line. The stems may reach beyond the bar."""
    stretches: list[tuple[int, int, Stem | None]] = []
    now = first
    for stem in stems:
        start = max(first, stem.start - bar_line)
        stretches += [(now, start, None), (start, min(metre.bar, stem.end - bar_line), stem)]
        now = stretches[-1][1]
    stretches.append((now, metre.bar, None))
    tuplets = _tuplets({start for start, _, _ in stretches}, metre)
    symbols = [
        Symbol(begin, finish, shape, stem, tuplet)
        for start, end, stem in stretches
        for begin, finish, shape, tuplet in _split(start, end, stem is None, tuplets, metre)
    ]
    _beam(symbols, metre)
    return symbols


@cache
def shapes(metre: Metre, *, in_tuplet: bool = False) -> dict[int, Shape]:
    """The lengths in ticks that have one symbol, the longest first."""
    found: dict[Fraction, Shape] = {}
    for halvings, name in enumerate(_TYPES):
        plain = Fraction(_QUARTERS_PER_LONG, 2**halvings) / metre.quarters * TICKS / (_DOTTED if in_tuplet else 1)
        found |= {plain * _DOTTED: Shape(name, True), plain: Shape(name, False)}
    division = Division.of(metre)
    grid = division.triplet if in_tuplet else division.plain
    return {int(ticks): shape for ticks, shape in found.items() if ticks % grid == 0}


def _tuplets(limits: set[int], metre: Metre) -> tuple[Tuplet, ...]:
    """One for each cell that is not divided by twos, or for its half where the other half is."""
    division = Division.of(metre)
    half = division.cell // 2
    tuplets = []
    for cell, inside in groupby(sorted(limits), lambda tick: tick // division.cell * division.cell):
        offsets = {tick - cell for tick in inside}
        halves = {offset // half for offset in offsets if offset % division.plain}
        if len(halves) == 1 and half in offsets:
            start = cell + half * halves.pop()
            tuplets.append(Tuplet(start, start + half, 3))
        elif halves:
            tuplets.append(Tuplet(cell, cell + division.cell, _SEXTUPLET if len(offsets | {0}) >= _SEXTUPLET else 3))
    return tuple(tuplets)


def _split(
    start: int, end: int, is_rest: bool, tuplets: tuple[Tuplet, ...], metre: Metre
) -> Iterator[tuple[int, int, Shape, Tuplet | None]]:
    while start < end:
        tuplet = next((tuplet for tuplet in tuplets if tuplet.start <= start < tuplet.end), None)
        limit = min([end, *(edge for other in tuplets for edge in (other.start, other.end) if edge > start)])
        length, shape = _longest(start, limit - start, is_rest, tuplet is not None, metre)
        yield start, start + length, shape, tuplet
        start += length


@cache
def _longest(start: int, room: int, is_rest: bool, in_tuplet: bool, metre: Metre) -> tuple[int, Shape]:
    fitting = [(length, shape) for length, shape in shapes(metre, in_tuplet=in_tuplet).items() if length <= room]
    for length, shape in fitting:
        is_whole_beats = length % TICKS == 0
        if shape.dotted and not is_whole_beats and (is_rest or length < room):
            continue
        if _rest_shows_beat(start, length, metre) if is_rest else _note_shows_beat(start, length, room, metre):
            return length, shape
    return fitting[-1]


def _note_shows_beat(start: int, length: int, room: int, metre: Metre) -> bool:
    offset = start % TICKS
    if offset + length <= TICKS:
        return True
    if not offset:
        return length % TICKS == 0 or (length == room and not metre.compound)
    crosses_middle = metre.beats % 2 == 0 and metre.beats > 2 and start < metre.bar // 2 < start + length
    is_syncopation = offset == _HALF_BEAT and length == room and length in (TICKS, TICKS + _HALF_BEAT)
    return is_syncopation and not metre.compound and not crosses_middle


def _rest_shows_beat(start: int, length: int, metre: Metre) -> bool:
    if length <= TICKS:
        return start % TICKS % length == 0 and start % TICKS + length <= TICKS
    return start % length == 0 and length == 2 * TICKS and metre.beats % 2 == 0


def _beam(symbols: list[Symbol], metre: Metre) -> None:
    """By the beat. Where that is an eighth, by the bar of three, or else in pairs."""
    span = TICKS
    if metre.quarters < 1:
        span = metre.bar if metre.beats == 3 else 2 * TICKS

    def group(symbol: Symbol) -> int | None:
        return symbol.start // span if symbol.stem and symbol.shape.type in _BEAMED else None

    for number, members in groupby(symbols, group):
        beamed = list(members)
        if number is not None and len(beamed) > 1:
            for symbol in beamed:
                symbol.beam = "continue"
            beamed[0].beam = "begin"
            beamed[-1].beam = "end"
