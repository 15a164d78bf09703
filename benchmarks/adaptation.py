"""Teach the shipped models sounds that they do not know, through ``train --from``, and time it."""

import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

import soundfile

from shared.data import soundfont

RATE = 22_050
# General MIDI's programs, with their keys.
KEYBOARD = 6, range(29, 90)  # a harpsichord
INSTRUMENTS = {
    "Accordion": (21, range(53, 84, 2)),
    "Banjo": (105, range(48, 80, 2)),
    "Guitar": (24, range(40, 76, 2)),
    "Harp": (46, range(40, 88, 3)),
    "Marimba": (12, range(48, 88, 2)),
    "Recorder": (74, range(60, 92, 2)),
}


def record(font: Path, program: int, keys: range, folder: Path) -> None:
    folder.mkdir(parents=True)
    for sample in soundfont.samples(font, label="", program=program, keys=keys, seconds=3, rate=RATE):
        if sample.dynamic == "mf":
            soundfile.write(folder / f"{sample.midi}.wav", sample.sound, RATE)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--soundfont", type=Path, required=True)
    parser.add_argument("--only", choices=("keyboard", "timbre"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        record(arguments.soundfont, *KEYBOARD, folder / "keyboard")
        for label, (program, keys) in INSTRUMENTS.items():
            record(arguments.soundfont, program, keys, folder / "timbre" / label)
        for package, model in (("piano_notes", "keyboard"), ("iowa_instruments", "timbre")):
            if arguments.only in (None, model):
                start, options = time.perf_counter(), ["--from", folder / model, "--out", folder / "runs" / model]
                subprocess.run([sys.executable, "-m", package, "train", model, *options], check=True)
                print(f"{time.perf_counter() - start:.0f} s\n", flush=True)


if __name__ == "__main__":
    main()
