"""From a recording to its notes."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from piano_notes.notes import Thresholds, decode
from piano_notes.transcription import Transcription
from shared import runtime
from shared.audio import Audio, source_name, stream
from shared.pitch import KEYS

PRETRAINED = Path(__file__).with_name("pretrained")


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    return runtime.load(PRETRAINED if run is None else run, kinds=("keyboard",))


def recognize(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Transcription:
    """Find the piano notes and chords in a recording of any length.

    Args:
        audio: A path, or an array: (samples,), (samples, channels) or (channels, samples).
        sample_rate: The array's rate in Hz.
        model: A run folder from ``train``, in place of the shipped model. Each is loaded once.
        progress: Show a bar in a terminal when the work takes over a second.

    Raises:
        InputError: The audio or the run cannot be read.
    """
    network = load_model(model)
    spectrum = [np.zeros((0, KEYS), np.uint8)]

    def frames() -> Iterator[dict[str, np.ndarray]]:
        for block in network.frames(stream(audio, rate=network.rate, sample_rate=sample_rate, progress=progress)):
            # The model's spectrum is relative to the local level, at 17.4 dB a unit. This is 200 + dBFS.
            spectrum.append(
                (17.4 * (block["spectrum"] - 2) + block["level"][:, None] + 200).clip(0, 255).astype(np.uint8)
            )
            yield block

    notes = decode(frames(), frame_rate=network.frame_rate, thresholds=Thresholds(**network.config["thresholds"]))
    picture = np.concatenate(spectrum)
    return Transcription(source_name(audio), len(picture) / network.frame_rate, tuple(notes), picture)
