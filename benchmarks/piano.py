"""Piano accuracy beside Basic Pitch: concert recordings, chords in rain, and noise alone."""

import json
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import mir_eval
import numpy as np
import soundfile

import piano_notes
from benchmarks import peer
from piano_notes.keyboard.scores import read_midi
from piano_notes.recognition import PRETRAINED
from piano_notes.thesis import dataset
from piano_notes.thesis.classes import RATE, class_keys
from piano_notes.thesis.experiments import Clips
from shared import tables
from shared.corpus import Corpus
from shared.pitch import frequency

TUNING = ("bach-1", "chopin-1", "schubert-1", "schumann-1")
HELD_OUT_PIANO = "upright-kw"
Systems = dict[str, Callable[[Sequence[Path]], list[np.ndarray]]]


def as_score(notes: Sequence[piano_notes.Note]) -> np.ndarray:
    return np.array([(n.start, n.end, n.midi, n.velocity) for n in notes]).reshape(-1, 4)


def transcribe(model: Path, paths: Sequence[Path]) -> list[np.ndarray]:
    return [as_score(piano_notes.recognize(path, model=model).notes) for path in paths]


def f1_scores(truth: np.ndarray, found: np.ndarray) -> tuple[float, float, float]:
    """By onset (50 ms), by onset and offset, and by onset and velocity, at mir_eval's defaults."""
    reference, estimate = ((notes[:, :2], frequency(notes[:, 2])) for notes in (truth, found))
    score, with_velocity = mir_eval.transcription, mir_eval.transcription_velocity
    return (
        score.precision_recall_f1_overlap(*reference, *estimate, offset_ratio=None)[2],
        score.precision_recall_f1_overlap(*reference, *estimate)[2],
        with_velocity.precision_recall_f1_overlap(*reference, truth[:, 3], *estimate, found[:, 3], offset_ratio=None)[
            2
        ],
    )


def concerts(data: Path, systems: Systems) -> list[list[str]]:
    paths = sorted((data / "performances").glob("*.flac"))
    truths = [read_midi(path.with_suffix(".mid")) for path in paths]
    scores = 100 * np.array([list(map(f1_scores, truths, system(paths))) for system in systems.values()])
    tuning = np.array([path.stem in TUNING for path in paths])
    rows = [(f"Onset F1, {path.stem}", scores[:, i, 0]) for i, path in enumerate(paths)]
    rows += [
        ("Onset F1, the tuning excerpts", scores[:, tuning, 0].mean(axis=1)),
        ("Onset F1, the other excerpts", scores[:, ~tuning, 0].mean(axis=1)),
        ("Onset F1, all", scores[:, :, 0].mean(axis=1)),
        ("F1 with offsets, all", scores[:, :, 1].mean(axis=1)),
        ("F1 with velocity, all", scores[:, :, 2].mean(axis=1)),
    ]
    return [[name, *(f"{value:.1f}" for value in values)] for name, values in rows]


def chords_in_rain(data: Path, systems: Systems, folder: Path) -> list[str]:
    settings = Clips(max_notes=3, rain=True, count=0, test_per_class=5, snr=0, piano=HELD_OUT_PIANO)
    dataset.make(settings, folder, data)
    clips = dataset.plan(settings, "test")
    row = [f"Exactly the right keys, {len(clips)} clips in rain at 0 dB"]
    for system in systems.values():
        found = system([folder / clip.path for clip in clips])
        right = [set(notes[:, 2]) == set(class_keys(clip.label)) for notes, clip in zip(found, clips, strict=True)]
        row.append(f"{np.mean(right):.1%}")
    return row


def noise_alone(data: Path, systems: Systems, folder: Path) -> list[str]:
    noises = Corpus(data, rate=RATE).noises(held_out=True)
    paths = [folder / f"noise-{i}.wav" for i in range(len(noises))]
    for path, noise in zip(paths, noises, strict=True):
        soundfile.write(path, noise, RATE, "FLOAT")
    minutes = sum(map(len, noises)) / RATE / 60
    counts = (sum(map(len, system(paths))) for system in systems.values())
    return [f"False notes a minute, {minutes:.1f} minutes of noise", *(f"{count / minutes:.1f}" for count in counts)]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a data folder that also has performances/")
    parser.add_argument("--model", type=Path, default=PRETRAINED, help="a run (default: the shipped model)")
    peer.add_option(parser)
    arguments = parser.parse_args()
    if HELD_OUT_PIANO not in json.loads((arguments.model / "config.json").read_text())["training"]["hold_out"]:
        parser.error(f"the model must be trained with --hold-out {HELD_OUT_PIANO}")
    systems: Systems = {
        "tonesense": partial(transcribe, arguments.model),
        "Basic Pitch": partial(peer.transcribe, arguments.peer),
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = concerts(arguments.data, systems)
        rows.append(chords_in_rain(arguments.data, systems, Path(folder)))
        rows.append(noise_alone(arguments.data, systems, Path(folder)))
    print(tables.text(["", *systems], rows, right=(1, 2)))


if __name__ == "__main__":
    main()
