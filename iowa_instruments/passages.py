"""Decide who plays each note. One note can mislead, so the notes of a passage are judged together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np

from iowa_instruments.notes import Note
from iowa_instruments.result import Identification
from iowa_instruments.segments import Segment

# These were set by hand, and checked on the phrases of players that were left out of training.
_CHANGE = 7.0  # the evidence, in nats, that another instrument has taken over
_DOUBT = 6.0  # the most that one note can say against an instrument
_FULL_LENGTH = 20  # frames from which a note's evidence counts in full
# Notes of one player share their faults, so their evidence grows by a small power of their number, and only so far.
_NOTES_POWER = 0.2
_MOST_NOTES = 10
_SOLOIST_SHARE = 0.1  # of a piano's time, that another instrument must play over it to be the soloist


def name(notes: Sequence[Note], *, labels: Sequence[str], frame_rate: float, temperature: float) -> Identification:
    """A segment for each note. The whole takes the answer of the notes of its main instrument.

    Args:
        notes: In order of time.
        labels: The names for each note's ``evidence``.
        frame_rate: Frames a second.
        temperature: Divides the log probabilities.
    """
    if not notes:
        return Identification.of(labels, np.zeros(len(labels)))
    evidence = np.array([np.maximum(note.evidence - note.evidence.max(), -_DOUBT) * _fullness(note) for note in notes])
    segments = []
    played: dict[str, list[Note]] = defaultdict(list)
    for _, pairs in groupby(zip(_players(evidence), notes, strict=True), key=lambda pair: pair[0]):
        passage = [note for _, note in pairs]
        probabilities = _probabilities(passage, temperature)
        label = labels[int(probabilities.argmax())]
        played[label] += passage
        segments += [_segment(note, label, float(probabilities.max()), frame_rate) for note in passage]

    main = played[_main_instrument(played)]
    frames_by_key = Counter[int]()
    for note in main:
        frames_by_key[round(note.pitch)] += note.frames
    [(longest_key, _)] = frames_by_key.most_common(1)
    return Identification.of(labels, _probabilities(main, temperature), longest_key, tuple(segments))


def _fullness(note: Note) -> float:
    return min(1, note.frames / _FULL_LENGTH)


def _probabilities(notes: Sequence[Note], temperature: float) -> np.ndarray:
    mean = np.average([note.evidence for note in notes], axis=0, weights=[note.weight for note in notes])
    full_notes = np.clip(sum(map(_fullness, notes)), 1, _MOST_NOTES)
    logits = mean * full_notes**_NOTES_POWER / temperature
    return np.exp(logits - np.logaddexp.reduce(logits))


def _segment(note: Note, label: str, confidence: float, frame_rate: float) -> Segment:
    key = round(note.pitch)
    return Segment(
        start=round(note.start / frame_rate, 3),
        end=round(note.end / frame_rate, 3),
        instrument=label,
        midi=key,
        confidence=round(confidence, 4),
        cents=round(100 * (note.pitch - key)) if note.has_cents else None,
    )


def _main_instrument(played: Mapping[str, Sequence[Note]]) -> str:
    """The one heard longest, unless that is a piano which accompanies another."""
    frames = {label: sum(note.frames for note in notes) for label, notes in played.items()}
    over_piano = {label: sum(note.frames * note.accompanied for note in notes) for label, notes in played.items()}
    over_piano.pop("Piano", None)
    if sum(over_piano.values()) > _SOLOIST_SHARE * frames.get("Piano", 0):
        frames.pop("Piano", None)
    return max(frames, key=frames.__getitem__)


def _players(evidence: np.ndarray) -> list[int]:
    """The Viterbi path through log probabilities (notes, labels), where each change of label has a cost."""
    totals = evidence.copy()
    for i in range(1, len(totals)):
        totals[i] += np.maximum(totals[i - 1], totals[i - 1].max() - _CHANGE)
    path = [int(totals[-1].argmax())]
    for row in totals[-2::-1]:
        stays = row[path[-1]] >= row.max() - _CHANGE
        path.append(path[-1] if stays else int(row.argmax()))
    return path[::-1]
