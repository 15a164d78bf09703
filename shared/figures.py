"""Figures that both studies draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from shared import metrics, tables


def training_curve(history: list[dict[str, float]], measure: str) -> Figure:
    """One measure by epoch, on training and validation data."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    epochs = [row["epoch"] for row in history]
    for label, column in (("Training", measure), ("Validation", f"val_{measure}")):
        axes.plot(epochs, [row[column] for row in history], marker="." if len(history) < 60 else None, label=label)
    axes.set(xlabel="Epoch", ylabel=measure.capitalize())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def confusion_matrix(confusion: dict[str, dict[str, int]], *, side: float = 5.0) -> Figure:
    """Counts on a logarithmic colour scale, so that a single mistake shows. Many stray answers share one column."""
    import seaborn

    classes = list(confusion)
    stray = sorted({name for row in confusion.values() for name in row} - set(classes))
    columns = classes + (stray if len(stray) < 15 else [])
    counts = np.array([[row.get(name, 0) for name in columns] for row in confusion.values()])
    other = np.array([sum(row.values()) for row in confusion.values()]) - counts.sum(axis=1)
    counts, columns = (np.column_stack([counts, other]), [*columns, "other"]) if other.any() else (counts, columns)
    side, font = max(side, 0.19 * len(classes) + 1), 10 if len(classes) < 20 else 7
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
        annot_kws={"size": font if len(classes) < 20 and counts.max() < 1000 else 6},
        xticklabels=[tables.printable(name).replace("$", r"\$") for name in columns],
        yticklabels=[tables.printable(name).replace("$", r"\$") for name in classes],
        linewidths=0.4,
        linecolor="0.9",
        square=True,
        cbar=False,
    )
    axes.tick_params(labelsize=font + 1)
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="Predicted", ylabel="Played")
    return figure


def scored_confusion(confusion: dict[str, dict[str, int]], *, title: str) -> Figure:
    """`confusion_matrix`, with each class's precision, recall and F1 beside its row."""
    figure = confusion_matrix(confusion, side=9)
    figure.set_figheight(2.4 + 0.33 * len(confusion))
    axes, scores = figure.axes[0], metrics.per_class(confusion).values()
    axes.set_aspect("auto")
    step = axes.get_xlim()[1] / 10
    for column, name in enumerate(("precision", "recall", "f1")):
        x = axes.get_xlim()[1] + step * (0.7 + column)
        for y, text in enumerate([name.capitalize(), *(f"{row[name]:.2f}" for row in scores)]):
            axes.text(x, y - 0.5, text, ha="center", va="center", fontsize=9, in_layout=False)
    figure.set_layout_engine("constrained", rect=(0, 0, 0.8, 1))
    axes.set_title(title)
    return figure


def layer_diagram(layers: Sequence[Any], *, title: str) -> Figure:
    """Each Keras layer's output as a stack of planes, with its shape and its number of weights."""
    figure = Figure(figsize=(max(13, 1.2 * len(layers)), 3.6), layout="constrained")
    axes = figure.subplots()
    for x, layer in enumerate(layers):
        name, shape, weights = type(layer).__name__, layer.output.shape[1:], layer.count_params()
        height, width, depth = shape[0], shape[1] if len(shape) == 3 else 1, shape[-1] if len(shape) > 1 else 1
        tall, wide, planes = np.log(height) / 9, 0.04 + width**0.5 / 26, 1 + depth // 8
        for plane in range(planes):
            shift = 0.03 * ((planes - 1) / 2 - plane)
            corner = (x - wide / 2 + shift, -tall / 2 + shift)
            axes.add_patch(
                Rectangle(corner, wide, tall, facecolor="tab:orange" if weights else "lightsteelblue", edgecolor="0.2")
            )
        lines = [name, " x ".join(map(str, shape)), f"{weights:,} weights" if weights else ""]
        axes.text(x, -0.8, "\n".join(lines), ha="center", va="top", fontsize=9)
        if x:
            axes.annotate("", (x - 0.42, 0), (x - 0.58, 0), arrowprops={"arrowstyle": "->"})
    axes.set(xlim=(-0.6, len(layers) - 0.4), ylim=(-1.25, 0.8), title=title)
    axes.set_axis_off()
    return figure
