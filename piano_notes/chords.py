"""Group notes that were struck together, and name them."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache

from piano_notes.notes import Note
from shared.pitch import OCTAVE, PITCH_CLASSES, note_name

TOGETHER = 0.05  # seconds from a chord's first note to its last

# Semitones above the root. Where a set of notes has two names and neither root is in the bass, the earlier wins.
_QUALITIES = (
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
    # Players often leave out the fifth of a seventh chord.
    ("7", {0, 4, 10}),
    ("m7", {0, 3, 10}),
    ("maj7", {0, 4, 11}),
)
_MINOR_THIRD = 3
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
def _chords_by_pitch_classes() -> dict[frozenset[int], list[tuple[int, str]]]:
    table = defaultdict(list)
    for quality, shape in _QUALITIES:
        for root in range(OCTAVE):
            table[frozenset((root + step) % OCTAVE for step in shape)].append((root, quality))
    return table


def chord_of(keys: Collection[int]) -> tuple[int, str] | None:
    """The pitch class of the root and the symbol's ending, such as (9, "m7"), if the keys make a common chord."""
    matches = _chords_by_pitch_classes().get(frozenset(key % OCTAVE for key in keys), [])
    in_root_position = [(root, quality) for root, quality in matches if root == min(keys) % OCTAVE]
    return next(iter(in_root_position + matches), None)


def chord_name(keys: Iterable[int]) -> str:
    """A symbol such as ``C``, ``Am7`` or ``G/B``, or else the note names, such as ``C4 D4``."""
    keys = sorted(set(keys))
    found = chord_of(keys)
    if not found:
        return " ".join(map(note_name, keys))
    root, quality = found
    is_minor = any((key - root) % OCTAVE == _MINOR_THIRD for key in keys)
    root_name = (_MINOR_ROOTS if is_minor else _MAJOR_ROOTS).get(root, PITCH_CLASSES[root])
    bass = keys[0] % OCTAVE
    if bass == root:
        return root_name + quality
    return f"{root_name}{quality}/{_spell_bass(root_name, root, bass)}"


def _spell_bass(root_name: str, root: int, bass: int) -> str:
    """The bass as a member of its chord: E/G#, but Fm/Ab."""
    letter = (_LETTERS.index(root_name[0]) + _LETTERS_ABOVE_ROOT[(bass - root) % OCTAVE]) % len(_LETTERS)
    accidental = _ACCIDENTALS.get((bass - _NATURALS[letter]) % OCTAVE)
    return PITCH_CLASSES[bass] if accidental is None else _LETTERS[letter] + accidental


def strikes(notes: Iterable[Note]) -> list[list[Note]]:
    """Split notes, given in order of time, into the groups that were struck together, each from its lowest key."""
    groups: list[list[Note]] = []
    for note in notes:
        if groups and round(note.start - groups[-1][0].start, 3) <= TOGETHER:
            groups[-1].append(note)
        else:
            groups.append([note])
    return [sorted(group, key=lambda note: note.midi) for group in groups]


def as_chord(group: list[Note]) -> Chord:
    """One group of `strikes`, with its name."""
    keys = tuple(note.midi for note in group)
    return Chord(min(note.start for note in group), max(note.end for note in group), keys, chord_name(keys))
