"""Notes, velocities and pedal on real recordings, beside Transkun and Basic Pitch. Transkun takes about real time."""

from argparse import ArgumentParser
from pathlib import Path

import joblib
import numpy as np

from benchmarks import peer
from benchmarks import piano_sets as sets
from benchmarks.notation import HALVES
from piano_notes import Listener, Transcription, pedalling, recognize
from piano_notes.evaluation import matching
from piano_notes.live.listener import as_notes
from piano_notes.notation.midi_reader import read_playing
from piano_notes.note_arrays import END, TIMES, Playing, as_array
from shared import audio
from shared.cli import tables

_MEASURES = ("f1", "f1_offset", "f1_velocity")
_FRAME = 0.02  # seconds


def as_playing(take: Transcription) -> Playing:
    presses = [(press.start, press.end) for press in take.pedal or ()]
    return Playing(as_array(take.notes), np.reshape(presses, (-1, len(TIMES))))


def listened(model: Path | None, path: Path) -> Playing:
    listener = Listener(sets.RATE, model=model)
    notes = as_notes(listener.push(audio.load(path, rate=sets.RATE)) + listener.finish())
    pedal = pedalling.presses([move.time for move in listener.pedal_events()])
    return as_playing(Transcription(None, 0, tuple(notes), pedal=pedal))


def pedal_f1(played: list[Playing], found: list[Playing]) -> float:
    """By frame, over all the recordings together, since some have no pedal."""

    def is_down(playing: Playing, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(playing.pedal.ravel(), times) % 2 == 1

    clocks = [np.arange(0, playing.notes[:, END].max(), _FRAME) for playing in played]
    wanted, heard = (np.concatenate(list(map(is_down, side, clocks, strict=True))) for side in (played, found))
    return 2 * (wanted & heard).sum() / (wanted.sum() + heard.sum())


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that has performances/ and disklavier/")
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--model", type=Path, help="a run (default: the shipped model)")
    parser.add_argument("--cache", type=Path, default=Path("datasets/heard"), help="for the peers' notes")
    parser.add_argument("--transkun", type=Path, default=Path(".venv-transkun"), help="from `make transkun`")
    peer.add_option(parser)
    arguments = parser.parse_args()
    is_choosing = arguments.half == "choosing"
    concerts = sorted(arguments.data.glob("performances/*.flac"))
    recordings = {
        "Concerts": [path for path in concerts if (path.stem in sets.TUNING) == is_choosing],
        "Upright": sorted(arguments.data.glob("disklavier/*.flac"))[HALVES[arguments.half]],
    }
    cache = joblib.Memory(arguments.cache, verbose=0).cache
    systems = {
        "tonesense": lambda paths: [as_playing(recognize(path, model=arguments.model)) for path in paths],
        "tonesense, live": lambda paths: [listened(arguments.model, path) for path in paths],
        "Transkun": lambda paths: [cache(peer.transkun)(arguments.transkun, path) for path in paths],
        "Basic Pitch": lambda paths: list(map(Playing.of, cache(peer.transcribe)(arguments.peer, paths))),
    }
    rows = []
    for name, paths in recordings.items():
        played = [read_playing(path.with_suffix(".mid")) for path in paths]
        for system, transcribe in systems.items():
            found = transcribe(paths)
            measures = [matching.measure(own.notes, heard.notes) for own, heard in zip(played, found, strict=True)]
            means = [np.mean([row[measure] for row in measures]) for measure in _MEASURES]
            each = " ".join(f"{100 * row['f1']:.0f}" for row in measures)
            rows.append([name, system, *(f"{100 * value:.1f}" for value in (*means, pedal_f1(played, found))), each])
    header = ["", "", *(matching.MEASURES[measure] for measure in _MEASURES), "Pedal", "F1 of each"]
    print(tables.text(header, rows, right=range(2, 6)))


if __name__ == "__main__":
    main()
