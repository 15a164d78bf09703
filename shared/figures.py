"""Figures that every run draws."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator


def folder(run: Path) -> Path:
    (run / "figures").mkdir(exist_ok=True)
    return run / "figures"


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
