"""From MIDI to sound (sections 4.2.1 and 4.2.2). One MIDI file holds many clips' notes, one after another."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pretty_midi
from numpy.random import Generator

from piano_notes.keyboard.sampler import Voicing, pianos
from piano_notes.pairs import END, read_midi
from piano_notes.thesis.classes import RATE, VELOCITY, is_sampled
from shared.augment import pick
from shared.corpus import Corpus
from shared.errors import InputError

TAIL_MS = 450  # for a released note to die away
Synthesiser = Callable[[Generator, Path], np.ndarray]


def write_midi(path: Path, chords: Sequence[tuple[Sequence[int], int]]) -> list[slice]:
    """Write each (keys, milliseconds) with a pause after it. Returns where each lies in the sound, in samples."""
    score, piano = pretty_midi.PrettyMIDI(resolution=500), pretty_midi.Instrument(program=0)  # a tick is 1 ms
    score.instruments.append(piano)
    places, now = [], 100  # TiMidity drops a key from a chord on the very first tick
    for keys, length in chords:
        piano.notes += [pretty_midi.Note(VELOCITY, key, now / 1000, (now + length) / 1000) for key in keys]
        start, now = now, now + length + TAIL_MS
        places.append(slice(start * RATE // 1000, now * RATE // 1000))
        now += 20
    score.write(str(path))
    return places


def timidity() -> Synthesiser:
    """The thesis's synthesiser, with whatever instruments it is set up to use."""
    if not shutil.which("timidity"):
        raise InputError(
            "TiMidity is not installed (Debian: apt install timidity fluid-soundfont-gm). --synth sampler needs none"
        )

    def play(rng: Generator, midi: Path) -> np.ndarray:
        command = [
            "timidity",
            "-Or1slM",
            "-s",
            str(RATE),
            "--preserve-silence",
            "-idqq",
            "-o",
            "-",
            str(midi.absolute()),
        ]
        done = subprocess.run(command, capture_output=True, check=False)
        sound = np.frombuffer(b"" if done.returncode else done.stdout, "<i2") / np.float32(32768)
        if not sound.any():
            raise InputError(
                f"TiMidity made no sound. Does it have a piano? It said: {done.stderr.decode(errors='replace')}"
            )
        return sound

    return play


def sampler(corpus: Corpus, piano: str | None) -> Synthesiser:
    """The project's sampled pianos: the one named, or a random one for each MIDI file."""
    entries = list(filter(is_sampled, corpus.entries))
    chosen = list(pianos(corpus.samples(e for e in entries if piano in (None, e.corpus)), rate=RATE).values())
    if not chosen:
        known = ", ".join(sorted({entry.corpus for entry in entries})) or "none"
        raise InputError(f"{corpus.folder}: has no piano {piano or 'samples'}. Its pianos: {known}")

    def play(rng: Generator, midi: Path) -> np.ndarray:
        score = read_midi(midi)
        length = int((score[:, END].max() + 1) * RATE)
        return 0.2 * pick(rng, chosen).play(rng, score, length, Voicing())[0]

    return play
