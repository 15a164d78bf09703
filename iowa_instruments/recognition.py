"""From a recording to its instrument."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from iowa_instruments.identification import Identification
from shared import runtime
from shared.audio import Audio, source_name, stream
from shared.pitch import KEYS, LOWEST_KEY

PRETRAINED = Path(__file__).with_name("pretrained")
HEARD = 0.9  # a frame counts when it is this likely to hold an instrument
MIN_FRAMES = 4  # and a recording needs this many such frames


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    return runtime.load(PRETRAINED if run is None else run, kinds=("timbre", "cnn3"))


def identify(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Identification:
    """Say which of the 14 instruments plays in a recording of one instrument, and at what pitch.

    Args:
        audio: A path, or an array: (samples,), (samples, channels) or (channels, samples).
        sample_rate: The array's rate in Hz.
        model: A run folder from ``train``, in place of the shipped model. Each is loaded once.
        progress: Show a bar in a terminal when the work takes over a second.

    Raises:
        InputError: The audio or the run cannot be read.
    """
    network = load_model(model)
    blocks = heard(network, audio, sample_rate=sample_rate, progress=progress)
    return pool(blocks, labels=network.config["labels"], file=source_name(audio))


def heard(
    network: runtime.Model, audio: Audio, *, sample_rate: float | None = None, progress: bool = False
) -> Iterator[runtime.Outputs]:
    """Blocks of the frames that hold an instrument: ``votes`` (frames, labels), and from `timbre` ``pitch`` too."""
    if network.kind == "cnn3":
        from iowa_instruments.thesis.inference import sounding_frames

        return sounding_frames(network, audio, sample_rate=sample_rate, progress=progress)
    return map(
        with_instrument, network.frames(stream(audio, rate=network.rate, sample_rate=sample_rate, progress=progress))
    )


def with_instrument(block: runtime.Outputs) -> runtime.Outputs:
    """From `timbre`'s ``instrument`` (frames, labels + 1 for none), ``pitch`` (frames, 88) and ``weight`` (frames,)."""
    kept = 1 - block["instrument"][:, -1] >= HEARD
    return {"votes": block["instrument"][kept, :-1] * block["weight"][kept, None], "pitch": block["pitch"][kept]}


def pool(blocks: Iterable[runtime.Outputs], *, labels: Sequence[str], file: str | None = None) -> Identification:
    """Add up what `heard` yields."""
    votes, pitch, count = np.zeros(len(labels)), np.zeros(KEYS), 0
    for block in blocks:
        votes += block["votes"].sum(axis=0)
        pitch += block["pitch"].sum(axis=0) if "pitch" in block else 0
        count += len(block["votes"])
    if count < MIN_FRAMES:
        return Identification(file, None, 0.0, None, dict.fromkeys(labels, 0.0))
    probabilities = {labels[i]: round(float(votes[i] / votes.sum()), 4) for i in np.argsort(-votes)}
    best, midi = labels[int(votes.argmax())], LOWEST_KEY + int(pitch.argmax()) if pitch.any() else None
    return Identification(file, best, probabilities[best], midi, probabilities)
