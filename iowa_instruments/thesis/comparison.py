"""Experiments 1 and 2: seven untuned models each for the instrument and for the pitch (sections 4.3 and 4.4)."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from iowa_instruments.thesis import analysis, baselines, data_figures, fitting, model_figures, networks
from iowa_instruments.thesis.dataset import LABELS, Dataset
from iowa_instruments.thesis.experiments import BATCH, Settings
from shared.training import export, loop, runs
from shared.training.backend import keras


def compare(dataset: Dataset, settings: Settings, run: Path, *, relative: bool) -> dict[str, Any]:
    """Fit and test every model, with a subfolder per network. Returns the metrics."""
    described = {**asdict(settings), "relative": relative}
    runs.begin(run, {**described, "scale": dataset.scale})
    pictures = {}
    if relative:
        dataset = dataset.relative()
    else:
        pictures = data_figures.all_of(dataset)
    results: dict[str, Any] = {"settings": described, "instrument": {}, "pitch": {}, "profiles": {}}

    training = dataset.frames("train")
    for name, model in baselines.classifiers(settings).items():
        print(f"Instrument: {name}", file=sys.stderr)
        model.fit(training.x, training.instrument)
        results["instrument"][name] = {"accuracy": analysis.frame_accuracy(model.predict_proba, dataset)}
        results["profiles"] |= baselines.profiles(name, model, training)
    for name, model in baselines.regressors(settings).items():
        print(f"Pitch: {name}", file=sys.stderr)
        model.fit(training.x, training.midi)
        results["pitch"][name] = {"r2": analysis.pitch_r2(model.predict, dataset)}

    bins = training.x.shape[1]
    designs: dict[str, tuple[Callable[[int | None], keras.Model], int]] = {
        "mlp-1x1000": (partial(networks.mlp, bins, (1000,)), settings.mlp_epochs),
        "mlp-3x100": (partial(networks.mlp, bins, (100, 100, 100)), settings.mlp_epochs),
        "cnn1" if relative else "cnn2": (partial(networks.cnn, bins), settings.cnn_epochs),
    }
    for task, classes in (("instrument", len(LABELS)), ("pitch", None)):
        for name, (build, epochs) in designs.items():
            folder = run / f"{name}-{task}"
            if not runs.is_finished(folder):
                print(f"{task.capitalize()}: {name}", file=sys.stderr)
                keras.utils.set_random_seed(settings.seed)
                _train(partial(build, classes), dataset, folder, {**described, "epochs": epochs}, task)
            saved = runs.read_metrics(folder)
            results[task][name] = {**analysis.headline(saved), "history": saved["history"]}

    pictures["instrument"] = model_figures.by_model(results["instrument"], "accuracy")
    pictures["pitch"] = model_figures.by_model(results["pitch"], "r2")
    pictures |= {name: model_figures.profile(name, values) for name, values in results["profiles"].items()}
    export.report(run, {"model": "comparison"}, results, pictures)
    return results


def _train(build: Callable[[], keras.Model], dataset: Dataset, run: Path, described: dict[str, Any], task: str) -> None:
    runs.begin(run, described)
    with loop.devices(BATCH):
        network = build()
        history = fitting.fit(network, dataset, run=run, seed=described["seed"], epochs=described["epochs"])
    results: dict[str, Any] = {"settings": described, "epochs": len(history), "capped": True}
    if task == "pitch":
        results["r2"] = analysis.pitch_r2(fitting.predictor(network), dataset)
    else:
        results["accuracy"] = analysis.frame_accuracy(fitting.predictor(network), dataset)
    results["history"] = history
    bins = "relative" if described["relative"] else "absolute"
    fitting.finish(run, network, dataset, results, kind=f"{bins} {task}")
