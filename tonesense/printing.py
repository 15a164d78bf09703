"""Engrave MusicXML that came in a request. These run in a process of their own, which can be stopped and may crash."""

from lxml import etree

from piano_notes.notation import engraving
from piano_notes.practice import documents


def pages(content: bytes) -> list[str]:
    return list(engraving.pages(_checked(content)))


def pdf(content: bytes) -> bytes:
    return engraving.pdf(_checked(content))


def _checked(content: bytes) -> bytes:
    return etree.tostring(documents.musicxml(content, "the score"), encoding="UTF-8")
