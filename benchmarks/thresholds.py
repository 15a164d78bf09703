"""Score the keyboard model's thresholds on validation material. It uses no test excerpt, test piano or test noise."""

import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from benchmarks.piano import HELD_OUT_PIANO, TUNING, as_score, f1_scores
from piano_notes.keyboard import examples, train
from piano_notes.keyboard.scores import END, KEY, START, read_midi
from piano_notes.notes import Thresholds, decode
from piano_notes.recognition import load_model
from piano_notes.thesis import dataset
from piano_notes.thesis.classes import class_keys
from piano_notes.thesis.experiments import Clips
from shared import audio, noise, tables
from shared.corpus import Corpus
from shared.spectrogram import RATE

Pairs = Iterator[tuple[np.ndarray, np.ndarray]]


def concerts(data: Path) -> Pairs:
    for name in TUNING:
        yield audio.load(data / f"performances/{name}.flac", rate=RATE), read_midi(data / f"performances/{name}.mid")


def scenes(data: Path) -> Pairs:
    material = train.material(data, train.Settings(hold_out=(HELD_OUT_PIANO,)))
    for number in range(40):
        sound, score = examples.scene(np.random.default_rng([0, 2, number]), material)
        if len(score):
            yield sound, score[(score[:, START] >= 0) & (score[:, START] < score[:, END].clip(0, len(sound) / RATE))]


def chords_in_rain(data: Path) -> Pairs:
    for seed, piano in enumerate(("upright-vsco2", "salamander", "headroom", "iowa")):
        clips = Clips(3, rain=True, count=63, validation_share=1, test_per_class=0, snr=0, piano=piano, seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            dataset.make(clips, Path(folder), data)
            for clip in dataset.plan(clips, "validation"):
                yield audio.load(Path(folder) / clip.path, rate=RATE), np.array(class_keys(clip.label))


def noise_alone(data: Path) -> Pairs:
    recordings = Corpus(data, rate=RATE).noises(held_out=False)
    for number in range(60):
        yield noise.background(np.random.default_rng([0, 3, number]), recordings, 10 * RATE, rate=RATE), np.zeros(0)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a data folder that also has performances/")
    parser.add_argument("--model", type=Path, help="a run (default: the shipped model)")
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    sets = [
        [(list(model.frames([sound])), truth) for sound, truth in make(arguments.data)]
        for make in (concerts, scenes, chords_in_rain, noise_alone)
    ]

    rows = []
    changes = {
        "onset": (0.5, 0.7),
        "confirm": (0.5, 0.7),
        "sure": (0.6, 0.7, 0.9),
        "alone": (0, 0.8, 0.9, 0.95),
        "release": (0.5,),
    }
    own = Thresholds(**model.config["thresholds"])
    for thresholds in [own, *(replace(own, **{name: value}) for name in changes for value in changes[name])]:
        options = {"frame_rate": model.frame_rate, "thresholds": thresholds}
        *music, chords, noises = (
            [(truth, as_score(decode(frames, **options))) for frames, truth in pairs] for pairs in sets
        )
        concert, scene = (np.mean([f1_scores(*pair)[:2] for pair in pairs], axis=0) for pairs in music)
        exact = np.mean([set(keys) == set(found[:, KEY]) for keys, found in chords])
        scores = concert[0], scene[0], exact, np.mean([concert[0], scene[0], exact]), np.mean([concert[1], scene[1]])
        false = sum(len(found) for _, found in noises)
        rows.append([*map(str, astuple(thresholds)), *(f"{100 * score:.1f}" for score in scores), str(false)])
    header = [
        "Onset",
        "Confirm",
        "Sure",
        "Alone",
        "Release",
        "Concert F1",
        "Scene F1",
        "Chords",
        "Mean",
        "F1 with offsets",
        "False notes",
    ]
    print(tables.text(header, rows))


if __name__ == "__main__":
    main()
