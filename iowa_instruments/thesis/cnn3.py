"""Experiment 3: CNN3 in one configuration, or in all ten (section 4.5)."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from iowa_instruments.thesis import analysis, error_figures, fitting, model_figures, networks
from iowa_instruments.thesis.dataset import LABELS, Dataset
from iowa_instruments.thesis.experiments import BATCH, CONFIGURATIONS, THESIS_BEST, THESIS_CONFIGURATIONS, Settings
from shared.training import export, figures, loop, runs
from shared.training.backend import keras


def train(
    dataset: Dataset, settings: Settings, run: Path, *, configuration: str = "all", shifts: bool = True
) -> dict[str, Any]:
    """Train to the stopping rule, or for ``settings.epochs``, then test, draw and export. Returns the metrics."""
    described = {**asdict(settings), "configuration": configuration, "shifts": shifts}
    runs.begin(run, {**described, "scale": dataset.scale})
    keras.utils.set_random_seed(settings.seed)
    with loop.devices(BATCH):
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
        "best_epoch": loop.best_epoch(history),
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
    """The five configurations without and with shifts, a subfolder each. Returns the metrics."""
    runs.begin(run, {**asdict(settings), "scale": dataset.scale})
    models = {}
    for shifts in (False, True):
        for name in THESIS_CONFIGURATIONS:
            folder = run / (f"{name}-shifts" if shifts else name)
            if not runs.is_finished(folder):
                own = replace(settings, epochs=_most_epochs(settings, name, shifts))
                train(dataset, own, folder, configuration=name, shifts=shifts)
            models[folder.name] = analysis.headline(runs.read_metrics(folder))
    results = {"settings": asdict(settings), "instrument": models}
    pictures = {"instrument": model_figures.by_model(models, "accuracy")}
    export.report(run, {"model": "comparison"}, results, pictures)
    return results


def _most_epochs(settings: Settings, configuration: str, shifts: bool) -> int:
    if not shifts:
        return settings.capped_plain_epochs
    return settings.epochs if configuration == THESIS_BEST else settings.capped_epochs
