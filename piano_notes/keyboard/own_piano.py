"""Read a user's recordings of their piano, as takes to learn from and recordings to test on."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from piano_notes.evaluation import alignment, pairs
from piano_notes.frames import RATE
from piano_notes.inference import recognize
from piano_notes.keyboard import examples, music, sampler
from piano_notes.keyboard.voicing import Voicing
from piano_notes.notation.midi_reader import SHORTEST, read_playing
from piano_notes.note_arrays import KEY, START, Playing, as_array, playable
from shared import audio, files
from shared.audio import folders
from shared.cli import tables
from shared.data import acoustics, augment, noise
from shared.data.augment import Range
from shared.data.corpus import Sample, trim_note
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE

_PARTS = 4  # of which one is kept for the test
_KEY_NAME = re.compile(r"(?:([A-G])([#♯sb♭]?)(\d)|(\d{2,3}))(?:[-_. ].*)?", re.IGNORECASE)
_SILENT = 1e-6  # from a recording's lowest sample to its highest
_BEFORE_THE_TEST = 0.05  # seconds before its first note, at which a single recording is cut in two


@dataclass(frozen=True)
class KeptOutMusic:
    """What is played on single notes that are kept out."""

    pieces: int = 24
    tries: int = 100
    seconds: int = 10
    starts: Range = (0.05, 9.9)
    reach: int = 4  # semitones from a kept key


@dataclass(frozen=True)
class Excerpts:
    transposed_share: float = 0.6  # which shows the network keys that were never played
    widest_transposition: int = 3  # semitones
    lead: Range = (0, 6)  # seconds before a random note
    least_seconds: float = 4
    equaliser_depth: Range = (0, 2)  # dB


TEST_MUSIC = KeptOutMusic()
EXCERPTS = Excerpts()


class Performance(NamedTuple):
    sound: np.ndarray  # (samples,)
    playing: Playing

    @property
    def notes(self) -> np.ndarray:
        return self.playing.notes


class OwnPiano(NamedTuple):
    take: Callable[[Generator], examples.Take]
    tests: list[Performance]
    tested_on: str  # in words


def read(folder: Path, rng: Generator) -> OwnPiano:
    """From recordings with MIDI files, or else from single notes."""
    return _from_pairs(folder, rng) if pairs.midi_files(folder) else _from_notes(folder, rng)


def key_of(path: Path) -> int:
    """From a name such as ``C4``, ``F#3``, ``Bb2`` or ``60``, which may go on after a space or one of ``.-_``."""
    found = _KEY_NAME.fullmatch(path.stem)
    if found:
        letter, accidental, octave, number = found.groups()
        if number:
            key = int(number)
        else:
            key = OCTAVE * (int(octave) + 1) + "C D EF G A B".index(letter.upper())
            key += {"": 0, "b": -1, "♭": -1}.get(accidental.lower(), 1)
        if LOWEST_KEY <= key <= HIGHEST_KEY:
            return key
    raise InputError(
        f"{path}: has no MIDI file of the same name, and is not named after a key from A0 to C8, as C4, F#3 or 60 are"
    )


def _from_notes(folder: Path, rng: Generator) -> OwnPiano:
    """Music is played on the notes. The test's music is played on the keys that are kept out, and on no others."""
    samples = [_read_note(Path(name)) for name in folders.recordings(folder)]
    keys = sorted({sample.midi for sample in samples})
    if len(keys) < _PARTS:
        raise InputError(f"{folder}: needs notes of four or more keys, so that some can be kept for the test")
    first_kept = int(rng.integers(1, _PARTS - 1))
    kept = keys[first_kept::_PARTS]
    learnt_piano = sampler.Piano([sample for sample in samples if sample.midi not in kept], rate=RATE)
    tested_piano = sampler.Piano([sample for sample in samples if sample.midi in kept], rate=RATE)
    tests = list(islice(_test_music(rng, tested_piano, kept), TEST_MUSIC.pieces))
    take = partial(examples.played, piano=learnt_piano, ingredients=examples.Ingredients())
    return OwnPiano(take, tests, f"music played on {tables.count(len(kept), 'key')}")


def _read_note(path: Path) -> Sample:
    key = key_of(path)
    sound = audio.load(path, rate=RATE)
    if np.ptp(sound) < _SILENT:
        raise InputError(f"{path}: is silent")
    return Sample(trim_note(sound - sound.mean(), rate=RATE), "", "Piano", key, "mf")


def _test_music(rng: Generator, piano: sampler.Piano, keys: list[int]) -> Iterator[Performance]:
    earliest, latest = TEST_MUSIC.starts
    for _ in range(TEST_MUSIC.tries):
        notes = music.random_music(rng, [], TEST_MUSIC.seconds).notes
        notes = notes[(notes[:, START] > earliest) & (notes[:, START] < latest)]
        notes = notes[np.abs(notes[:, KEY, None] - keys).min(axis=1) <= TEST_MUSIC.reach]
        if len(notes):
            sound, notes = piano.play(rng, notes, TEST_MUSIC.seconds * RATE, Voicing())
            yield Performance(sound, Playing.of(notes))


def _from_pairs(folder: Path, rng: Generator) -> OwnPiano:
    """Whole performances are kept out, or of a single one its last quarter. MAESTRO's own split is followed."""
    if pairs.splits(folder):
        learnt_pairs = pairs.find(folder, split="train")
        tested_pairs = pairs.find(folder, split="validation")
    else:
        learnt_pairs, tested_pairs = _split(pairs.find(folder), rng)
    learnt = [_read_pair(pair) for pair in learnt_pairs]
    tests = [_read_pair(pair) for pair in tested_pairs]
    if learnt:
        return OwnPiano(partial(_excerpt, performances=learnt), tests, tables.count(len(tests), "recording"))
    early, late = _cut_in_two(tests[0])
    if not len(early.notes):
        raise InputError(f"{tested_pairs[0].midi}: has too few notes to learn from")
    return OwnPiano(partial(_excerpt, performances=[early]), [late], "the last quarter of the recording")


def _split(found: list[pairs.Pair], rng: Generator) -> tuple[list[pairs.Pair], list[pairs.Pair]]:
    """Recordings with the same MIDI are one performance, in whatever format or folder, and stay on one side."""
    copies = defaultdict(list)
    for pair in found:
        copies[files.digest(pair.midi)].append(pair)
    performances = list(copies.values())
    rng.shuffle(performances)
    kept = max(1, round(len(performances) / _PARTS))
    return list(chain(*performances[kept:])), list(chain(*performances[:kept]))


def _cut_in_two(performance: Performance) -> tuple[Performance, Performance]:
    sound, (notes, pedal) = performance
    cut = notes[len(notes) * (_PARTS - 1) // _PARTS, START] - _BEFORE_THE_TEST
    is_early = notes[:, START] < cut
    early = Playing(notes[is_early], pedal)
    late = Playing(notes[~is_early], pedal).retimed(lambda times: times - cut)
    return Performance(sound[: int(cut * RATE)], early), Performance(sound[int(cut * RATE) :], late)


def _read_pair(pair: pairs.Pair) -> Performance:
    """As 16-bit samples, which take 115 MB an hour, with the MIDI's notes moved to where they sound."""
    sound = audio.load(pair.audio, rate=RATE)
    seconds = len(sound) / RATE
    playing = read_playing(pair.midi)
    played = playing.notes
    if not len(played):
        raise InputError(f"{pair.midi}: has no notes")
    heard = as_array(recognize(sound, sample_rate=RATE).notes)
    clock = alignment.estimate(played, heard, seconds)
    if not clock:
        raise InputError(f"{pair.midi}: does not match {pair.audio.name} throughout, at any offset")
    print(f"{tables.printable(str(pair.audio))}: corrected {clock}", file=sys.stderr)
    sound *= np.iinfo(np.int16).max / np.abs(sound).max()
    return Performance(sound.astype(np.int16), playing.retimed(clock.in_recording).during(0, seconds))


def _excerpt(rng: Generator, performances: Sequence[Performance]) -> examples.Take:
    sound, playing = augment.pick(rng, performances, np.array([len(each.notes) for each in performances]))
    shift = int(rng.integers(-EXCERPTS.widest_transposition, EXCERPTS.widest_transposition + 1))
    if rng.random() >= EXCERPTS.transposed_share:
        shift = 0
    start = rng.choice(playing.notes[:, START]) - rng.uniform(*EXCERPTS.lead)
    start = max(0.0, min(start, len(sound) / RATE - EXCERPTS.least_seconds))
    part = sound[int(start * RATE) :][: 2 * examples.LENGTH].astype(np.float32)
    part = augment.transpose(part, shift, length=examples.LENGTH)

    notes, pedal = playing.retimed(lambda times: (times - start) / augment.speed(shift)).during(0, len(part) / RATE)
    notes[:, KEY] += shift
    part = np.pad(part, (0, examples.LENGTH - len(part)))
    part = acoustics.equalise(rng, part, rate=RATE, depth=rng.uniform(*EXCERPTS.equaliser_depth))
    return examples.recorded(rng, part, Playing(playable(notes, gap=SHORTEST), pedal), noise.Sources())
