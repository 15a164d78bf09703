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
from shared.data.corpus import Sample, trim_note
from shared.errors import InputError

DYNAMICS = {"p": 45, "mf": 80, "ff": 118}  # as velocities
_FLUIDSYNTH = (
    "fluidsynth -niq -o synth.default-soundfont= -o synth.dynamic-sample-loading=1 "
    "--reverb 0 --chorus 0 --sample-rate 44100 --audio-file-format float"
)
_ALL_SOUND_OFF = 120  # a controller
_SILENT_NOTE = 1e-4  # peak
_SILENT_FILE = 1e-5
# Seconds after a note's release.
_KEPT_TAIL = 0.4
_SILENCED_AFTER = 0.9
_NEXT_NOTE_AFTER = 1


def synthesise(soundfont: Path, parts: Sequence[pretty_midi.Instrument], *, rate: int) -> np.ndarray:
    """The parts without reverberation or chorus, shape (samples,), at ``rate`` Hz."""
    if not shutil.which("fluidsynth"):
        raise InputError("a soundfont needs the fluidsynth program, which is not installed")
    midi = pretty_midi.PrettyMIDI()
    midi.instruments = list(parts)
    with tempfile.TemporaryDirectory() as folder:
        midi_path = f"{folder}/notes.mid"
        wav_path = f"{folder}/notes.wav"
        midi.write(midi_path)
        command = [*_FLUIDSYNTH.split(), "--fast-render", wav_path, str(soundfont.absolute()), midi_path]
        failed = subprocess.run(command, capture_output=True, check=False).returncode
        sound = np.zeros(1) if failed else audio.load(wav_path, rate=rate)
    if np.abs(sound).max() < _SILENT_FILE:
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
    """Each key of one program (0 to 127) at each dynamic, held for ``seconds``. Silent keys are skipped."""
    wanted = list(product(keys, dynamics))
    starts = [slot * (seconds + _NEXT_NOTE_AFTER) for slot in range(len(wanted))]
    part = pretty_midi.Instrument(program)
    for start, (key, dynamic) in zip(starts, wanted, strict=True):
        part.notes.append(pretty_midi.Note(DYNAMICS[dynamic], key, start, start + seconds))
        silence(part, at=start + seconds + _SILENCED_AFTER)
    played = synthesise(soundfont, [part], rate=rate)
    length = int((seconds + _KEPT_TAIL) * rate)
    sounds = [played[start * rate : start * rate + length] for start in starts]
    return [
        Sample(trim_note(sound, rate=rate), soundfont.stem, label, key, dynamic)
        for sound, (key, dynamic) in zip(sounds, wanted, strict=True)
        if not is_silent(sound)
    ]


def silence(part: pretty_midi.Instrument, *, at: float) -> None:
    """Stop all the part's sound at that second, so that it does not ring into the next note."""
    part.control_changes.append(pretty_midi.ControlChange(_ALL_SOUND_OFF, 0, at))


def is_silent(sound: np.ndarray) -> bool:
    return bool(np.abs(sound).max() <= _SILENT_NOTE)
