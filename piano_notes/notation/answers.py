"""What the rhythm network answers: the classes of each of its outputs."""

from enum import IntEnum

import numpy as np

from piano_notes.notation.metre import LENGTHS, METRES, MOST_BEATS, OFFSETS

STRIKES = 192  # that it reads at a time
RIGHT, LEFT = HANDS = range(2)
TEMPI = (20, 400)  # beats a minute
LOG_BEAT_SECONDS = np.linspace(np.log(60 / TEMPI[1]), np.log(60 / TEMPI[0]), 48)
SHARPS = np.arange(-7, 8)  # in a key signature; negative for flats
FIFTHS = np.arange(-15, 20)  # a note's name as its place on the line of fifths: C is 0, G is 1 and F is -1


class Role(IntEnum):
    PLAIN = 0
    TRILLED = 1  # the written note of a trill or a mordent,
    IN_TRILL = 2  # and its other notes
    GRACE = 3
    STRAY = 4  # misheard, or a slip of the finger


class Ending(IntEnum):
    """Where a note's written value ends, beside its hand's next note."""

    BEFORE = 0
    AT = 1
    AFTER = 2


# Each output's number of classes.
BY_STRIKE = {
    "beat": MOST_BEATS,  # of the bar
    "offset": len(OFFSETS),  # within the beat
    "step": len(LENGTHS) + 1,  # from the strike before
    "metre": len(METRES),
    "tempo": len(LOG_BEAT_SECONDS),
    "sharps": len(SHARPS),
    "swing": 2,
}
BY_NOTE = {
    "hand": len(HANDS),
    "role": len(Role),
    "value": len(LENGTHS) + 1,
    "ending": len(Ending),
    "fifths": len(FIFTHS),
}
OUTPUTS = {"by_strike": BY_STRIKE, "by_note": BY_NOTE}
