"""Accuracy by frame and by note (Owers 2016, section 5.4)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shared import metrics
from shared.cli import tables

NOTHING = "nothing"


def measure(
    truth: Sequence[str], notes: Sequence[np.ndarray], labels: Sequence[str], answers: Sequence[str] = ()
) -> dict[str, Any]:
    """The metrics of ``frames``, of ``notes``, and of ``votes``, which give a note the answer of most of its frames.

    Args:
        truth: Each note's label.
        notes: Each note's probabilities, shape (frames, labels). A note without frames is wrong.
        labels: The columns' names.
        answers: For each note. By default, the label of the highest mean probability.
    """
    frame_truth = []
    frame_answers = []
    by_mean = []
    by_vote = []
    for label, probabilities in zip(truth, notes, strict=True):
        likeliest = probabilities.argmax(axis=1)
        frame_truth += [label] * len(likeliest)
        frame_answers += [labels[index] for index in likeliest]
        by_mean.append(labels[int(probabilities.sum(axis=0).argmax())] if len(likeliest) else NOTHING)
        by_vote.append(labels[int(np.bincount(likeliest).argmax())] if len(likeliest) else NOTHING)
    return {
        "frames": _summary(frame_truth, frame_answers),
        "notes": _summary(truth, answers or by_mean),
        "votes": _summary(truth, by_vote),
    }


def text(results: dict[str, Any]) -> str:
    """`measure`'s result for a terminal."""
    frames = results["frames"]
    notes = results["notes"]
    header = ("Instrument", "Notes", "Precision", "Recall", "F1", "Frames: precision", "Recall", "F1")
    rows = [
        (tables.printable(name), str(row["count"]), *_cells(row), *_cells(frames["classes"].get(name, {})))
        for name, row in notes["classes"].items()
    ]
    lines = [
        f"By note {notes['accuracy']:.1%} of {notes['count']} (mean over instruments {notes['class_accuracy']:.1%}, "
        f"by majority vote {results['votes']['accuracy']:.1%})",
        f"By frame {frames['accuracy']:.1%} of {frames['count']}",
        tables.text(header, rows, right=range(1, len(header))),
    ]
    return "\n".join(lines)


def _cells(row: dict[str, float]) -> list[str]:
    return [f"{row.get(name, 0):.1%}" for name in ("precision", "recall", "f1")]


def _summary(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    if not truth:
        return {"count": 0, "accuracy": 0.0, "confusion": {}, "class_accuracy": 0.0, "classes": {}}
    overall = metrics.classification(truth, predicted)
    classes = metrics.per_class(overall["confusion"])
    mean_recall = float(np.mean([row["recall"] for row in classes.values()]))
    return {**overall, "class_accuracy": mean_recall, "classes": classes}
