"""From a recording to its instrument."""

import os
from collections.abc import Iterable, Mapping, Sequence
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
    return runtime.load(PRETRAINED if run is None else run, kinds=("timbre",))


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
    frames = network.frames(stream(audio, rate=network.rate, sample_rate=sample_rate, progress=progress))
    return pool(frames, labels=network.config["labels"], file=source_name(audio))


def pool(
    blocks: Iterable[Mapping[str, np.ndarray]], *, labels: Sequence[str], file: str | None = None
) -> Identification:
    """A weighted vote of the frames that hold an instrument.

    Each block has the probabilities ``instrument`` (frames, labels + 1 for none) and ``pitch`` (frames, 88),
    and ``weight`` (frames,).
    """
    votes, pitch, count = np.zeros(len(labels)), np.zeros(KEYS), 0
    for block in blocks:
        heard = 1 - block["instrument"][:, -1] >= HEARD
        votes += (block["instrument"][heard, :-1] * block["weight"][heard, None]).sum(axis=0)
        pitch += block["pitch"][heard].sum(axis=0)
        count += heard.sum()
    if count < MIN_FRAMES:
        return Identification(file, None, 0.0, None, dict.fromkeys(labels, 0.0))
    probabilities = {labels[i]: round(float(votes[i] / votes.sum()), 4) for i in np.argsort(-votes)}
    best = labels[int(votes.argmax())]
    return Identification(file, best, probabilities[best], LOWEST_KEY + int(pitch.argmax()), probabilities)
