"""Put each hand's notes on stems, and the stems in two voices at most."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from piano_notes.notation import spelling, values
from piano_notes.notation.answers import HANDS, Role
from piano_notes.notation.rhythm import Rhythm
from piano_notes.note_arrays import KEY

VOICES = 2  # on a staff
_MORDENT_NOTES = 2  # beside the written one


class Head(NamedTuple):
    key: int
    fifths: int
    number: int  # among the take's notes


@dataclass
class Stem:
    """Keys that start and end together. Both are in ticks from the first bar line."""

    start: int
    end: int
    hand: int
    heads: list[Head]
    voice: int = 0
    graces: list[Head] = field(default_factory=list)
    ornament: str | None = None  # as MusicXML names it


def write_out(rhythm: Rhythm) -> list[Stem]:
    """In order of time."""
    starts, ends = values.spans(rhythm)
    keys = rhythm.notes[:, KEY].astype(int)
    sharps = rhythm.sharps[starts // rhythm.metre.bar]
    fifths = spelling.spell(keys, rhythm.reading.log_chances["fifths"], sharps, rhythm.believed_sharps)
    heads = list(map(Head, keys.tolist(), fifths.tolist(), rhythm.reading.order.tolist(), strict=True))
    stems = []
    for hand in HANDS:
        by_start: dict[int, dict[int, tuple[int, Head]]] = defaultdict(dict)  # and by key, so that each stands once
        for row in np.flatnonzero((rhythm.hands == hand) & (rhythm.owners < 0)).tolist():
            by_start[int(starts[row])].setdefault(heads[row].key, (int(ends[row]), heads[row]))
        stems += _voiced([_stems(start, list(by_start[start].values()), hand) for start in sorted(by_start)])
    _decorate(stems, rhythm, heads, starts)
    return sorted(stems, key=lambda stem: (stem.start, stem.hand, stem.voice))


def _stems(start: int, struck: list[tuple[int, Head]], hand: int) -> list[Stem]:
    """One for each length, the higher first. Where there are more lengths than voices, the longest are cut."""
    ends = sorted({end for end, _ in struck})[:VOICES]
    stems = [Stem(start, end, hand, sorted(head for own, head in struck if min(own, ends[-1]) == end)) for end in ends]
    return sorted(stems, key=lambda stem: -stem.heads[-1].key)


def _voiced(chords: list[list[Stem]]) -> list[Stem]:
    """Stems that overlap go into two voices, the higher first. A third cuts short the one that would end soonest."""
    held: list[Stem] = []
    is_alone = True  # whether the one that is held has had no company yet
    for fresh in chords:
        start = fresh[0].start
        held = sorted((stem for stem in held if stem.end > start), key=lambda stem: stem.end)
        while len(held) + len(fresh) > VOICES:
            held.pop(0).end = start
        if held:
            if is_alone:
                held[0].voice = int(held[0].heads[-1].key < fresh[0].heads[-1].key)
            fresh[0].voice = 1 - held[0].voice
        elif len(fresh) == VOICES:
            fresh[1].voice = 1
        held += fresh
        is_alone = len(held) == 1
    return [stem for chord in chords for stem in chord]


def _decorate(stems: list[Stem], rhythm: Rhythm, heads: list[Head], starts: np.ndarray) -> None:
    by_note = {(stem.hand, stem.start, head.key): stem for stem in stems for head in stem.heads}
    trills = defaultdict(list)
    for row in np.flatnonzero(rhythm.owners >= 0).tolist():
        owner = int(rhythm.owners[row])
        if rhythm.roles[row] == Role.GRACE:
            by_note[rhythm.hands[owner], starts[owner], heads[owner].key].graces.append(heads[row])
        else:
            trills[owner].append(heads[row].key)
    for owner, keys in trills.items():
        mordent = "mordent" if min(keys) < heads[owner].key else "inverted-mordent"
        stem = by_note[rhythm.hands[owner], starts[owner], heads[owner].key]
        stem.ornament = mordent if len(keys) == _MORDENT_NOTES else "trill-mark"
