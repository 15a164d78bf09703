"""Run whatever is missing of the piano thesis's experiments, and gather the results."""

import shutil
from argparse import ArgumentParser
from pathlib import Path

from piano_notes import cli
from shared.cli import tables
from shared.training import runs
from shared.training.options import PRECISIONS

# Each run's dataset, and its options of train.
RUNS = {
    "note": ("note", "note"),
    "note-rain": ("note-rain", "note-rain"),
    "chord": ("chord", "chord"),
    "chord-rain": ("chord-rain", "chord-rain"),
    "chord-rain-sgd": ("chord-rain", "chord-rain --optimizer sgd --no-time-shift"),
    "chord-rain-6500": ("chord-rain-6500", "chord-rain --clips 6500 --no-time-shift --epochs 5"),
}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="RUN", help=f"default: all of {', '.join(RUNS)}")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--datasets", type=Path, default=Path("datasets"))
    parser.add_argument("--out", type=Path, default=Path("results/piano_thesis"))
    parser.add_argument("--precision", choices=PRECISIONS, default=PRECISIONS[0])
    arguments = parser.parse_args()
    rows = []
    for name in arguments.names or RUNS:
        dataset, options = RUNS[name]
        run = arguments.runs / name
        if not runs.is_finished(run):
            folders = ["--data", arguments.data, "--dataset", arguments.datasets / dataset, "--out", run]
            options += f" --synth timidity --precision {arguments.precision}"
            status = cli.main(["train", *options.split(), *map(str, folders)])
            if status:
                raise SystemExit(status)
        (arguments.out / name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(run / "metrics.json", arguments.out / name / "metrics.json")
        rows.append((name, f"{runs.read_metrics(run)['test']['accuracy']:.2%}"))
    print(tables.text(("Run", "Test accuracy"), rows, right=(1,)))


if __name__ == "__main__":
    main()
