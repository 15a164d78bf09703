"""A run folder while it is being trained: its claim, its history and its checkpoints."""

import csv
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from shared.errors import InputError
from shared.files import replacing

History = list[dict[str, float]]  # a row for each epoch: its number from 1, and Keras's metrics


def is_finished(run: Path) -> bool:
    return (run / "config.json").exists()


def refuse_finished(run: Path) -> None:
    if is_finished(run):
        raise InputError(f"{run}: holds a finished run. Choose another --out")


def begin(run: Path, settings: Mapping[str, Any]) -> None:
    """Claim a run folder: a new one, or one that was interrupted with the same settings."""
    saved = run / "checkpoint" / "settings.json"
    text = json.dumps(settings, indent=2)
    refuse_finished(run)
    if saved.exists():
        # A switch that the run's release did not have was off.
        if dict.fromkeys(settings, False) | json.loads(saved.read_text()) != json.loads(text):
            raise InputError(f"{run}: was begun with other settings or recordings (see {saved}). Choose another --out")
    elif run.exists() and any(path.is_file() and not path.name.startswith(".") for path in run.rglob("*")):
        raise InputError(f"{run}: is not empty. Choose another --out")
    with replacing(saved) as partial:
        partial.write_text(text)


def checkpoint(run: Path, epoch: float) -> Path:
    """Where the weights and the optimiser are kept after that epoch."""
    return run / "checkpoint" / f"{epoch:06}.weights.h5"


def saved_epochs(run: Path) -> list[int]:
    """Those that have a `checkpoint`, in order."""
    paths = (run / "checkpoint").glob("[0-9]*.weights.h5")
    return sorted(int(path.name.partition(".")[0]) for path in paths)


def as_history(columns: Mapping[str, Sequence[float]]) -> History:
    """From the ``history`` that `keras.Model.fit` returns."""
    rows = zip(*columns.values(), strict=True)
    return [{"epoch": number, **dict(zip(columns, row, strict=True))} for number, row in enumerate(rows, 1)]


def write_history(run: Path, history: History) -> None:
    with replacing(run / "history.csv") as partial, partial.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(history[0]))
        writer.writeheader()
        writer.writerows(history)


def read_history(run: Path) -> History:
    with (run / "history.csv").open(newline="") as file:
        return [{name: json.loads(value) for name, value in row.items()} for row in csv.DictReader(file)]


def read_metrics(run: Path) -> dict[str, Any]:
    """Those of a finished run."""
    return json.loads((run / "metrics.json").read_bytes())


def describe(settings: Any) -> dict[str, Any]:
    """A shipped model's settings as ``config.json`` keeps them, where soundfonts go by name and not by path."""
    return {**asdict(settings), "soundfonts": [Path(path).name for path in settings.soundfonts]}
