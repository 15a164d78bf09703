"""The thesis's pictures of a clip (Figure 26) and of the network (Figures 32 and 33)."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from piano_notes.thesis import model
from piano_notes.thesis.classes import CLIP_SECONDS, RATE
from shared.backend import keras

_TOP = 8  # kHz shown


def spectrogram(clip: np.ndarray, *, title: str) -> Figure:
    """A clip's magnitudes, beside what the first convolution gets."""
    waveform = clip[None].astype("float32")
    decibels = 20 * np.log10(np.asarray(model.Magnitudes()(waveform))[0, :, :, 0] + 1e-6)
    panels = {
        f"{title}: 1204 x 257 magnitudes (dB)": (decibels - decibels.max()).clip(-70),
        "Resized to 128 x 128 and scaled": np.asarray(model.front_end()(waveform))[0, :, :, 0],
    }
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    for axes, (name, image) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        shown = axes.imshow(
            image.T, origin="lower", aspect="auto", cmap="magma", extent=(0, CLIP_SECONDS, 0, RATE / 2000)
        )
        axes.set(title=name, xlabel="Time (s)", ylabel=f"Frequency (kHz, to {_TOP} of 22)", ylim=(0, _TOP))
        figure.colorbar(shown, ax=axes)
    return figure


def network_diagram(network: keras.Model) -> Figure:
    """Each layer's output as a stack of planes, with its shape and its number of weights."""
    front = model.front_end().layers[:2]
    rows = [
        (type(layer).__name__, layer.output.shape[1:], layer.count_params()) for layer in front + network.layers[1:]
    ]
    figure = Figure(figsize=(13, 3.6), layout="constrained")
    axes = figure.subplots()
    for x, (name, shape, weights) in enumerate(rows):
        height, width, depth = shape if len(shape) == 3 else (shape[0], 1, 1)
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
    axes.set(xlim=(-0.6, len(rows) - 0.4), ylim=(-1.25, 0.8), title=f"{network.count_params():,} trainable weights")
    axes.set_axis_off()
    return figure
