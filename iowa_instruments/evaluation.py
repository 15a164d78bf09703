"""``evaluate``: score a model on notes whose instruments are known."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from iowa_instruments.recognition import decide, hear, load_model
from iowa_instruments.scores import NOTHING, score
from shared import batch, runtime
from shared.audio import Audio
from shared.corpus import Corpus
from shared.errors import InputError
from shared.recording import Recording


def evaluate(folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """`iowa_instruments.scores.score` on a folder that has a subfolder of recordings per instrument."""
    network, notes = load_model(model), []
    labels = {label.casefold(): label for label in network.config["labels"]}
    for subfolder, paths in batch.by_label(Path(folder)).items():
        if subfolder.name.casefold() not in labels:
            raise InputError(f"{subfolder}: is not one of this model's instruments: {', '.join(labels.values())}")
        notes += [(labels[subfolder.name.casefold()], path) for path in paths]
    return score_recordings(network, notes)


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
    return score_recordings(network, [(entry.label, corpus.note(entry)) for entry in entries], sample_rate=network.rate)


def score_recordings(
    network: runtime.Model, notes: Sequence[tuple[str, Audio]], sample_rate: int | None = None
) -> dict[str, Any]:
    """`iowa_instruments.scores.score` on (label, audio) pairs. The answers by note are those of `identify`."""
    labels, votes, answers = network.config["labels"], [], []
    for _, audio in tqdm(notes, unit="note", delay=1, leave=False, disable=None):
        recording = Recording(audio, sample_rate=sample_rate)
        blocks = list(hear(network, recording))
        if recording.damage:
            raise InputError(recording.damage)
        answers.append(decide(network, blocks).instrument or NOTHING)
        frames = [b["votes"] if "votes" in b else b["instrument"][b["instrument"][:, -1] <= 0.1, :-1] for b in blocks]
        votes.append(np.concatenate([np.zeros((0, len(labels))), *(frames if answers[-1] != NOTHING else [])]))
    return score([label for label, _ in notes], votes, labels, answers)
