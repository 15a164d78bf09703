"""Group notes that were struck together, and name them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from piano_notes.notes import Note
from shared.pitch import PITCH_CLASSES, note_name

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
_BY_CLASSES: dict[frozenset[int], list[tuple[int, str]]] = {}
for _name, _shape in _QUALITIES:
    for _root in range(12):
        _BY_CLASSES.setdefault(frozenset((_root + step) % 12 for step in _shape), []).append((_root, _name))
_LETTERS, _NATURALS = "CDEFGAB", (0, 2, 4, 5, 7, 9, 11)
_LETTERS_ABOVE_ROOT = {2: 1, 3: 2, 4: 2, 5: 3, 6: 4, 7: 4, 8: 4, 9: 5, 10: 6, 11: 6}


@dataclass(frozen=True, slots=True)
class Chord:
    """Two or more notes struck together, from the first start to the last end. ``midi`` runs upwards."""

    start: float
    end: float
    midi: tuple[int, ...]
    name: str


def chord_of(keys: Collection[int]) -> tuple[int, str] | None:
    """The pitch class of the root and the symbol's ending, such as (9, "m7"), if the keys make a common chord."""
    matches = _BY_CLASSES.get(frozenset(key % 12 for key in keys), [])
    return min(matches, key=lambda match: match[0] != min(keys) % 12, default=None)


def chord_name(keys: Iterable[int]) -> str:
    """A symbol such as ``C``, ``Am7`` or ``G/B``, or else the note names, such as ``C4 D4``."""
    keys = sorted(set(keys))
    if not (found := chord_of(keys)):
        return " ".join(map(note_name, keys))
    (root, quality), bass = found, keys[0] % 12
    minor = any((key - root) % 12 == 3 for key in keys)
    spelt = {1: "C#", 8: "G#"}.get(root) if minor else {1: "Db"}.get(root)
    spelt = spelt or PITCH_CLASSES[root]
    return spelt + quality + ("" if root == bass else "/" + _spell_bass(spelt, root, bass))


def _spell_bass(root_name: str, root: int, bass: int) -> str:
    """The bass as a member of its chord: E/G#, but Fm/Ab."""
    letter = (_LETTERS.index(root_name[0]) + _LETTERS_ABOVE_ROOT[(bass - root) % 12]) % 7
    accidental = {0: "", 1: "#", 11: "b"}.get((bass - _NATURALS[letter]) % 12)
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
    keys = tuple(note.midi for note in group)
    return Chord(min(note.start for note in group), max(note.end for note in group), keys, chord_name(keys))
