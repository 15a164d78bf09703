"""The classes of the thesis's clips: one to three of the seven white keys from middle C."""

from collections.abc import Iterable
from itertools import combinations

from shared.pitch import note_name

WHITE_KEYS = {"C": 60, "D": 62, "E": 64, "F": 65, "G": 67, "A": 69, "B": 71}
CLIP_SECONDS = 7
RATE = 44_100
VELOCITY = 100
_LETTERS = {key: letter for letter, key in WHITE_KEYS.items()}


def class_names(max_notes: int) -> list[str]:
    """``C`` to ``B``, then ``C-D`` and so on: 7 names for one note, 63 for up to three."""
    return ["-".join(letters) for count in range(1, max_notes + 1) for letters in combinations(WHITE_KEYS, count)]


def class_keys(name: str) -> list[int]:
    """As MIDI numbers: ``C-E`` gives 60 and 64."""
    return [WHITE_KEYS[letter] for letter in name.split("-")]


def class_name(keys: Iterable[int]) -> str:
    """The inverse of `class_keys`. Other keys keep their octave, so that they match no class."""
    return "-".join(_LETTERS.get(key) or note_name(key) for key in sorted(set(keys)))
