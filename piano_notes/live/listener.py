"""Notes as they are played: blocks of samples in, events out."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from piano_notes import pedalling
from piano_notes.frames import STEP
from piano_notes.inference import KEYBOARD, PRETRAINED
from piano_notes.notes import Change, Note, Thresholds, Tracker
from piano_notes.tuning import Retuner
from shared import runtime
from shared.audio.live import LiveInput
from shared.audio.windows import Window
from shared.errors import InputError
from shared.pitch import A4_HERTZ, note_name

_KEPT_MOVES = 10_000  # of the pedal, while nobody asks for them


@dataclass(frozen=True, slots=True)
class Event:
    """A key goes down (``"on"``) or stops sounding (``"off"``), in seconds since the first sample.

    An ``"off"`` has the velocity of its ``"on"``, and as ``release`` the time at which the key came up.
    """

    event: Literal["on", "off"]
    time: float
    midi: int
    velocity: int
    release: float | None = None

    @property
    def name(self) -> str:
        return note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True, slots=True)
class PedalEvent:
    """The sustain pedal goes down or comes up."""

    time: float
    down: bool

    def to_dict(self) -> dict[str, Any]:
        """What ``--json --pedal`` prints."""
        return {"event": "pedal", "time": self.time, "down": self.down}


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
        thresholds = self._network.settings("thresholds", Thresholds)
        self._tracker = Tracker(thresholds)
        self._foot = pedalling.Foot(thresholds)
        self._moves: deque[pedalling.Move] = deque(maxlen=_KEPT_MOVES)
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

    def pedal_events(self) -> list[PedalEvent]:
        """The pedal's moves since this was last called."""
        events = [PedalEvent(self._seconds(move.frame), move.down) for move in self._moves]
        self._moves.clear()
        return events

    def finish(self) -> list[Event]:
        """End the take: the last events, and an ``"off"`` for every key that still sounds."""
        if self._finished:
            return []
        self._finished = True
        last_samples = self._retuner.over([self._input.finish()])
        changes = self._changes(self._windows.over(last_samples))
        self._moves += self._foot.finish()
        return self._events(changes + self._tracker.finish())

    def _changes(self, windows: Iterable[Window]) -> list[Change]:
        changes = []
        for window in windows:
            outputs = {name: value[window.kept] for name, value in self._network.run(window.waveform).items()}
            changes += self._tracker.push(outputs)
            if self._network.gives("pedal"):
                self._moves += self._foot.push(outputs["pedal"])
        return changes

    def _events(self, changes: list[Change]) -> list[Event]:
        events = []
        for down, press in changes:
            if down and (not self._presses or press.is_audible(self._level)):
                self._presses += 1
                self._level += (press.level - self._level) / self._presses
                self._velocities[press.midi] = velocity = press.velocity(self._level)
                events.append(Event("on", self._seconds(press.start), press.midi, velocity))
            elif not down and press.midi in self._velocities:
                release = press.release and self._seconds(press.release)
                events.append(
                    Event("off", self._seconds(press.end), press.midi, self._velocities.pop(press.midi), release)
                )
        return events

    def _seconds(self, frame: float) -> float:
        return round(float(self._retuner.seconds(frame / self._network.frame_rate)), 3)


def as_notes(events: Iterable[Event]) -> list[Note]:
    """The notes that the events complete, in order of time."""
    starts = {}
    notes = []
    for event in events:
        if event.event == "on":
            starts[event.midi] = event.time
        else:
            notes.append(Note(starts.pop(event.midi), event.time, event.midi, event.velocity, event.release))
    return sorted(notes, key=lambda note: (note.start, note.midi))
