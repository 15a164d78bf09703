"""From the timbre model's frames to the notes of a solo line."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shared.pitch import LOWEST_KEY

# These were set by hand, and checked on the phrases of players that were left out. Lengths are in frames of 20 ms.
_SHORTEST = 3  # of a note that has an attack
_SHORTEST_SLUR = 5  # of one that is known by its pitch alone
_OCTAVE_LEAP = 14  # likewise an octave or more away, which is more often a slip of the network
_SETTLING = 3  # in which an attack and a change of pitch are the same note's
_GAP = 3  # without an instrument, that a note survives
_REST = 75  # that ends a phrase
_SAME_PITCH = 0.6  # semitones
_ABOUT_AN_OCTAVE = 11.5  # semitones
_CLARITY_POWER = 30  # which leaves little of a frame's probability unless it is nearly 1
_LEAST_PROBABILITY = 1e-9
_LEAST_WEIGHT = 1e-7


@dataclass(frozen=True)
class Rules:
    """How a run's outputs are read. The defaults serve stored runs that state none.

    Attributes:
        heard: The probability from which a frame holds an instrument.
        onset: The probability from which a note starts.
        clear: Noise now and then looks like a note, so a phrase is kept only if one of its notes has this many
            frames that are nearly certain.
        temperature: Divides the log probabilities, to calibrate the confidence.
        weight_power: Evens out the weights of the frames' votes.
    """

    heard: float = 0.5
    onset: float = 0.4
    clear: float = 7.0
    temperature: float = 1.25
    weight_power: float = 0.25

    def __post_init__(self) -> None:
        if self.temperature <= 0:
            raise ValueError("temperature must be above 0")


# Those of new runs, chosen on players that were left out of training.
RULES = Rules(onset=0.5, clear=1.5, temperature=0.68, weight_power=1.0)


@dataclass(frozen=True, slots=True)
class Note:
    start: int  # in frames
    end: int
    pitch: float  # in MIDI semitones
    evidence: np.ndarray  # each label's log probability, as the weighted mean over the frames
    weight: float  # of its frames together
    clarity: float  # how many of its frames are nearly certain to hold an instrument
    accompanied: float  # the probability that a piano plays beside it
    has_cents: bool  # False for a stored run that hears whole semitones alone

    @property
    def frames(self) -> int:
        return self.end - self.start


def find(blocks: Iterable[Mapping[str, np.ndarray]], rules: Rules) -> list[Note]:
    """Notes in order of time, from blocks of the outputs in docs/models/timbre.md, cut anywhere."""
    reduced = [_needed(block, rules) for block in blocks]
    if not reduced:
        return []
    frames = {name: np.concatenate([block[name] for block in reduced]) for name in reduced[0]}
    notes = [_note(frames, start, end) for start, end in _spans(frames, rules) if end - start >= _SHORTEST]
    clear_phrases = (phrase for phrase in _phrases(notes) if max(note.clarity for note in phrase) >= rules.clear)
    return [note for phrase in clear_phrases for note in phrase]


def _needed(block: Mapping[str, np.ndarray], rules: Rules) -> dict[str, np.ndarray]:
    """Stored runs lack the outputs that came after them."""
    absent = np.zeros(len(block["weight"]), np.float32)
    return {
        "logs": np.log(block["instrument"][:, :-1] + _LEAST_PROBABILITY).astype(np.float16),
        "present": 1 - block["instrument"][:, -1],
        "pitch": LOWEST_KEY + block["pitch"].argmax(axis=1) + block.get("cents", absent) / 100,
        "weight": (block["weight"] + _LEAST_WEIGHT) ** rules.weight_power,
        "has_cents": np.full(len(absent), "cents" in block),
        "onset": block.get("onset", absent),
        "accompanied": block.get("accompanied", absent),
    }


def _spans(frames: Mapping[str, np.ndarray], rules: Rules) -> Iterator[tuple[int, int]]:
    """Each note's first frame and the one past its last. Stretches of steady pitch join until one starts a note."""
    heard = frames["present"] >= rules.heard
    is_onset = frames["onset"] >= rules.onset
    attacks = np.diff(is_onset, prepend=False) & is_onset
    moves = np.abs(np.diff(frames["pitch"], prepend=0)) > _SAME_PITCH / 2
    edges = np.flatnonzero(np.diff(heard, prepend=False) | attacks | moves).tolist()

    start = end = -_REST  # of the note so far
    steadiest = 0  # the length of its longest stretch
    pitch = 0.0  # of that stretch
    for first, last in pairwise([*edges, len(heard)]):
        if not heard[first]:
            continue
        own_pitch = float(frames["pitch"][(first + last) // 2])
        leap = abs(own_pitch - pitch)
        shortest = _OCTAVE_LEAP if leap > _ABOUT_AN_OCTAVE else _SHORTEST_SLUR
        is_slurred = leap > _SAME_PITCH and last - first >= shortest and steadiest > _SETTLING
        has_attack = attacks[max(0, first - 1) : first + 1].any() if first > end else attacks[first]
        is_struck = has_attack and first - start > _SETTLING
        if first - end > _GAP or is_struck or is_slurred:
            yield start, end
            start = first
            steadiest = 0
        if last - first > steadiest:
            steadiest = last - first
            pitch = own_pitch
        end = last
    yield start, end


def _note(frames: Mapping[str, np.ndarray], start: int, end: int) -> Note:
    weights = frames["weight"][start:end]
    pitches = frames["pitch"][start:end]
    order = pitches.argsort()
    weighted_median = pitches[order[np.searchsorted(weights[order].cumsum(), weights.sum() / 2)]]
    return Note(
        start,
        end,
        pitch=float(pitches[np.abs(pitches - weighted_median) < _SAME_PITCH].mean()),
        evidence=weights @ frames["logs"][start:end].astype(float) / weights.sum(),
        weight=float(weights.sum()),
        clarity=float((frames["present"][start:end] ** _CLARITY_POWER).sum()),
        accompanied=float(frames["accompanied"][start:end].mean()),
        has_cents=bool(frames["has_cents"][start]),
    )


def _phrases(notes: list[Note]) -> Iterator[list[Note]]:
    rests = [i for i in range(1, len(notes)) if notes[i].start - notes[i - 1].end > _REST]
    return (notes[first:last] for first, last in pairwise([0, *rests, len(notes)]) if last > first)
