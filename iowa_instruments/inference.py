"""From a recording to its instrument."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from iowa_instruments import notes, passages
from iowa_instruments.result import Identification
from shared import batch, runtime
from shared.audio import Audio, folders
from shared.audio.recording import Recording
from shared.errors import InputError

PRETRAINED = Path(__file__).with_name("pretrained")
_LEAST_FRAMES = 4  # that sound, for a CNN3 to answer


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    """A run of ``timbre`` or ``cnn3``, or with None the shipped model."""
    needed = "rate", "hop", "context", "labels"
    network = runtime.load(PRETRAINED if run is None else run, kinds={"timbre": needed, "cnn3": (*needed, "scale")})
    if network.kind == "timbre":
        network.check_labels("instrument", extra=1)
    else:
        network.check_labels("probabilities")
    return network


def identify(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Identification:
    """Say which instrument plays each note of a solo, with or without a piano beside it.

    Args:
        audio: A path, a file's bytes, an open file, or an array, with its channels along either axis.
        sample_rate: The array's rate in Hz.
        model: A run folder from ``train``, in place of the shipped model. Each is loaded once.
        progress: Show a bar in a terminal when the work takes over a second.

    Raises:
        InputError: The audio or the run cannot be read.
    """
    network = load_model(model)
    recording = Recording(audio, sample_rate=sample_rate)
    result = decode(network, frame_outputs(network, recording, progress=progress))
    return replace(result, file=recording.file, damage=recording.damage, source=recording.source)


def identify_all(
    paths: folders.Paths, *, model: str | os.PathLike[str] | None = None, jobs: int | None = None
) -> Iterator[Identification | InputError]:
    """`identify` files and folders, in order. A file that fails gives its error, and the rest go on.

    ``jobs`` is how many run at a time, or -1 for one a core. Within ``joblib.parallel_config(backend="dask")`` they
    run on the cluster, whose workers must see the same paths.
    """
    return batch.over_recordings(identify, paths, model=model, jobs=jobs)


def frame_outputs(network: runtime.Model, recording: Recording, *, progress: bool = False) -> Iterator[runtime.Outputs]:
    """Blocks of the network's outputs. Those of a CNN3 are the ``votes`` (frames, labels) of the sounding frames."""
    if network.kind == "cnn3":
        from iowa_instruments.thesis.classifier import sounding_frames

        return sounding_frames(network, recording, progress=progress)
    return network.frames(recording.stream(rate=network.rate, progress=progress))


def decode(network: runtime.Model, blocks: Iterable[runtime.Outputs]) -> Identification:
    """The answer for what `frame_outputs` yields."""
    labels = network.config["labels"]
    if network.kind == "cnn3":
        return Identification.of(labels, _mean_vote(blocks, len(labels)))
    rules = network.settings("rules", notes.Rules)
    found = notes.find(blocks, rules)
    return passages.name(found, labels=labels, frame_rate=network.frame_rate, temperature=rules.temperature)


def _mean_vote(blocks: Iterable[runtime.Outputs], labels: int) -> np.ndarray:
    total = np.zeros(labels)
    frames = 0
    for block in blocks:
        total += block["votes"].sum(axis=0)
        frames += len(block["votes"])
    return total / frames if frames >= _LEAST_FRAMES else np.zeros(labels)
