"""Instrument accuracy on players that the model never heard, beside the thesis's CNN3 and a forest on MFCCs."""

import json
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import librosa
import numpy as np

from benchmarks.piano_sets import RATE, Noise
from iowa_instruments import INSTRUMENTS, Identification, identify
from iowa_instruments.evaluation import score_recordings
from iowa_instruments.recognition import load_model
from iowa_instruments.thesis import baselines, cqt, dataset, selection
from iowa_instruments.thesis.experiments import Settings
from shared import audio, augment, soundfont, tables
from shared.corpus import Corpus, Sample, trim_note

Case = tuple[Sample, np.ndarray]  # what plays, and the sound
Judged = list[tuple[Sample, Identification]]
PHRASES = 4  # for each instrument of each corpus


def shortened(rng: np.random.Generator, sample: Sample, seconds: float) -> np.ndarray:
    sound = sample.sound[: int(seconds * RATE)]
    return sound * np.minimum(1, np.arange(len(sound), 0, -1, dtype=np.float32) / (rng.uniform(0.03, 0.08) * RATE))


def single_notes(samples: Sequence[Sample], noise: Noise | None = None) -> Iterator[Case]:
    """0.5 to 1.5 s of each, and in ``noise`` at 10 dB."""
    for number, sample in enumerate(samples):
        rng = np.random.default_rng(number)
        sound = np.pad(shortened(rng, sample, rng.uniform(0.5, 1.5)), RATE // 10)
        if noise:
            sound = augment.with_noise(
                sound, noise.draw(rng, len(sound)), snr=10, during=slice(RATE // 10, -RATE // 10)
            )
        yield sample, sound


def phrases(samples: Sequence[Sample]) -> Iterator[tuple[Sample, np.ndarray, list[tuple[float, int]]]]:
    """Ten neighbouring notes of one player, with their starts and pitches. Every other phrase is legato."""
    players = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.midi):
        players[sample.corpus, sample.label].append(sample)
    for player, notes in enumerate(players.values()):
        keys = sorted({note.midi for note in notes})
        for number in range(PHRASES):
            rng, legato, time = np.random.default_rng([player, number]), number % 2, 0.2
            sound, played, place = np.zeros(8 * RATE, np.float32), [], int(rng.integers(len(keys)))
            for _ in range(10):
                place = int(rng.choice([p for p in range(place - 2, place + 3) if p != place and 0 <= p < len(keys)]))
                sample, seconds = augment.pick(rng, [n for n in notes if n.midi == keys[place]]), rng.uniform(0.25, 0.7)
                note = shortened(rng, sample, seconds + 0.3 * legato)
                if legato and played and sample.label != "Piano":  # slurred into, so without its attack
                    note = note[int(0.25 * RATE) :]
                    note[: RATE // 25] *= np.linspace(0, 1, RATE // 25)
                augment.add(sound, note[: int((seconds + 0.05) * RATE)] / augment.rms(note), int(time * RATE))
                played.append((time, sample.midi))
                time += seconds if legato else seconds + 0.06
            yield notes[0], augment.levelled(sound[: int((time + 0.3) * RATE)]), played


def mfcc_forest(data: Path, cache: Path) -> Callable[[np.ndarray], Identification]:
    """As ``train mfcc`` fits it."""
    notes = dataset.load(data, Settings(), cache=cache)
    learn = notes.mfcc().frames("train")
    forest = baselines.forest(Settings()).fit(learn.x, learn.instrument)

    def name(sound: np.ndarray) -> Identification:
        sound = trim_note(audio.load(sound, rate=cqt.RATE, sample_rate=RATE), rate=cqt.RATE)
        frames = librosa.feature.mfcc(y=sound, sr=cqt.RATE, n_mfcc=20, hop_length=4 * cqt.HOP).T
        loud = (level := librosa.feature.rms(y=sound, hop_length=4 * cqt.HOP)[0]) > 0.05 * level.max()
        return Identification.of(None, dataset.LABELS, forest.predict_proba(frames[loud]).mean(axis=0))

    return name


def by_class(judged: Judged) -> dict[str, float]:
    labels = sorted({sample.label for sample, _ in judged})
    return {label: float(np.mean([r.instrument == label for s, r in judged if s.label == label])) for label in labels}


def accuracy(judged: Judged) -> str:
    """The mean over classes, and within a class over its players."""
    corpora, shares = {sample.corpus for sample, _ in judged}, defaultdict(list)
    for corpus in corpora:
        for label, share in by_class([pair for pair in judged if pair[0].corpus == corpus]).items():
            shares[label].append(share)
    return f"{100 * np.mean([np.mean(values) for values in shares.values()]):.1f}" if judged else ""


def calibration(judged: Judged) -> str:
    rows = []
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
        if band := [(r.confidence, r.instrument == s.label) for s, r in judged if low < r.confidence <= high]:
            rows.append(
                [f"{low:.0%} to {high:.0%}", str(len(band)), *(f"{value:.0%}" for value in np.mean(band, axis=0))]
            )
    shares = np.array([[r.probabilities[s.label], *r.probabilities.values()] for s, r in judged if r.instrument]) + 1e-4
    factors = np.arange(0.5, 3, 0.05)
    best = min(factors, key=lambda f: -np.log(shares[:, 0] ** (1 / f) / (shares[:, 1:] ** (1 / f)).sum(axis=1)).mean())
    table = tables.text(["Confidence", "Answers", "Mean", "Right"], rows, right=(1, 2, 3))
    return f"{table}\nThe likeliest temperature is {best:.2f} times the present one"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("runs", nargs="*", type=Path, help="timbre runs. Each is tested on what it held out")
    parser.add_argument("--soundfont", type=Path, help="one that the shipped model never heard, to test it on")
    parser.add_argument("--cnn3", type=Path, help="a CNN3 run. With it, the two baselines are tested too")
    parser.add_argument("--cache", type=Path, default=Path("datasets/cqt"), help="for the forest's CQTs")
    arguments = parser.parse_args()
    corpus, noise = Corpus(arguments.data, rate=RATE), Noise.read(arguments.data, held_out=True)
    folds: list[tuple[Path | None, list[Sample]]] = []
    for run in arguments.runs:
        training = json.loads((run / "config.json").read_text())["training"]
        if training.get("thesis_split"):
            entries = selection.split(selection.iowa_notes(corpus.entries), seed=training["seed"])["test"]
            scores = score_recordings(load_model(run), [(e.label, corpus.note(e)) for e in entries], RATE)["notes"]
            print(f"The thesis's split: {scores['accuracy']:.1%} of {scores['count']} test notes\n")
        else:
            folds.append((run, corpus.samples(e for e in corpus.select("note") if e.corpus in training["hold_out"])))
    if arguments.soundfont:
        render = partial(soundfont.samples, arguments.soundfont, seconds=2, rate=RATE)
        notes = (
            render(label=name, program=i.program, keys=range(i.lowest, i.highest, 3)) for name, i in INSTRUMENTS.items()
        )
        folds.append((None, [sample for group in notes for sample in group if sample.dynamic == "mf"]))
    others = {}
    if arguments.cnn3:
        others = {
            "CNN3": partial(identify, sample_rate=RATE, model=arguments.cnn3),
            "MFCC": mfcc_forest(arguments.data, arguments.cache),
        }

    judged: dict[tuple[str, str], Judged] = defaultdict(list)
    counts = np.zeros(3)  # of the phrases' notes: found, played, given
    for run, samples in folds:
        own, played = partial(identify, sample_rate=RATE, model=run), list(phrases(samples))
        kinds = {
            "Notes": single_notes(samples),
            "In noise": single_notes(samples, noise),
            "Phrases": (p[:2] for p in played),
        }
        for kind, cases in kinds.items():
            for sample, sound in cases:
                for system, name in {"timbre": own, **({} if sample.corpus == "iowa" else others)}.items():
                    judged[kind, system].append((sample, name(sound)))
        for (_, _, notes), (_, result) in zip(played, judged["Phrases", "timbre"][-len(played) :], strict=True):
            found = sum(
                any(abs(s.start - time) < 0.1 and s.midi == key for s in result.segments) for time, key in notes
            )
            counts += found, len(notes), len(result.segments)

    def real(sample: Sample) -> bool:
        return not arguments.soundfont or sample.corpus != arguments.soundfont.stem

    corpora = dict.fromkeys(sample.corpus for sample, _ in judged["Notes", "timbre"])
    groups: dict[str, Callable[[Sample], bool]] = {name: lambda s, name=name: s.corpus == name for name in corpora}
    groups["All 14"] = lambda s: s.corpus != "iowa" and (real(s) or s.label in ("Viola", "Oboe"))
    groups["The 12 with real players"] = lambda s: s.corpus != "iowa" and real(s)
    rows = [
        [
            name,
            str(sum(chosen(s) for s, _ in judged["Notes", "timbre"])),
            *(accuracy([p for p in pairs if chosen(p[0])]) for pairs in judged.values()),
        ]
        for name, chosen in groups.items()
    ]
    print(
        tables.text(["Left out", "Notes", *(f"{kind}: {system}" for kind, system in judged)], rows, right=range(1, 12))
    )
    for name in corpora:
        shares = by_class([pair for pair in judged["Notes", "timbre"] if pair[0].corpus == name])
        print(f"{name}:", ", ".join(f"{label} {share:.0%}" for label, share in shares.items()))
    notes = [pair for pair in judged["Notes", "timbre"] if real(pair[0])]
    print(f"\nRight semitone: {np.mean([r.midi == s.midi for s, r in notes]):.1%} of {len(notes)} real notes")
    for kind in ("Notes", "In noise"):
        print(
            f"Refused, {kind.lower()}: {np.mean([not r.instrument for s, r in judged[kind, 'timbre'] if real(s)]):.1%}"
        )
    print(f"The phrases' notes, by pitch and start within 0.1 s: F1 {200 * counts[0] / counts[1:].sum():.1f}")
    refused = [not identify(sound, sample_rate=RATE).instrument for sound in corpus.noises(held_out=True)]
    print(f"Held-out noise files that the shipped model refuses: {sum(refused)} of {len(refused)}\n")
    print(
        calibration(
            [p for (_, system), pairs in judged.items() if system == "timbre" for p in pairs if groups["All 14"](p[0])]
        )
    )


if __name__ == "__main__":
    main()
