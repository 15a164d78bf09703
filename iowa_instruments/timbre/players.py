"""Whose notes the timbre model learns from: recorded players, soundfonts, and stand-ins where players are few."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import fft

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre.front_end import RATE
from shared.data import soundfont
from shared.data.corpus import Sample
from shared.errors import InputError
from shared.pitch import OCTAVE, frequency

_SIZE_POWER = 0.3  # a player is drawn by this power of their number of notes
_SOUNDFONT_TRUST = 0.4  # beside a recorded player
_OTHER_PROGRAM_TRUST = 0.2  # there are so many that Other would come to mean a soundfont
_STAND_IN_TRUST = 0.3
_STRUCK = {"Piano", "Guitar", "BassGuitar", "Banjo", "Harp", "Harpsichord", "Marimba", "Vibraphone"}

# An instrument that is slowed down sounds like a larger one of its kind, since its resonances fall with its pitch.
# Each row is who plays, for whom, and how many semitones apart their resonances lie.
_STAND_INS = (
    ("Violin", "Viola", -4),
    ("Viola", "Violin", 4),
    ("Cello", "DoubleBass", -7),
    ("DoubleBass", "Cello", 7),
    ("BbTrumpet", "TenorTrombone", -12),
    ("TenorTrombone", "BbTrumpet", 12),
)

# General MIDI programs, counted from 0, beyond each label's own. Near relatives of a label, such as the piccolo or a
# string section, are left out, and so are the banjo, harmonica and vibraphone, on which Other is tested.
_MORE_PROGRAMS = {
    "BbTrumpet": (59,),  # muted
    "EbAltoSaxophone": (66,),  # tenor
    "Violin": (110,),  # fiddle
    "Guitar": (25, 26, 27, 29, 30),
    "BassGuitar": (34, 35, 36),
    "Voice": (52,),  # choir
    "Other": (4, 5, 6, 7, 8, 10, 12, 13, 15, 16, 17, 19, 20, 21, 46, 75, 79, 81, 104, 107, 108, 109, 114),
}
_PIZZICATO = 45
_PLUCKED_BASS = 32
_PIZZICATO_KEYS = {"DoubleBass": (28, 43), "Cello": (40, 58), "Viola": (53, 66), "Violin": (60, 88)}
_STRUCK_PROGRAMS = {*range(16), *range(24, 29), *range(32, 38), 45, 46, *range(104, 109), 114}
_OTHER_KEYS = range(43, 92, 6)
_PLUCKED_BASS_KEYS = range(28, 56, 3)
_KEY_SPACING = 3  # semitones between the notes that are taken from a soundfont
_PIZZICATO_SPACING = 4

_TUNED_PARTIALS = 6  # from which a note's pitch is measured
_FURTHEST_OFF = 1.2  # semitones
# A note's height is its spectral centroid, less most of its fundamental. Its brightness is that beside its neighbours'.
_FUNDAMENTAL_SHARE = 0.8
_NEIGHBOURING = 4  # semitones
_BRIGHTEST_PERCENTILE = 85
_DULLEST = 0.2


@dataclass(frozen=True)
class Note:
    sound: np.ndarray
    pitch: float  # as measured, in MIDI semitones
    brightness: float  # from 0.2 to 1, beside the brightest note of its instrument near that pitch


@dataclass(frozen=True)
class Player:
    """One instrument in one room."""

    label: str
    notes: Sequence[Note]
    struck: bool  # whether its notes die away by themselves
    trust: float = 1.0
    shift: int = 0  # semitones by which a stand-in's notes are moved

    @property
    def weight(self) -> float:
        return self.trust * len(self.notes) ** _SIZE_POWER


def recorded(samples: Iterable[Sample]) -> list[Player]:
    """A player for each instrument of each corpus. Instruments without a label of their own are Other."""
    by_instrument = defaultdict(list)
    for sample in samples:
        by_instrument[sample.label].append(sample)
    players = []
    for instrument, own in by_instrument.items():
        by_corpus = defaultdict(list)
        for sample, note in zip(own, measured(own), strict=True):
            by_corpus[sample.corpus].append(note)
        label = instrument if instrument in LABELS else "Other"
        players += [Player(label, notes, struck=instrument in _STRUCK) for notes in by_corpus.values()]
    return players


def stand_ins(players: Iterable[Player]) -> list[Player]:
    """Those of the players who can pass for a relative, each as that relative."""
    return [
        replace(player, label=label, shift=shift, trust=_STAND_IN_TRUST)
        for player in players
        for source, label, shift in _STAND_INS
        if player.label == source
    ]


def from_soundfont(path: Path) -> Iterator[Player]:
    """A player for each General MIDI program that stands for a label."""
    for label, program, keys, dynamics in _programs():
        samples = soundfont.samples(
            path, label=label, program=program, keys=keys, dynamics=dynamics, seconds=2, rate=RATE
        )
        trust = _OTHER_PROGRAM_TRUST if label == "Other" else _SOUNDFONT_TRUST
        yield Player(label, measured(samples), struck=program in _STRUCK_PROGRAMS, trust=trust)


def _programs() -> Iterator[tuple[str, int, range, tuple[str, ...]]]:
    for label, instrument in LABELS.items():
        keys = _OTHER_KEYS if label == "Other" else range(instrument.lowest, instrument.highest + 1, _KEY_SPACING)
        yield label, instrument.program, keys, ("p", "ff")
        for program in _MORE_PROGRAMS.get(label, ()):
            yield label, program, keys if label == "Other" else keys[::2], ("mf",)
    for label, (lowest, highest) in _PIZZICATO_KEYS.items():
        yield label, _PIZZICATO, range(lowest, highest + 1, _PIZZICATO_SPACING), ("mf",)
    yield "DoubleBass", _PLUCKED_BASS, _PLUCKED_BASS_KEYS, ("p", "ff")


def by_label(players: Iterable[Player], *, needed: Iterable[str] = ()) -> dict[str, list[Player]]:
    """Raises `InputError` if one of the ``needed`` labels has no player."""
    grouped = defaultdict(list)
    for player in players:
        grouped[player.label].append(player)
    missing = [label for label in needed if label not in grouped]
    if missing:
        raise InputError(f"the data has no notes of {', '.join(missing)}. A --soundfont supplies every instrument")
    return dict(grouped)


def measured(samples: Sequence[Sample]) -> list[Note]:
    """The samples of one instrument, each with its true pitch and its brightness."""
    hertz = fft.rfftfreq(2 * RATE, 1 / RATE)
    pitches = []
    heights = []
    for sample in samples:
        first_second = sample.sound[:RATE]
        windowed = first_second * np.hanning(len(first_second))
        power = np.abs(fft.rfft(windowed, 2 * RATE)) ** 2 + np.finfo(np.float32).tiny
        pitches.append(sample.midi + _semitones_off(power, hertz, sample.midi))
        centroid = np.average(hertz, weights=power)
        heights.append(max(1, centroid - _FUNDAMENTAL_SHARE * frequency(sample.midi)))
    neighbours = np.abs(np.subtract.outer(pitches, pitches)) <= _NEIGHBOURING
    brightest = [np.percentile(np.compress(near, heights), _BRIGHTEST_PERCENTILE) for near in neighbours]
    brightness = np.clip(np.divide(heights, brightest), _DULLEST, 1)
    return [Note(sample.sound, *values) for sample, *values in zip(samples, pitches, brightness, strict=True)]


def _semitones_off(power: np.ndarray, hertz: np.ndarray, midi: int) -> float:
    """Where the power near the first six partials centres. Some labels are most of a semitone off."""
    multiples = hertz[1:] / frequency(midi)
    partial = np.clip(np.rint(multiples), 1, _TUNED_PARTIALS)
    semitones = OCTAVE * np.log2(multiples / partial)
    near = np.abs(semitones) < _FURTHEST_OFF
    return float(np.average(semitones[near], weights=power[1:][near]))
