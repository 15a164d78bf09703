"""From the keyboard model's frames to the presses of the sustain pedal, and the notes' ends under it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from piano_notes.note_arrays import END, START, TIMES, Playing, as_array
from piano_notes.notes import Note, Pedal, Thresholds

# In seconds.
_DAMPING = 0.2  # within which a note's end is put down to the pedal's coming up
_LATE_PRESS = 0.1  # a press so soon before a note's end has not caught it
_MARGIN = 0.005  # between a key's move and the pedal's, which a MIDI file's ticks must keep in order
_SHORTEST_PRESS = 0.2
_SHORTEST_HOLD = 0.02


class Move(NamedTuple):
    down: bool
    frame: int


class Foot:
    """Follows the pedal through a stream of frames."""

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        self._position = 0
        self._down = False
        self._risen = 0  # the frame from which the chance has not been low

    def push(self, chances: np.ndarray) -> list[Move]:
        """Take the next frames' chances that the pedal is down. Once a press is sure, it counts from where it rose."""
        moves = []
        for frame, chance in enumerate(chances.tolist(), self._position):
            if chance < self._thresholds.pedal_up:
                if self._down:
                    moves.append(Move(False, frame))
                self._down = False
                self._risen = frame + 1
            elif chance >= self._thresholds.pedal_down and not self._down:
                moves.append(Move(True, self._risen))
                self._down = True
        self._position += len(chances)
        return moves

    def finish(self) -> list[Move]:
        return [Move(False, self._position)] if self._down else []


def presses(times: Sequence[float]) -> tuple[Pedal, ...]:
    """From the seconds at which the pedal goes down and up in turn. The briefest are mostly a room's echo."""
    spans = zip(times[::2], times[1::2], strict=False)
    return tuple(Pedal(round(start, 3), round(end, 3)) for start, end in spans if end - start >= _SHORTEST_PRESS)


def under(pedal: Sequence[Pedal], notes: Sequence[Note]) -> list[Note]:
    """Make the releases and ends agree with the pedal, so that a MIDI file of releases and pedal gives these ends.

    The network hears better when a note stops than when its key came up, so the end decides where the pedal is up.
    """
    spans = np.reshape([(press.start, press.end) for press in pedal], (-1, len(TIMES)))
    held = as_array(notes)
    starts, ends = held[:, TIMES].T
    releases = np.array([note.release or note.end for note in notes])
    before = np.vstack([(-np.inf, -np.inf), spans])  # a row for a time before any press

    next_press = np.searchsorted(spans[:, START], ends - _LATE_PRESS)
    pressed, lifted = before[next_press].T
    is_pedalled = (lifted > ends - _DAMPING) & (releases < lifted)
    next_pressed = np.append(spans[:, START], np.inf)[next_press]
    caught = np.clip(releases, pressed + _MARGIN, lifted - _MARGIN)
    held[:, END] = np.where(is_pedalled, caught, np.minimum(ends, next_pressed - _MARGIN))
    held[:, END] = np.maximum(held[:, END], starts + _SHORTEST_HOLD).round(3)

    sounding = Playing.of(held, spans).notes[:, END].tolist()
    next_strikes: dict[int, float] = {}
    agreed = []
    for note, release, end in reversed(list(zip(notes, held[:, END].tolist(), sounding, strict=True))):
        limit = next_strikes.get(note.midi, np.inf)
        agreed.append(replace(note, end=min(end, limit), release=min(release, limit)))
        next_strikes[note.midi] = note.start
    return agreed[::-1]
