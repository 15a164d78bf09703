"""Accuracy by frame and by note (Owers 2016, section 5.4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shared import metrics, tables

NOTHING = "nothing"


def score(
    truth: Sequence[str], notes: Sequence[np.ndarray], labels: Sequence[str], by_note: Sequence[str] = ()
) -> dict[str, Any]:
    """Score each note's probabilities, shape (frames, labels). A note without frames is wrong.

    ``notes`` takes ``by_note`` or else the highest mean probability, and ``votes`` the answer that most frames give.
    """
    answers = [note.argmax(axis=1) for note in notes]
    frame_truth = [name for name, note in zip(truth, notes, strict=True) for _ in range(len(note))]
    return {
        "frames": _summary(frame_truth, [labels[index] for index in np.concatenate(answers)]),
        "notes": _summary(
            truth, by_note or [labels[note.sum(axis=0).argmax()] if len(note) else NOTHING for note in notes]
        ),
        "votes": _summary(truth, [labels[int(np.bincount(a).argmax())] if len(a) else NOTHING for a in answers]),
    }


def text(scores: dict[str, Any]) -> str:
    """`score`'s result for a terminal."""
    frames, notes = scores["frames"], scores["notes"]
    rows = [
        (tables.printable(name), str(row["count"]), *_cells(row), *_cells(frames["classes"].get(name, {})))
        for name, row in notes["classes"].items()
    ]
    header = ("Instrument", "Notes", "Precision", "Recall", "F1", "Frames: precision", "Recall", "F1")
    return (
        f"By note {notes['accuracy']:.1%} of {notes['count']} (mean over instruments {notes['class_accuracy']:.1%}, "
        f"by majority vote {scores['votes']['accuracy']:.1%})\nBy frame {frames['accuracy']:.1%} of {frames['count']}\n"
        + tables.text(header, rows, right=range(1, len(header)))
    )


def _cells(row: dict[str, float]) -> list[str]:
    return [f"{row.get(name, 0):.1%}" for name in ("precision", "recall", "f1")]


def _summary(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    if not truth:
        return {"count": 0, "accuracy": 0.0, "confusion": {}, "class_accuracy": 0.0, "classes": {}}
    scores = metrics.classification(truth, predicted)
    classes = metrics.per_class(scores["confusion"])
    return {**scores, "class_accuracy": float(np.mean([row["recall"] for row in classes.values()])), "classes": classes}
