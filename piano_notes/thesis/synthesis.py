"""From MIDI to sound (sections 4.2.1 and 4.2.2). One MIDI file holds many clips' notes, one after another."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pretty_midi
from numpy.random import Generator

from piano_notes.clip_classes import RATE, VELOCITY
from piano_notes.keyboard.sampler import pianos
from piano_notes.keyboard.voicing import Voicing
from piano_notes.notation.midi_reader import read_midi
from piano_notes.note_arrays import END
from piano_notes.thesis.experiments import is_sampled
from shared.audio.arrays import as_float
from shared.data.augment import pick
from shared.data.corpus import Corpus
from shared.errors import InputError

TAIL_MS = 450  # for a released note to die away
_LEAD_MS = 100  # TiMidity drops a key from a chord on the very first tick
_GAP_MS = 20
_TICKS_PER_BEAT = 500  # so that a tick is 1 ms
_TIMIDITY = ("timidity", "-Or1slM", "-s", str(RATE), "--preserve-silence", "-idqq", "-o", "-")  # raw 16-bit mono
_SAMPLER_GAIN = 0.2  # which leaves room for three notes
Synthesiser = Callable[[Generator, Path], np.ndarray]


def write_midi(path: Path, chords: Sequence[tuple[Sequence[int], int]]) -> list[slice]:
    """Write each (keys, milliseconds) with a pause after it. Returns where each lies in the sound, in samples."""
    piano = pretty_midi.Instrument(program=0)
    places = []
    start = _LEAD_MS
    for keys, length in chords:
        piano.notes += [pretty_midi.Note(VELOCITY, key, start / 1000, (start + length) / 1000) for key in keys]
        end = start + length + TAIL_MS
        places.append(slice(samples(start), samples(end)))
        start = end + _GAP_MS
    midi = pretty_midi.PrettyMIDI(resolution=_TICKS_PER_BEAT)
    midi.instruments.append(piano)
    midi.write(str(path))
    return places


def samples(milliseconds: int) -> int:
    """How many there are in that time."""
    return milliseconds * RATE // 1000


def timidity() -> Synthesiser:
    """The thesis's synthesiser, with whatever instruments it is set up to use."""
    if not shutil.which("timidity"):
        raise InputError(
            "TiMidity is not installed (Debian: apt install timidity fluid-soundfont-gm). --synth sampler needs none"
        )

    def play(rng: Generator, midi: Path) -> np.ndarray:
        done = subprocess.run([*_TIMIDITY, str(midi.absolute())], capture_output=True, check=False)
        sound = as_float(np.frombuffer(b"" if done.returncode else done.stdout, "<i2"))
        if not sound.any():
            raise InputError(
                f"TiMidity made no sound. Does it have a piano? It said: {done.stderr.decode(errors='replace')}"
            )
        return sound

    return play


def sampler(corpus: Corpus, piano: str | None) -> Synthesiser:
    """The project's sampled pianos: the one named, or a random one for each MIDI file."""
    entries = list(filter(is_sampled, corpus.entries))
    recorded = corpus.samples(entry for entry in entries if piano in (None, entry.corpus))
    chosen = list(pianos(recorded, rate=RATE).values())
    if not chosen:
        known = ", ".join(sorted({entry.corpus for entry in entries})) or "none"
        raise InputError(f"{corpus.folder}: has no piano {piano or 'samples'}. Its pianos: {known}")

    def play(rng: Generator, midi: Path) -> np.ndarray:
        notes = read_midi(midi)
        length = int((notes[:, END].max() + 1) * RATE)
        sound, _ = pick(rng, chosen).play(rng, notes, length, Voicing())
        return _SAMPLER_GAIN * sound

    return play
