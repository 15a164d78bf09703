"""From a take and a score to their comparison."""

import os
from collections.abc import Sequence

import numpy as np

from piano_notes.inference import recognize
from piano_notes.practice import documents, following, from_midi, from_musicxml, judging, matching, timing
from piano_notes.practice.matching import Match
from piano_notes.practice.result import Comparison, Stretch
from piano_notes.practice.score import MOST_BARS, MOST_NOTES, Score
from piano_notes.result import Transcription
from shared.audio import Audio
from shared.errors import InputError
from shared.pitch import A4_HERTZ

_LEAST_SHARE = 0.5  # of a take's notes that have to be the score's
_LEAST_STRETCH = 4  # notes


def compare(
    take: Audio | Transcription,
    score: documents.File,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    a4: float = A4_HERTZ,
    progress: bool = True,
) -> Comparison:
    """Find the wrong, missed and extra notes of a take, its tempo and its hesitations.

    Args:
        take: A recording or a MIDI file as `recognize` takes them, or its result.
        score: MusicXML, compressed MusicXML or MIDI, as a path, bytes or an open file.
        sample_rate: As for `recognize`, and so are ``model``, ``a4`` and ``progress``.

    Raises:
        InputError: One of the two cannot be read, or the take is of another piece.
    """
    score_name = documents.name_of(score)
    name = documents.name_of(take.file if isinstance(take, Transcription) else take, "the take")
    content = documents.content(score)
    written = read_score(content, score_name)
    if not isinstance(take, Transcription):
        take = recognize(take, sample_rate=sample_rate, model=model, a4=a4, progress=progress)
    if not take.notes:
        raise InputError(f"{name}: has no piano notes")

    matches = align(written, take)
    if sum(len(match.times) - len(match.unpaired) for match in matches) < _LEAST_SHARE * len(take.notes):
        raise InputError(f"{name}: does not follow {score_name}. Is it another piece, or in another key?")
    verdicts = [judging.judge(match, take) for match in matches]
    marks = sorted((mark for verdict in verdicts for mark in verdict.marks), key=lambda mark: mark.time)
    correct = np.concatenate([verdict.correct for verdict in verdicts])
    file = os.fspath(score) if isinstance(score, str | os.PathLike) else None
    tempo, hesitations = timing.measure(written, matches)
    return Comparison(take, file, content, written, correct, marks, tempo, hesitations, _unplaced(take, matches))


def _unplaced(take: Transcription, matches: Sequence[Match]) -> tuple[Stretch, ...]:
    is_unplaced = np.ones(len(take.notes), bool)
    for match in matches:
        is_unplaced[match.played.rows] = False
    runs = np.flatnonzero(np.diff(is_unplaced, prepend=False, append=False)).reshape(-1, 2).tolist()
    own = [take.notes[first:last] for first, last in runs if last - first >= _LEAST_STRETCH]
    return tuple(Stretch(notes[0].start, notes[-1].end, len(notes)) for notes in own)


def read_score(content: bytes, name: str) -> Score:
    """``name`` is for errors."""
    if documents.is_midi(content):
        score = from_midi.read(content, name)
    else:
        score, _ = from_musicxml.read(documents.musicxml(content, name), name)
    if not score.is_required.any():
        raise InputError(f"{name}: has no notes for the piano")
    if len(score.notes) > MOST_NOTES or len(score.bars) > MOST_BARS:
        raise InputError(f"{name}: has more than {MOST_NOTES:,} notes or {MOST_BARS:,} bars, the limit for a score")
    return score


def align(score: Score, take: Transcription, costs: following.Costs = following.COSTS) -> Sequence[Match]:
    """One match for each stretch that was played without a jump."""
    times = np.array([note.start for note in take.notes])
    keys = np.array([note.midi for note in take.notes])
    return [matching.match(score, played, times, keys) for played in following.follow(score, times, keys, costs)]
