"""As few tempi as keep a performance on its grid."""

from dataclasses import dataclass

import numpy as np

from piano_notes.notation.metre import TICKS
from piano_notes.notation.rhythm import Rhythm

FINEST_NOTE = 64  # the time before the first bar line is a whole number of these
_FINEST_PER_UNIT = 16  # at most, since a time signature counts only to 255
# Seconds between the beats and the grid.
_STEADY = 0.03  # as a root mean square, within which a whole take has one tempo
_TOLERANCES = (0.004, 0.06)  # at any beat of another take,
_PER_JITTER = 4  # by how much its beats stray from their neighbours
_SHORTEST_OPENING = 4  # beats at the first tempo, so that the short bar before them hardly bends it


@dataclass(frozen=True)
class Grid:
    """The corners of a line from places to seconds. The first is at 0 s, where a file begins."""

    places: np.ndarray
    seconds: np.ndarray

    @property
    def origin(self) -> float:
        return float(self.places[0])


def steady(rhythm: Rhythm) -> Grid:
    """The score's tempo, from the bar line before the first note."""
    tempo = round(rhythm.hints.tempo or rhythm.tempo)
    beats = rhythm.places.max() // TICKS + 1
    return Grid(np.array([0, beats * TICKS]), np.array([0, beats * 60 / tempo]))


def as_played(rhythm: Rhythm) -> Grid:
    anchors, _ = rhythm.anchors
    first = anchors[0] // TICKS
    places = TICKS * np.arange(first, max(-(-anchors[-1] // TICKS), first + _SHORTEST_OPENING) + 1)
    seconds = rhythm.time_of(places)
    line = np.polyval(np.polyfit(places, seconds, 1), places)
    if np.sqrt(np.mean((seconds - line) ** 2)) < _STEADY:
        seconds = line
        corners = [0, len(places) - 1]
    else:
        jitter = np.median(np.abs(np.diff(seconds, 2))) / 2
        corners = _corners(seconds, float(np.clip(_PER_JITTER * jitter, *_TOLERANCES)))
    opening = corners[1]
    while seconds[opening] <= 0:  # which only a guess before the first note can be
        opening += 1
    corners = [corner for corner in sorted({*corners, opening}) if corner >= opening]

    seconds_per_place = (seconds[opening] - seconds[0]) / (places[opening] - places[0])
    finest = 4 / min(FINEST_NOTE, _FINEST_PER_UNIT * rhythm.metre.unit) / float(rhythm.metre.quarters) * TICKS
    origin = finest * round((places[0] - seconds[0] / seconds_per_place) / finest)
    origin = min(origin, places[opening] - finest)
    return Grid(np.append(origin, places[corners]), np.append(0, seconds[corners]))


def _corners(seconds: np.ndarray, tolerance: float) -> list[int]:
    """The beats between which straight lines stay within ``tolerance`` of all (Ramer, Douglas and Peucker)."""
    corners = {0, len(seconds) - 1}
    stretches = [(0, len(seconds) - 1)]
    while stretches:
        first, last = stretches.pop()
        misses = np.abs(seconds[first : last + 1] - np.linspace(seconds[first], seconds[last], last - first + 1))
        if misses.max() > tolerance:
            worst = first + int(misses.argmax())
            corners.add(worst)
            stretches += [(first, worst), (worst, last)]
    return sorted(corners)
