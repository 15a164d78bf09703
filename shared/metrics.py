"""How well a classifier does."""

from collections import Counter
from collections.abc import Sequence
from typing import Any


def classification(truth: Sequence[str], predicted: Sequence[str]) -> dict[str, Any]:
    """Accuracy, and ``confusion[true][predicted]`` for the pairs that occur, with classes in order of appearance."""
    confusion: dict[str, dict[str, int]] = {}
    for (actual, guess), count in Counter(zip(truth, predicted, strict=True)).items():
        confusion.setdefault(actual, {})[guess] = count
    right = sum(row.get(actual, 0) for actual, row in confusion.items())
    return {"count": len(truth), "accuracy": right / len(truth), "confusion": confusion}


def per_class(confusion: dict[str, dict[str, int]]) -> dict[str, dict[str, float]]:
    """Each true class's count, precision, recall (its accuracy) and F1. A class never answered has precision 0."""
    metrics = {}
    for name, row in confusion.items():
        right = row.get(name, 0)
        count = sum(row.values())
        answered = sum(other.get(name, 0) for other in confusion.values())
        metrics[name] = {
            "count": count,
            "precision": right / max(1, answered),
            "recall": right / count,
            "f1": 2 * right / (count + answered),
        }
    return metrics


def mistakes(confusion: dict[str, dict[str, int]]) -> list[tuple[str, str, int]]:
    """(true, predicted, count), commonest first."""
    pairs = [(actual, guess, n) for actual, row in confusion.items() for guess, n in row.items() if guess != actual]
    return sorted(pairs, key=lambda pair: -pair[2])
