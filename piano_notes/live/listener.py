"""Notes as they are played: blocks of samples in, events out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from piano_notes.frames import STEP
from piano_notes.inference import KEYBOARD, PRETRAINED
from piano_notes.notes import Change, Note, Thresholds, Tracker
from piano_notes.tuning import Retuner
from shared import runtime
from shared.audio.live import LiveInput
from shared.audio.windows import Window
from shared.errors import InputError
from shared.pitch import A4_HERTZ, note_name


@dataclass(frozen=True, slots=True)
class Event:
    """A key goes down (``"on"``) or stops sounding (``"off"``), in seconds since the first sample.

    An ``"off"`` has the velocity of its ``"on"``.
    """

    event: Literal["on", "off"]
    time: float
    midi: int
    velocity: int

    @property
    def name(self) -> str:
        return note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {"event": self.event, "time": self.time, "midi": self.midi, "velocity": self.velocity}


class Listener:
    """Follows one take. The sizes of the blocks do not change the events, and memory does not grow.

    Args:
        sample_rate: The blocks' rate in Hz.
        model: A run folder from ``train keyboard``, in place of the shipped model.
        a4: The piano's pitch in Hz, if it is over a quarter tone from 440. Its exact tuning is followed.
    """

    def __init__(self, sample_rate: int, *, model: str | os.PathLike[str] | None = None, a4: float = A4_HERTZ) -> None:
        self._network = runtime.load(PRETRAINED if model is None else model, kinds=KEYBOARD, live=True)
        self._input = LiveInput(sample_rate, rate=self._network.rate)
        self._retuner = Retuner(self._network.rate, a4=a4, lookahead=0)
        self._windows = self._network.windows(least=STEP, most=runtime.BLOCK_FRAMES)
        self._tracker = Tracker(self._network.settings("thresholds", Thresholds))
        self._velocities: dict[int, int] = {}
        self._presses = 0
        self._level = 0.0  # their mean, in dBFS
        self._finished = False

    @property
    def tuning(self) -> int | None:
        """The piano's, in cents above A4 = 440 Hz. None until there have been enough notes to tell."""
        return self._retuner.tuning

    def push(self, samples: np.ndarray) -> list[Event]:
        """The events that the next samples settle. They are floats or integers, (samples,) or (samples, channels)."""
        if self._finished:
            raise InputError("this Listener has finished its take. Make a new one")
        samples = self._retuner.push(self._input.push(samples))
        return self._events(self._changes(self._windows.push(samples)))

    def finish(self) -> list[Event]:
        """End the take: the last events, and an ``"off"`` for every key that still sounds."""
        if self._finished:
            return []
        self._finished = True
        last_samples = self._retuner.over([self._input.finish()])
        changes = self._changes(self._windows.over(last_samples))
        return self._events(changes + self._tracker.finish())

    def _changes(self, windows: Iterable[Window]) -> list[Change]:
        changes = []
        for window in windows:
            outputs = self._network.run(window.waveform)
            changes += self._tracker.push({name: value[window.kept] for name, value in outputs.items()})
        return changes

    def _events(self, changes: list[Change]) -> list[Event]:
        events = []
        for down, press in changes:
            if down:
                self._presses += 1
                self._level += (press.level - self._level) / self._presses
                self._velocities[press.midi] = press.velocity(self._level)
            frame = press.start if down else press.end
            time = round(float(self._retuner.seconds(frame / self._network.frame_rate)), 3)
            events.append(Event("on" if down else "off", time, press.midi, self._velocities[press.midi]))
        return events


def as_notes(events: Iterable[Event]) -> list[Note]:
    """The notes that the events complete, in order of time."""
    starts = {}
    notes = []
    for event in events:
        if event.event == "on":
            starts[event.midi] = event.time
        else:
            notes.append(Note(starts.pop(event.midi), event.time, event.midi, event.velocity))
    return sorted(notes, key=lambda note: (note.start, note.midi))
