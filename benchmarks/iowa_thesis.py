"""Run whatever is missing of the Iowa thesis's experiments, and gather the results."""

import shutil
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from iowa_instruments import cli
from iowa_instruments.thesis.analysis import headline
from iowa_instruments.thesis.experiments import BEST_HERE, THESIS_BEST
from shared.cli import tables
from shared.files import write_json
from shared.training.runs import is_finished, read_metrics

SEEDS = (0, 1, 2)
LONG_RUNS = (THESIS_BEST, BEST_HERE)  # whose seed 0 is among the configurations
RUNS = {
    "relative": "relative",
    "absolute": "absolute",
    "configurations": "configurations",
    **{f"{name}-{seed}": f"cnn3 --configuration {name} --seed {seed}" for name in LONG_RUNS for seed in SEEDS[1:]},
    **{f"forest-{seed}": f"forest --seed {seed}" for seed in SEEDS},
    "mfcc": "mfcc",
}
SEEDED = {name: [f"configurations/{name}-shifts", *(f"{name}-{seed}" for seed in SEEDS[1:])] for name in LONG_RUNS}
KEPT = {"relative": "relative", "absolute": "absolute", "configurations": "configurations", "forest-0": "forest"}
COMPARED = {
    "CNN3, the thesis's best": SEEDED[THESIS_BEST],
    "CNN3, default": ["configurations/all-shifts"],
    "CNN3, dropout alone": SEEDED[BEST_HERE],
    "Forest with shifts": [f"forest-{seed}" for seed in SEEDS],
    "Forest on MFCCs": ["mfcc"],
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/iowa"))
    parser.add_argument("--out", type=Path, default=Path("results/iowa_thesis"))
    arguments = parser.parse_args()
    for name, command in RUNS.items():
        run = arguments.runs / name
        options = [*command.split(), "--data", str(arguments.data), "--out", str(run)]
        if not is_finished(run) and (status := cli.main(["train", *options])):
            raise SystemExit(status)

    summary = {
        model: [headline(read_metrics(arguments.runs / run)) for run in runs] for model, runs in COMPARED.items()
    }
    write_json(arguments.out / "summary.json", summary)
    for run, name in {**KEPT, SEEDED[THESIS_BEST][0]: "cnn3"}.items():
        shutil.copyfile(arguments.runs / run / "metrics.json", arguments.out / f"{name}.json")
    rows = [
        [
            model,
            _spread([run["accuracy"]["test"] for run in runs]),
            *(_spread([run["by_note"][measure] for run in runs]) for measure in ("notes", "votes")),
            _spread([run["other_corpora"]["all"]["notes"] for run in runs]),
        ]
        for model, runs in summary.items()
    ]
    print(tables.text(["Model", "By frame", "By note", "By vote", "Other players, by note"], rows))


def _spread(values: list[float]) -> str:
    each = f" ({', '.join(f'{100 * value:.1f}' for value in values)})" if len(values) > 1 else ""
    return f"{np.mean(values):.1%}{each}"


if __name__ == "__main__":
    main()
