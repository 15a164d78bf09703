"""``index.csv``: the files of a data folder, with their labels, licences and checksums."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from shared import spreadsheets
from shared.errors import InputError

PACKAGED_INDEX = Path(__file__).with_name("index.csv")
_MIDI_NOTES = 128


@dataclass(frozen=True)
class Entry:
    """One row, with its cells as text."""

    path: str
    kind: str
    corpus: str
    label: str
    midi: str
    dynamic: str
    license: str
    url: str
    sha256: str

    @property
    def is_midi(self) -> bool:
        return self.path.lower().endswith((".mid", ".midi"))


def read_index(path: Path) -> list[Entry]:
    """A row that would otherwise be passed over in silence is an error."""
    entries = []
    for number, cells in spreadsheets.read(path, list(Entry.__annotations__)):
        whole_number = re.sub(r"[.,]0+$", "", cells["midi"])  # as pandas writes a column that has gaps
        entry = Entry(**{**cells, "midi": whole_number})
        fault = _fault(entry)
        if fault:
            raise InputError(f"{path}, row {number}: {fault}")
        entries.append(entry)
    return entries


def scores(data: Path) -> list[Entry]:
    """Those of a data folder, which may list them in an index of their own."""
    indexes = filter(Path.is_file, (data / "index.csv", data / "scores/index.csv"))
    return [entry for index in indexes for entry in read_index(index) if entry.kind == "score"]


def without(entries: list[Entry], corpora: Iterable[str]) -> list[Entry]:
    """Leave corpora out. A name that matches nothing is an error, since a typing slip would spoil a test."""
    unwanted = set(corpora)
    known = {entry.corpus for entry in entries}
    unknown = unwanted - known
    if unknown:
        raise InputError(f"cannot hold out {', '.join(sorted(unknown))}: the data has {', '.join(sorted(known))}")
    return [entry for entry in entries if entry.corpus not in unwanted]


def _fault(entry: Entry) -> str | None:
    if entry.kind not in ("note", "noise", "room", "midi", "score", "original"):  # the last is for testing readers
        return f"kind must be note, noise, room, midi or score, not {entry.kind!r}"
    if entry.kind == "noise" and entry.label not in ("rain", "other"):
        return f"a noise's label must be rain or other, not {entry.label!r}"
    if entry.kind == "note" and not (entry.midi.isdecimal() and int(entry.midi) < _MIDI_NOTES):
        return f"a note's midi must be a whole number below {_MIDI_NOTES}, not {entry.midi!r}"
    if entry.kind == "note" and not (entry.label.isalnum() and entry.label[0].isupper()):
        return f"a note's label must be spelt as Piano or BbClarinet are, not {entry.label!r}"
    return None
