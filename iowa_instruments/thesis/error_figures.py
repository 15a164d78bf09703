"""Pictures of where a classifier fails (Figures 5.9 to 5.16)."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from iowa_instruments.thesis import cqt
from iowa_instruments.thesis.analysis import Classifier
from iowa_instruments.thesis.data_figures import COLOURS, add_legend, draw_cqt
from iowa_instruments.thesis.dataset import LABELS, Dataset, Note
from iowa_instruments.thesis.experiments import EXAMPLE_PITCH
from shared.pitch import note_name
from shared.training.figures import confusion_with_metrics


def all_of(results: dict[str, Any], classify: Classifier, dataset: Dataset) -> dict[str, Figure]:
    """From the metrics of `analysis.assess`, and the test flute note nearest to the thesis's example."""
    flutes = [note for note in dataset.notes["test"] if note.entry.label == "Flute"]
    note = min(flutes, key=lambda note: abs(note.midi - EXAMPLE_PITCH))
    return {**from_metrics(results), "note": over_a_note(dataset, note, classify(note.frames))}


def from_metrics(results: dict[str, Any]) -> dict[str, Figure]:
    """Those pictures that need nothing but the result of `analysis.assess`."""
    test = results["test"]
    errors = results["errors"]
    recalls = {name: row["recall"] for name, row in test["frames"]["classes"].items()}
    hardest = min(recalls, key=recalls.__getitem__)
    return {
        "confusion-frames": confusion_with_metrics(test["frames"]["confusion"], title="By frame"),
        "confusion-notes": confusion_with_metrics(test["notes"]["confusion"], title="By note"),
        "time-and-pitch": time_and_pitch(errors),
        "hardest-instrument": answers_by_pitch(errors, hardest),
    }


def time_and_pitch(errors: dict[str, Any]) -> Figure:
    """Figure 5.11."""
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    panels = {"by_time": "Place in the note, from its start to its end", "by_pitch": "MIDI note"}
    for axes, (name, label) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        spread = errors[name]
        axes.fill_between(spread["at"], spread["lower"], spread["upper"], alpha=0.2, label="quartiles")
        axes.plot(spread["at"], spread["median"], label="median")
        axes.plot(spread["at"], spread["mean"], label="mean")
        axes.plot(spread["at"], spread["accuracy"], "k--", label="accuracy")
        axes.set(xlabel=label, ylim=(0, 1.02))
    figure.axes[0].set_ylabel("Probability of the right instrument")
    figure.axes[0].legend()
    return figure


def answers_by_pitch(errors: dict[str, Any], instrument: str) -> Figure:
    """What the frames of each of an instrument's test notes were taken for."""
    notes = errors["answers"][instrument]
    names = [name for name in LABELS if any(shares.get(name) for shares in notes.values())]
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    axes = figure.subplots()
    bottom = np.zeros(len(notes))
    for name in names:
        heights = [shares.get(name, 0) for shares in notes.values()]
        axes.bar(list(notes), heights, bottom=bottom, color=COLOURS[name])
        bottom += heights
    axes.set(title=f"{instrument}: the answers for each test note", xlabel="MIDI note", ylabel="Share of frames")
    add_legend(figure, names)
    return figure


def over_a_note(dataset: Dataset, note: Note, probabilities: np.ndarray) -> Figure:
    """A note's CQT, with each sounding frame's answer and probabilities."""
    spectrum = cqt.transform(dataset.corpus.note(note.entry))[: note.positions[-1] + 1]
    frame_seconds = cqt.HOP / cqt.RATE
    seconds = np.arange(len(spectrum)) * frame_seconds
    curves = np.full((len(spectrum), len(LABELS)), np.nan)
    curves[note.positions] = probabilities
    figure = Figure(figsize=(10, 5.4), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    draw_cqt(top, spectrum)
    colours = [COLOURS[LABELS[index]] for index in probabilities.argmax(axis=1)]
    top.bar(seconds[note.positions], height=14, width=frame_seconds, align="edge", color=colours)
    top.set(title=f"{note.entry.label}, {note_name(note.midi)}; the strip shows each frame's answer", ylabel="Bin")
    for name, curve in zip(LABELS, curves.T, strict=True):
        bottom.plot(seconds, curve, color=COLOURS[name])
    bottom.set(xlabel="Time (s)", ylabel="Probability", xlim=(0, seconds[-1]))
    add_legend(figure)
    return figure
