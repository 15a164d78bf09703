"""Pictures of the data (Figures 4.1 to 4.5)."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from sklearn.decomposition import PCA

from iowa_instruments.thesis import cqt
from iowa_instruments.thesis.dataset import LABELS, Dataset, Note
from iowa_instruments.thesis.experiments import EXAMPLE_PITCH, HIGHEST, LOWEST, SHARES
from shared.pitch import note_name

COLOURS = dict(zip(LABELS, colormaps["tab20"]([*range(0, 20, 2), 1, 3, 5, 9]), strict=True))
_FRAMES_PER_NOTE = 40  # in the picture of a whole range
_FLOOR = 0.001  # beside the loudest bin, so -60 dB


def all_of(dataset: Dataset) -> dict[str, Figure]:
    return {
        "examples": same_pitch(dataset),
        "range": whole_range(dataset),
        "split": split_by_pitch(dataset),
        "pca": principal_components(dataset),
        "spread": spread_per_bin(dataset),
    }


def iowa_notes(dataset: Dataset, instrument: str) -> list[Note]:
    """One instrument's, of all three parts, low to high."""
    notes = [note for part in SHARES for note in dataset.notes[part] if note.entry.label == instrument]
    return sorted(notes, key=lambda note: note.midi)


def same_pitch(
    dataset: Dataset, instruments: Sequence[str] = ("BbTrumpet", "Flute", "Piano", "Violin"), midi: int = EXAMPLE_PITCH
) -> Figure:
    """Each instrument's note nearest to one pitch."""
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(instruments), sharey=True), instruments, strict=True):
        note = min(iowa_notes(dataset, name), key=lambda note: abs(note.midi - midi))
        draw_cqt(axes, note.frames)
        axes.set(title=f"{name}, {note_name(note.midi)}", xlabel="Sounding time (s)")
    figure.axes[0].set_ylabel("Bin")
    return figure


def whole_range(dataset: Dataset, instrument: str = "BbTrumpet") -> Figure:
    """One instrument's notes side by side, low to high, each stretched to the same width."""
    notes = iowa_notes(dataset, instrument)
    stretched = [note.frames[np.arange(_FRAMES_PER_NOTE) * len(note.frames) // _FRAMES_PER_NOTE] for note in notes]
    figure = Figure(figsize=(12, 4), layout="constrained")
    axes = figure.subplots()
    draw_cqt(axes, np.concatenate(stretched), rate=_FRAMES_PER_NOTE)
    axes.set_xticks(np.arange(len(notes)) + 0.5, [note_name(note.midi) for note in notes], rotation=90)
    axes.set(title=instrument, ylabel="Bin")
    return figure


def split_by_pitch(dataset: Dataset) -> Figure:
    """Figure 4.3."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for axes, part in zip(figure.subplots(len(SHARES), sharex=True, sharey=True), SHARES, strict=True):
        frames = dataset.frames(part)
        groups = [frames.midi[frames.instrument == index] for index in range(len(LABELS))]
        axes.hist(groups, np.arange(LOWEST, HIGHEST + 2) - 0.5, stacked=True, color=list(COLOURS.values()), rwidth=0.9)
        axes.set(title=f"{part.capitalize()}: {len(dataset.notes[part])} notes", ylabel="Frames")
    figure.axes[-1].set_xlabel("MIDI note")
    add_legend(figure)
    return figure


def principal_components(dataset: Dataset) -> Figure:
    """Figure 4.4."""
    frames = dataset.frames("train")
    order = np.random.default_rng(0).permutation(len(frames.x))
    points = PCA(2).fit_transform(frames.x)[order].T
    figure = Figure(figsize=(12, 4.8), layout="constrained")
    by_pitch, by_instrument = figure.subplots(1, 2, sharey=True)
    figure.colorbar(by_pitch.scatter(*points, s=3, c=frames.midi[order]), label="MIDI note")
    by_instrument.scatter(*points, s=3, c=np.array(list(COLOURS.values()))[frames.instrument[order]])
    by_pitch.set(title="Training frames by pitch", xlabel="First component", ylabel="Second component")
    by_instrument.set(title="By instrument", xlabel="First component")
    add_legend(figure)
    return figure


def spread_per_bin(dataset: Dataset) -> Figure:
    """Figure 4.5."""
    spread = dataset.frames("train").x.std(axis=0)
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.bar(range(cqt.BINS), spread, width=0.9)
    axes.set(title=f"Training frames: {spread.mean():.2f} on average", xlabel="Bin", ylabel="Standard deviation")
    return figure


def draw_cqt(axes: Axes, frames: np.ndarray, *, rate: float = cqt.RATE / cqt.HOP) -> None:
    """Magnitudes (frames, 216) in decibels. ``rate`` is the frames in a unit of the horizontal axis."""
    decibels = 20 * np.log10(np.maximum(frames / frames.max(), _FLOOR))
    axes.imshow(decibels.T, origin="lower", aspect="auto", cmap="magma", extent=(0, len(frames) / rate, 0, cqt.BINS))


def add_legend(figure: Figure, names: Sequence[str] = LABELS) -> None:
    figure.legend(handles=[Patch(color=COLOURS[name], label=name) for name in names], loc="outside right center")
