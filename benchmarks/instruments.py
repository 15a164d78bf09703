"""Instrument accuracy on players that a model never heard."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks import instrument_sets as sets
from benchmarks.instrument_sets import Case
from benchmarks.piano_sets import RATE, Noise
from iowa_instruments import INSTRUMENTS, LABELS, Identification, identify
from iowa_instruments.evaluation.recordings import evaluate
from iowa_instruments.inference import load_model
from iowa_instruments.thesis import selection
from shared.cli import tables
from shared.data import soundfont
from shared.data.corpus import Corpus, Sample

Answers = list[tuple[Case, Identification]]
Check = Callable[[Case, Identification], bool]
# General MIDI programs of instruments that are in no training data.
UNHEARD = {"Banjo": 105, "Harmonica": 22, "Vibraphone": 11, "Glockenspiel": 9, "Shamisen": 106, "Whistle": 78}


def answer(cases: Iterable[Case], run: Path | None) -> Answers:
    return [(case, identify(case.sound, sample_rate=RATE, model=run)) for case in cases]


def is_named(case: Case, result: Identification) -> bool:
    return result.instrument == case.label


def has_family(case: Case, result: Identification) -> bool:
    return result.family == LABELS[case.label].family


def by_instrument(answers: Answers, check: Check = is_named) -> dict[str, float]:
    """The share that passes, as a mean over each instrument's players."""
    passed: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for case, result in answers:
        passed[case.instrument][case.player].append(check(case, result))
    return {name: float(np.mean([*map(np.mean, passed[name].values())])) for name in sorted(passed)}


def row(name: str, answers: Answers) -> list[str]:
    """Means over instruments, but for the share that is refused."""
    means = (np.mean([*by_instrument(answers, check).values()]) for check in (is_named, has_family))
    refused = np.mean([not result.instrument for _, result in answers])
    return [name, str(len(answers)), *(f"{share:.1%}" for share in (*means, refused))]


def show(title: str, groups: dict[str, Answers], *, in_detail: Sequence[str]) -> None:
    rows = [row(name, answers) for name, answers in groups.items() if answers]
    print(tables.text([title, "Clips", "Named", "Family", "Refused"], rows, right=range(1, 5)))
    for name in in_detail:
        print(f"{name}:", ", ".join(f"{label} {share:.0%}" for label, share in by_instrument(groups[name]).items()))
    print()


def note_f1(answers: Answers) -> float:
    """By pitch, and by start within 0.1 s."""
    hits = sum(
        any(abs(segment.start - start) < 0.1 and segment.midi == key for segment in result.segments)
        for case, result in answers
        for start, key in case.notes
    )
    return 200 * hits / sum(len(case.notes) + len(result.segments) for case, result in answers)


def calibration(answers: Answers) -> str:
    named = [(case, result) for case, result in answers if result.instrument]
    rows = []
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 1)):
        if band := [(r.confidence, is_named(case, r)) for case, r in named if low < r.confidence <= high]:
            rows.append([f"{low:.0%} to {high:.0%}", str(len(band)), *(f"{mean:.0%}" for mean in np.mean(band, 0))])
    shares = np.array([[r.probabilities.get(case.label, 0), *r.probabilities.values()] for case, r in named]) + 1e-4

    def surprise(factor: float) -> float:
        return -np.log(shares[:, 0] ** (1 / factor) / (shares[:, 1:] ** (1 / factor)).sum(axis=1)).mean()

    table = tables.text(["Confidence", "Answers", "Mean", "Right"], rows, right=(1, 2, 3))
    return f"{table}\nThe likeliest temperature is {min(np.arange(0.3, 3, 0.05), key=surprise):.2f} times this one\n"


def on_strangers(run: Path | None, data: Path, half: str) -> None:
    solos = list(sets.solos(data, half))
    orchestral = [case for case in solos if case.label in INSTRUMENTS]
    groups = {
        "Solos, all eight classes": (everything := answer(solos, run)),
        "The six orchestral ones": [pair for pair in everything if pair[0].label in INSTRUMENTS],
        "Those over a piano": answer(sets.accompanied(orchestral, data), run),
        "Piano alone": answer(sets.pianos(data), run),
    }
    show(f"{run or 'Shipped'}, the half for {half}", groups, in_detail=["Solos, all eight classes"])
    print(calibration(everything))
    noises = Corpus(data, rate=RATE).noises(held_out=True)
    refused = [not identify(sound, sample_rate=RATE, model=run).instrument for sound in noises]
    print(f"Held-out noise files refused: {sum(refused)} of {len(refused)}\n")


def on_notes(run: Path | None, samples: Sequence[Sample], data: Path, title: str) -> None:
    orchestra = [sample for sample in samples if sample.label in INSTRUMENTS]
    phrases = list(sets.phrases(orchestra))
    others = [sample for sample in samples if sample.label not in INSTRUMENTS]
    groups = {
        "Single notes": answer(sets.single_notes(orchestra), run),
        "In noise at 10 dB": answer(sets.single_notes(orchestra, noise=Noise.read(data, held_out=True)), run),
        "Mistuned by 40 cents": answer(sets.single_notes(orchestra, cents=40), run),
        "Phrases": answer(phrases, run),
        "Staccato phrases": answer(sets.phrases(orchestra, staccato=True), run),
        "Phrases over a piano": answer(sets.accompanied(phrases, data), run),
        "Notes beyond the 14": answer(sets.single_notes(others), run),
        "Phrases beyond the 14": answer(sets.phrases(others), run),
    }
    show(title, groups, in_detail=["Single notes", "Notes beyond the 14"])
    notes, mistuned = groups["Single notes"], groups["Mistuned by 40 cents"]
    print(f"Right semitone: {np.mean([result.midi == case.notes[0][1] for case, result in notes]):.1%}")
    pairs = [(a, b) for (_, a), (_, b) in zip(notes, mistuned, strict=True)]
    print(f"The same instrument when mistuned: {np.mean([a.instrument == b.instrument for a, b in pairs]):.1%}")
    moved = [
        abs(_cents(a) - _cents(b)) for a, b in pairs if a.segments and b.segments and a.segments[0].cents is not None
    ]
    if moved:
        print(f"Those 40 cents are measured with a median error of {np.median(np.abs(np.subtract(moved, 40))):.0f}")
    print("Note F1:", ", ".join(f"{name} {note_f1(groups[name]):.1f}" for name in groups if "hrases" in name), "\n")
    print(calibration(notes + groups["In noise at 10 dB"] + groups["Phrases"]))


def _cents(result: Identification) -> int:
    longest = max(result.segments, key=lambda segment: segment.end - segment.start)
    return 100 * longest.midi + (longest.cents or 0)


def soundfont_notes(path: Path) -> list[Sample]:
    programs = {name: (i.program, range(i.lowest, i.highest, 3)) for name, i in LABELS.items() if name != "Other"}
    programs |= {name: (program, range(55, 85, 3)) for name, program in UNHEARD.items()}
    return [
        sample
        for name, (program, keys) in programs.items()
        for sample in soundfont.samples(
            path, label=name, program=program, keys=keys, dynamics=["mf"], seconds=2, rate=RATE
        )
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("run", nargs="?", type=Path, help="a timbre run (default: the shipped model)")
    parser.add_argument("--half", choices=sets.HALVES, default="choosing", help="of the solos (default: %(default)s)")
    parser.add_argument("--soundfont", type=Path, help="one that the model never heard, to test it on")
    arguments = parser.parse_args()
    run, data = arguments.run, arguments.data
    corpus, training = Corpus(data, rate=RATE), load_model(run).config["training"]
    if training.get("thesis_split"):
        entries = selection.split(selection.iowa_notes(corpus.entries), seed=training["seed"])["test"]
        metrics = evaluate(load_model(run), [(e.label, corpus.note(e)) for e in entries], RATE)["notes"]
        print(f"The thesis's split: {metrics['accuracy']:.1%} of {metrics['count']} test notes")
        return
    on_strangers(run, data, arguments.half)
    if left_out := corpus.samples(entry for entry in corpus.select("note") if entry.corpus in training["hold_out"]):
        on_notes(run, left_out, data, "Corpora left out")
    if arguments.soundfont:
        on_notes(run, soundfont_notes(arguments.soundfont), data, arguments.soundfont.stem)


if __name__ == "__main__":
    main()
