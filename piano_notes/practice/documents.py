"""Open a score from a stranger: within a size limit, and without resolving any XML entity."""

import os
import zipfile
import zlib
from contextlib import nullcontext
from io import BytesIO
from typing import IO

from lxml import etree

from piano_notes.notation import midi_events
from piano_notes.practice.score import MOST_MEGABYTES
from shared.errors import InputError
from shared.files import expanded

type Element = etree._Element
File = str | os.PathLike[str] | bytes | IO[bytes]
_MOST_BYTES = MOST_MEGABYTES * 10**6
_ZIP_HEADER = b"PK"
_CONTAINER = "META-INF/container.xml"


def content(file: File) -> bytes:
    if isinstance(file, bytes):
        return _limited(BytesIO(file), name_of(file))
    try:
        with expanded(file).open("rb") if isinstance(file, str | os.PathLike) else nullcontext(file) as opened:
            return _limited(opened, name_of(file))
    except OSError as error:
        raise InputError.from_os(error) from error


def name_of(file: object, unnamed: str = "the score") -> str:
    """For messages."""
    return os.fspath(file) if isinstance(file, str | os.PathLike) else str(getattr(file, "name", unnamed))


def is_midi(content: bytes) -> bool:
    return content.startswith(midi_events.HEADER)


def musicxml(content: bytes, name: str) -> Element:
    """The root of a plain or a compressed file. ``name`` is for errors."""
    root = _xml(_unzipped(content, name) if content.startswith(_ZIP_HEADER) else content, name)
    if root.tag != "score-partwise":
        raise InputError(f"{name}: is not MusicXML by parts. Export it as MusicXML from your score editor")
    return root


def _limited(file: IO[bytes], name: str) -> bytes:
    content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InputError(f"{name}: holds more than {MOST_MEGABYTES} MB, the limit for a score")
    return content


def _unzipped(content: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(BytesIO(content)) as archive:
            container = _xml(_limited(archive.open(_CONTAINER), name), name)
            return _limited(archive.open(container.xpath("string(//*[local-name()='rootfile']/@full-path)")), name)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError) as error:
        raise InputError(f"{name}: cannot be unzipped as MusicXML ({error})") from error


def _xml(content: bytes, name: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, remove_comments=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{name}: is neither MIDI nor whole MusicXML ({error.msg})") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{name}: declares XML entities, which no score needs")
    return root
