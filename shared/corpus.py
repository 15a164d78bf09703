"""A data folder: its index, and its recordings brought to one state."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from shared import audio, spreadsheets
from shared.errors import InputError

PACKAGED_INDEX = Path(__file__).with_name("index.csv")
# A fifth of the noise files, fixed for good: no model trains on them.
HELD_OUT_NOISE = frozenset(Path(__file__).with_name("held_out_noise.txt").read_text().split())
NOTE_SECONDS = 6
NOTE_PEAK = 0.7
_MISLABELLED = ("Piano.ff.A0", "Piano.ff.Bb0", "Piano.ff.B0")  # Iowa's, which sound above their names


@dataclass(frozen=True)
class Entry:
    """One row of ``index.csv``."""

    path: str
    kind: str
    corpus: str
    label: str
    midi: str
    dynamic: str
    license: str
    url: str
    sha256: str


@dataclass(frozen=True)
class Sample:
    """One recorded note, from its attack, at a peak of 0.7."""

    sound: np.ndarray
    corpus: str
    label: str
    midi: int
    dynamic: str


def read_index(path: Path) -> list[Entry]:
    """A row that would otherwise be passed over in silence is an error."""
    entries = []
    for number, cells in spreadsheets.read(path, list(Entry.__annotations__)):
        whole_number = re.sub(r"[.,]0+$", "", cells["midi"])  # as pandas writes a column that has gaps
        entry = Entry(**{**cells, "midi": whole_number})
        if fault := _fault(entry):
            raise InputError(f"{path}, row {number}: {fault}")
        entries.append(entry)
    return entries


def _fault(entry: Entry) -> str | None:
    if entry.kind not in ("note", "noise", "room", "midi", "original"):  # the last is for testing readers
        return f"kind must be note, noise, room or midi, not {entry.kind!r}"
    if entry.kind == "noise" and entry.label not in ("rain", "other"):
        return f"a noise's label must be rain or other, not {entry.label!r}"
    if entry.kind == "note" and not (entry.midi.isdecimal() and int(entry.midi) < 128):
        return f"a note's midi must be a whole number below 128, not {entry.midi!r}"
    if entry.kind == "note" and not (entry.label.isalnum() and entry.label[0].isupper()):
        return f"a note's label must be spelt as Piano or BbClarinet are, not {entry.label!r}"
    return None


class Corpus:
    """The recordings that a folder's ``index.csv`` lists, read at ``rate`` Hz."""

    def __init__(self, folder: Path, *, rate: int) -> None:
        if not (folder / "index.csv").is_file():
            raise InputError(f"{folder}: no index.csv here. Run the download command, or name a folder with --data")
        self.folder, self.rate, self.entries = folder, rate, read_index(folder / "index.csv")

    def select(self, kind: str, *, label: str | None = None) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind and label in (None, entry.label)]

    def samples(self, entries: Iterable[Entry]) -> list[Sample]:
        """The entries' notes, without those that are known to sound at another pitch."""
        sound = [entry for entry in entries if PurePosixPath(entry.path).stem not in _MISLABELLED]
        return [Sample(self.note(e), e.corpus, e.label, int(e.midi), e.dynamic) for e in sound]

    def note(self, entry: Entry) -> np.ndarray:
        return trim_note(self._load(entry), rate=self.rate)

    def noises(self, *, held_out: bool, label: str | None = None, corpus: str | None = None) -> list[np.ndarray]:
        """Either the training noise or the held-out noise, without digital silence at its ends."""
        entries = [entry for entry in self.select("noise", label=label) if corpus in (None, entry.corpus)]
        chosen = [e for e in entries if (str(PurePosixPath(e.path).with_suffix("")) in HELD_OUT_NOISE) == held_out]
        sounds = [self._load(entry) for entry in chosen]
        spans = [np.flatnonzero(np.abs(sound) > 2e-3 * np.abs(sound).max()) for sound in sounds]
        return [sound[span[0] : span[-1] + 1] for sound, span in zip(sounds, spans, strict=True)]

    def rooms(self) -> list[np.ndarray]:
        """Impulse responses, from the direct sound on."""
        responses = [self._load(entry) for entry in self.select("room")]
        return [r[np.argmax(np.abs(r) > 0.3 * np.abs(r).max()) :][: 3 * self.rate] for r in responses]

    def _load(self, entry: Entry) -> np.ndarray:
        sound = audio.load(self.folder / entry.path, rate=self.rate)
        return sound - sound.mean()


def without(entries: list[Entry], corpora: Iterable[str]) -> list[Entry]:
    """Leave corpora out. A name that matches nothing is an error, since a typing slip would spoil a test."""
    corpora, known = set(corpora), {entry.corpus for entry in entries}
    if corpora - known:
        raise InputError(
            f"cannot hold out {', '.join(sorted(corpora - known))}: the data has {', '.join(sorted(known))}"
        )
    return [entry for entry in entries if entry.corpus not in corpora]


def trim_note(sound: np.ndarray, *, rate: int) -> np.ndarray:
    """Cut to start 5 ms before the attack and to last 6 s at most, and scale to a peak of 0.7."""
    attack = int(np.argmax(np.abs(sound) > 0.05 * np.abs(sound).max()))
    sound = sound[max(0, attack - rate // 200) :][: NOTE_SECONDS * rate].copy()
    fade = min(rate // 10, len(sound) // 4)
    sound[len(sound) - fade :] *= np.linspace(1, 0, fade, dtype=np.float32)
    return sound * (NOTE_PEAK / np.abs(sound).max())
