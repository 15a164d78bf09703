"""Instrument accuracy on an orchestra that the model never heard."""

import json
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path

import numpy as np

from iowa_instruments import identify
from shared import tables
from shared.corpus import Corpus

HELD_OUT = ("vsco2", "upright-vsco2")  # the orchestra, and the piano of the same library
RATE = 44_100


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, required=True, help=f"a run that held out {' and '.join(HELD_OUT)}")
    arguments = parser.parse_args()
    if not set(HELD_OUT) <= set(json.loads((arguments.model / "config.json").read_text())["training"]["hold_out"]):
        parser.error(f"the model must be trained with --hold-out {' --hold-out '.join(HELD_OUT)}")

    corpus = Corpus(arguments.data, rate=RATE)
    entries = [entry for entry in corpus.select("note") if entry.corpus in HELD_OUT]
    results = [(entry, identify(arguments.data / entry.path, model=arguments.model)) for entry in entries]
    rows, accuracy = [], {}
    for label in sorted({entry.label for entry in entries}):
        pairs = [(entry, result) for entry, result in results if entry.label == label]
        accuracy[label] = np.mean([result.instrument == label for _, result in pairs])
        pitch = np.mean([result.midi == int(entry.midi) for entry, result in pairs])
        wrong = Counter(result.instrument for _, result in pairs if result.instrument != label).most_common(2)
        rows.append(
            [
                label,
                str(len(pairs)),
                f"{accuracy[label]:.0%}",
                f"{pitch:.0%}",
                ", ".join(f"{n} {name}" for name, n in wrong),
            ]
        )
    print(tables.text(["Instrument", "Notes", "Named", "Pitch", "Taken for"], rows, right=(1, 2, 3)))
    print(f"\nMean over the vsco2 classes: {np.mean([v for label, v in accuracy.items() if label != 'Piano']):.1%}")
    print(f"With the piano: {np.mean(list(accuracy.values())):.1%}")
    print(f"Right semitone: {np.mean([result.midi == int(entry.midi) for entry, result in results]):.1%}")
    print(f"Notes refused: {sum(result.instrument is None for _, result in results)} of {len(results)}")
    noises = [
        identify(noise, sample_rate=RATE, model=arguments.model).instrument for noise in corpus.noises(held_out=True)
    ]
    print(f"Held-out noise files refused: {noises.count(None)} of {len(noises)}")


if __name__ == "__main__":
    main()
