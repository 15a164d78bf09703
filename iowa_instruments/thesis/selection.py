"""Which notes the thesis uses (section 4.1.1), and how they are split (4.1.3)."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

import numpy as np

from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.thesis.experiments import EXAMPLE_PITCH, HIGHEST, LOWEST, SHARES
from shared.data.index import Entry
from shared.errors import InputError


def iowa_notes(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    """For each instrument, one file per pitch, low to high: without vibrato, fortissimo, on the highest string."""
    notes = [entry for entry in entries if entry.corpus == "iowa" and _is_wanted(entry) and ".vib." not in entry.path]
    open_string: dict[str, int] = defaultdict(lambda: HIGHEST)
    for entry in notes:
        open_string[_series(entry)] = min(open_string[_series(entry)], int(entry.midi))

    def preference(entry: Entry) -> tuple[int, bool, int, str]:
        return int(entry.midi), entry.dynamic != "ff", -open_string[_series(entry)], entry.path

    chosen: dict[str, dict[int, Entry]] = {name: {} for name in INSTRUMENTS}
    for entry in sorted(notes, key=preference):
        chosen[entry.label].setdefault(int(entry.midi), entry)
    short = [name for name, pitches in chosen.items() if len(pitches) < len(SHARES)]
    if short:
        raise InputError(
            f"the data folder lacks the Iowa notes of {', '.join(short)}. Run: python -m iowa_instruments download"
        )
    return {name: list(pitches.values()) for name, pitches in chosen.items()}


def other_notes(entries: Iterable[Entry]) -> list[Entry]:
    """Other players' notes of the 14 instruments, from ``instruments/``, within the thesis's range."""
    notes = [entry for entry in entries if entry.path.startswith("instruments/") and _is_wanted(entry)]
    return sorted(notes, key=lambda entry: (entry.label, int(entry.midi), entry.path))


def split(notes: dict[str, list[Entry]], *, seed: int, limit: int | None = None) -> dict[str, list[Entry]]:
    """Deal each instrument's notes, or ``limit`` of them, 40/10/50. Every part gets at least one."""
    rng = np.random.default_rng(seed)
    parts: dict[str, list[Entry]] = {name: [] for name in SHARES}
    for entries in notes.values():
        order = _dealing_order(rng, entries, limit)
        sizes = [max(1, round(len(order) * SHARES[name])) for name in ("train", "validation")]
        for name, dealt in zip(SHARES, np.split(order, np.cumsum(sizes)), strict=True):
            parts[name] += [entries[index] for index in sorted(dealt)]
    return parts


def _dealing_order(rng: np.random.Generator, entries: list[Entry], limit: int | None) -> np.ndarray:
    """The notes' numbers, shuffled. A limit keeps the note that is nearest to the figures' example, so it is there."""
    order = rng.permutation(len(entries))
    if limit is None:
        return order
    example = np.argmin([abs(int(entry.midi) - EXAMPLE_PITCH) for entry in entries])
    return rng.permutation([example, *order[order != example][: limit - 1]])


def _is_wanted(entry: Entry) -> bool:
    return entry.kind == "note" and entry.label in INSTRUMENTS and LOWEST <= int(entry.midi) <= HIGHEST


def _series(entry: Entry) -> str:
    """A file's name up to its note, such as ``Violin.arco.ff.sulA``."""
    return PurePosixPath(entry.path).stem.rpartition(".")[0]
