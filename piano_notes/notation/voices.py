"""From a performance in bars and beats to written notes: which hand, which voice, and how long."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from piano_notes.notation.rhythm import TICKS, Rhythm

RIGHT, LEFT = 0, 1
_HOME = (70.0, 50.0)  # the key about which each hand usually plays
_BEAM = 12  # ways of sharing the notes so far that are kept
_SAME_END = 0.09  # seconds


@dataclass
class Stem:
    """Keys on one stem. ``start`` and ``end`` are in ticks from the first bar line."""

    start: int
    end: int
    keys: list[int]
    hand: int
    voice: int = 0


def write_out(rhythm: Rhythm) -> list[Stem]:
    """In order of time. A hand has two voices at most."""
    struck: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)  # place, key: start and end in seconds
    for place, group in zip(rhythm.places.tolist(), rhythm.groups, strict=True):
        struck[place].update({note.midi: (note.start, note.end) for note in group})
    hands: tuple[list[tuple[int, int, float]], ...] = ([], [])
    for (place, notes), split in zip(struck.items(), _splits(list(struck.values())), strict=True):
        for rank, key in enumerate(sorted(notes)):
            hands[LEFT if rank < split else RIGHT].append((place, key, notes[key][1]))
    written = [chord for hand, notes in enumerate(hands) if notes for chord in _voiced(_values(notes, rhythm), hand)]
    return sorted(written, key=lambda chord: (chord.start, chord.hand, chord.voice))


def _splits(chords: list[dict[int, tuple[float, float]]]) -> list[int]:
    """How many of each chord's lowest keys the left hand takes: the least stretching and jumping overall."""
    # Cost, each hand's position, what it holds (key, until), and the choices as a linked list.
    beam: list[tuple[float, tuple[float, ...], tuple[tuple[tuple[int, float], ...], ...], tuple]] = [
        (0, _HOME, ((), ()), ())
    ]
    for notes in chords:
        keys, now, options = sorted(notes), min(start for start, _ in notes.values()), []
        for cost, positions, holding, choices in beam:
            for split in range(len(keys) + 1):
                total, moved, held = cost, list(positions), list(holding)
                for hand, taken in ((RIGHT, keys[split:]), (LEFT, keys[:split])):
                    if taken:
                        busy = [key for key, until in holding[hand] if until > now + 0.2]
                        centre, reach = sum(taken) / len(taken), max(taken + busy) - min(taken + busy)
                        total += 0.12 * abs(centre - positions[hand]) + 0.35 * len(taken) ** 2 + 1.3 * bool(busy)
                        total += 1.5 * max(0, taken[-1] - taken[0] - 12) + 0.15 * max(0, min(reach, 24) - 9)
                        total += sum(max(0, 0.22 * (59 - key) if hand == RIGHT else 0.1 * (key - 62)) for key in taken)
                        moved[hand] = 0.35 * positions[hand] + 0.65 * centre
                        held[hand] = tuple((key, notes[key][1]) for key in taken)
                total += 0.15 * max(0, moved[LEFT] + 5 - moved[RIGHT])
                options.append((total, tuple(moved), tuple(held), (split, choices)))
        beam = sorted(options, key=lambda option: option[0])[:_BEAM]
    splits, choices = [], beam[0][3]
    while choices:
        split, choices = choices
        splits.append(split)
    return splits[::-1]


def _values(notes: list[tuple[int, int, float]], rhythm: Rhythm) -> list[tuple[int, int, int]]:
    """One hand's (start, end, key). A note lasts until the hand's next, unless it is clearly held on or let go."""
    starts, keys, seconds = (np.array(column) for column in zip(*notes, strict=True))
    onsets, ends = np.unique(starts), rhythm.place_of(seconds)
    bar, half_beat = rhythm.metre.beats * TICKS, TICKS // (3 if rhythm.metre.compound else 2)
    values, upbeat = [], -rhythm.places[0] % bar  # which the last bar may leave out
    for i, (start, key, end) in enumerate(zip(starts.tolist(), keys.tolist(), ends.tolist(), strict=True)):
        later = onsets[np.searchsorted(onsets, start, "right") :][:32].tolist()
        near = slice(max(0, i - 24), i + 25)
        if len(set(starts[near][np.abs(seconds[near] - seconds[i]) < _SAME_END])) > 2:  # the pedal ended them all
            end = min(end, later[0]) if later else end
        slack = TICKS * rhythm.tempo / 60 * 0.1
        previous = start
        for onset in [*later, start + 10**6]:
            if end <= onset + max(slack, 0.35 * min(onset - previous, TICKS)):
                break
            previous = onset
        # Players let go early, so a short gap is no rest. After a longer one the note ends on the next beat.
        if (onset - start > TICKS and end - start < 0.62 * (onset - start)) or onset - end > 1.3 * TICKS:
            grid = half_beat if start % TICKS and end - start < 0.75 * half_beat else TICKS
            rounded = int(np.ceil((start + (end - start) * 1.08 - 0.2 * grid) / grid)) * grid
            onset = min(onset, max(rounded, (start // grid + 1) * grid))
            if onset > onsets[-1] and onset - start > TICKS:  # the last chord fills its bar, and rings no further
                full = max(round(onset / bar), onsets[-1] // bar + 1) * bar
                onset = onset if onset == full - upbeat else full
        values.append((start, int(onset), key))
    # A key that is let go before the rest of its chord, while nothing else happens, is written with the chord.
    lengths, struck = defaultdict(set), set(onsets.tolist())
    for start, end, _ in values:
        lengths[start].add(end)
    return [
        (start, min((e for e in lengths[start] if e >= end and e in struck), default=max(lengths[start])), key)
        for start, end, key in values
    ]


def _voiced(values: list[tuple[int, int, int]], hand: int) -> list[Stem]:
    """Put keys of one length on one stem, and notes that overlap in two voices, the higher first."""
    by_start: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for start, end, key in values:
        by_start[start][end].append(key)
    written: list[Stem] = []
    for start, by_end in by_start.items():
        chords = [Stem(start, end, keys, hand) for end, keys in sorted(by_end.items())]
        for extra in chords[2:]:
            chords[1].keys += extra.keys
        chords = sorted(chords[:2], key=lambda chord: -max(chord.keys))
        held = [chord for chord in written[-40:] if chord.end > start]
        for chord in sorted(held, key=lambda chord: chord.end)[: max(0, len(held) + len(chords) - 2)]:
            chord.end = start
        held = [chord for chord in held if chord.end > start]
        if held:
            if held[0] is written[-1] and not any(other.end > held[0].start for other in written[-40:-1]):
                held[0].voice = int(max(held[0].keys) < max(chords[0].keys))  # it was alone until now
            chords[0].voice = 1 - held[0].voice
        elif len(chords) == 2:
            chords[1].voice = 1
        written += chords
    return written
