"""Figures that both studies draw."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def training_curve(history: list[dict[str, float]], measure: str) -> Figure:
    """One measure by epoch, on training and validation data."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    epochs = [row["epoch"] for row in history]
    for label, column in (("Training", measure), ("Validation", f"val_{measure}")):
        axes.plot(epochs, [row[column] for row in history], marker=".", label=label)
    axes.set(xlabel="Epoch", ylabel=measure.capitalize())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def confusion_matrix(confusion: dict[str, dict[str, int]]) -> Figure:
    """Counts on a logarithmic colour scale, so that a single mistake shows. Answers that are no class go in "other"."""
    import seaborn

    classes = list(confusion)
    counts = np.array([[row.get(name, 0) for name in classes] for row in confusion.values()])
    other = np.array([sum(row.values()) for row in confusion.values()]) - counts.sum(axis=1)
    counts, columns = (np.column_stack([counts, other]), [*classes, "other"]) if other.any() else (counts, classes)
    side, font = max(5.0, 0.19 * len(classes) + 1), 10 if len(classes) < 20 else 7
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.subplots()
    seaborn.heatmap(
        counts,
        ax=axes,
        mask=counts == 0,
        norm=LogNorm(0.5, max(2, counts.max())),
        cmap="rocket_r",
        annot=True,
        fmt="d",
        annot_kws={"size": font if len(classes) < 20 else font - 1},
        xticklabels=columns,
        yticklabels=classes,
        linewidths=0.4,
        linecolor="0.9",
        square=True,
        cbar=False,
    )
    axes.tick_params(labelsize=font + 1)
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="Predicted", ylabel="Played")
    return figure
