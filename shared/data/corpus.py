"""A data folder's recordings, brought to one state. Every sound is mono float32, shape (samples,)."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from shared import audio
from shared.data.index import Entry, read_index
from shared.errors import InputError

# A fifth of the noise files, fixed for good: no model trains on them.
HELD_OUT_NOISE = frozenset(Path(__file__).with_name("held_out_noise.txt").read_text().split())
NOTE_SECONDS = 6
NOTE_PEAK = 0.7
_MISLABELLED = ("Piano.ff.A0", "Piano.ff.Bb0", "Piano.ff.B0")  # Iowa's, which sound above their names
_ROOM_SECONDS = 3
_BEFORE_ATTACK = 0.005  # seconds
_FADE_OUT = 0.1  # seconds
# Amplitudes beside a recording's peak, from which a note, a room's direct sound, and anything at all has begun.
_ATTACK = 0.05
_DIRECT_SOUND = 0.3
_AUDIBLE = 0.002


@dataclass(frozen=True)
class Sample:
    """One recorded note, from its attack, at a peak of 0.7."""

    sound: np.ndarray
    corpus: str
    label: str
    midi: int
    dynamic: str


class Corpus:
    """The recordings that a folder's ``index.csv`` lists, read at ``rate`` Hz."""

    def __init__(self, folder: Path, *, rate: int) -> None:
        if not (folder / "index.csv").is_file():
            raise InputError(f"{folder}: no index.csv here. Run the download command, or name a folder with --data")
        self.folder = folder
        self.rate = rate
        self.entries = read_index(folder / "index.csv")

    def select(self, kind: str, *, label: str | None = None) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind == kind and label in (None, entry.label)]

    def samples(self, entries: Iterable[Entry]) -> list[Sample]:
        """The entries' notes, without those that are known to sound at another pitch."""
        return [
            Sample(self.note(entry), entry.corpus, entry.label, int(entry.midi), entry.dynamic)
            for entry in entries
            if PurePosixPath(entry.path).stem not in _MISLABELLED
        ]

    def note(self, entry: Entry, *, peak: float | None = NOTE_PEAK) -> np.ndarray:
        """See `trim_note`."""
        return trim_note(self._load(entry), rate=self.rate, peak=peak)

    def noises(self, *, held_out: bool, label: str | None = None, corpus: str | None = None) -> list[np.ndarray]:
        """Either the training noise or the held-out noise, without digital silence at its ends."""
        sounds = []
        for entry in self.select("noise", label=label):
            is_held_out = str(PurePosixPath(entry.path).with_suffix("")) in HELD_OUT_NOISE
            if is_held_out == held_out and corpus in (None, entry.corpus):
                sound = self._load(entry)
                sounds.append(sound[audible_part(sound)])
        return sounds

    def rooms(self) -> list[np.ndarray]:
        """Impulse responses, from the direct sound on."""
        responses = []
        for entry in self.select("room"):
            response = self._load(entry)
            start = _first_above(response, _DIRECT_SOUND)
            responses.append(response[start : start + _ROOM_SECONDS * self.rate])
        return responses

    def _load(self, entry: Entry) -> np.ndarray:
        sound = audio.load(self.folder / entry.path, rate=self.rate)
        return sound - sound.mean()


def trim_note(sound: np.ndarray, *, rate: int, peak: float | None = NOTE_PEAK) -> np.ndarray:
    """Cut to start 5 ms before the attack and to last 6 s at most. Scale to ``peak``, or with None keep the level."""
    start = max(0, _first_above(sound, _ATTACK) - int(_BEFORE_ATTACK * rate))
    sound = sound[start : start + NOTE_SECONDS * rate].copy()
    fade = min(int(_FADE_OUT * rate), len(sound) // 4)
    sound[len(sound) - fade :] *= np.linspace(1, 0, fade, dtype=np.float32)
    return sound if peak is None else sound * (peak / np.abs(sound).max())


def audible_part(sound: np.ndarray) -> slice:
    """From the first sample that is not next to silence, to the last."""
    audible = np.flatnonzero(np.abs(sound) > _AUDIBLE * np.abs(sound).max())
    return slice(audible[0], audible[-1] + 1)


def _first_above(sound: np.ndarray, share_of_peak: float) -> int:
    return int(np.argmax(np.abs(sound) > share_of_peak * np.abs(sound).max()))
