"""``evaluate``: score a model on a folder that has a subfolder of clips per class."""

import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from piano_notes.recognition import load_model, recognize
from piano_notes.thesis.classes import KEYS, class_keys, class_name
from shared import batch, metrics
from shared.errors import InputError


def evaluate(folder: str | os.PathLike[str], *, model: str | os.PathLike[str] | None = None) -> dict[str, Any]:
    """Accuracy and confusion. A clip is right when the keys found in it are exactly those in its folder's name."""
    classes, clips = load_model(model).config.get("labels"), []
    for subfolder, paths in batch.by_label(Path(folder)).items():
        name = subfolder.name.upper()
        label = class_name(class_keys(name)) if set(name.split("-")) <= KEYS.keys() else None
        if label is None or (classes and label not in classes):
            raise InputError(
                f"{subfolder}: is not a class of this model. Name folders by their keys, as in C or C-E-G, "
                "or put a MIDI file of the same name beside each recording"
            )
        clips += [(label, path) for path in paths]
    clips.sort(key=lambda clip: (len(clip[0]), class_keys(clip[0])))
    results = (recognize(path, model=model) for _, path in tqdm(clips, unit="clip", delay=1, leave=False, disable=None))
    predicted = [class_name(note.midi for note in result.notes) or "nothing" for result in results]
    return metrics.classification([label for label, _ in clips], predicted)
