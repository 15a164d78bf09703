"""From the chosen notes to labelled frames (section 4.1.2)."""

import functools
import hashlib
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
from tqdm import tqdm

import shared.data.corpus
from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.thesis import cqt, selection
from iowa_instruments.thesis.experiments import Settings
from shared.audio import channels, decoding, reading
from shared.data.corpus import Corpus
from shared.data.index import Entry
from shared.errors import InputError
from shared.files import replacing

LABELS = tuple(INSTRUMENTS)
_MFCCS = 20


@dataclass(frozen=True)
class Note:
    entry: Entry
    frames: np.ndarray  # (sounding frames, features)
    positions: np.ndarray  # their numbers among all the note's frames
    picked: np.ndarray  # the rows of `frames` that were drawn at random

    @property
    def midi(self) -> int:
        return int(self.entry.midi)


class Frames(NamedTuple):
    x: np.ndarray  # (frames, features)
    instrument: np.ndarray  # (frames,), indices into LABELS
    midi: np.ndarray  # (frames,)


@dataclass(frozen=True)
class Dataset:
    """The notes as frames.

    Attributes:
        corpus: Where they were read from.
        peak: The training notes' median. The Iowa notes keep their level, and any other sound is brought to this one.
        scale: The factor on every CQT.
        notes: The Iowa parts ``train``, ``validation`` and ``test``, and ``other`` for other players' notes.
    """

    corpus: Corpus
    peak: float
    scale: float
    notes: dict[str, list[Note]]

    def frames(self, part: str) -> Frames:
        """The frames drawn from each note of a part."""
        notes = self.notes[part]
        counts = [len(note.picked) for note in notes]
        return Frames(
            np.concatenate([note.frames[note.picked] for note in notes]),
            np.repeat([LABELS.index(note.entry.label) for note in notes], counts),
            np.repeat([note.midi for note in notes], counts),
        )

    def relative(self) -> Dataset:
        """The same frames, each cut to the 86 bins from its fundamental."""
        return self._with(lambda note: cqt.relative(note.frames, note.midi))

    def mfcc(self) -> Dataset:
        """The same frames, each described by 20 MFCCs."""

        def coefficients(note: Note) -> np.ndarray:
            sound = self.corpus.note(note.entry, peak=None if note.entry.corpus == "iowa" else self.peak)
            return librosa.feature.mfcc(y=sound, sr=cqt.RATE, n_mfcc=_MFCCS, hop_length=cqt.HOP).T[note.positions]

        return self._with(coefficients)

    def _with(self, features: Callable[[Note], np.ndarray]) -> Dataset:
        notes = {part: [replace(n, frames=features(n)) for n in notes] for part, notes in self.notes.items()}
        return replace(self, notes=notes)


def load(data: Path, settings: Settings, *, cache: Path) -> Dataset:
    """Split the notes in ``data`` and draw their frames. Each file's CQT is kept in ``cache``."""
    corpus = Corpus(data, rate=cqt.RATE)
    limit = settings.notes_per_instrument
    parts = selection.split(selection.iowa_notes(corpus.entries), seed=settings.seed, limit=limit)
    others = selection.other_notes(corpus.entries)
    parts["other"] = others[:: 1 + len(others) // len(LABELS)] if limit else others

    spectra = {}
    peaks = {}
    for entry in tqdm([entry for part in parts.values() for entry in part], unit="note", delay=1, disable=None):
        spectra[entry], peaks[entry] = _cached_cqt(corpus, entry, cache)
    peak = float(np.median([peaks[entry] for entry in parts["train"]]))
    for entry in parts["other"]:
        spectra[entry] *= peak / peaks[entry]
    scale = _scale([spectra[entry] for entry in parts["train"]])
    rng = np.random.default_rng(settings.seed)

    def note(entry: Entry) -> Note:
        frames = spectra.pop(entry) * np.float32(scale)
        positions = cqt.note_frames(frames)
        count = settings.frames_per_note
        picked = rng.choice(len(positions), count, replace=len(positions) < count)
        return Note(entry, frames[positions], positions, picked)

    return Dataset(corpus, peak, scale, {name: [note(entry) for entry in part] for name, part in parts.items()})


def with_shifts(frames: Frames) -> Frames:
    """Five times as many: each frame as it is, and 1 and 2 bins up and down. ``midi`` stays the note's."""
    copies = len(cqt.SHIFTS)
    x = np.concatenate([cqt.shifted(frames.x, bins) for bins in cqt.SHIFTS])
    return Frames(x, np.tile(frames.instrument, copies), np.tile(frames.midi, copies))


def _scale(spectra: Sequence[np.ndarray]) -> float:
    """The factor that brings a bin's standard deviation to 1 on average, over the frames that it counts as sounding."""
    frames = np.concatenate(spectra)
    scale = 1 / frames.std(axis=0).mean()
    for _ in range(2):
        scale = 1 / frames[cqt.sounding(frames * scale)].std(axis=0).mean()
    return float(scale)


@functools.cache
def _recipe() -> bytes:
    """Whatever decides a file's CQT, so that a cache from other code or other libraries is never used."""
    code = [inspect.getsource(part) for part in (cqt, channels, decoding, reading, shared.data.corpus)]
    return " ".join([*code, *map(version, ("librosa", "soxr", "av"))]).encode()


def _cached_cqt(corpus: Corpus, entry: Entry, cache: Path) -> tuple[np.ndarray, float]:
    """A note's magnitudes (frames, 216) and its peak, at the file's own level."""
    file = corpus.folder / entry.path
    path = cache / f"{hashlib.sha256(_recipe() + file.read_bytes()).hexdigest()}.npz"
    if not path.exists():
        sound = corpus.note(entry, peak=None)
        if not sound.any():
            raise InputError(f"{file}: is silent")
        with replacing(path) as partial:
            np.savez(partial, magnitudes=cqt.transform(sound), peak=np.abs(sound).max())
    with np.load(path) as saved:
        return saved["magnitudes"], float(saved["peak"])
