"""Test an instrument classifier, and find where it fails (section 5.4)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from iowa_instruments.evaluation import metrics
from iowa_instruments.thesis.dataset import LABELS, Dataset, Note
from iowa_instruments.thesis.experiments import SHARES

Classifier = Callable[[np.ndarray], np.ndarray]  # (frames, features) to probabilities (frames, 14)
Answered = tuple[Note, np.ndarray]  # with the probabilities of its sounding frames
TIME_STEPS = 20  # into which a note is divided
_HEADLINE = ("accuracy", "r2", "epochs", "capped", "other_corpora")


def assess(classify: Classifier, dataset: Dataset) -> dict[str, Any]:
    """``accuracy`` is the thesis's figure, on the frames drawn from each note. The rest is on all sounding frames."""
    tested = _answered(classify, dataset.notes["test"])
    results = {
        "accuracy": frame_accuracy(classify, dataset, parts=tuple(SHARES)),
        "test": _measure(tested),
        "errors": _errors(tested),
    }
    if dataset.notes["other"]:
        groups = defaultdict(list)
        for note, probabilities in _answered(classify, dataset.notes["other"]):
            groups["all"].append((note, probabilities))
            groups[note.entry.corpus].append((note, probabilities))
        results["other_corpora"] = {name: _brief(_measure(group)) for name, group in sorted(groups.items())}
    return results


def headline(results: dict[str, Any]) -> dict[str, Any]:
    """What a comparison of models keeps of each one's metrics."""
    kept = {name: value for name, value in results.items() if name in _HEADLINE}
    if "test" in results:
        kept["by_note"] = _brief(results["test"])
    return kept


def frame_accuracy(
    classify: Classifier, dataset: Dataset, *, parts: Sequence[str] = (*SHARES, "other")
) -> dict[str, float]:
    """On the frames drawn from the notes of each part that has any."""
    accuracies = {}
    for part in parts:
        if dataset.notes[part]:
            frames = dataset.frames(part)
            accuracies[part] = float(np.mean(classify(frames.x).argmax(axis=1) == frames.instrument))
    return accuracies


def pitch_r2(regress: Callable[[np.ndarray], np.ndarray], dataset: Dataset) -> dict[str, float]:
    """For each part, the share of the pitch's variance that ``regress`` explains."""
    shares = {}
    for part in SHARES:
        frames = dataset.frames(part)
        errors = regress(frames.x).ravel() - frames.midi
        shares[part] = float(1 - np.mean(errors**2) / frames.midi.var())
    return shares


def _answered(classify: Classifier, notes: Sequence[Note]) -> list[Answered]:
    probabilities = classify(np.concatenate([note.frames for note in notes]))
    ends = np.cumsum([len(note.frames) for note in notes])
    return list(zip(notes, np.split(probabilities, ends[:-1]), strict=True))


def _measure(answered: Sequence[Answered]) -> dict[str, Any]:
    truth = [note.entry.label for note, _ in answered]
    return metrics.measure(truth, [probabilities for _, probabilities in answered], LABELS)


def _brief(results: dict[str, Any]) -> dict[str, float]:
    notes = results["notes"]
    return {
        "count": notes["count"],
        "frames": results["frames"]["accuracy"],
        "notes": notes["accuracy"],
        "classes": notes["class_accuracy"],
        "votes": results["votes"]["accuracy"],
    }


def _errors(answered: Sequence[Answered]) -> dict[str, Any]:
    """The right class's probability by place in the note and by pitch, and each note's share of frames per answer."""
    lengths = [len(probabilities) for _, probabilities in answered]
    truth = np.repeat([LABELS.index(note.entry.label) for note, _ in answered], lengths)
    pitches = np.repeat([note.midi for note, _ in answered], lengths)
    steps = np.concatenate([np.arange(length) * TIME_STEPS // length for length in lengths])
    joined = np.concatenate([probabilities for _, probabilities in answered])
    given = joined[np.arange(len(truth)), truth]
    is_right = joined.argmax(axis=1) == truth

    def spread(groups: np.ndarray) -> dict[str, list[float]]:
        rows = []
        for value in np.unique(groups):
            chosen = groups == value
            quartiles = np.quantile(given[chosen], (0.25, 0.5, 0.75))
            rows.append((value, is_right[chosen].mean(), given[chosen].mean(), *quartiles))
        columns = np.round(rows, 3).T.tolist()
        return dict(zip(("at", "accuracy", "mean", "lower", "median", "upper"), columns, strict=True))

    answers: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for note, probabilities in answered:
        shares = np.bincount(probabilities.argmax(axis=1)) / len(probabilities)
        named = {LABELS[index]: round(float(shares[index]), 3) for index in np.flatnonzero(shares)}
        answers[note.entry.label][str(note.midi)] = named
    return {"by_time": spread((steps + 0.5) / TIME_STEPS), "by_pitch": spread(pitches), "answers": dict(answers)}
