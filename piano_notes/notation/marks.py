"""What a score has beside its notes: clefs, dynamics and pedal marks."""

from collections.abc import Sequence

import numpy as np

from piano_notes.notation.answers import LEFT
from piano_notes.notation.paths import changes, steady_path
from piano_notes.notation.rhythm import Rhythm
from piano_notes.notation.voices import Stem
from piano_notes.note_arrays import VELOCITY
from piano_notes.notes import Pedal

TREBLE, BASS = range(2)
_ON_THE_STAFF = np.array([(57, 108), (21, 64)])  # the keys that each clef shows with two ledger lines or fewer
_CLEF_CHANGE_COST = 6.0  # in semitones beyond those, for a bar's mean note
_OTHER_HANDS_CLEF = 0.7  # likewise, for each bar
_DYNAMICS = {"pp": 32, "p": 48, "mf": 68, "f": 86, "ff": 104}  # with their velocities
_DYNAMIC_CHANGE_COST = 24.0  # in velocity, summed over bars
_SHORTEST_LIFT = 0.5  # seconds; a shorter one is a change of pedal
_PEDAL_LAG = 0.15  # seconds after the strike that it belongs to


def clefs(stems: Sequence[Stem], hand: int, bar: int, bars: int) -> dict[int, int]:
    """The clef from each bar in which a staff's changes, and from the first."""
    own = [(stem.start // bar, head.key) for stem in stems if stem.hand == hand for head in stem.heads]
    numbers, keys = np.reshape(own, (-1, 2)).astype(int).T
    beyond = np.maximum(_ON_THE_STAFF[:, 0] - keys[:, None], keys[:, None] - _ON_THE_STAFF[:, 1]).clip(0)
    costs = np.zeros((bars, len(_ON_THE_STAFF)))
    np.add.at(costs, numbers, beyond / np.bincount(numbers)[numbers, None])
    costs[:, TREBLE if hand == LEFT else BASS] += _OTHER_HANDS_CLEF
    return changes(steady_path(-costs, _CLEF_CHANGE_COST))


def dynamics(rhythm: Rhythm) -> dict[int, str]:
    """By place: a mark at the first note of a bar from which the playing is louder or softer for a while."""
    _, first_rows, bar = np.unique(rhythm.places // rhythm.metre.bar, return_index=True, return_inverse=True)
    velocities = np.bincount(bar, rhythm.notes[:, VELOCITY]) / np.bincount(bar)
    levels = steady_path(-np.abs(velocities[:, None] - list(_DYNAMICS.values())), _DYNAMIC_CHANGE_COST)
    return {int(rhythm.places[first_rows[number]]): list(_DYNAMICS)[level] for number, level in changes(levels).items()}


def pedal(rhythm: Rhythm, presses: Sequence[Pedal], last: int) -> dict[int, str]:
    """By place, ``start``, ``change`` or ``stop``: each at the nearest strike, or at the ``last`` place."""
    places = np.unique([*rhythm.places[rhythm.places < last], last])
    times = rhythm.time_of(places)
    middles = (times[1:] + times[:-1]) / 2
    marks: dict[int, str] = {}
    lifted_at = None
    lifted_time = -np.inf
    for press in presses:
        start, end = places[np.searchsorted(middles, (press.start - _PEDAL_LAG, press.end))].tolist()
        if lifted_at is not None and (start <= lifted_at or press.start - lifted_time < _SHORTEST_LIFT):
            start = lifted_at
        if end > start:
            marks[start] = "change" if start == lifted_at else "start"
            marks[end] = "stop"
            lifted_at = end
            lifted_time = press.end
    return marks
