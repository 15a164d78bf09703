"""What the keyboard network should say of a take."""

import math

import numpy as np

from piano_notes.frames import HOP, RATE
from piano_notes.note_arrays import Playing
from piano_notes.notes import MAX_VELOCITY
from shared.pitch import KEYS, LOWEST_KEY

FRAMES = 380  # of a take
ONSET, SOUNDING, VELOCITY, HELD, PEDAL = CHANNELS = range(5)
SHAPE = (FRAMES, KEYS, len(CHANNELS))
FULL = MAX_VELOCITY  # targets are kept as bytes, in which this stands for 1
UNSTRUCK = 0  # the velocity of a note that rings from before the recording
# In frames. The onset is a triangle around the exact time, with a flat top.
_ONSET_FOOT = 1.6
_ONSET_FLANK = 1.2
_LEAST_SOUNDING = 3


def targets(playing: Playing) -> np.ndarray:
    """Bytes of `SHAPE`. The velocity stands wherever its note's onset does, and the pedal at every key."""
    roll = np.zeros(SHAPE, np.uint8)
    notes, pedal = playing.retimed(lambda seconds: seconds * (RATE / HOP))
    for start, end in pedal.tolist():
        roll[_frames(start, end), :, PEDAL] = FULL
    for start, end, key, velocity, release in notes.tolist():
        column = roll[:, int(key) - LOWEST_KEY]
        column[_frames(start, max(end, start + _LEAST_SOUNDING)), SOUNDING] = FULL
        column[_frames(start, max(min(release, end), start + _LEAST_SOUNDING)), HELD] = FULL
        if velocity == UNSTRUCK:
            continue
        for frame in range(max(0, math.ceil(start - _ONSET_FOOT)), min(FRAMES, math.ceil(start + _ONSET_FOOT))):
            height = round(FULL * min(1, (_ONSET_FOOT - abs(frame - start)) / _ONSET_FLANK))
            if height > column[frame, ONSET]:
                column[frame, ONSET] = height
                column[frame, VELOCITY] = round(velocity)
    return roll


def _frames(start: float, end: float) -> slice:
    return slice(max(0, round(start)), max(0, round(end)))
