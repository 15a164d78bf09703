"""Piano accuracy beside Basic Pitch, on concerts, on an unseen piano and in unseen noise."""

import json
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from matplotlib.figure import Figure
from scipy import stats

import piano_notes
from benchmarks import peer
from benchmarks import piano_sets as sets
from piano_notes.clip_classes import class_keys
from piano_notes.evaluation import matching
from piano_notes.inference import PRETRAINED
from piano_notes.live.listener import as_notes
from piano_notes.note_arrays import KEY, START, as_array
from piano_notes.thesis import dataset
from piano_notes.thesis.experiments import Clips
from shared import audio
from shared.cli import tables
from shared.data import augment
from shared.data.corpus import Corpus

LEVELS = (20, 10, 5, 0, -5)  # dB of piano over noise
Results = dict[str, list[tuple[np.ndarray, np.ndarray]]]  # by system, each clip's true and found notes


def transcribe(model: Path, paths: Sequence[Path]) -> list[np.ndarray]:
    return [as_array(piano_notes.recognize(path, model=model).notes) for path in paths]


def listen(model: Path, paths: Sequence[Path]) -> list[np.ndarray]:
    listeners = ((piano_notes.Listener(sets.RATE, model=model), audio.load(path, rate=sets.RATE)) for path in paths)
    return [as_array(as_notes(listener.push(sound) + listener.finish())) for listener, sound in listeners]


def run(systems: dict[str, Callable[[Sequence[Path]], list[np.ndarray]]], clips: sets.Clips) -> Results:
    with tempfile.TemporaryDirectory() as folder:
        paths, truths = [], []
        for sound, truth in clips:
            paths.append(Path(folder) / f"{len(paths)}.wav")
            soundfile.write(paths[-1], sound * (0.7 / np.abs(sound).max()), sets.RATE, "FLOAT")
            truths.append(truth)
        return {name: list(zip(truths, system(paths), strict=True)) for name, system in systems.items()}


def mean(results: Results, measure: str = "f1", rows: Sequence[int] | None = None) -> list[float]:
    return [
        100 * np.mean([matching.measure(*pairs[i])[measure] for i in rows or range(len(pairs))])
        for pairs in results.values()
    ]


def with_interval(results: Results, rows: Sequence[int]) -> Iterator[str]:
    """The mean onset F1 with a 95% interval, from drawing recordings, and then seconds of each, with replacement."""
    for pairs, middle in zip(results.values(), mean(results, rows=rows), strict=True):
        rng, seconds = np.random.default_rng(0), []
        for truth, found in (pairs[row] for row in rows):
            times = truth[matching.match(truth, found)[0], START], np.append(truth[:, START], found[:, START])
            seconds.append(np.array([np.bincount(t.astype(int), minlength=int(times[1].max()) + 1) for t in times]).T)
        draws = [
            [rng.choice(seconds[i], len(seconds[i])).sum(0) for i in rng.integers(len(rows), size=len(rows))]
            for _ in range(2000)
        ]
        low, high = np.percentile(
            [np.mean([200 * hits / notes for hits, notes in draw]) for draw in draws], [2.5, 97.5]
        )
        yield f"{middle:.1f} ({low:.1f} to {high:.1f})"


def exact(results: Results) -> list[float]:
    return [100 * np.mean([set(t[:, KEY]) == set(f[:, KEY]) for t, f in pairs]) for pairs in results.values()]


def shares(results: Results) -> list[str]:
    """`exact`, with Wilson's 95% interval."""
    count = len(next(iter(results.values())))
    intervals = (
        (share, stats.binomtest(round(share * count / 100), count).proportion_ci(method="wilson"))
        for share in exact(results)
    )
    return [f"{share:.1f} ({100 * low:.1f} to {100 * high:.1f})" for share, (low, high) in intervals]


def chords_in_rain(data: Path, **changes: object) -> sets.Clips:
    settings = Clips(
        **{
            "max_notes": 3,
            "rain": True,
            "count": 0,
            "test_per_class": 5,
            "snr": 0,
            "piano": sets.HELD_OUT_PIANO,
            **changes,
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        dataset.make(settings, Path(folder), data)
        for clip in dataset.plan(settings, "validation" if settings.count else "test"):
            yield (
                audio.load(Path(folder) / clip.path, rate=sets.RATE),
                np.array([(0, 0, key, 0) for key in class_keys(clip.label)]),
            )


def steadiness(model: Path, clips: sets.Clips) -> Iterator[list[str]]:
    """How well the notes of a changed recording agree with those of the recording itself."""

    def notes(sound: np.ndarray, delay: float = 0) -> np.ndarray:
        found = piano_notes.recognize(np.pad(sound, (round(delay * sets.RATE), 0)), sample_rate=sets.RATE, model=model)
        return (as_array(found.notes) - (delay, delay, 0, 0)).clip(0)

    def bang(sound: np.ndarray) -> np.ndarray:
        burst = np.random.default_rng(0).normal(size=4000) * np.exp(-np.arange(4000) / 600)
        sound = sound * np.float32(0.02 / np.abs(sound).max())
        augment.add(sound, burst.clip(-1, 1), 2 * sets.RATE)
        return notes(sound)

    changes = {
        "a peak of -50 dBFS, in 16 bits": lambda sound: notes(
            (sound * (104 / np.abs(sound).max())).round().astype(np.int16)
        ),
        "7.31 s of silence in front": partial(notes, delay=7.31),
        "a bang 34 dB above the piano": bang,
    }
    originals = [(sound, notes(sound)) for sound, _ in clips]
    for name, change in changes.items():
        yield [
            f"Agreement (F1) after {name}",
            f"{mean({'': [(own, change(sound)) for sound, own in originals]})[0]:.1f}",
            "",
            "",
        ]


def chart(curves: dict[str, np.ndarray], systems: Sequence[str]) -> Figure:
    figure = Figure(figsize=(9, 3.6), dpi=110, layout="constrained")
    for axes, (title, values) in zip(figure.subplots(1, 2, sharey=True), curves.items(), strict=True):
        for column, name, style in zip(values.T, systems, ("C0o-", "C0o:", "C1s-"), strict=True):
            axes.plot(column, style, label=name)
        axes.set(title=title, xlabel="Piano over noise (dB)", ylim=(0, 102))
        axes.set_xticks(range(len(values)), ["Clean", *map(str, LEVELS)])
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower left")
    return figure


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a data folder that also has performances/")
    parser.add_argument("--model", type=Path, default=PRETRAINED, help="a run (default: the shipped model)")
    parser.add_argument("--plot", type=Path, help="also test at other noise levels, and draw the chart here")
    peer.add_option(parser)
    arguments = parser.parse_args()
    data, model = arguments.data, arguments.model
    if sets.HELD_OUT_PIANO not in json.loads((model / "config.json").read_text())["training"]["hold_out"]:
        parser.error(f"the model must be trained with --hold-out {sets.HELD_OUT_PIANO}")
    systems = {
        "tonesense": partial(transcribe, model),
        "tonesense, live": partial(listen, model),
        "Basic Pitch": partial(peer.transcribe, arguments.peer),
    }
    test, names = partial(run, systems), sets.concert_names(data)
    noise, piano = sets.Noise.read(data, held_out=True), sets.read_piano(data, sets.HELD_OUT_PIANO)

    def row(name: str, values: Sequence[float]) -> list[str]:
        return [name, *(f"{value:.1f}" for value in values)]

    clean, noisy = test(sets.concerts(data, names)), test(sets.concerts(data, names, noise, snr=5, draws=3))
    chords, noisy_chords = test(sets.any_keys(piano, 400)), test(sets.any_keys(piano, 400, noise, snr=0))
    noises = Corpus(data, rate=sets.RATE).noises(held_out=True)
    alone, minutes = test((sound, np.zeros((0, 4))) for sound in noises), sum(map(len, noises)) / sets.RATE / 60
    untuned = [i for i, name in enumerate(names) if name not in sets.TUNING]
    rows = [
        *(row(f"Onset F1, {name}", mean(clean, rows=[i])) for i, name in enumerate(names)),
        ["Onset F1, all", *with_interval(clean, range(len(names)))],
        ["Onset F1, the untuned excerpts", *with_interval(clean, untuned)],
        row("F1 with offsets", mean(clean, "f1_offset")),
        row("F1 with velocity", mean(clean, "f1_velocity")),
        ["Onset F1 in noise at 5 dB", *with_interval(noisy, range(3 * len(names)))],
        row(
            "The same, the untuned excerpts",
            mean(noisy, rows=[i for i in range(3 * len(names)) if i % len(names) in untuned]),
        ),
        ["The thesis's chords in rain at 0 dB, % exact", *shares(test(chords_in_rain(data)))],
        ["Each key alone, % exact", *shares(test(sets.each_key(piano)))],
        ["The first 100 ms of each key, % exact", *shares(test(sets.attacks(piano)))],
        ["One to four keys, % exact", *shares(chords)],
        ["The same in noise at 0 dB, % exact", *shares(noisy_chords)],
        row(
            f"False notes a minute, {minutes:.1f} minutes of noise",
            [sum(len(f) for _, f in p) / minutes for p in alone.values()],
        ),
        *steadiness(model, sets.concerts(data, names)),
    ]
    print(tables.text(["", *systems], rows, right=(1, 2, 3)), flush=True)
    if arguments.plot:
        music = [clean, *(noisy if snr == 5 else test(sets.concerts(data, names, noise, snr)) for snr in LEVELS)]
        keys = [chords, *(noisy_chords if snr == 0 else test(sets.any_keys(piano, 100, noise, snr)) for snr in LEVELS)]
        curves = {
            "Concerts: onset F1": list(map(mean, music)),
            "One to four keys: % exactly right": list(map(exact, keys)),
        }
        chart({title: np.array(values) for title, values in curves.items()}, list(systems)).savefig(arguments.plot)


if __name__ == "__main__":
    main()
