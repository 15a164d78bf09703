"""The chord in force, also where it is broken or lies under a tune.

Each bar is cut at beats into the stretches that are best explained by one chord each.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from piano_notes.chords import QUALITIES, chord_of, is_minor
from piano_notes.notation import spelling
from piano_notes.notation.answers import LEFT, Role
from piano_notes.notation.metre import TICKS
from piano_notes.notation.rhythm import Rhythm
from piano_notes.note_arrays import END, KEY, START
from shared.pitch import FIFTH, HIGHEST_KEY, MIDDLE_C, OCTAVE


@dataclass(frozen=True)
class Weights:
    """Chosen on the choosing half of benchmarks/harmony.py. Fits and costs are for one beat, but those of a cut."""

    longest: float = 4.0  # beats for which a note counts
    strike: float = 0.3  # what a strike adds to the beats that it sounds for
    per_octave: float = 0.7  # of the weight, for each octave above middle C
    left_hand: float = 1.3
    compression: float = 0.7  # the power of a pitch class's share
    outside: float = 1.0  # the cost of the share that is not in the chord
    faint: float = 0.08  # the share below which a chord's note is missing,
    missing: float = 0.2  # and the cost of that
    bass_root: float = 0.3
    bass_outside: float = 0.2
    foreign: float = 0.1  # for each of a chord's notes that the key signature lacks
    seventh: float = 0.1
    suspended: float = 0.2
    rare: float = 0.2
    cut_in_bar: float = 0.35
    cut_at_middle: float = 0.15
    no_chord: float = -0.45


WEIGHTS = Weights()
_FAMILIES = {
    "": None,
    "m": None,
    "7": "seventh",
    "m7": "seventh",
    "maj7": "seventh",
    "sus4": "suspended",
    "sus2": "suspended",
    "dim": "rare",
    "dim7": "rare",
    "m7b5": "rare",
    "aug": "rare",
}
_SHAPES = dict(reversed(QUALITIES))  # each with all its notes
_CANDIDATES = [(root, quality) for quality in _FAMILIES for root in range(OCTAVE)]
_MEMBERS = np.array([[(pc - root) % OCTAVE in _SHAPES[name] for pc in range(OCTAVE)] for root, name in _CANDIDATES])
_ROOTS = np.array([root for root, _ in _CANDIDATES])
_NO_CHORD = -1
_LEAST_PITCH_CLASSES = 2
_WHITE_KEYS = np.array([0, 2, 4, 5, 7, 9, 11])
_USUAL_ROOTS = (0, 3)  # the fifths from the signature to the middle of a key's major roots, and of its minor ones
_PLAINEST_NAMES = (-6, 10)  # Gb to A#
_FULL_VOICING = 0.9  # the share of a stretch's weight in one strike's pitch classes, from which that names it
_SOUNDING = 0.15  # beats, from which a note that rings into a beat counts there


@dataclass(frozen=True, slots=True)
class Harmony:
    """A chord symbol such as ``Am7`` or ``G/B``, and the seconds for which it holds."""

    start: float
    end: float
    name: str


class Change(NamedTuple):
    """A chord in the score's terms: places in ticks, and the root and the bass on the line of fifths."""

    start: int
    end: int
    root: int
    quality: str
    bass: int

    @property
    def name(self) -> str:
        return _letter(self.root) + self.quality + (f"/{_letter(self.bass)}" if self.bass != self.root else "")


def _letter(fifths: int) -> str:
    letter, alteration, _ = spelling.pitch(0, fifths)
    return letter + "#" * alteration + "b" * -alteration


def in_seconds(rhythm: Rhythm, found: list[Change]) -> tuple[Harmony, ...]:
    times = rhythm.time_of(np.reshape([(change.start, change.end) for change in found], (-1, 2)))
    times = times.clip(rhythm.notes[:, START].min(), rhythm.notes[:, END].max()).round(3).tolist()
    named = [Harmony(start, end, change.name) for change, (start, end) in zip(found, times, strict=True)]
    return tuple(harmony for harmony in named if harmony.end > harmony.start)


def find_changes(rhythm: Rhythm, weights: Weights = WEIGHTS) -> list[Change]:
    """In order of time. Silence, a single note and a bare scale have none."""
    beats = _Beats(rhythm, weights)
    found: list[Change] = []
    for first, last, candidate in _stretches(beats, weights):
        if name := beats.name(first, last, candidate):
            change = Change(first * TICKS, last * TICKS, *name)
            if found and (found[-1].end, found[-1].name) == (change.start, change.name):
                change = change._replace(start=found.pop().start)
            found.append(change)
    return found


class _Beats:
    """What sounds in each beat of the bars that have any sound: ``chroma`` (bars, beats, 12) and the ``bass`` key."""

    def __init__(self, rhythm: Rhythm, weights: Weights) -> None:
        self.rhythm = rhythm
        self.per_bar = rhythm.metre.beats
        self.keys = rhythm.notes[:, KEY].astype(int)
        starts = rhythm.places / TICKS
        ends = rhythm.place_of(rhythm.notes[:, END]) / TICKS
        ends = ends.clip(starts + 2 * _SOUNDING, starts + weights.longest)
        strength = weights.per_octave ** ((self.keys - MIDDLE_C) / OCTAVE).clip(0)
        strength *= np.where(rhythm.hands == LEFT, weights.left_hand, 1) * (rhythm.roles <= Role.TRILLED)
        beats = starts.astype(int)[:, None] + np.arange(int(weights.longest) + 1)
        overlaps = np.minimum(ends[:, None], beats + 1) - np.maximum(starts[:, None], beats)
        overlaps[:, 0] += weights.strike
        rows, later = np.nonzero((overlaps > _SOUNDING) & (strength[:, None] > 0))
        self.bars, bar = np.unique(beats[rows, later] // self.per_bar, return_inverse=True)
        beat = beats[rows, later] % self.per_bar
        self.chroma = np.zeros((len(self.bars), self.per_bar, OCTAVE))
        np.add.at(self.chroma, (bar, beat, self.keys[rows] % OCTAVE), overlaps[rows, later] * strength[rows])
        self.bass = np.full(self.chroma.shape[:2], HIGHEST_KEY + 1)
        np.minimum.at(self.bass, (bar, beat), self.keys[rows])
        self.sharps = rhythm.sharps.take(self.bars, mode="clip")
        self._by_place = np.argsort(rhythm.places, kind="stable")
        self._places = rhythm.places[self._by_place]

    def name(self, first: int, last: int, candidate: int) -> tuple[int, str, int] | None:
        """The root, quality and bass of those beats. A struck chord that holds nearly all their sound gives its own."""
        bar = np.searchsorted(self.bars, first // self.per_bar)
        own = slice(first % self.per_bar, first % self.per_bar + last - first)
        chroma = self.chroma[bar, own].sum(axis=0)
        bass = int(self.bass[bar, own].min())
        chord = None if candidate == _NO_CHORD else _CANDIDATES[candidate]
        rows = self._by_place[slice(*np.searchsorted(self._places, (first * TICKS, last * TICKS)))]
        if len(rows):
            places = self.rhythm.places[rows] - first * TICKS
            struck = rows[places == np.bincount(places).argmax()]
            voicing = [bass, *self.keys[struck].tolist()]
            if chroma[list({key % OCTAVE for key in voicing})].sum() > _FULL_VOICING * chroma.sum():
                chord = chord_of(voicing) or chord
        if chord is None:
            return None
        root, quality = chord
        root_name = _plain_name(root, self.sharps[bar] + _USUAL_ROOTS[is_minor(quality)])
        if (bass - root) % OCTAVE not in _SHAPES[quality] - {0}:
            return root_name, quality, root_name
        return root_name, quality, _plain_name(bass, root_name + (-1 if is_minor(quality) else 1))


def _plain_name(key: int, centre: int) -> int:
    """The nearest to ``centre`` on the line of fifths, but B for C flat and so on."""
    name = int(spelling.nearest_fifths(key, centre))
    return name + OCTAVE * ((name < _PLAINEST_NAMES[0]) - (name > _PLAINEST_NAMES[1]))


def _stretches(beats: _Beats, weights: Weights) -> list[tuple[int, int, int]]:
    """Each one's first beat, the beat after it, and its candidate. All bars are cut at once, by dynamic programming."""
    count = len(beats.bars)
    size = beats.per_bar
    scale = (_WHITE_KEYS + FIFTH * beats.sharps[:, None]) % OCTAVE
    foreign = _MEMBERS.sum(axis=1) - _MEMBERS.T[scale].sum(axis=1)
    rarity = np.array([getattr(weights, _FAMILIES[quality] or "", 0) for _, quality in _CANDIDATES])
    priors = -weights.foreign * foreign - rarity
    totals = np.zeros((size + 1, count))
    firsts = np.zeros((size + 1, count), int)
    candidates = np.zeros((size + 1, count), int)
    for last in range(1, size + 1):
        options = []
        for first in range(last):
            fits, chosen = _best_chords(beats, slice(first, last), priors, weights)
            cut = 0 if not first else weights.cut_at_middle if 2 * first == size else weights.cut_in_bar
            options.append((totals[first] + (last - first) * fits - cut, chosen))
        sums, choices = map(np.array, zip(*options, strict=True))
        firsts[last] = sums.argmax(axis=0)
        totals[last] = sums.max(axis=0)
        candidates[last] = choices[firsts[last], np.arange(count)]

    stretches = []
    for number, bar in enumerate(beats.bars.tolist()):
        last = size
        while last:
            first = int(firsts[last, number])
            stretches.append((bar * size + first, bar * size + last, int(candidates[last, number])))
            last = first
    return sorted(stretches)


def _best_chords(beats: _Beats, own: slice, priors: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """For those beats of every bar, the best candidate's fit, and which it is."""
    chroma = beats.chroma[:, own].sum(axis=1) ** weights.compression
    shares = chroma / chroma.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
    absence = (1 - shares / weights.faint).clip(0)
    fits = priors - weights.outside * shares @ ~_MEMBERS.T - weights.missing * absence @ _MEMBERS.T
    for bass in (beats.bass[:, own.start] % OCTAVE, beats.bass[:, own].min(axis=1) % OCTAVE):
        fits -= (weights.bass_root * (bass[:, None] != _ROOTS) + weights.bass_outside * ~_MEMBERS.T[bass]) / 2
    best = fits.max(axis=1)
    is_chord = (best > weights.no_chord) & ((chroma > 0).sum(axis=1) >= _LEAST_PITCH_CLASSES)
    return np.where(is_chord, best, weights.no_chord), np.where(is_chord, fits.argmax(axis=1), _NO_CHORD)
