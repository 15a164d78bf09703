"""Find the single notes on the pages of the University of Iowa Musical Instrument Samples."""

import re
from urllib.parse import unquote, urljoin, urlsplit

import pretty_midi
from bs4 import BeautifulSoup

from iowa_instruments.instruments import INSTRUMENTS
from shared.data.download import get
from shared.data.index import Entry
from shared.errors import InputError

SITE = "https://theremin.music.uiowa.edu/"
LICENSE = "free for any use (University of Iowa MIS)"
# Files of a whole scale (C1B1) and archives do not match.
_NOTE_FILE = re.compile(r"(?P<name>[\w.]+\.(?P<dynamic>ff|mf)(\.sul[A-G])?\.(?P<note>[A-G]b?\d))(\.stereo)?\.aiff?")


def notes(site: str) -> list[Entry]:
    """An index row for each bowed, blown or struck note of the 14 instruments, without a checksum."""
    entries = {}
    for instrument in INSTRUMENTS:
        name = "MISpiano.html" if instrument == "Piano" else f"MIS-Pitches-2012/MIS{instrument}2012.html"
        page = f"{site.rstrip('/')}/{name}"
        linked = (_entry(instrument, url) for url in _links(page))
        found = [entry for entry in linked if entry]
        if not found:
            raise InputError(f"{page}: links to no single notes. The site's layout may have changed")
        entries.update({entry.path: entry for entry in found})
    return list(entries.values())


def _links(page: str) -> list[str]:
    """Those to AIFF files on the page's own host."""
    response = get(page)
    targets = [str(a["href"]).strip() for a in BeautifulSoup(response.content, "html.parser").select("a[href]")]
    urls = [urljoin(response.url, target) for target in targets if target.endswith((".aif", ".aiff"))]
    return [url for url in urls if urlsplit(url).hostname == urlsplit(response.url).hostname]


def _entry(instrument: str, url: str) -> Entry | None:
    match = _NOTE_FILE.fullmatch(unquote(urlsplit(url).path).rpartition("/")[2])
    if not match or "pizz" in match["name"]:
        return None
    midi = str(pretty_midi.note_name_to_number(match["note"]))
    path = f"iowa/{instrument}/{match['name']}.aif"
    return Entry(path, "note", "iowa", instrument, midi, match["dynamic"], LICENSE, url, "")
