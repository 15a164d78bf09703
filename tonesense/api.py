"""The HTTP API, as docs/page.md describes it. It keeps nothing between requests."""

from dataclasses import asdict
from typing import Any, BinaryIO, cast

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.responses import JSONResponse

import iowa_instruments
import piano_notes
from piano_notes.notation import engraving
from piano_notes.notation.metre import TICKS
from piano_notes.result import CSV_HEADER
from shared.cli import tables
from tonesense import printing
from tonesense.edited import EditedTake
from tonesense.guard import UPLOAD_BYTES
from tonesense.work import Upload, in_process, with_progress

router = APIRouter(prefix="/api")


@router.get("/limits")
def limits() -> dict[str, int]:
    return {"upload_bytes": UPLOAD_BYTES}


@router.post("/recognize")
def recognize(request: Request, take: UploadFile) -> Response:
    """The JSON of the command ``recognize``."""
    upload = Upload(take)

    def work() -> dict[str, Any]:
        result = piano_notes.recognize(cast(BinaryIO, upload), progress=False)
        return result.to_dict() | {"file": upload.name, "damage": result.damage}

    return with_progress(request, upload, work)


@router.post("/compare")
def compare(request: Request, take: UploadFile, score: UploadFile) -> Response:
    """The JSON of the command ``compare``, with ``descriptions``, the marked ``musicxml`` and the take's ``notes``."""
    upload = Upload(take)
    written = Upload(score)

    def work() -> dict[str, Any]:
        result = piano_notes.compare(cast(BinaryIO, upload), cast(BinaryIO, written), progress=False)
        names = {"file": upload.name, "score": written.name, "damage": result.take.damage}
        notes = [asdict(note) for note in result.take.notes]
        for_page = {"descriptions": result.descriptions, "notes": notes, "musicxml": result.musicxml().decode()}
        return result.to_dict() | names | for_page

    return with_progress(request, upload, work)


@router.post("/identify")
def identify(request: Request, take: UploadFile) -> Response:
    """The JSON of the command ``identify``, and whether that is ``sure``."""
    upload = Upload(take)

    def work() -> dict[str, Any]:
        result = iowa_instruments.identify(cast(BinaryIO, upload), progress=False)
        return result.to_dict() | {"file": upload.name, "damage": result.damage, "sure": result.sure}

    return with_progress(request, upload, work)


@router.post("/score")
def score(take: EditedTake) -> Response:
    """The ``musicxml`` and the ``harmony`` of those notes, and how they were ``counted``."""
    result = take.transcription()
    rhythm = result.rhythm
    counted = rhythm and {
        "tempo": round(rhythm.tempo),
        "time_signature": str(rhythm.metre),
        "sharps": int(rhythm.sharps[0]),
        "upbeat": round(int(-rhythm.places.min() % rhythm.metre.bar) / TICKS, 2),
    }
    musicxml = result.musicxml(chords=take.chord_symbols).decode()
    return JSONResponse({"musicxml": musicxml, "harmony": list(map(asdict, result.harmony)), "counted": counted})


@router.post("/midi")
def midi(take: EditedTake) -> Response:
    return Response(take.transcription().midi(quantize=take.quantize), media_type="audio/midi")


@router.post("/csv")
def csv(take: EditedTake) -> Response:
    rows = [(tables.path_cell(take.file or ""), *row) for row in take.transcription().csv_rows()]
    return Response(tables.as_csv(("file", *CSV_HEADER), rows), media_type="text/csv")


@router.post("/pages")
async def pages(request: Request) -> Response:
    """From MusicXML in the body, a list of pages as SVG."""
    return JSONResponse(await in_process(request, printing.pages))


@router.post("/pdf")
async def pdf(request: Request) -> Response:
    """From MusicXML in the body."""
    return Response(await in_process(request, printing.pdf), media_type="application/pdf")


@router.get("/music-font.css")
def music_font() -> Response:
    """What the pages need for the signs within their text."""
    return Response(engraving.font_style(), media_type="text/css")
