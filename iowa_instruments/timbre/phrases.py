"""What is played in a training clip: a lone note, a melody, or chords."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from iowa_instruments.timbre.playing import TECHNIQUES, Stroke
from shared.augment import log_uniform, pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

_CHORD_SHARE = {"Piano": 0.55, "Guitar": 0.35, "Other": 0.15}  # of clips
_CHORDS = ((0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10), (0, 3, 6), (0, 7))  # semitones above the root
_BEYOND_RANGE = 3  # semitones past an instrument's usual range that a good player reaches


@dataclass(frozen=True)
class Phrasing:
    """Wide enough to cover sample libraries, scales and concert playing. None of it is fitted to a test."""

    lone_note_share: float = 0.5
    lone_note_seconds: tuple[float, float] = (0.12, 3.0)
    seconds_per_note: tuple[float, float] = (0.1, 0.8)
    legato_share: float = 0.55
    repeat_share: float = 0.2  # of detached notes
    leap: float = 3.5  # semitones, as a standard deviation
    transposition: float = 1.3  # semitones between a recorded note and the one made from it, likewise
    mistuned_share: float = 0.3  # of clips, by up to half a semitone


PHRASING = Phrasing()


def compose(rng: Generator, player: Player, seconds: float) -> list[Stroke]:
    """Strokes in order of time, of which at least one sounds within the first ``seconds``."""
    if rng.random() < _CHORD_SHARE.get(player.label, 0):
        strokes = list(_chords(rng, player, seconds))
    elif rng.random() < PHRASING.lone_note_share:
        strokes = [_lone_note(rng, player)]
    else:
        strokes = list(_melody(rng, player, seconds))
    tuning = rng.uniform(-0.5, 0.5) if rng.random() < PHRASING.mistuned_share else rng.normal(0, 0.1)
    return [replace(stroke, pitch=stroke.pitch + tuning + rng.normal(0, 0.06)) for stroke in strokes]


def _nearest(rng: Generator, player: Player, key: float) -> Note:
    distances = np.abs([note.pitch + player.shift - key for note in player.notes])
    return player.notes[int(np.argmin(distances + rng.uniform(0, 2, len(distances))))]


def _key_near(rng: Generator, player: Player, key: float) -> tuple[int, Note]:
    """A key that the player can reach, and the recorded note to make it from."""
    instrument = LABELS[player.label]
    lowest = max(LOWEST_KEY, instrument.lowest - _BEYOND_RANGE)
    highest = min(HIGHEST_KEY, instrument.highest + 2 * _BEYOND_RANGE)
    note = _nearest(rng, player, np.clip(key, lowest, highest))
    moved = note.pitch + player.shift + rng.normal(0, PHRASING.transposition)
    return int(np.clip(round(moved), LOWEST_KEY, HIGHEST_KEY)), note


def _first_key(rng: Generator, player: Player) -> float:
    return pick(rng, player.notes).pitch + player.shift


def _lone_note(rng: Generator, player: Player) -> Stroke:
    key, note = _key_near(rng, player, _first_key(rng, player))
    if rng.random() < 0.25:  # it began before the clip
        start = -rng.uniform(0.03, 0.4) * min(3, len(note.sound) / RATE)
        return Stroke(start, rng.uniform(0.6, 2.5) - start, key, note)
    shortest, longest = PHRASING.lone_note_seconds
    seconds = log_uniform(rng, shortest, longest) if rng.random() < 0.5 else rng.uniform(0.5, longest)
    return Stroke(rng.uniform(0, 0.4), seconds, key, note, slurred=not player.struck and rng.random() < 0.1)


def _melody(rng: Generator, player: Player, seconds: float) -> Iterator[Stroke]:
    pace = log_uniform(rng, *PHRASING.seconds_per_note)
    legato = rng.random() < PHRASING.legato_share
    held_share = rng.uniform(0.35, 0.95)  # of a detached note's time
    key, note = _key_near(rng, player, _first_key(rng, player))
    time, previous = rng.uniform(-pace / 2, 0.2), key
    while time < seconds:
        value = pace * rng.choice([1, 1, 1, 1, 2, 3])
        slurred = legato and not player.struck and key != previous and rng.random() < 0.75
        glides = slurred and rng.random() < TECHNIQUES[player.label].glide_share
        scoops = player.label == "Voice" and not slurred and rng.random() < 0.5
        glide = np.clip(previous - key, -4, 4) if glides else -rng.uniform(0, 2.5) if scoops else 0
        held = value + 0.04 if legato else max(0.08, value * held_share)
        yield Stroke(time, held, key, note, slurred, float(glide), decibels=rng.normal(0, 2.5))
        time, previous = time + value, key
        if legato or rng.random() > PHRASING.repeat_share:
            key, note = _key_near(rng, player, key + rng.normal(0, PHRASING.leap))


def _chords(rng: Generator, player: Player, seconds: float) -> Iterator[Stroke]:
    """Block, strummed or broken chords that are left to ring. The top note of each is the melody."""
    pitches = [round(note.pitch) for note in player.notes]
    keys = np.arange(max(min(pitches), LOWEST_KEY), min(max(pitches), HIGHEST_KEY) + 1)
    centre = np.clip(rng.normal(61, 7), keys[0], keys[-1])
    pace = log_uniform(rng, 0.25, 1.4)
    broken = rng.random() < 0.4
    time = rng.uniform(-0.25, 0.15)
    while time < seconds:
        in_chord = np.isin((keys - rng.integers(12)) % 12, pick(rng, _CHORDS))
        weights = (in_chord + 1e-6) * np.exp(-0.5 * ((keys - centre) / 10) ** 2)
        size = min(len(keys), int(rng.integers(2, 6)))
        chord = np.sort(rng.choice(keys, size, replace=False, p=weights / weights.sum()))
        gap = max(0.1, pace / len(chord)) if broken else log_uniform(rng, 0.001, 0.015)
        end = time + max(pace, gap * len(chord))
        ring = rng.uniform(-0.1, 0.4)
        for number, key in enumerate(chord):
            start, on_top = time + number * gap, broken or key == chord[-1]
            decibels = rng.normal(0 if on_top else -4, 2.5)
            held = max(0.1, end + ring - start)
            yield Stroke(start, held, key, _nearest(rng, player, key), decibels=decibels, in_melody=on_top)
        time = end
