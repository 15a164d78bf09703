"""Run whatever is missing of the Iowa thesis's experiments, and keep each one's results as soon as it ends."""

import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import numpy as np

from iowa_instruments import cli
from iowa_instruments.thesis.analysis import headline
from iowa_instruments.thesis.experiments import BEST_HERE, THESIS_BEST
from shared.cli import tables
from shared.files import write_json
from shared.training.runs import is_finished, read_metrics

SEEDS = (0, 1, 2)
_BEST_EPOCHS = 40  # by which it has levelled off
_BEST_RUNS = {f"{BEST_HERE}-{s}": f"cnn3 --configuration {BEST_HERE} --epochs {_BEST_EPOCHS} --seed {s}" for s in SEEDS}
_THESIS_RUNS = {f"{THESIS_BEST}-{s}": f"cnn3 --configuration {THESIS_BEST} --seed {s}" for s in SEEDS[1:]}
RUNS = {
    "relative": "relative",
    "absolute": "absolute",
    "forest": "forest",
    "mfcc": "mfcc",
    **_BEST_RUNS,
    "configurations": "configurations",  # which has seed 0 of the thesis's best
    **_THESIS_RUNS,
}
_THESIS_FOLDERS = [f"configurations/{THESIS_BEST}-shifts", *_THESIS_RUNS]
# The folders whose whole metrics the notebooks draw, and the names that they are kept under.
KEPT = {**{name: name for name in ("relative", "absolute", "forest", "configurations")}, _THESIS_FOLDERS[0]: "cnn3"}
COMPARED = {  # each model's folders, by seed
    "CNN3, the thesis's best": _THESIS_FOLDERS,
    "CNN3 on logarithms": list(_BEST_RUNS),
    "Forest with shifts": ["forest"],
    "Forest on MFCCs": ["mfcc"],
}
Summary = dict[str, dict[str, Any]]  # by model, and in that by seed


def keep(runs: Path, out: Path) -> Summary:
    """The results of the finished runs take the place of their earlier ones."""
    for folder, name in KEPT.items():
        if is_finished(runs / folder):
            shutil.copyfile(runs / folder / "metrics.json", out / f"{name}.json")
    path = out / "summary.json"
    earlier = json.loads(path.read_bytes()) if path.exists() else {}
    summary = {model: earlier.get(model, {}) for model in COMPARED}
    for model, folders in COMPARED.items():
        for seed, folder in enumerate(folders):
            if is_finished(runs / folder):
                summary[model][str(seed)] = headline(read_metrics(runs / folder))
    write_json(path, summary)
    return summary


def table(summary: Summary) -> str:
    rows = [
        [
            model,
            _spread([run["accuracy"]["test"] for run in seeds.values()]),
            *(_spread([run["by_note"][measure] for run in seeds.values()]) for measure in ("notes", "votes")),
            _spread([run["other_corpora"]["all"]["notes"] for run in seeds.values()]),
        ]
        for model, seeds in summary.items()
        if seeds
    ]
    return tables.text(["Model", "By frame", "By note", "By vote", "Other players, by note"], rows)


def _spread(values: list[float]) -> str:
    each = f" ({', '.join(f'{100 * value:.1f}' for value in values)})" if len(values) > 1 else ""
    return f"{np.mean(values):.1%}{each}"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", choices=RUNS, help="default: all. The other results stay as they are")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/iowa"))
    parser.add_argument("--out", type=Path, default=Path("results/iowa_thesis"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or RUNS:
        run = arguments.runs / name
        options = [*RUNS[name].split(), "--data", str(arguments.data), "--out", str(run)]
        if not is_finished(run) and (status := cli.main(["train", *options])):
            raise SystemExit(status)
        summary = keep(arguments.runs, arguments.out)
    print(table(summary))


if __name__ == "__main__":
    main()
