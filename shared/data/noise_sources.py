"""Gather the noise to train on: the corpus's, a soundfont's drums and sound effects, and espeak-ng's speech."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pretty_midi
from numpy.random import Generator

from shared import audio
from shared.data import soundfont
from shared.data.augment import pick
from shared.data.corpus import Corpus, audible_part
from shared.data.noise import Sources
from shared.errors import InputError

_DRUM_KEYS = range(35, 82)
_PROGRAMS = (14, 112, 113, *range(115, 128))  # General MIDI's bells, percussion and sound effects
_PROGRAM_KEYS = (60, 72)
_PROGRAMS_PER_FILE = 8  # since it has 16 channels
_EFFECT_VELOCITY = 100
_HELD_SECONDS = 2
_SLOT_SECONDS = 3
_SILENCED_AFTER = 2.95  # seconds

_SENTENCES = 150
_WORDS = 8
_SYLLABLES = (1, 4)
_WORD_ENDINGS = ("", "", "n", "s", "r", ",", "?", "!")
_VOICES = ("en", "en-us", "de", "es", "fr", "it", "pl", "fi")
_VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2")
_PITCHES = (0, 90)  # of espeak-ng's 100
_WORDS_PER_MINUTE = (130, 240)


def training_noise(corpus: Corpus, soundfonts: Sequence[str], *, speaking: bool) -> Sources:
    """The corpus's noise that is not held out, each soundfont's effects, and with ``speaking`` made-up speech."""
    return Sources(
        rain=corpus.noises(held_out=False, label="rain"),
        everyday=corpus.noises(held_out=False, label="other"),
        effects=[sound for path in soundfonts for sound in effects(Path(path), rate=corpus.rate)],
        speech=speech(np.random.default_rng(0), _SENTENCES, rate=corpus.rate) if speaking else [],
        talkers=corpus.noises(held_out=False, corpus="librispeech"),
    )


def effects(path: Path, *, rate: int) -> list[np.ndarray]:
    """A soundfont's single sounds, of up to three seconds."""
    drums = pretty_midi.Instrument(0, is_drum=True)
    others = [pretty_midi.Instrument(program) for program in _PROGRAMS]
    wanted = [(drums, key) for key in _DRUM_KEYS] + [(part, key) for part in others for key in _PROGRAM_KEYS]
    for slot, (part, key) in enumerate(wanted):
        start = slot * _SLOT_SECONDS
        part.notes.append(pretty_midi.Note(_EFFECT_VELOCITY, key, start, start + _HELD_SECONDS))
        soundfont.silence(part, at=start + _SILENCED_AFTER)
    sounds = []
    for parts in ([drums, *others[:_PROGRAMS_PER_FILE]], others[_PROGRAMS_PER_FILE:]):
        played = soundfont.synthesise(path, parts, rate=rate)
        starts = [round(note.start) * rate for part in parts for note in part.notes]
        sounds += [played[start : start + _SLOT_SECONDS * rate] for start in starts]
    return [sound[: audible_part(sound).stop] for sound in sounds if not soundfont.is_silent(sound)]


def speech(rng: Generator, count: int, *, rate: int) -> list[np.ndarray]:
    """Sentences of made-up words, each in another voice."""
    if not shutil.which("espeak-ng"):
        raise InputError("--speech needs the espeak-ng program, which is not installed")
    sounds = []
    with tempfile.TemporaryDirectory() as folder:
        wav = f"{folder}/speech.wav"
        for _ in range(count):
            voice = f"{pick(rng, _VOICES)}+{pick(rng, _VARIANTS)}"
            pitch = str(rng.integers(*_PITCHES))
            pace = str(rng.integers(*_WORDS_PER_MINUTE))
            sentence = " ".join(_word(rng) for _ in range(_WORDS))
            subprocess.run(["espeak-ng", "-v", voice, "-p", pitch, "-s", pace, "-w", wav, sentence], check=True)
            sounds.append(audio.load(wav, rate=rate))
    return sounds


def _word(rng: Generator) -> str:
    syllables = [pick(rng, "bdfgklmnprstvz") + pick(rng, "aeiou") for _ in range(rng.integers(*_SYLLABLES))]
    return "".join(syllables) + pick(rng, _WORD_ENDINGS)
