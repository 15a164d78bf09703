"""Print MusicXML: verovio engraves the pages as SVG, and Typst binds them into a PDF."""

import base64
import re
from collections.abc import Iterable, Iterator
from importlib import resources
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import brotli  # noqa: F401 (which fontTools needs for the music font)
import typst
import verovio
from fontTools.ttLib import TTFont

from shared.errors import InputError

_DATA = resources.files("verovio") / "data"
_MUSIC_FONT = "Leipzig"
_TEXT_FONT = "Libertinus Serif"  # which Typst brings
_TOOLTIP = re.compile(r"<title\b[^<]*</title>")  # which in Typst would take the position of the text after it
# A chord symbol's, which verovio would print all the same.
_HIDDEN_DEGREE = re.compile(r'<degree print-object="no">(?:<degree-[^<]*</degree-\w+>)*</degree>')
# In tenths of a millimetre, for A4 with a staff of 6.4 mm.
_OPTIONS = {
    "pageWidth": 2100,
    "pageHeight": 2970,
    "pageMarginLeft": 140,
    "pageMarginRight": 120,
    "pageMarginTop": 120,
    "pageMarginBottom": 120,
    "unit": 8,
    "spacingSystem": 10,
    "font": _MUSIC_FONT,
    "footer": "none",
    "smuflTextFont": "none",
    "svgViewBox": True,
    "svgRemoveXlink": True,
    "inputFrom": "musicxml",
}
_BINDING = """#set document(date: none)
#set page(paper: "a4", margin: 0pt)
#for number in range({count}) {{ page(image(str(number) + ".svg", width: 100%)) }}
"""


def pages(musicxml: bytes) -> Iterator[str]:
    """As SVG. A note's group has its MusicXML ``id``."""
    verovio.enableLog(verovio.LOG_OFF)
    engraver = verovio.toolkit(False)
    engraver.setResourcePath(str(_DATA))  # since each thread has its own default
    engraver.setOptions(_OPTIONS)
    if not engraver.loadData(_HIDDEN_DEGREE.sub("", musicxml.decode())):
        raise InputError("the score cannot be engraved")
    for number in range(engraver.getPageCount()):
        yield engraver.renderToSVG(number + 1)


def pdf(musicxml: bytes) -> bytes:
    return _bound(pages(musicxml))


def font_style() -> str:
    """A style sheet with the font for the signs within text, such as a tempo's note."""
    return (_DATA / f"{_MUSIC_FONT}.css").read_text()


def _bound(svg_pages: Iterable[str]) -> bytes:
    with TemporaryDirectory() as name:
        folder = Path(name)
        count = 0
        for page in svg_pages:
            (folder / f"{count}.svg").write_text(_TOOLTIP.sub("", page).replace("Times, serif", _TEXT_FONT), "utf-8")
            count += 1
        (folder / "music.ttf").write_bytes(_music_font())
        (folder / "score.typ").write_text(_BINDING.format(count=count))
        return typst.compile(str(folder / "score.typ"), font_paths=[name])


def _music_font() -> bytes:
    """That of `font_style`, from WOFF2 to TrueType."""
    (encoded,) = re.findall(r"base64,([^)]+)", font_style())
    font = TTFont(BytesIO(base64.b64decode(encoded)))
    font.flavor = None
    content = BytesIO()
    font.save(content)
    return content.getvalue()
