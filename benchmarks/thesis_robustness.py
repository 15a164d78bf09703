"""A thesis run beside the shipped model on the same clips: by rain level, and on a piano that neither heard."""

import json
import tempfile
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.piano_sets import HELD_OUT_PIANO
from piano_notes.evaluation.clips import evaluate
from piano_notes.thesis import dataset
from piano_notes.thesis.experiments import Clips
from shared.cli import tables
from shared.files import write_json

LEVELS = (20, 10, 5, 0, -5)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, nargs="?", help="a chord-rain run (default: keep its figures in --out)")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=Path("results/piano_thesis"), help="for robustness.json and .png")
    arguments = parser.parse_args()
    if arguments.run:
        trained = Clips(**json.loads((arguments.run / "config.json").read_text())["training"]["clips"])
        results = {}
    else:
        trained = Clips(max_notes=3, rain=True, synth="timidity")
        results = json.loads((arguments.out / "robustness.json").read_text())
    base = replace(trained, rain=True, count=0, test_per_class=4, seed=trained.seed + 1)
    sets = {f"{level} dB": replace(base, snr=level) for level in LEVELS}
    sets[f"{HELD_OUT_PIANO}, {base.snr:g} dB"] = replace(base, synth="sampler", piano=HELD_OUT_PIANO)
    models = {"Thesis CNN": arguments.run, "Shipped model": None}

    for name, clips in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            dataset.make(clips, Path(folder), arguments.data)
            for system, run in list(models.items())[not arguments.run :]:
                results.setdefault(name, {})[system] = evaluate(Path(folder) / "test", model=run)["accuracy"]
    rows = [[name, *(f"{value:.1%}" for value in row.values())] for name, row in results.items()]
    print(tables.text(["Clips", *models], rows, right=(1, 2)))
    write_json(arguments.out / "robustness.json", results)

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for system in models:
        axes.plot(LEVELS, [100 * results[f"{level} dB"][system] for level in LEVELS], marker="o", label=system)
    axes.set(xlabel="Piano over rain (dB)", ylabel="Exactly the right keys (%)", xticks=LEVELS, ylim=(0, 102))
    axes.invert_xaxis()
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    figure.savefig(arguments.out / "robustness.png")


if __name__ == "__main__":
    main()
