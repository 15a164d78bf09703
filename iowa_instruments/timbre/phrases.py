"""What is played in a training clip: a lone note, a melody, or chords.

The ranges are wide enough to cover sample libraries, scales and concert playing. None of them is fitted to a test.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from iowa_instruments.timbre.playing import TECHNIQUES, Stroke
from shared.data.augment import Range, log_uniform, pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, OCTAVE

_CHORD_SHARE = {"Piano": 0.55, "Guitar": 0.35, "Other": 0.15}  # of clips
_LONE_NOTE_SHARE = 0.5  # of the other clips


@dataclass(frozen=True)
class Pitches:
    """In semitones. A single number is a standard deviation."""

    below_range: int = 3  # that a good player reaches, beyond the instrument's usual range
    above_range: int = 6
    equally_near: float = 2  # within which any recorded note may be taken
    transposition: float = 1.3  # between a recorded note and the one made from it
    mistuned_share: float = 0.3  # of clips
    mistuning: Range = (-0.5, 0.5)
    usual_tuning: float = 0.1
    intonation: float = 0.06  # of each note


@dataclass(frozen=True)
class LoneNotes:
    """Times are in seconds."""

    already_sounding_share: float = 0.25
    already_played: Range = (0.03, 0.4)  # as a share of the recorded note's first seconds
    first_seconds: float = 3
    still_to_play: Range = (0.6, 2.5)
    start: Range = (0, 0.4)
    any_length_share: float = 0.5
    any_length: Range = (0.12, 3.0)
    held_length: Range = (0.5, 3.0)
    slurred_share: float = 0.1


@dataclass(frozen=True)
class Melodies:
    seconds_per_note: Range = (0.1, 0.8)
    latest_start: float = 0.2  # seconds
    values: tuple[int, ...] = (1, 1, 1, 1, 2, 3)  # as multiples of that
    leap: float = 3.5  # semitones, as a standard deviation
    unevenness: float = 2.5  # dB, likewise
    legato_share: float = 0.55
    slurred_share: float = 0.75  # of legato notes
    overlap: float = 0.04  # seconds, between legato notes
    held_share: Range = (0.35, 0.95)  # of a detached note's time
    shortest: float = 0.08  # seconds
    repeat_share: float = 0.2  # of detached notes
    widest_glide: float = 4  # semitones
    scoop_share: float = 0.5  # of a singer's attacks, which come from below
    scoop: Range = (0, 2.5)  # semitones


@dataclass(frozen=True)
class Chords:
    """Keys are in semitones, and times in seconds."""

    shapes: tuple[tuple[int, ...], ...] = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6), (0, 7))
    usual_centre: float = 61
    centre_spread: float = 7
    key_spread: float = 10  # about the centre
    foreign_key_weight: float = 1e-6  # for a player with too few keys of the chord
    sizes: tuple[int, int] = (2, 6)
    first_start: Range = (-0.25, 0.15)
    seconds_per_chord: Range = (0.25, 1.4)
    broken_share: float = 0.4
    strum_gap: Range = (0.001, 0.015)
    ringing_on: Range = (-0.1, 0.4)
    shortest: float = 0.1  # of a note, and of the gap in a broken chord
    inner_decibels: float = -4  # beside the top note


PITCHES = Pitches()
LONE_NOTES = LoneNotes()
MELODIES = Melodies()
CHORDS = Chords()


def compose(rng: Generator, player: Player, seconds: float) -> list[Stroke]:
    """Strokes in order of time, of which at least one sounds within the first ``seconds``."""
    if rng.random() < _CHORD_SHARE.get(player.label, 0):
        strokes = list(_chords(rng, player, seconds))
    elif rng.random() < _LONE_NOTE_SHARE:
        strokes = [_lone_note(rng, player)]
    else:
        strokes = list(_melody(rng, player, seconds))
    is_mistuned = rng.random() < PITCHES.mistuned_share
    tuning = rng.uniform(*PITCHES.mistuning) if is_mistuned else rng.normal(0, PITCHES.usual_tuning)
    return [replace(stroke, pitch=stroke.pitch + tuning + rng.normal(0, PITCHES.intonation)) for stroke in strokes]


def _nearest(rng: Generator, player: Player, key: float) -> Note:
    distances = np.abs([note.pitch + player.shift - key for note in player.notes])
    chance = rng.uniform(0, PITCHES.equally_near, len(distances))
    return player.notes[int(np.argmin(distances + chance))]


def _key_near(rng: Generator, player: Player, key: float) -> tuple[int, Note]:
    """A key that the player can reach, and the recorded note to make it from."""
    instrument = LABELS[player.label]
    lowest = max(LOWEST_KEY, instrument.lowest - PITCHES.below_range)
    highest = min(HIGHEST_KEY, instrument.highest + PITCHES.above_range)
    note = _nearest(rng, player, np.clip(key, lowest, highest))
    moved = note.pitch + player.shift + rng.normal(0, PITCHES.transposition)
    return int(np.clip(round(moved), LOWEST_KEY, HIGHEST_KEY)), note


def _first_key(rng: Generator, player: Player) -> tuple[int, Note]:
    return _key_near(rng, player, pick(rng, player.notes).pitch + player.shift)


def _lone_note(rng: Generator, player: Player) -> Stroke:
    key, note = _first_key(rng, player)
    if rng.random() < LONE_NOTES.already_sounding_share:
        played = rng.uniform(*LONE_NOTES.already_played) * min(LONE_NOTES.first_seconds, len(note.sound) / RATE)
        return Stroke(-played, played + rng.uniform(*LONE_NOTES.still_to_play), key, note)
    if rng.random() < LONE_NOTES.any_length_share:
        seconds = log_uniform(rng, *LONE_NOTES.any_length)
    else:
        seconds = rng.uniform(*LONE_NOTES.held_length)
    start = rng.uniform(*LONE_NOTES.start)
    is_slurred = not player.struck and rng.random() < LONE_NOTES.slurred_share
    return Stroke(start, seconds, key, note, is_slurred)


def _melody(rng: Generator, player: Player, seconds: float) -> Iterator[Stroke]:
    pace = log_uniform(rng, *MELODIES.seconds_per_note)
    is_legato = rng.random() < MELODIES.legato_share
    held_share = rng.uniform(*MELODIES.held_share)
    key, note = _first_key(rng, player)
    previous_key = key
    time = rng.uniform(-pace / 2, MELODIES.latest_start)
    while time < seconds:
        value = pace * rng.choice(MELODIES.values)
        can_slur = is_legato and not player.struck and key != previous_key
        is_slurred = can_slur and rng.random() < MELODIES.slurred_share
        glide = _glide(rng, player, previous_key - key, is_slurred)
        held = value + MELODIES.overlap if is_legato else max(MELODIES.shortest, value * held_share)
        yield Stroke(time, held, key, note, is_slurred, glide, decibels=rng.normal(0, MELODIES.unevenness))
        time += value
        previous_key = key
        if is_legato or rng.random() > MELODIES.repeat_share:
            key, note = _key_near(rng, player, key + rng.normal(0, MELODIES.leap))


def _glide(rng: Generator, player: Player, to_previous: int, is_slurred: bool) -> float:
    """The semitones from which a note slides to its pitch."""
    if is_slurred and rng.random() < TECHNIQUES[player.label].glide_share:
        return float(np.clip(to_previous, -MELODIES.widest_glide, MELODIES.widest_glide))
    if player.label == "Voice" and not is_slurred and rng.random() < MELODIES.scoop_share:
        return -rng.uniform(*MELODIES.scoop)
    return 0.0


def _chords(rng: Generator, player: Player, seconds: float) -> Iterator[Stroke]:
    """Block, strummed or broken chords that are left to ring. The top note of each is the melody."""
    pitches = [round(note.pitch) for note in player.notes]
    keys = np.arange(max(min(pitches), LOWEST_KEY), min(max(pitches), HIGHEST_KEY) + 1)
    centre = np.clip(rng.normal(CHORDS.usual_centre, CHORDS.centre_spread), keys[0], keys[-1])
    pace = log_uniform(rng, *CHORDS.seconds_per_chord)
    is_broken = rng.random() < CHORDS.broken_share
    time = rng.uniform(*CHORDS.first_start)
    while time < seconds:
        chord = _chord(rng, keys, centre)
        gap = max(CHORDS.shortest, pace / len(chord)) if is_broken else log_uniform(rng, *CHORDS.strum_gap)
        end = time + max(pace, gap * len(chord))
        damped_at = end + rng.uniform(*CHORDS.ringing_on)
        for number, key in enumerate(chord):
            start = time + number * gap
            in_melody = is_broken or key == chord[-1]
            decibels = rng.normal(0 if in_melody else CHORDS.inner_decibels, MELODIES.unevenness)
            held = max(CHORDS.shortest, damped_at - start)
            yield Stroke(start, held, key, _nearest(rng, player, key), decibels=decibels, in_melody=in_melody)
        time = end


def _chord(rng: Generator, keys: np.ndarray, centre: float) -> np.ndarray:
    """Some of the keys, low to high."""
    root = rng.integers(OCTAVE)
    in_chord = np.isin((keys - root) % OCTAVE, pick(rng, CHORDS.shapes))
    nearness = np.exp(-0.5 * ((keys - centre) / CHORDS.key_spread) ** 2)
    weights = (np.where(in_chord, 1, 0) + CHORDS.foreign_key_weight) * nearness
    size = min(len(keys), int(rng.integers(*CHORDS.sizes)))
    return np.sort(rng.choice(keys, size, replace=False, p=weights / weights.sum()))
