"""Figures that both studies draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from shared import metrics
from shared.cli import tables
from shared.training.runs import History

Confusion = dict[str, dict[str, int]]  # counts, by true class and then by answer
_MOST_MARKED_EPOCHS = 60
_MOST_STRAY_COLUMNS = 14
_MOST_ROOMY_CLASSES = 19
_INCHES_PER_CLASS = 0.19
_CHANNELS_PER_PLANE = 8


def training_curve(history: History, measure: str) -> Figure:
    """``loss`` or ``accuracy`` by epoch, on training and validation data."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    epochs = [row["epoch"] for row in history]
    marker = "." if len(history) < _MOST_MARKED_EPOCHS else None
    for label, column in (("Training", measure), ("Validation", f"val_{measure}")):
        axes.plot(epochs, [row[column] for row in history], marker=marker, label=label)
    axes.set(xlabel="Epoch", ylabel=measure.capitalize())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def confusion_matrix(confusion: Confusion, *, inches: float = 5.0) -> Figure:
    """Counts on a logarithmic colour scale, so that a single mistake shows. It grows for many classes."""
    import seaborn

    counts, answers = _table(confusion)
    inches = max(inches, _INCHES_PER_CLASS * len(confusion) + 1)
    is_roomy = len(confusion) <= _MOST_ROOMY_CLASSES
    figure = Figure(figsize=(inches, inches), layout="constrained")
    axes = figure.subplots()
    seaborn.heatmap(
        counts,
        ax=axes,
        mask=counts == 0,
        norm=LogNorm(vmin=0.5, vmax=max(2, counts.max())),
        cmap="rocket_r",
        annot=True,
        fmt="d",
        annot_kws={"size": 10 if is_roomy and counts.max() < 1000 else 6},
        xticklabels=[_plain(name) for name in answers],
        yticklabels=[_plain(name) for name in confusion],
        linewidths=0.4,
        linecolor="0.9",
        square=True,
        cbar=False,
    )
    axes.tick_params(labelsize=11 if is_roomy else 8)
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="Predicted", ylabel="Played")
    return figure


def _table(confusion: Confusion) -> tuple[np.ndarray, list[str]]:
    """The counts (classes, answers), and the answers. Where many are no class, they share one column."""
    answers = list(confusion)
    stray = sorted({name for row in confusion.values() for name in row} - set(confusion))
    if len(stray) <= _MOST_STRAY_COLUMNS:
        answers += stray
    counts = np.array([[row.get(name, 0) for name in answers] for row in confusion.values()])
    rest = np.array([sum(row.values()) for row in confusion.values()]) - counts.sum(axis=1)
    if rest.any():
        return np.column_stack([counts, rest]), [*answers, "other"]
    return counts, answers


def _plain(name: str) -> str:
    """matplotlib would take what stands between dollar signs for a formula."""
    return tables.printable(name).replace("$", r"\$")


def confusion_with_metrics(confusion: Confusion, *, title: str) -> Figure:
    """`confusion_matrix`, with each class's precision, recall and F1 beside its row."""
    figure = confusion_matrix(confusion, inches=9)
    figure.set_figheight(2.4 + 0.33 * len(confusion))
    axes = figure.axes[0]
    axes.set_aspect("auto")
    width = axes.get_xlim()[1]
    rows = metrics.per_class(confusion).values()
    for name, place in (("precision", 1.07), ("recall", 1.17), ("f1", 1.27)):
        cells = [name.capitalize(), *(f"{row[name]:.2f}" for row in rows)]
        for y, text in enumerate(cells):
            axes.text(place * width, y - 0.5, text, ha="center", va="center", fontsize=9)
    axes.set_xlim(right=1.32 * width)
    axes.set_title(title)
    return figure


def layer_diagram(layers: Sequence[Any], *, title: str) -> Figure:
    """Each Keras layer's output as a stack of planes, with its shape and its number of weights."""
    figure = Figure(figsize=(max(13, 1.2 * len(layers)), 3.6), layout="constrained")
    axes = figure.subplots()
    for x, layer in enumerate(layers):
        shape = layer.output.shape[1:]
        weights = layer.count_params()
        _draw_planes(axes, x, shape, colour="tab:orange" if weights else "lightsteelblue")
        lines = [type(layer).__name__, " x ".join(map(str, shape)), f"{weights:,} weights" if weights else ""]
        axes.text(x, y=-0.8, s="\n".join(lines), ha="center", va="top", fontsize=9)
        if x:
            axes.annotate("", xy=(x - 0.42, 0), xytext=(x - 0.58, 0), arrowprops={"arrowstyle": "->"})
    axes.set(xlim=(-0.6, len(layers) - 0.4), ylim=(-1.25, 0.8), title=title)
    axes.set_axis_off()
    return figure


def _draw_planes(axes: Axes, x: int, shape: tuple[int, ...], *, colour: str) -> None:
    """``shape`` is (rows, columns, channels), (rows, channels) or (rows,). The sizes are squeezed to fit."""
    columns = shape[1] if len(shape) == 3 else 1
    channels = shape[-1] if len(shape) > 1 else 1
    height = np.log(shape[0]) / 9
    width = 0.04 + columns**0.5 / 26
    planes = 1 + channels // _CHANNELS_PER_PLANE
    for plane in range(planes):
        shift = 0.03 * ((planes - 1) / 2 - plane)
        corner = (x - width / 2 + shift, -height / 2 + shift)
        axes.add_patch(Rectangle(corner, width, height, facecolor=colour, edgecolor="0.2"))
