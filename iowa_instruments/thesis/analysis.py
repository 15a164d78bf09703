"""Test an instrument classifier, and find where it fails (section 5.4)."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from iowa_instruments.scores import score
from iowa_instruments.thesis.dataset import LABELS, Dataset, Note
from iowa_instruments.thesis.experiments import SHARES

Classifier = Callable[[np.ndarray], np.ndarray]  # (frames, features) to probabilities (frames, 14)
TIME_STEPS = 20


def assess(classify: Classifier, dataset: Dataset) -> dict[str, Any]:
    """``accuracy`` is the thesis's figure, on the frames drawn from each note. The rest is on all sounding frames."""
    notes = dataset.notes["test"]
    tested = _probabilities(classify, notes)
    results = {
        "accuracy": frame_accuracy(classify, dataset, parts=tuple(SHARES)),
        "test": score([note.entry.label for note in notes], tested, LABELS),
        "errors": _errors(notes, tested),
    }
    if other := dataset.notes["other"]:
        pairs = list(zip((note.entry for note in other), _probabilities(classify, other), strict=True))
        groups = {
            corpus: [p for p in pairs if p[0].corpus == corpus] for corpus in sorted({e.corpus for e, _ in pairs})
        }
        results["other_corpora"] = {
            name: _brief(score([entry.label for entry, _ in group], [frames for _, frames in group], LABELS))
            for name, group in {"all": pairs, **groups}.items()
        }
    return results


def headline(results: dict[str, Any]) -> dict[str, Any]:
    """What a comparison of models keeps of each one's metrics."""
    kept = {k: v for k, v in results.items() if k in ("accuracy", "r2", "epochs", "capped", "other_corpora")}
    return {**kept, **({"by_note": _brief(results["test"])} if "test" in results else {})}


def frame_accuracy(
    classify: Classifier, dataset: Dataset, *, parts: Sequence[str] = (*SHARES, "other")
) -> dict[str, float]:
    frames = {part: dataset.frames(part) for part in parts if dataset.notes[part]}
    return {part: float(np.mean(classify(f.x).argmax(axis=1) == f.instrument)) for part, f in frames.items()}


def pitch_r2(regress: Callable[[np.ndarray], np.ndarray], dataset: Dataset) -> dict[str, float]:
    parts = {part: dataset.frames(part) for part in SHARES}
    return {part: float(1 - np.mean((regress(f.x).ravel() - f.midi) ** 2) / f.midi.var()) for part, f in parts.items()}


def _probabilities(classify: Classifier, notes: Sequence[Note]) -> list[np.ndarray]:
    ends = np.cumsum([len(note.frames) for note in notes])
    return np.split(classify(np.concatenate([note.frames for note in notes])), ends[:-1])


def _brief(scores: dict[str, Any]) -> dict[str, float]:
    notes = scores["notes"]
    return {
        "count": notes["count"],
        "frames": scores["frames"]["accuracy"],
        "notes": notes["accuracy"],
        "classes": notes["class_accuracy"],
        "votes": scores["votes"]["accuracy"],
    }


def _errors(notes: Sequence[Note], probabilities: Sequence[np.ndarray]) -> dict[str, Any]:
    """The right class's probability by place in the note and by pitch, and each note's share of frames per answer."""
    pairs = list(zip(notes, probabilities, strict=True))
    truth = np.concatenate([np.full(len(frames), LABELS.index(note.entry.label)) for note, frames in pairs])
    joined = np.concatenate(probabilities)
    given, right = joined[np.arange(len(truth)), truth], joined.argmax(axis=1) == truth

    def spread(groups: np.ndarray) -> dict[str, list[float]]:
        rows = []
        for value in np.unique(groups):
            chosen = groups == value
            rows.append(
                (value, right[chosen].mean(), given[chosen].mean(), *np.percentile(given[chosen], (25, 50, 75)))
            )
        columns = np.round(rows, 3).T.tolist()
        return dict(zip(("at", "accuracy", "mean", "lower", "median", "upper"), columns, strict=True))

    steps = np.concatenate([np.arange(len(frames)) * TIME_STEPS // len(frames) for frames in probabilities])
    answers: dict[str, dict[str, dict[str, float]]] = {}
    for note, frames in pairs:
        found, counts = np.unique(frames.argmax(axis=1), return_counts=True)
        shares = {LABELS[i]: round(float(count / len(frames)), 3) for i, count in zip(found, counts, strict=True)}
        answers.setdefault(note.entry.label, {})[str(note.midi)] = shares
    pitches = np.concatenate([np.full(len(frames), note.midi) for note, frames in pairs])
    return {"by_time": spread((steps + 0.5) / TIME_STEPS), "by_pitch": spread(pitches), "answers": answers}
