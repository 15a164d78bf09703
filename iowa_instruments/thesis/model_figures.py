"""Pictures of the models and their results (Figures 4.7, 5.1 to 5.5, 5.7 and 6.2)."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from iowa_instruments.thesis import cqt
from shared.training.figures import layer_diagram

if TYPE_CHECKING:
    from shared.training.backend import keras

_BAR_WIDTH = 0.28
_MARKED_HARMONICS = range(1, 12)
_PROFILES = {
    "importances": "Forest: importance, with its spread over the trees",
    "weights": "Logistic regression: absolute weight, with its spread over the instruments",
    "scaled_weights": "Logistic regression: absolute weight times the bin's mean",
    "clarinet": "Naive Bayes: the clarinet's mean magnitude and its spread",
}


def network_diagram(network: keras.Model) -> Figure:
    """The layers that change the shape."""
    shown = [layer for layer in network.layers if layer.name.startswith(("reshape", "conv", "max_pooling", "dense"))]
    return layer_diagram(shown, title=f"{network.count_params():,} weights")


def by_model(models: dict[str, dict[str, Any]], measure: str) -> Figure:
    """``accuracy`` or ``r2`` on each part of the split."""
    figure = Figure(figsize=(max(8.0, 1.2 * len(models)), 4), layout="constrained")
    axes = figure.subplots()
    for place, part in enumerate(("train", "validation", "test")):
        values = [model[measure][part] for model in models.values()]
        centres = np.arange(len(models)) + _BAR_WIDTH * (place - 1)
        bars = axes.bar(centres, np.maximum(values, 0), _BAR_WIDTH, label=part)
        axes.bar_label(bars, [f"{value:.2f}" for value in values], fontsize=7)
    names = [name + (f"\ncap: {m['epochs']} epochs" if m.get("capped") else "") for name, m in models.items()]
    axes.set_xticks(range(len(models)), names, fontsize=8)
    axes.set(ylabel="Pitch R²" if measure == "r2" else "Accuracy by frame", ylim=(0, 1.06))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def profile(name: str, values: dict[str, list[float]]) -> Figure:
    """One of `baselines.profiles`. On relative bins, dotted lines mark the first 11 harmonics."""
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    axes = figure.subplots()
    relative = len(values["mean"]) == cqt.RELATIVE_BINS
    bins = np.arange(len(values["mean"]))
    if relative:
        bins -= cqt.BELOW
        for harmonic in _MARKED_HARMONICS:
            axes.axvline(cqt.PER_OCTAVE * np.log2(harmonic), color="0.3", linestyle=":", linewidth=0.8)
    whiskers = {"ecolor": "tab:red", "elinewidth": 0.6}
    axes.bar(bins, values["mean"], width=0.9, yerr=values["deviation"], error_kw=whiskers)
    axes.set(title=_PROFILES[name], xlabel="Bins above the fundamental" if relative else "Bin", ylim=(0, None))
    return figure
