"""Read a score that was saved as MIDI. Its ticks give the places, and its tracks the hands."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from piano_notes.notation import midi_events, ornaments
from piano_notes.notation.answers import LEFT, RIGHT
from piano_notes.notation.metre import Metre
from piano_notes.note_arrays import END, KEY, START
from piano_notes.practice.score import MOST_BARS, Bar, Kind, Score, new_notes
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, MIDDLE_C

_KEYBOARDS = 8  # General MIDI's first programs
_TOGETHER = 0.04  # quarters, within which notes make one chord
_TRILL_GAP = 0.12  # seconds between the notes of a trill that the editor has written out
_TRILL_NOTES = 5
_PLACE, _LENGTH, _TRACK = range(KEY + 1, KEY + 4)  # further columns


def read(content: bytes, name: str) -> Score:
    """``name`` is for errors."""
    events = midi_events.read(content, name)
    notes = _notes(events)
    if not len(notes):
        return Score(new_notes([]), [])
    places = notes[:, _PLACE]
    is_new_chord = np.diff(places, prepend=-np.inf) > _TOGETHER
    places = places[is_new_chord][np.cumsum(is_new_chord) - 1]
    bars = list(_bars(events, places[-1] + _TOGETHER, name))
    bar = np.searchsorted([bar.start for bar in bars], places + _TOGETHER, "right") - 1
    kinds = np.full(len(notes), Kind.PLAIN)
    lengths = notes[:, _LENGTH]
    for trill in ornaments.trills(notes, np.arange(len(notes)), gap=_TRILL_GAP, least=_TRILL_NOTES):
        kinds[trill] = Kind.SMALL
        kinds[trill[0]] = Kind.ORNAMENTED
        lengths[trill[0]] += places[trill[-1]] - places[trill[0]]
    columns = (places, lengths, notes[:, KEY], _hands(notes), bar, kinds, np.zeros(len(notes)))
    return Score(new_notes(list(zip(*columns, strict=True))), bars)


def _notes(events: list[midi_events.Event]) -> np.ndarray:
    """Those of the keyboard instruments, or if there are none, of all but the drums."""
    programs: dict[int, int] = defaultdict(int)
    rows: dict[bool, list[list[float]]] = {True: [], False: []}
    held: dict[tuple[int, int, int], list[float]] = {}
    for event in events:
        if event.kind == midi_events.PROGRAM_CHANGE:
            programs[event.channel] = event.data[0]
        elif event.kind in (midi_events.NOTE_ON, midi_events.NOTE_OFF) and event.channel != midi_events.DRUMS:
            key, velocity = event.data
            earlier = held.pop((event.track, event.channel, key), None)
            if earlier:
                earlier[END] = event.seconds
                earlier[_LENGTH] = event.quarters - earlier[_PLACE]
            if event.kind == midi_events.NOTE_ON and velocity and LOWEST_KEY <= key <= HIGHEST_KEY:
                track = event.track * midi_events.CHANNELS + event.channel
                row = [event.seconds, event.seconds, key, event.quarters, 0, track]
                held[event.track, event.channel, key] = row
                rows[programs[event.channel] < _KEYBOARDS].append(row)
    notes = np.reshape(rows[True] or rows[False], (-1, _TRACK + 1))
    return notes[np.argsort(notes[:, START], kind="stable")]


def _hands(notes: np.ndarray) -> np.ndarray:
    """The left has the lower of the tracks. A single track is split at middle C."""
    _, track = np.unique(notes[:, _TRACK], return_inverse=True)
    heights = np.bincount(track, notes[:, KEY]) / np.bincount(track)
    is_low = heights[track] < heights.mean() if len(heights) > 1 else notes[:, KEY] < MIDDLE_C
    return np.where(is_low, LEFT, RIGHT)


def _bars(events: list[midi_events.Event], last: float, name: str) -> Iterator[Bar]:
    """A first bar that has a shorter time signature of its own is an upbeat, which is bar 0."""
    metres = {0.0: Metre(4, 4)}
    for event in events:
        signature = midi_events.time_signature(event)
        if signature and event.quarters < last:
            metres[event.quarters] = Metre(*signature)
    lengths = {place: float(metre.quarters * metre.beats) for place, metre in metres.items()}
    has_upbeat = lengths.get(lengths[0], 0) > lengths[0]
    number = first_number = 0 if has_upbeat else 1
    for start, end in pairwise([*metres, last]):
        count = math.ceil(round((end - start) / lengths[start], 3))
        if number - first_number + count > MOST_BARS:
            raise InputError(f"{name}: has more than {MOST_BARS:,} bars, the limit for a score")
        for line in start + lengths[start] * np.arange(count):
            yield Bar(number, float(line), float(line) + lengths[start], float(metres[start].quarters))
            number += 1
