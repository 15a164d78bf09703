"""``evaluate``: score a model on notes whose instruments are known."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from iowa_instruments.recognition import MIN_FRAMES, heard, load_model
from iowa_instruments.scores import score
from shared import runtime
from shared.audio import Audio
from shared.corpus import Corpus
from shared.errors import InputError
from shared.files import visible


def evaluate(folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """`iowa_instruments.scores.score` on a folder that has a subfolder of recordings per instrument."""
    network, notes = load_model(model), []
    labels = {label.casefold(): label for label in network.config["labels"]}
    for subfolder in filter(Path.is_dir, visible(Path(folder))):
        if subfolder.name.casefold() not in labels:
            raise InputError(f"{subfolder}: is not one of this model's instruments: {', '.join(labels.values())}")
        notes += [(labels[subfolder.name.casefold()], path) for path in visible(subfolder)]
    if not notes:
        raise InputError(f"{folder}: has no recordings in a subfolder per instrument")
    return _score(network, notes)


def evaluate_test_notes(data: Path, *, model: str | os.PathLike[str] | None) -> dict[str, Any]:
    """The same on the Iowa notes that a CNN3's split kept for its test."""
    network = load_model(model)
    if "test_notes" not in network.config:
        raise InputError("only a CNN3 has test notes of its own. Name a FOLDER with a subfolder per instrument")
    from iowa_instruments.thesis.selection import iowa_notes

    corpus = Corpus(data, rate=network.rate)
    kept = network.config["test_notes"]
    entries = [e for name, notes in iowa_notes(corpus.entries).items() for e in notes if int(e.midi) in kept[name]]
    if (missing := sum(map(len, kept.values())) - len(entries)) > 0:
        raise InputError(f"{data}: lacks {missing} of this run's test notes")
    return _score(network, [(entry.label, corpus.note(entry)) for entry in entries], sample_rate=network.rate)


def _score(
    network: runtime.Model, notes: Sequence[tuple[str, Audio]], sample_rate: int | None = None
) -> dict[str, Any]:
    labels, votes = network.config["labels"], []
    for _, audio in tqdm(notes, unit="note", delay=1, leave=False, disable=None):
        blocks = [block["votes"] for block in heard(network, audio, sample_rate=sample_rate)]
        frames = np.concatenate([np.zeros((0, len(labels)), np.float32), *blocks])
        votes.append(frames if len(frames) >= MIN_FRAMES else frames[:0])
    return score([label for label, _ in notes], votes, labels)
