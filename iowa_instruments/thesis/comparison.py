"""Experiments 1 and 2: seven untuned models each for the instrument and for the pitch (sections 4.3 and 4.4)."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from iowa_instruments.thesis import analysis, baselines, data_figures, fitting, model_figures, networks
from iowa_instruments.thesis.dataset import LABELS, Dataset
from iowa_instruments.thesis.experiments import Settings
from shared import export, training
from shared.backend import keras


def compare(dataset: Dataset, settings: Settings, run: Path, *, relative: bool) -> dict[str, Any]:
    """Fit and score every model, with a subfolder per network. Returns the metrics."""
    described = {**asdict(settings), "relative": relative}
    training.begin(run, {**described, "scale": dataset.scale})
    pictures = {} if relative else data_figures.all_of(dataset)
    dataset = dataset.relative() if relative else dataset
    results: dict[str, Any] = {"settings": described, "instrument": {}, "pitch": {}, "profiles": {}}

    learn = dataset.frames("train")
    for name, model in baselines.classifiers(settings).items():
        print(f"Instrument: {name}", file=sys.stderr)
        model.fit(learn.x, learn.instrument)
        results["instrument"][name] = {"accuracy": analysis.frame_accuracy(model.predict_proba, dataset)}
        results["profiles"] |= baselines.profiles(name, model, learn)
    for name, model in baselines.regressors(settings).items():
        print(f"Pitch: {name}", file=sys.stderr)
        results["pitch"][name] = {"r2": analysis.pitch_r2(model.fit(learn.x, learn.midi).predict, dataset)}

    bins = learn.x.shape[1]
    designs: dict[str, tuple[Callable[[int | None], keras.Model], int]] = {
        "mlp-1x1000": (lambda classes: networks.mlp(bins, (1000,), classes), settings.mlp_epochs),
        "mlp-3x100": (lambda classes: networks.mlp(bins, (100, 100, 100), classes), settings.mlp_epochs),
        "cnn1" if relative else "cnn2": (lambda classes: networks.cnn(bins, classes), settings.cnn_epochs),
    }
    for task, classes in (("instrument", len(LABELS)), ("pitch", None)):
        for name, (build, epochs) in designs.items():
            folder = run / f"{name}-{task}"
            if not (folder / "config.json").exists():
                print(f"{task.capitalize()}: {name}", file=sys.stderr)
                keras.utils.set_random_seed(settings.seed)
                _train(partial(build, classes), dataset, folder, {**described, "epochs": epochs}, task)
            saved = json.loads((folder / "metrics.json").read_text())
            results[task][name] = {**analysis.headline(saved), "history": saved["history"]}

    pictures["instrument"] = model_figures.by_model(results["instrument"], "accuracy")
    pictures["pitch"] = model_figures.by_model(results["pitch"], "r2")
    pictures |= {name: model_figures.profile(name, values) for name, values in results["profiles"].items()}
    export.report(run, {"model": "comparison"}, results, pictures)
    return results


def _train(build: Callable[[], keras.Model], dataset: Dataset, run: Path, described: dict[str, Any], task: str) -> None:
    training.begin(run, described)
    with training.devices(fitting.BATCH):
        network = build()
        history = fitting.fit(network, dataset, run=run, seed=described["seed"], epochs=described["epochs"])
    measure, take = ("r2", analysis.pitch_r2) if task == "pitch" else ("accuracy", analysis.frame_accuracy)
    results = {
        "settings": described,
        "epochs": len(history),
        "capped": True,
        measure: take(fitting.predictor(network), dataset),
        "history": history,
    }
    fitting.finish(run, network, dataset, results, kind=f"{'relative' if described['relative'] else 'absolute'} {task}")
