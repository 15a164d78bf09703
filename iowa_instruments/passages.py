"""Decide who plays each note. One note can mislead, so the notes of a passage are judged together."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iowa_instruments.identification import Identification, Segment
from iowa_instruments.notes import Sounded
from shared.pitch import LOWEST_KEY

_CHANGE = 3.0  # the evidence, in nats, that another instrument has taken over
_DOUBT = 6.0  # the most that one note can say against an instrument
_FULL_VOICE = 20  # frames from which a note's evidence counts in full


def name(
    notes: Sequence[Sounded], *, labels: Sequence[str], frame_rate: float, temperature: float, file: str | None
) -> Identification:
    """A segment for each note. The whole takes the answer of the notes of the instrument that is heard longest."""
    if not notes:
        return Identification.of(file, labels, np.zeros(len(labels)))
    logs = np.array([note.evidence / note.weight for note in notes], float)
    logs -= logs.max(axis=1, keepdims=True)
    frames = np.array([note.end - note.start for note in notes])
    says = np.minimum(1, frames / _FULL_VOICE)
    players = _players(np.maximum(logs, -_DOUBT) * says[:, None])

    def judge(rows: Sequence[int] | np.ndarray) -> np.ndarray:
        # Notes of one player share their faults, so ten of them are worth much less than ten times one.
        weights = np.array([notes[row].weight for row in rows])
        mean = np.average(logs[rows], axis=0, weights=weights) * np.clip(says[rows].sum(), 1, 10) ** 0.3 / temperature
        return np.exp(mean - np.logaddexp.reduce(mean))

    segments, rows_of = [], dict[int, list[int]]()
    for _, group in groupby(range(len(notes)), players.__getitem__):
        probabilities = judge(rows := list(group))
        best, confidence = int(probabilities.argmax()), round(float(probabilities.max()), 4)
        rows_of.setdefault(best, []).extend(rows)
        for note in (notes[row] for row in rows):
            times = round(note.start / frame_rate, 3), round(note.end / frame_rate, 3)
            segments.append(Segment(*times, labels[best], LOWEST_KEY + note.key, confidence))
    rows, keys = max(rows_of.values(), key=lambda rows: frames[rows].sum()), Counter[int]()
    for row in rows:
        keys.update(notes[row].keys)
    return Identification.of(file, labels, judge(rows), LOWEST_KEY + keys.most_common(1)[0][0], tuple(segments))


def _players(logs: np.ndarray) -> list[int]:
    """The likeliest label for each note, from log probabilities (notes, labels), where each change has a cost."""
    totals = logs.copy()
    for i in range(1, len(logs)):
        totals[i] += np.maximum(totals[i - 1], totals[i - 1].max() - _CHANGE)
    path = [int(totals[-1].argmax())]
    for row in totals[-2::-1]:
        path.append(path[-1] if row[path[-1]] >= row.max() - _CHANGE else int(row.argmax()))
    return path[::-1]
