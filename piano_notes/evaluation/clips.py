"""Test a model on a folder that has a subfolder of clips per class."""

import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from piano_notes.clip_classes import WHITE_KEYS, class_keys, class_name
from piano_notes.inference import load_model, recognize
from shared import metrics
from shared.audio import folders
from shared.cli import tables
from shared.errors import InputError

_MISTAKES_SHOWN = 10


def evaluate(folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """Accuracy and confusion. A clip is right when the keys found in it are exactly those in its folder's name."""
    classes = load_model(model).config.get("labels")
    clips = []
    for subfolder, paths in folders.by_label(Path(folder)).items():
        label = _label(subfolder, classes)
        clips += [(label, path) for path in paths]
    clips.sort(key=lambda clip: (len(clip[0]), class_keys(clip[0])))
    predicted = []
    for _, path in tqdm(clips, unit="clip", delay=1, leave=False, disable=None):
        keys = [note.midi for note in recognize(path, model=model).notes]
        predicted.append(class_name(keys) or "nothing")
    return metrics.classification([label for label, _ in clips], predicted)


def text(results: dict[str, Any]) -> str:
    """`evaluate`'s result for a terminal."""
    headline = f"Accuracy {results['accuracy']:.2%} on {tables.count(results['count'], 'clip')}"
    mistakes = metrics.mistakes(results["confusion"])[:_MISTAKES_SHOWN]
    if not mistakes:
        return headline
    rows = [(played, heard, str(count)) for played, heard, count in mistakes]
    return headline + "\n" + tables.text(("Played", "Taken for", "Clips"), rows, right=(2,))


def _label(subfolder: Path, classes: list[str] | None) -> str:
    """``classes`` are a thesis network's. A keyboard model can answer any."""
    name = subfolder.name.upper()
    if set(name.split("-")) <= WHITE_KEYS.keys():
        label = class_name(class_keys(name))
        if not classes or label in classes:
            return label
    raise InputError(
        f"{subfolder}: is not a class of this model. Name folders by their keys, as in C or C-E-G, "
        "or put a MIDI file of the same name beside each recording"
    )
