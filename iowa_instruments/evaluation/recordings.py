"""Run a model on labelled recordings, and measure its answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from iowa_instruments.evaluation import metrics
from iowa_instruments.inference import decode, frame_outputs
from shared import runtime
from shared.audio import Audio, folders
from shared.audio.recording import Recording
from shared.errors import InputError

_MOST_NOTHING = 0.1  # the probability of no instrument, up to which a timbre model's frame counts


def evaluate_folder(network: runtime.Model, folder: Path) -> dict[str, Any]:
    """`evaluate` on a folder that has a subfolder of recordings per instrument."""
    labels = {label.casefold(): label for label in network.config["labels"]}
    notes = []
    for subfolder, paths in folders.by_label(folder).items():
        label = labels.get(subfolder.name.casefold())
        if label is None:
            raise InputError(f"{subfolder}: is not one of this model's instruments: {', '.join(labels.values())}")
        notes += [(label, path) for path in paths]
    return evaluate(network, notes)


def evaluate(
    network: runtime.Model, notes: Sequence[tuple[str, Audio]], sample_rate: int | None = None
) -> dict[str, Any]:
    """`metrics.measure` on (label, audio) pairs. The answers by note are those of `identify`."""
    labels = network.config["labels"]
    no_frames = np.zeros((0, len(labels)))
    answers = []
    frames = []
    for _, audio in tqdm(notes, unit="note", delay=1, leave=False, disable=None):
        recording = Recording(audio, sample_rate=sample_rate)
        blocks = list(frame_outputs(network, recording))
        if recording.damage:
            raise InputError(recording.damage)
        answer = decode(network, blocks).instrument
        answers.append(answer or metrics.NOTHING)
        frames.append(np.concatenate([_sounding_frames(block) for block in blocks]) if answer else no_frames)
    return metrics.measure([label for label, _ in notes], frames, labels, answers)


def _sounding_frames(block: runtime.Outputs) -> np.ndarray:
    """Probabilities (frames, labels)."""
    if "votes" in block:
        return block["votes"]
    is_sounding = block["instrument"][:, -1] <= _MOST_NOTHING
    return block["instrument"][is_sounding, :-1]
