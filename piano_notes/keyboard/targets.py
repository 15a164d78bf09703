"""What the keyboard network should say of a take."""

import math

import numpy as np

from piano_notes.frames import HOP, RATE
from piano_notes.notes import MAX_VELOCITY
from shared.pitch import KEYS, LOWEST_KEY

FRAMES = 380  # of a take
ONSET, SOUNDING, VELOCITY = CHANNELS = range(3)
SHAPE = (FRAMES, KEYS, len(CHANNELS))
FULL = MAX_VELOCITY  # targets are kept as bytes, in which this stands for 1
# In frames. The onset is a triangle around the exact time, with a flat top.
_ONSET_FOOT = 1.6
_ONSET_FLANK = 1.2
_LEAST_SOUNDING = 3


def targets(notes: np.ndarray) -> np.ndarray:
    """From notes (notes, 4) to bytes of `SHAPE`. The velocity stands wherever its note's onset does."""
    roll = np.zeros(SHAPE, np.uint8)
    for start_seconds, end_seconds, key, velocity in notes.tolist():
        start = start_seconds * (RATE / HOP)
        end = max(end_seconds * (RATE / HOP), start + _LEAST_SOUNDING)
        column = roll[:, int(key) - LOWEST_KEY]
        column[max(0, round(start)) : max(0, round(end)), SOUNDING] = FULL
        for frame in range(max(0, math.ceil(start - _ONSET_FOOT)), min(FRAMES, math.ceil(start + _ONSET_FOOT))):
            height = round(FULL * min(1, (_ONSET_FOOT - abs(frame - start)) / _ONSET_FLANK))
            if height > column[frame, ONSET]:
                column[frame, ONSET] = height
                column[frame, VELOCITY] = round(velocity)
    return roll
