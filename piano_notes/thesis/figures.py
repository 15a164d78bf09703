"""The thesis's pictures of a clip (Figure 26) and of the network (Figures 32 and 33)."""

import numpy as np
from matplotlib.figure import Figure

from piano_notes.clip_classes import CLIP_SECONDS, RATE
from piano_notes.thesis import model
from shared.training.backend import keras, layers
from shared.training.figures import layer_diagram

_TOP = 8  # kHz shown
_NYQUIST = RATE / 2 / 1000  # kHz
_FLOOR = 10 ** (-70 / 20)  # beside the peak


def spectrogram(clip: np.ndarray, *, title: str) -> Figure:
    """A clip's magnitudes, beside what the first convolution gets."""
    waveform = clip[None].astype("float32")
    magnitudes = np.asarray(model.Magnitudes()(waveform))[0, :, :, 0]
    decibels = 20 * np.log10(np.maximum(magnitudes / magnitudes.max(), _FLOOR))
    panels = {
        f"{title}: 1204 x 257 magnitudes (dB)": decibels,
        "Resized to 128 x 128 and scaled": np.asarray(model.front_end()(waveform))[0, :, :, 0],
    }
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    for axes, (name, image) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        shown = axes.imshow(image.T, origin="lower", aspect="auto", cmap="magma", extent=(0, CLIP_SECONDS, 0, _NYQUIST))
        axes.set(title=name, xlabel="Time (s)", ylabel=f"Frequency (kHz, to {_TOP} of 22)", ylim=(0, _TOP))
        figure.colorbar(shown, ax=axes)
    return figure


def network_diagram(network: keras.Model) -> Figure:
    """With the spectrogram and its resizing in front."""
    shown = model.front_end().layers[:2] + [
        layer for layer in network.layers if not isinstance(layer, layers.InputLayer)
    ]
    return layer_diagram(shown, title=f"{network.count_params():,} trainable weights")
