"""Test the keyboard model's thresholds on validation material. It uses no test excerpt, test piano or test noise."""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import piano_sets as sets
from benchmarks.piano import chords_in_rain, exact, mean
from piano_notes.inference import KEYBOARD, PRETRAINED
from piano_notes.note_arrays import as_array
from piano_notes.notes import Thresholds, decode
from shared import audio, runtime
from shared.cli import tables
from shared.data import noise
from shared.data.corpus import Corpus

_TUNED = ("onset", "confirm", "sure", "bass", "alone", "release", "silent")
PIANOS = ("upright-vsco2", "salamander", "iowa")


def validation_clips(data: Path) -> dict[str, list[tuple[np.ndarray, np.ndarray]]]:
    everyday, pianos = sets.Noise.read(data, held_out=False), [sets.read_piano(data, name) for name in PIANOS]
    sources = noise.Sources(everyday.rain, Corpus(data, rate=sets.RATE).noises(held_out=False, label="other"))
    rain = {"count": 63, "validation_share": 1, "test_per_class": 0}
    clips = {
        "Concerts": sets.concerts(data, sets.TUNING),
        "In noise": sets.concerts(data, sets.TUNING, everyday, snr=5, draws=4),
        "Chords in rain": (
            c for seed, name in enumerate(PIANOS) for c in chords_in_rain(data, **rain, piano=name, seed=seed)
        ),
        "Keys": (clip for piano in pianos for clip in sets.any_keys(piano, 80)),
        "Keys in noise": (clip for piano in pianos for clip in sets.any_keys(piano, 120, everyday)),
        "False notes": (
            (noise.background(np.random.default_rng(i), sources, 10 * sets.RATE, rate=sets.RATE), np.zeros(0))
            for i in range(60)
        ),
    }
    return {
        name: [(audio.load(x, rate=16_000, sample_rate=sets.RATE), truth) for x, truth in made]
        for name, made in clips.items()
    }


def measures(frames: dict[str, list], thresholds: Thresholds) -> list[float]:
    """Onset F1 twice, exact keys three times, their mean, F1 with offsets, and false notes in ten minutes."""
    *found, noises = (
        {"": [(truth, as_array(decode(blocks, frame_rate=50, thresholds=thresholds))) for blocks, truth in clips]}
        for clips in frames.values()
    )
    values = [*(mean(results)[0] for results in found[:2]), *(exact(results)[0] for results in found[2:])]
    return [*values, np.mean(values), mean(found[0], "f1_offset")[0], sum(len(notes) for _, notes in noises[""])]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a data folder that also has performances/")
    parser.add_argument("--model", type=Path, default=PRETRAINED, help="a run (default: the shipped model)")
    parser.add_argument("--live", action="store_true", help="the live stage")
    arguments = parser.parse_args()
    model = runtime.load(arguments.model, kinds=KEYBOARD, live=arguments.live)
    frames = {
        name: [(list(model.frames([x])), truth) for x, truth in clips]
        for name, clips in validation_clips(arguments.data).items()
    }
    own = model.settings("thresholds", Thresholds)
    trials = [own]
    for name in ("onset", "bass", "release") if arguments.live else _TUNED:
        for step in (-0.1, 0.1):
            changed = replace(own, **{name: round(getattr(own, name) + step, 2)})
            trials.append(replace(changed, sure=changed.onset) if arguments.live else changed)
    rows = [
        [*(str(getattr(trial, name)) for name in _TUNED), *(f"{value:.1f}" for value in measures(frames, trial))]
        for trial in trials
    ]
    *kinds, last = frames
    print(tables.text([*map(str.capitalize, _TUNED), *kinds, "Mean", "With offsets", last], rows))


if __name__ == "__main__":
    main()
