"""Where each note of a performance falls in its bars and beats, and which hand played it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from piano_notes.notation import bars, ornaments, spelling
from piano_notes.notation.answers import LOG_BEAT_SECONDS, SHARPS, Role
from piano_notes.notation.hints import Hints
from piano_notes.notation.metre import TICKS, Metre
from piano_notes.notation.reading import Reading
from piano_notes.note_arrays import START

_SWING = 0.5  # the network's mean chance, from which the eighths are swung
# Of the logarithm: between the network's tempo and the one that it was told, and between that at a strike and its own.
_TEMPO_DOUBT = 0.1
_TEMPO_LEEWAY = 0.5


@dataclass(frozen=True)
class Rhythm:
    """The arrays have a row for each of ``reading.notes``. Places are in ticks from the bar line before the first."""

    reading: Reading
    hints: Hints
    places: np.ndarray
    hands: np.ndarray
    roles: np.ndarray
    owners: np.ndarray  # see `ornaments.roles`
    swing: bool

    @property
    def notes(self) -> np.ndarray:
        return self.reading.notes

    @property
    def metre(self) -> Metre:
        return self.reading.metre

    @cached_property
    def anchors(self) -> tuple[np.ndarray, np.ndarray]:
        """The places that have written notes, and when each was played. Swung off-beats are left out."""
        is_anchor = self.roles <= Role.TRILLED
        is_on_beat = is_anchor & (self.places % TICKS == 0)
        if self.swing and is_on_beat.any():
            is_anchor = is_on_beat
        places, group, sizes = np.unique(self.places[is_anchor], return_inverse=True, return_counts=True)
        return places, np.bincount(group, self.notes[is_anchor, START]) / sizes

    @cached_property
    def tempo(self) -> float:
        """Beats a minute, in the main."""
        places, times = self.anchors
        if len(places) < 2:
            return 60 / self.reading.beat_seconds
        bar_apart = np.append(np.arange(places[0], places[-1], self.metre.bar), places[-1])
        return float(60 / TICKS / np.median(np.diff(np.interp(bar_apart, places, times)) / np.diff(bar_apart)))

    @cached_property
    def sharps(self) -> np.ndarray:
        """The key signature of each bar in which or before which a note starts."""
        bar_of_note = self.places // self.metre.bar
        count = bar_of_note.max() + 1
        if self.hints.sharps is not None:
            return np.full(count, self.hints.sharps)
        _, first_rows = np.unique(self.reading.strike, return_index=True)
        return spelling.signatures(self.reading.log_chances["sharps"], bar_of_note[first_rows], count)

    @property
    def believed_sharps(self) -> np.ndarray:
        """The network's own key signature at each note."""
        return SHARPS[self.reading.log_chances["sharps"].argmax(axis=1)][self.reading.strike]

    def place_of(self, seconds: np.ndarray) -> np.ndarray:
        places, times = self.anchors
        return _along(seconds, times, places, slope=self.tempo * TICKS / 60)

    def time_of(self, places: np.ndarray) -> np.ndarray:
        return _along(places, *self.anchors, slope=60 / TICKS / self.tempo)


def _along(x: np.ndarray, known: np.ndarray, values: np.ndarray, *, slope: float) -> np.ndarray:
    """`np.interp`, which goes on with ``slope`` beyond what is known."""
    return np.interp(x, known, values) + slope * (x - np.clip(x, known[0], known[-1]))


def estimate(reading: Reading, hints: Hints, search: bars.Search = bars.SEARCH) -> Rhythm:
    chances = reading.log_chances
    hands = chances["hand"].argmax(axis=1)
    roles, owners = ornaments.roles(reading.notes, chances["role"], hands)
    is_written = roles <= Role.TRILLED
    written, group, sizes = np.unique(reading.strike[is_written], return_inverse=True, return_counts=True)
    times = np.bincount(group, reading.notes[is_written, START]) / sizes
    swing = bool(np.exp(chances["swing"][:, 1]).mean() > _SWING) and not reading.metre.compound
    usual = np.log(reading.beat_seconds)
    local = np.exp(chances["tempo"][written]) @ LOG_BEAT_SECONDS
    middle = np.median(local)
    local = middle.clip(usual - _TEMPO_DOUBT, usual + _TEMPO_DOUBT) + (local - middle).clip(
        -_TEMPO_LEEWAY, _TEMPO_LEEWAY
    )
    local = local.astype(np.float32)
    strikes = bars.Strikes(times, local, *(chances[name][written] for name in ("beat", "offset", "step")))
    strike_places = bars.follow(strikes, reading.metre, swing=swing, upbeat=hints.upbeat_ticks, search=search)

    places = strike_places[np.searchsorted((times[1:] + times[:-1]) / 2, reading.notes[:, START])]  # the nearest
    places[is_written] = strike_places[group]
    is_ornament = owners != ornaments.NONE
    places[is_ornament] = places[owners[is_ornament]]
    return Rhythm(reading, hints, places, hands, roles, owners, swing)
