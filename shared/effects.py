"""More noise to train on, from other programs: a soundfont's drums and sound effects, and espeak-ng's speech."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pretty_midi
from numpy.random import Generator

from shared import audio, soundfont
from shared.augment import pick
from shared.corpus import Corpus
from shared.errors import InputError
from shared.noise import Sources

_DRUM_KEYS = range(35, 82)
_PROGRAMS = (14, 112, 113, *range(115, 128))  # General MIDI's bells, percussion and sound effects
_SENTENCES = 150
_VOICES = ("en", "en-us", "de", "es", "fr", "it", "pl", "fi")
_VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")


def training_noise(corpus: Corpus, soundfonts: Sequence[str], *, speaking: bool) -> Sources:
    """The corpus's noise that is not held out, each soundfont's effects, and with ``speaking`` made-up speech."""
    rain, other = (corpus.noises(held_out=False, label=label) for label in ("rain", "other"))
    sounds = [sound for path in soundfonts for sound in from_soundfont(Path(path), rate=corpus.rate)]
    sentences = speech(np.random.default_rng(0), _SENTENCES, rate=corpus.rate) if speaking else []
    talkers = corpus.noises(held_out=False, corpus="librispeech")
    return Sources(rain, other, sounds, sentences, talkers)


def from_soundfont(path: Path, *, rate: int) -> list[np.ndarray]:
    """Single sounds of up to three seconds."""
    wanted = [(0, True, key) for key in _DRUM_KEYS] + [(p, False, key) for p in _PROGRAMS for key in (60, 72)]
    score = pretty_midi.PrettyMIDI()
    drums, other = pretty_midi.Instrument(0, is_drum=True), {p: pretty_midi.Instrument(p) for p in _PROGRAMS}
    for i, (program, drum, key) in enumerate(wanted):
        part = drums if drum else other[program]
        part.notes.append(pretty_midi.Note(100, key, 3 * i, 3 * i + 2))
        part.control_changes.append(pretty_midi.ControlChange(120, 0, 3 * i + 2.95))  # all sound off
    sounds = []
    for parts in ([drums, *list(other.values())[:8]], list(other.values())[8:]):  # a file has 16 channels
        score.instruments = parts
        sound = soundfont.synthesise(path, score, rate=rate)
        sounds += [sound[round(note.start) * rate :][: 3 * rate] for part in parts for note in part.notes]
    return [s[: np.flatnonzero(np.abs(s) > 2e-3 * np.abs(s).max())[-1] + 1] for s in sounds if np.abs(s).max() > 1e-4]


def speech(rng: Generator, count: int, *, rate: int) -> list[np.ndarray]:
    """Sentences of made-up words, each in another voice."""
    if not shutil.which("espeak-ng"):
        raise InputError("--speech needs the espeak-ng program, which is not installed")

    def word() -> str:
        syllables = (pick(rng, "bdfgklmnprstvz") + pick(rng, "aeiou") for _ in range(rng.integers(1, 4)))
        return "".join(syllables) + pick(rng, ["", "", "n", "s", "r", ",", "?", "!"])

    sounds = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(count):
            voice, wav = f"{pick(rng, _VOICES)}+{pick(rng, _VARIANTS)}", f"{folder}/speech.wav"
            options = ["-v", voice, "-p", str(rng.integers(0, 90)), "-s", str(rng.integers(130, 240)), "-w", wav]
            subprocess.run(["espeak-ng", *options, " ".join(word() for _ in range(8))], check=True)
            sounds.append(audio.load(wav, rate=rate))
    return sounds
