"""Whole-process time beside Basic Pitch, time through Python, and peak memory. Needs Linux."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from argparse import ArgumentParser
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

import iowa_instruments
import piano_notes
from benchmarks import peer
from shared import audio
from shared.cli import per_file, tables
from shared.cli.receipts import Output

RATE = 44_100
LENGTHS = {"10 s": (10, 5), "10 min": (600, 2), "1 h": (3600, 1)}  # seconds, runs
# A child's peak starts at its parent's, so the command is started from a small process.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Seconds, and peak resident memory in MB."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", _PEAK, *command], check=True, capture_output=True)
    return time.perf_counter() - start, int(done.stdout) * 1024 / 1e6


def write_recording(path: Path, music: np.ndarray, seconds: int) -> None:
    with soundfile.SoundFile(path, "w", RATE, channels=2, subtype="PCM_16") as file:
        for start in range(0, seconds * RATE, len(music)):
            file.write(np.repeat(music[: seconds * RATE - start, None], 2, axis=1))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that has performances/")
    peer.add_option(parser)
    arguments = parser.parse_args()
    music = np.concatenate([audio.load(path, rate=RATE) for path in sorted(arguments.data.glob("performances/*.flac"))])

    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wav, out = folder / "take.wav", folder / "out"
        out.mkdir()
        commands: dict[str, list[str | Path]] = {
            "recognize": [sys.executable, "-m", "piano_notes", "recognize", wav, "--midi", out],
            "Basic Pitch": [arguments.peer / "bin/basic-pitch", out, wav],
            "identify": [sys.executable, "-m", "iowa_instruments", "identify", wav],
        }

        def run(system: str) -> tuple[float, float]:
            shutil.rmtree(out)
            out.mkdir()
            return measure(commands[system])

        write_recording(wav, music, 10)
        for system in commands:  # fills the caches, numba's too
            run(system)
        for length, (seconds, runs) in LENGTHS.items():
            write_recording(wav, music, seconds)
            systems = [system for system in commands if seconds < 3600 or system != "Basic Pitch"]
            rounds = [{system: run(system) for system in systems} for _ in range(runs)]
            times = {system: statistics.median(r[system][0] for r in rounds) for system in systems}
            for system in systems:
                ratio = (
                    f"{times['Basic Pitch'] / times[system]:.1f}"
                    if system == "recognize" and "Basic Pitch" in times
                    else ""
                )
                rows.append([length, system, f"{times[system]:.2f}", f"{max(r[system][1] for r in rounds):.0f}", ratio])
        score = measure([*commands["recognize"][:-2], "--musicxml", out])
        rows.append([length, "recognize --musicxml", f"{score[0]:.2f}", f"{score[1]:.0f}", ""])
        soundfile.write(wav, music[:RATE], RATE)
        peers = peer.seconds(arguments.peer, wav)
    print(tables.text(["Audio", "Command", "Seconds", "Peak MB", "Times faster"], rows, right=(2, 3, 4)))
    print(f"Basic Pitch's predict() on 1 s: {1000 * peers:.1f} ms")
    for function in (piano_notes.recognize, iowa_instruments.identify):
        call = partial(function, music[:RATE], sample_rate=RATE)
        milliseconds = 1000 * statistics.median(timeit.repeat(call, number=1, repeat=41))
        print(f"{function.__name__}() on a 1 s array: {milliseconds:.1f} ms")
    for package in ("piano_notes", "iowa_instruments"):
        seconds = statistics.median(measure([sys.executable, "-m", package, "--help"])[0] for _ in range(5))
        print(f"{package} --help: {seconds:.2f} s")

    rows = []
    for seconds in (60, 600):
        sound = np.resize(music, seconds * RATE)
        take = piano_notes.recognize(sound, sample_rate=RATE)
        with tempfile.TemporaryDirectory() as name:
            calls = {  # each copy of the take finds its rhythm anew
                "Listener.push": partial(piano_notes.Listener(RATE).push, sound),
                "write_midi": partial(replace(take).write_midi, f"{name}/take.mid"),
                "write_musicxml": partial(replace(take).write_musicxml, f"{name}/take.musicxml"),
                "plot, saved": partial(per_file.PLOT.write, take, Output(Path(name) / "take.png", "plot", take.source)),
            }
            rows.append([f"{seconds} s", *(f"{timeit.timeit(call, number=1):.2f}" for call in calls.values())])
    print(tables.text(["Audio", *calls], rows, right=range(1, 5)))


if __name__ == "__main__":
    main()
