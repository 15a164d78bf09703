"""From a recording to its notes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from piano_notes.notes import Note, Thresholds, decode
from piano_notes.thesis.classes import CLIP_SECONDS, VELOCITY, class_keys
from piano_notes.transcription import Transcription
from shared import batch, runtime
from shared.audio import Audio
from shared.errors import InputError
from shared.pitch import KEYS
from shared.recording import Recording

PRETRAINED = Path(__file__).with_name("pretrained")
KEYBOARD = {"keyboard": ("rate", "hop", "context", "thresholds")}
_NO_SPECTRUM = np.zeros((0, KEYS), np.uint8)


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    network = runtime.load(PRETRAINED if run is None else run, kinds={**KEYBOARD, "thesis": ("rate", "labels")})
    if network.kind == "thesis":
        network.check_labels("probabilities")
    return network


def recognize(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Transcription:
    """Find the piano notes and chords in a recording of any length.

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
    samples = recording.stream(rate=network.rate, progress=progress)
    result = (_classify if network.kind == "thesis" else transcribe)(network, samples, recording.file)
    return replace(result, damage=recording.damage, source=recording.source)


def recognize_all(
    paths: batch.Paths, *, model: str | os.PathLike[str] | None = None, jobs: int | None = None
) -> Iterator[Transcription | InputError]:
    """`recognize` files and folders, in order. A file that fails gives its error, and the rest go on.

    ``jobs`` is how many run at a time, or -1 for one a core. Within ``joblib.parallel_config(backend="dask")`` they
    run on the cluster, whose workers must see the same paths.
    """
    return batch.analyse_all(recognize, paths, model=model, jobs=jobs)


def transcribe(network: runtime.Model, samples: Iterator[np.ndarray], file: str | None) -> Transcription:
    """`recognize`, for a keyboard model that is open and blocks of samples at its rate."""
    spectrum = bytearray()

    def frames() -> Iterator[dict[str, np.ndarray]]:
        for block in network.frames(samples):
            # The model's spectrum is relative to the local level, at 17.4 dB a unit. This is 200 + dBFS.
            spectrum.extend(
                (17.4 * (block["spectrum"] - 2) + block["level"][:, None] + 200).clip(0, 255).astype(np.uint8).tobytes()
            )
            yield block

    blocks, thresholds = frames(), network.settings("thresholds", Thresholds)
    if first := next(blocks, None):  # which is all of a short recording
        thresholds = thresholds.for_clip(len(first["onset"]) / network.frame_rate, float(first["onset"].max()))
        blocks = chain([first], blocks)
    notes = decode(blocks, frame_rate=network.frame_rate, thresholds=thresholds)
    picture = np.frombuffer(spectrum, np.uint8).reshape(-1, KEYS)
    return Transcription(file, len(picture) / network.frame_rate, tuple(notes), picture)


def _classify(network: runtime.Model, samples: Iterator[np.ndarray], file: str | None) -> Transcription:
    """The thesis's network names the keys of a whole clip. It knows neither times nor velocities."""
    clip, longest = np.zeros(0, np.float32), CLIP_SECONDS * network.rate
    for block in samples:
        clip = np.concatenate([clip, block])
        if len(clip) > longest + network.rate // 10:  # a codec may pad a 7 s clip
            raise InputError(f"{file or 'array'}: is longer than the {CLIP_SECONDS} s that this model can take")
    duration = round(len(clip) / network.rate, 3)
    if not len(clip) or np.ptp(clip) < 1e-6:
        return Transcription(file, duration, (), _NO_SPECTRUM)
    probabilities = network.run(clip[:longest])["probabilities"]
    keys = class_keys(network.config["labels"][probabilities.argmax()])
    notes = tuple(Note(0.0, duration, key, VELOCITY) for key in keys)
    return Transcription(file, duration, notes, _NO_SPECTRUM, confidence=round(float(probabilities.max()), 4))
