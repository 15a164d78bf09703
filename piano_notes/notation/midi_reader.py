"""The notes of a MIDI file, as they would sound on a piano."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from piano_notes.notation import midi_events
from piano_notes.note_arrays import END, RELEASE, START, Playing, playable
from piano_notes.notes import Note, Pedal
from shared.errors import InputError

SHORTEST = 0.001  # seconds: of a note, and between two strikes of a key
_PEDAL_DOWN = 64  # a controller's value
# Controllers.
_SUSTAIN = 64
_ALL_SOUND_OFF = 120
_RESET_CONTROLLERS = 121
_ALL_NOTES_OFF = 123  # those above it imply it

_Place = tuple[int, int]  # a channel and a key


class Performance(NamedTuple):
    notes: tuple[Note, ...]
    pedal: tuple[Pedal, ...]  # while that of any channel is down
    duration: float


def read_midi(path: Path) -> np.ndarray:
    """The notes of every track and channel but the drums, as in `piano_notes.note_arrays`.

    Each lasts until its key and its channel's sustain pedal are both up, or until the key is struck again.
    """
    return read_playing(path).notes[:, :RELEASE]


def read_playing(path: Path) -> Playing:
    """Those notes with their releases, and the pedal."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read as MIDI ({error.strerror})") from error
    keyboard = _played(content, str(path))
    return Playing(keyboard.sounded(), keyboard.pedalled())


def performance(content: bytes, name: str) -> Performance:
    """The notes of `read_midi` with their releases, and the pedal, to the millisecond. ``name`` is for errors."""
    keyboard = _played(content, name)
    notes = [
        Note(start, end, int(key), int(velocity), release)
        for start, end, key, velocity, release in keyboard.sounded().round(3).tolist()
    ]
    notes.sort(key=lambda note: (note.start, note.midi))
    pedal = [Pedal(start, end) for start, end in keyboard.pedalled().round(3).tolist() if end > start]
    return Performance(tuple(notes), tuple(pedal), round(keyboard.now, 3))


def _played(content: bytes, name: str) -> _Keyboard:
    keyboard = _Keyboard()
    for event in midi_events.read(content, name):
        keyboard.follow(event)
    return keyboard


class _Keyboard:
    """Which keys and pedals are down, on every channel."""

    def __init__(self) -> None:
        self.now = 0.0
        self.notes: list[list[float]] = []
        self.presses: list[list[float]] = []  # of the pedal
        self._sounding: dict[_Place, list[float]] = {}
        self._held: dict[_Place, list[float]] = {}
        self._fingers: dict[_Place, int] = defaultdict(int)
        self._pedals: set[int] = set()

    def sounded(self) -> np.ndarray:
        """The notes so far, each with its release."""
        notes = np.reshape(self.notes, (-1, RELEASE + 1))
        notes[:, END] = np.maximum(np.minimum(notes[:, END], self.now), notes[:, START] + SHORTEST)
        notes = playable(notes, gap=SHORTEST)
        notes[:, RELEASE] = np.minimum(np.maximum(notes[:, RELEASE], notes[:, START] + SHORTEST), notes[:, END])
        return notes

    def pedalled(self) -> np.ndarray:
        """The start and end of each press so far."""
        return np.minimum(np.reshape(self.presses, (-1, 2)), self.now)

    def follow(self, event: midi_events.Event) -> None:
        now, kind, channel, data, _, _ = event
        self.now = now
        was_pedalled = bool(self._pedals)
        if kind == midi_events.NOTE_ON and data[1] and channel != midi_events.DRUMS:
            self._strike((channel, data[0]), now, velocity=data[1])
        elif kind in (midi_events.NOTE_ON, midi_events.NOTE_OFF):
            self._release((channel, data[0]), now)
        elif kind == midi_events.CONTROL_CHANGE:
            self._control(channel, now, *data)
        if self._pedals and not was_pedalled:
            self.presses.append([now, np.inf])
        elif was_pedalled and not self._pedals:
            self.presses[-1][END] = now
        for place in [place for place in self._held if not self._fingers[place]]:
            self._held.pop(place)[RELEASE] = now
        if kind == midi_events.CONTROL_CHANGE or channel not in self._pedals:
            for place in [place for place in self._sounding if place not in self._held]:
                if place[0] not in self._pedals:
                    self._sounding.pop(place)[END] = now

    def _strike(self, place: _Place, now: float, *, velocity: int) -> None:
        self.notes.append([now, np.inf, place[1], velocity, np.inf])
        self._sounding[place] = self._held[place] = self.notes[-1]
        self._fingers[place] += 1

    def _release(self, place: _Place, now: float) -> None:
        # A release may be written just after the key's next strike, which it then leaves alone.
        is_of_the_strike_before = self._fingers[place] > 1 and self._sounding[place][START] == now
        self._fingers[place] = 1 if is_of_the_strike_before else 0

    def _control(self, channel: int, now: float, controller: int, value: int) -> None:
        if controller == _SUSTAIN and value >= _PEDAL_DOWN:
            self._pedals.add(channel)
        elif controller in (_SUSTAIN, _RESET_CONTROLLERS):
            self._pedals.discard(channel)
        elif controller == _ALL_SOUND_OFF or controller >= _ALL_NOTES_OFF:
            for place in [place for place in self._sounding if place[0] == channel]:
                self._fingers[place] = 0
                if controller == _ALL_SOUND_OFF:  # whatever the pedal does
                    self._sounding.pop(place)[END] = now
