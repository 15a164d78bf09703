"""The key of a piece, and how to spell its notes. Both are places on the line of fifths, where C is 0 and G is 1."""

from collections.abc import Sequence

import numpy as np

from piano_notes.notation.voices import Stem

# How often each pitch class above the tonic occurs (Temperley 2007, from the Kostka-Payne corpus).
_MAJOR = (0.748, 0.060, 0.488, 0.082, 0.670, 0.460, 0.096, 0.715, 0.104, 0.366, 0.057, 0.400)
_MINOR = (0.712, 0.084, 0.474, 0.618, 0.049, 0.460, 0.105, 0.747, 0.404, 0.067, 0.133, 0.330)


def find_key(chords: Sequence[Stem]) -> tuple[int, bool]:
    """The sharps in the signature (negative for flats), and whether the key is minor."""
    if not chords:
        return 0, False
    heard = np.zeros(12)
    for chord in chords:
        np.add.at(heard, np.array(chord.keys) % 12, (chord.end - chord.start) ** 0.5)
    heard = (heard / heard.max()) ** 0.7
    final_bass = min(key for chord in chords if chord.end > chords[-1].start for key in chord.keys) % 12

    def fit(key: tuple[int, bool]) -> float:
        tonic = (7 * key[0] + 9 * key[1]) % 12
        profile = np.roll(_MINOR if key[1] else _MAJOR, tonic)
        profile, centred = profile - profile.mean(), heard - heard.mean()
        likeness = profile @ centred / (np.linalg.norm(profile) * np.linalg.norm(centred) + 1e-9)
        return float(likeness + 0.12 * (tonic == final_bass) - 0.005 * abs(key[0]))

    return max(((sharps, minor) for sharps in range(-6, 7) for minor in (False, True)), key=fit)


def spell(key: int, sharps: int, minor: bool, following: Sequence[int] = ()) -> str:
    """A name such as ``F#4`` or ``B-3``. Outside the scale, a note leans towards the neighbour that follows it."""
    flattest = -3
    if key + 1 in following and key - 1 not in following:
        flattest = -1
    elif key - 1 in following and key + 1 not in following:
        flattest = -3 if minor else -5
    fifths = (7 * key - sharps - flattest) % 12 + sharps + flattest
    fifths += 12 * (fifths < -8) - 12 * (fifths > 13)
    accidentals, letter = divmod(fifths + 1, 7)
    return f"{'FCGDAEB'[letter]}{'#' * accidentals}{'-' * -accidentals}{(key - accidentals) // 12 - 1}"
