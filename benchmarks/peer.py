"""Basic Pitch and Transkun, each run in an environment of its own."""

import json
import subprocess
import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from piano_notes.notation.midi_reader import read_playing
from piano_notes.note_arrays import Playing

# Its documented Python call with its default settings, and the model loaded once.
_TRANSCRIBE = """
import json, sys
from basic_pitch import ICASSP_2022_MODEL_PATH
from basic_pitch.inference import Model, predict
model = Model(ICASSP_2022_MODEL_PATH)
notes = [[[float(x) for x in note[:4]] for note in predict(path, model)[2]] for path in sys.argv[2:]]
json.dump(notes, open(sys.argv[1], "w"))
"""
# It takes no array, so it is given a file.
_TIME = """
import statistics, sys, timeit
from basic_pitch import ICASSP_2022_MODEL_PATH
from basic_pitch.inference import Model, predict
model = Model(ICASSP_2022_MODEL_PATH)
print(statistics.median(timeit.repeat(lambda: predict(sys.argv[1], model), number=1, repeat=41)))
"""


def add_option(parser: ArgumentParser) -> None:
    help = "the environment that `make peer` creates (default: %(default)s)"
    parser.add_argument("--peer", type=Path, default=Path(".venv-basic-pitch"), help=help)


def seconds(environment: Path, path: Path) -> float:
    """The median time of one call through Python."""
    done = subprocess.run([environment / "bin/python", "-c", _TIME, path], check=True, capture_output=True)
    return float(done.stdout.split()[-1])


def transcribe(environment: Path, paths: Sequence[Path]) -> list[np.ndarray]:
    """For each file, (notes, 4): start, end, key, velocity."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "notes.json"
        subprocess.run([environment / "bin/python", "-c", _TRANSCRIBE, out, *paths], check=True, capture_output=True)
        return [np.array(notes).reshape(-1, 4) * (1, 1, 1, 127) for notes in json.loads(out.read_text())]


def transkun(environment: Path, path: Path) -> Playing:
    """Its command with its defaults. It is given WAV, which it reads without FFmpeg."""
    with tempfile.TemporaryDirectory() as folder:
        wav, midi = Path(folder) / "take.wav", Path(folder) / "take.mid"
        soundfile.write(wav, *soundfile.read(path))
        subprocess.run([environment / "bin/transkun", wav, midi], check=True, capture_output=True)
        return read_playing(midi)
