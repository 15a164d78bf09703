"""The notes of a MIDI file, as they would sound on a piano."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from piano_notes.notation import midi_events
from piano_notes.note_arrays import COLUMNS, END, START, playable
from shared.errors import InputError

SHORTEST = 0.001  # seconds: of a note, and between two strikes of a key
_DRUMS = 9  # the channel, counted from 0
_PEDAL_DOWN = 64  # a controller's value
# Controllers.
_SUSTAIN = 64
_ALL_SOUND_OFF = 120
_RESET_CONTROLLERS = 121
_ALL_NOTES_OFF = 123  # those above it imply it

_Place = tuple[int, int]  # a channel and a key


def read_midi(path: Path) -> np.ndarray:
    """The notes of every track and channel but the drums, as in `piano_notes.note_arrays`.

    Each lasts until its key and its channel's sustain pedal are both up, or until the key is struck again.
    """
    try:
        events = midi_events.read(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as MIDI ({getattr(error, 'strerror', error)})") from error
    keyboard = _Keyboard()
    for event in events:
        keyboard.follow(event)
    notes = np.reshape(keyboard.notes, (-1, len(COLUMNS)))
    end_of_file = events[-1].seconds if events else 0
    notes[:, END] = np.maximum(np.minimum(notes[:, END], end_of_file), notes[:, START] + SHORTEST)
    return playable(notes, gap=SHORTEST)


class _Keyboard:
    """Which keys and pedals are down, on every channel."""

    def __init__(self) -> None:
        self.notes: list[list[float]] = []
        self._sounding: dict[_Place, list[float]] = {}
        self._fingers: dict[_Place, int] = defaultdict(int)
        self._pedals: set[int] = set()

    def follow(self, event: midi_events.Event) -> None:
        now, kind, channel, data = event
        if kind == midi_events.NOTE_ON and data[1] and channel != _DRUMS:
            self._strike((channel, data[0]), now, velocity=data[1])
        elif kind in (midi_events.NOTE_ON, midi_events.NOTE_OFF):
            self._release((channel, data[0]), now)
        elif kind == midi_events.CONTROL_CHANGE:
            self._control(channel, now, *data)
        for place in list(self._sounding):
            if not self._fingers[place] and place[0] not in self._pedals:
                self._sounding.pop(place)[END] = now

    def _strike(self, place: _Place, now: float, *, velocity: int) -> None:
        self.notes.append([now, np.inf, place[1], velocity])
        self._sounding[place] = self.notes[-1]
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
