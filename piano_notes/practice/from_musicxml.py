"""Read the piano's notes, bars and repeats from MusicXML.

partitura and music21 take seconds over a sonata, and neither leads back to the elements that have to be coloured.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from piano_notes.notation.answers import LEFT, RIGHT
from piano_notes.notation.metre import Metre
from piano_notes.practice.documents import Element
from piano_notes.practice.score import Bar, Kind, Score, new_notes
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE, PITCH_CLASSES

_PIANO = re.compile(r"pian|pno|klavier|clav|keyb|cembal|harpsi", re.IGNORECASE)
_ORNAMENTS = "notations/ornaments/*"
_TIED_OVER = ("tie[@type='stop']", "notations/tied[@type='stop']")
_SMALL = ("cue", "type[@size='cue']")
_LONGEST_BAR = 1000  # quarters


class _Written(NamedTuple):
    element: Element
    offset: float  # from its bar line
    length: float


def read(root: Element, name: str) -> tuple[Score, list[Element]]:
    """The score, and the element of each of its notes. ``name`` is for errors."""
    try:
        return _read(_piano_parts(root))
    except (ValueError, TypeError, ArithmeticError) as error:
        raise InputError(f"{name}: has a note or a bar that cannot be read ({error})") from error


def _piano_parts(root: Element) -> list[Element]:
    """The first part on two staves, by choice one that is called a piano. Else those called so, or else all."""
    parts = root.findall("part")
    names = {listed.get("id"): "".join(listed.itertext()) for listed in root.iterfind("part-list/score-part")}
    pianos = [part for part in parts if _PIANO.search(names.get(part.get("id"), ""))]
    on_two_staves = [part for part in pianos + parts if int(part.findtext(".//staves", "1")) > 1]
    return on_two_staves[:1] or pianos or parts


def _read(parts: list[Element]) -> tuple[Score, list[Element]]:
    bars: list[Bar] = []
    rows = []
    elements = []
    beat = 1.0
    for index, measures in enumerate(zip(*map(_measures, parts), strict=False)):
        start = bars[-1].end if bars else 0.0
        measure = measures[0][0]
        beat = _beat(measure) or beat
        printed = re.match(r"\d{1,9}", measure.get("number", ""))  # an uncounted bar is X1 or the like
        number = int(printed[0]) if printed else bars[-1].number if bars else 0
        bars.append(Bar(number, start, start + max(length for _, length, _ in measures), beat))
        for part, (_, _, notes) in enumerate(measures):
            for element, offset, length in notes:
                key = _key(element)
                is_upper = element.findtext("staff", "1").strip() == "1" and 2 * part < len(parts)
                has_fermata = element.find("notations/fermata") is not None
                if LOWEST_KEY <= key <= HIGHEST_KEY:
                    hand = RIGHT if is_upper else LEFT
                    rows.append((start + offset, length, key, hand, index, _kind(element), has_fermata))
                    elements.append(element)
    jumps = _jumps(parts[0].findall("measure")[: len(bars)]) if parts else ()
    return Score(new_notes(rows), bars, frozenset(jumps), list(map(_name, elements))), elements


def _measures(part: Element) -> Iterator[tuple[Element, float, list[_Written]]]:
    """Each with its length and its notes."""
    divisions = 1.0  # of a quarter
    for measure in part.iterfind("measure"):
        now = end = onset = 0.0
        notes = []
        for child in measure.iterchildren("attributes", "note", "backup", "forward"):
            if child.tag == "attributes":
                divisions = float(child.findtext("divisions") or divisions)
                continue
            length = float(child.findtext("duration") or 0) / divisions
            if not (math.isfinite(length) and 0 <= length <= _LONGEST_BAR):
                raise ValueError(f"a length of {length} quarters")
            if child.tag == "backup":
                now = max(0.0, now - length)
            elif child.find("chord") is None:
                onset = now
                now += length
            end = max(end, now)
            if child.find("pitch") is not None:
                notes.append(_Written(child, onset, length))
        yield measure, end, notes


def _beat(measure: Element) -> float | None:
    count = measure.findtext("attributes/time/beats", "").strip()
    unit = measure.findtext("attributes/time/beat-type", "").strip()
    return float(Metre(int(count), int(unit)).quarters) if count.isdecimal() and unit.isdecimal() else None


def _key(note: Element) -> int:
    natural = PITCH_CLASSES.index(note.findtext("pitch/step", "").strip())
    return OCTAVE * (int(note.findtext("pitch/octave")) + 1) + natural + _alteration(note)


def _alteration(note: Element) -> int:
    return round(float(note.findtext("pitch/alter") or 0))


def _name(note: Element) -> str:
    alteration = _alteration(note)
    return note.findtext("pitch/step").strip() + "#" * alteration + "b" * -alteration


def _kind(note: Element) -> Kind:
    if note.find("grace") is not None:
        return Kind.GRACE
    if any(note.find(path) is not None for path in _TIED_OVER):
        return Kind.SOUNDING
    if any(note.find(path) is not None for path in _SMALL) or note.get("print-object") == "no":
        return Kind.SMALL
    return Kind.PLAIN if note.find(_ORNAMENTS) is None else Kind.ORNAMENTED


def _jumps(measures: list[Element]) -> Iterator[tuple[int, int]]:
    def having(path: str) -> list[int]:
        return [index for index, measure in enumerate(measures) if measure.find(path) is not None]

    repeat_ends = having("barline/repeat[@direction='backward']")
    repeat_starts = [0, *having("barline/repeat[@direction='forward']")]
    endings = having("barline/ending[@type='start']")
    for end in repeat_ends:
        start = max(start for start in repeat_starts if start <= end)
        yield end, start
        # Where no sign opens it, a repeat may go back to the one before.
        yield end, max([start, *(earlier + 1 for earlier in repeat_ends if earlier < end)])
        if end + 1 in endings:
            yield from ((first - 1, end + 1) for first in endings if start < first <= end)
    yield from ((bar, 0) for bar in having(".//sound[@dacapo]"))
    yield from ((bar, sign) for bar in having(".//sound[@dalsegno]") for sign in having(".//sound[@segno]")[:1])
    yield from ((bar, coda) for bar in having(".//sound[@tocoda]") for coda in having(".//sound[@coda]")[-1:])
