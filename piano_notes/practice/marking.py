"""Mark mistakes in the user's own score: in colour, and by heads and words that also show in grey print."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from lxml import etree
from lxml.builder import E

from piano_notes.practice import documents, from_musicxml
from piano_notes.practice.documents import Element
from piano_notes.practice.judging import Mark
from piano_notes.practice.score import Score

COLOURS = {"wrong": "#D1242F", "missed": "#0B63CE", "extra": "#B25E00"}
_HEADS = {"wrong": "diamond", "missed": "x"}
_LEGEND = "Diamond: wrong, with the key that was played. Cross: missed. Plus: an extra key."
_AFTER_HEAD = ("notehead-text", "staff", "beam", "notations", "lyric", "play", "listen")  # in a note
_NAME = "the score"


def marked(content: bytes, score: Score, marks: Sequence[Mark]) -> bytes:
    """MusicXML. ``content`` is the file that ``score`` was read from."""
    root = documents.musicxml(_from_midi(content) if documents.is_midi(content) else content, _NAME)
    printed, elements = from_musicxml.read(root, _NAME)
    by_element = defaultdict(list)
    for number, mark in enumerate(marks):
        row = _same_note(score.notes[mark.row], printed) if documents.is_midi(content) else mark.row
        by_element[row].append((number, mark))
    for row, own in by_element.items():
        elements[row].set("id", f"mistake-{own[0][0]}")
        _mark(elements[row], [mark for _, mark in own], score)
    if marks:
        first_bar = next(elements[0].iterancestors("part")).find("measure")
        legend = E.words(_LEGEND, {"font-style": "italic", "font-size": "8"})
        first_bar.insert(0, E.direction(E("direction-type", legend), placement="above"))
    return etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True)


def _from_midi(content: bytes) -> bytes:
    from music21 import converter
    from music21.musicxml.m21ToXml import GeneralObjectExporter

    return GeneralObjectExporter(converter.parseData(content, format="midi", quarterLengthDivisors=(8, 6))).parse()


def _same_note(note: np.void, printed: Score) -> int:
    return int((np.abs(printed.notes["start"] - note["start"]) + np.abs(printed.notes["key"] - note["key"])).argmin())


def _mark(note: Element, marks: list[Mark], score: Score) -> None:
    kinds = {mark.kind for mark in marks}
    kind = next(kind for kind in COLOURS if kind in kinds)
    if kind in _HEADS:
        note.set("color", COLOURS[kind])
        etree.strip_elements(note, "notehead")
        position = next((number for number, child in enumerate(note) if child.tag in _AFTER_HEAD), len(note))
        note.insert(position, E.notehead(_HEADS[kind], color=COLOURS[kind]))
    played = ["+" * (mark.kind == "extra") + score.name(mark.key, mark.row)[:-1] for mark in marks if mark.key]
    if played:
        words = E.words(" ".join(dict.fromkeys(played)), {"color": COLOURS[kind], "font-weight": "bold"})
        staff = note.findtext("staff", "1").strip()
        placement = "above" if staff == "1" else "below"
        _first_of_chord(note).addprevious(E.direction(E("direction-type", words), E.staff(staff), placement=placement))


def _first_of_chord(note: Element) -> Element:
    earlier = (note, *note.itersiblings("note", preceding=True))
    return next((other for other in earlier if other.find("chord") is None), note)
