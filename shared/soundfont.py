"""Single notes out of a General MIDI soundfont, played by the ``fluidsynth`` program."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pretty_midi

from shared import audio
from shared.corpus import Sample, trim_note
from shared.errors import InputError

DYNAMICS = {"p": 45, "mf": 80, "ff": 118}


def synthesise(soundfont: Path, score: pretty_midi.PrettyMIDI, *, rate: int) -> np.ndarray:
    """The score without reverberation or chorus, shape (samples,)."""
    if not shutil.which("fluidsynth"):
        raise InputError("a soundfont needs the fluidsynth program, which is not installed")
    with tempfile.TemporaryDirectory() as folder:
        midi, wav = f"{folder}/score.mid", f"{folder}/score.wav"
        score.write(midi)
        settings = ["-o", "synth.default-soundfont=", "-o", "synth.dynamic-sample-loading=1", "-R", "0", "-C", "0"]
        command = [
            "fluidsynth",
            "-niq",
            *settings,
            "-r",
            "44100",
            "-O",
            "float",
            "-F",
            wav,
            str(soundfont.absolute()),
            midi,
        ]
        failed = subprocess.run(command, capture_output=True, check=False).returncode
        sound = np.zeros(1) if failed else audio.load(wav, rate=rate)
    if np.abs(sound).max() < 1e-5:
        raise InputError(f"{soundfont}: fluidsynth made no sound with it. Is it an SF2 or SF3 file?")
    return sound


def samples(
    soundfont: Path,
    *,
    label: str,
    program: int,
    keys: Sequence[int],
    seconds: int,
    rate: int,
    dynamics: Iterable[str] = DYNAMICS,
) -> list[Sample]:
    """Each key of one program (0 to 127) at each dynamic. Keys that the soundfont leaves silent are skipped."""
    wanted = list(product(keys, dynamics))
    score, instrument, slot = pretty_midi.PrettyMIDI(), pretty_midi.Instrument(program), seconds + 1
    score.instruments.append(instrument)
    for i, (key, dynamic) in enumerate(wanted):
        instrument.notes.append(pretty_midi.Note(DYNAMICS[dynamic], key, i * slot, i * slot + seconds))
        instrument.control_changes.append(pretty_midi.ControlChange(120, 0, i * slot + seconds + 0.9))  # all sound off
    sound = synthesise(soundfont, score, rate=rate)
    notes = [sound[i * slot * rate :][: int((seconds + 0.4) * rate)] for i in range(len(wanted))]
    return [
        Sample(trim_note(note, rate=rate), soundfont.stem, label, key, dynamic)
        for note, (key, dynamic) in zip(notes, wanted, strict=True)
        if np.abs(note).max() > 1e-4
    ]
