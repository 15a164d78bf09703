"""Group notes that were struck together, and name them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from piano_notes.notes import Note
from shared.pitch import FIFTH, OCTAVE, PITCH_CLASSES, note_name

TOGETHER = 0.05  # seconds from a chord's first note to its last
_ROUNDING = 0.0005

# Semitones above the root. Where a set of notes has two names and neither root is in the bass, the earlier wins.
QUALITIES = (
    ("", {0, 4, 7}),
    ("m", {0, 3, 7}),
    ("7", {0, 4, 7, 10}),
    ("m7", {0, 3, 7, 10}),
    ("maj7", {0, 4, 7, 11}),
    ("dim", {0, 3, 6}),
    ("dim7", {0, 3, 6, 9}),
    ("m7b5", {0, 3, 6, 10}),
    ("aug", {0, 4, 8}),
    ("sus4", {0, 5, 7}),
    ("sus2", {0, 2, 7}),
    ("6", {0, 4, 7, 9}),
    ("m6", {0, 3, 7, 9}),
    ("7sus4", {0, 5, 7, 10}),
    ("mMaj7", {0, 3, 7, 11}),
    ("add9", {0, 2, 4, 7}),
    ("madd9", {0, 2, 3, 7}),
    ("9", {0, 2, 4, 7, 10}),
    ("m9", {0, 2, 3, 7, 10}),
    ("maj9", {0, 2, 4, 7, 11}),
    ("13", {0, 2, 4, 7, 9, 10}),
    ("7b9", {0, 1, 4, 7, 10}),
    ("7#9", {0, 3, 4, 7, 10}),
    ("6/9", {0, 2, 4, 7, 9}),
    # Players often leave out the fifth of a chord with a seventh, and the ninth of a thirteenth.
    ("7", {0, 4, 10}),
    ("m7", {0, 3, 10}),
    ("maj7", {0, 4, 11}),
    ("9", {0, 2, 4, 10}),
    ("m9", {0, 2, 3, 10}),
    ("maj9", {0, 2, 4, 11}),
    ("13", {0, 2, 4, 9, 10}),
    ("13", {0, 4, 7, 9, 10}),
    ("13", {0, 4, 9, 10}),
    ("7b9", {0, 1, 4, 10}),
    ("7#9", {0, 3, 4, 10}),
    ("6/9", {0, 2, 4, 9}),
)
# Other notes would often make these by chance, so they count only over their root.
_ROOT_POSITION_ONLY = ("13", "7b9", "7#9", "6/9")
# Roots that are not spelt as in PITCH_CLASSES, since their usual key is another.
_MAJOR_ROOTS = {1: "Db"}
_MINOR_ROOTS = {8: "G#"}
_LETTERS = "CDEFGAB"
_NATURALS = (0, 2, 4, 5, 7, 9, 11)
_ACCIDENTALS = {0: "", 1: "#", 11: "b"}  # by the semitones above the natural
_LETTERS_ABOVE_ROOT = {2: 1, 3: 2, 4: 2, 5: 3, 6: 4, 7: 4, 8: 4, 9: 5, 10: 6, 11: 6}


@dataclass(frozen=True, slots=True)
class Chord:
    """Two or more notes struck together, from the first start to the last end. ``midi`` runs upwards."""

    start: float
    end: float
    midi: tuple[int, ...]
    name: str


@cache
def _chords_by_pitch_classes() -> dict[frozenset[int], list[tuple[int, str, bool]]]:
    """The root and quality of each, and whether it can be inverted."""
    table = defaultdict(list)
    for quality, shape in QUALITIES:
        is_open_ninth = quality.endswith("9") and FIFTH not in shape
        inverts = quality not in _ROOT_POSITION_ONLY and not is_open_ninth
        for root in range(OCTAVE):
            table[frozenset((root + step) % OCTAVE for step in shape)].append((root, quality, inverts))
    return table


def is_minor(quality: str) -> bool:
    """Whether such a chord has a minor third."""
    return quality.startswith(("m", "dim")) and not quality.startswith("maj")


def chord_of(keys: Collection[int]) -> tuple[int, str] | None:
    """The pitch class of the root and the symbol's ending, such as (9, "m7"), if the keys make a common chord."""
    matches = _chords_by_pitch_classes().get(frozenset(key % OCTAVE for key in keys), [])
    in_root_position = [(root, quality) for root, quality, _ in matches if root == min(keys) % OCTAVE]
    inverted = [(root, quality) for root, quality, inverts in matches if inverts]
    return next(iter(in_root_position + inverted), None)


def chord_name(keys: Iterable[int]) -> str:
    """A symbol such as ``C``, ``Am7`` or ``G/B``, or else the note names, such as ``C4 D4``."""
    keys = sorted(set(keys))
    found = chord_of(keys)
    if not found:
        return " ".join(map(note_name, keys))
    root, quality = found
    root_name = (_MINOR_ROOTS if is_minor(quality) else _MAJOR_ROOTS).get(root, PITCH_CLASSES[root])
    bass = keys[0] % OCTAVE
    if bass == root:
        return root_name + quality
    return f"{root_name}{quality}/{_spell_bass(root_name, root, bass)}"


def _spell_bass(root_name: str, root: int, bass: int) -> str:
    """The bass as a member of its chord: E/G#, but Fm/Ab."""
    letter = (_LETTERS.index(root_name[0]) + _LETTERS_ABOVE_ROOT[(bass - root) % OCTAVE]) % len(_LETTERS)
    accidental = _ACCIDENTALS.get((bass - _NATURALS[letter]) % OCTAVE)
    return PITCH_CLASSES[bass] if accidental is None else _LETTERS[letter] + accidental


def strike_numbers(starts: Iterable[float]) -> np.ndarray:
    """For notes in order of time, the group that each was struck with, counted from 0."""
    numbers = []
    number = -1
    first_start = -np.inf
    for start in starts:
        if start - first_start > TOGETHER + _ROUNDING:
            number += 1
            first_start = start
        numbers.append(number)
    return np.array(numbers, int)


def strikes(notes: Sequence[Note]) -> list[list[Note]]:
    """Split notes, given in order of time, into the groups that were struck together, each from its lowest key."""
    groups = defaultdict(list)
    for number, note in zip(strike_numbers(note.start for note in notes).tolist(), notes, strict=True):
        groups[number].append(note)
    return [sorted(group, key=lambda note: note.midi) for group in groups.values()]


def as_chord(group: list[Note]) -> Chord:
    """One group of `strikes`, with its name."""
    keys = tuple(note.midi for note in group)
    return Chord(min(note.start for note in group), max(note.end for note in group), keys, chord_name(keys))
