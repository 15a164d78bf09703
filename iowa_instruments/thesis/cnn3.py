"""Experiment 3: CNN3 in one configuration, or in all ten (section 4.5)."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from iowa_instruments.thesis import analysis, error_figures, fitting, model_figures, networks
from iowa_instruments.thesis.dataset import LABELS, Dataset
from iowa_instruments.thesis.experiments import BEST, CONFIGURATIONS, Settings
from shared import export, figures, training
from shared.backend import keras


def train(
    dataset: Dataset, settings: Settings, run: Path, *, configuration: str = "all", shifts: bool = True
) -> dict[str, Any]:
    """Train to the stopping rule, or for ``settings.epochs``, then test, draw and export. Returns the metrics."""
    described = {**asdict(settings), "configuration": configuration, "shifts": shifts}
    training.begin(run, {**described, "scale": dataset.scale})
    keras.utils.set_random_seed(settings.seed)
    with training.devices(fitting.BATCH):
        network = networks.cnn3(CONFIGURATIONS[configuration], len(LABELS))
        history = fitting.fit(
            network,
            dataset,
            run=run,
            seed=settings.seed,
            epochs=settings.epochs,
            patience=settings.patience,
            shifts=shifts,
        )
    classify = fitting.predictor(network)
    results = {
        "settings": described,
        "epochs": len(history),
        "capped": len(history) == settings.epochs,
        "best_epoch": training.best_epoch(history)["epoch"],
        **analysis.assess(classify, dataset),
        "history": history,
    }
    pictures = {
        "network": model_figures.network_diagram(network),
        "accuracy": figures.training_curve(history, "accuracy"),
        **error_figures.all_of(results, classify, dataset),
    }
    fitting.finish(run, network, dataset, results, kind="cnn3", pictures=pictures)
    return results


def compare(dataset: Dataset, settings: Settings, run: Path) -> dict[str, Any]:
    """The five configurations with and without shifts, a subfolder each. Two go on to the stopping rule."""
    training.begin(run, {**asdict(settings), "scale": dataset.scale})
    models = {}
    for shifts in (True, False):
        for name in reversed(CONFIGURATIONS):
            folder = run / (name + "-shifts" * shifts)
            if not (folder / "config.json").exists():
                epochs = settings.epochs if shifts and name in ("all", BEST) else settings.capped_epochs
                train(dataset, replace(settings, epochs=epochs), folder, configuration=name, shifts=shifts)
            models[folder.name] = analysis.headline(json.loads((folder / "metrics.json").read_text()))
    results = {"settings": asdict(settings), "instrument": dict(reversed(models.items()))}
    pictures = {"instrument": model_figures.by_model(results["instrument"], "accuracy")}
    export.report(run, {"model": "comparison"}, results, pictures)
    return results
