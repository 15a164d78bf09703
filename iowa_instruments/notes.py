"""From the timbre model's frames to the notes of a solo line."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

_SHORTEST = 4  # frames of one pitch in a note
_OCTAVE_LEAP = 12  # frames for a leap of an octave without an attack, which is more often a slip of the network
_GAP = 3  # frames without an instrument that a note survives
_COMPANY = 75  # frames


@dataclass(frozen=True)
class Rules:
    """A frame holds an instrument from a probability of ``heard``, and starts a note where ``onset`` is passed.

    Noise now and then looks like a note, so a note is kept only if one near it is clear: its frames' probabilities,
    each raised to the power of 30, add up to ``clear``. ``temperature`` calibrates the confidence.
    """

    heard: float = 0.5
    onset: float = 0.4
    clear: float = 7.0
    temperature: float = 1.25


@dataclass(slots=True)
class Sounded:
    """A stretch of frames, summed up. ``evidence`` is each label's log probability times the frames' ``weight``."""

    start: int
    end: int
    attack: bool
    evidence: np.ndarray
    weight: float
    clarity: float
    keys: Counter[int] = field(default_factory=Counter)

    @property
    def key(self) -> int:
        return self.keys.most_common(1)[0][0]

    def extend(self, other: "Sounded") -> None:
        self.end, self.evidence, self.weight = other.end, self.evidence + other.evidence, self.weight + other.weight
        self.clarity += other.clarity
        self.keys.update(other.keys)


def find(blocks: Iterable[Mapping[str, np.ndarray]], rules: Rules) -> list[Sounded]:
    """Notes in order of time. How the frames are split into blocks does not matter.

    A block holds ``instrument`` (frames, labels + 1 for none), ``pitch`` (frames, 88), ``weight`` and ``onset``.
    """
    notes: list[Sounded] = []
    for run in _joined(_runs(blocks, rules)):
        if notes and not _starts_a_note(run, notes[-1]):
            notes[-1].extend(run)
            continue
        if notes and max(notes[-1].keys.values()) < _SHORTEST:
            notes.pop()
        notes.append(run)
    notes = [note for note in notes if max(note.keys.values()) >= _SHORTEST]
    phrases = [0, *(i for i, (a, b) in enumerate(pairwise(notes), 1) if b.start - a.end > _COMPANY), len(notes)]
    kept = (notes[a:b] for a, b in pairwise(phrases) if any(note.clarity >= rules.clear for note in notes[a:b]))
    return [note for phrase in kept for note in phrase]


def _starts_a_note(run: Sounded, note: Sounded) -> bool:
    if run.start - note.end > _GAP:
        return True
    if note.keys[note.key] < _SHORTEST:
        return False
    needed = _SHORTEST if (run.key - note.key) % 12 else _OCTAVE_LEAP
    return run.attack or (run.key != note.key and run.end - run.start >= needed)


def _runs(blocks: Iterable[Mapping[str, np.ndarray]], rules: Rules) -> Iterator[Sounded]:
    """Within each block, the stretches of one pitch with no attack inside."""
    position, was_onset = 0, False
    for block in blocks:
        # Training drives many weights to nearly zero. As they stand, a frame or two would decide, or none.
        present, weight = 1 - block["instrument"][:, -1], (block["weight"] + 1e-7) ** 0.25
        keys = np.where(present >= rules.heard, block["pitch"].argmax(axis=1), -1)
        onset = block.get("onset", np.zeros(len(keys))) >= rules.onset  # runs of format version 1 have none
        attacks = onset & ~np.append(was_onset, onset[:-1])
        starts = np.flatnonzero((np.diff(keys, prepend=-2) != 0) | attacks)
        logs = np.log(block["instrument"][:, :-1] + 1e-9)
        sums = (np.add.reduceat(x, starts) for x in (logs * weight[:, None], weight, present**30))
        for (start, end), evidence, total, clarity in zip(pairwise([*starts.tolist(), len(keys)]), *sums, strict=True):
            if keys[start] >= 0:
                count = Counter({int(keys[start]): end - start})
                yield Sounded(position + start, position + end, attacks[start], evidence, total, clarity, count)
        position, was_onset = position + len(keys), onset[-1]


def _joined(runs: Iterator[Sounded]) -> Iterator[Sounded]:
    """Mend the runs that the ends of blocks cut."""
    last = next(runs, None)
    for run in runs:
        if last and (run.start, run.key, run.attack) == (last.end, last.key, False):
            last.extend(run)
        elif last:
            yield last
            last = run
    yield from filter(None, [last])
