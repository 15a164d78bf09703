"""Play notes, as in `piano_notes.note_arrays`, on a sampled piano."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal

from piano_notes.keyboard.pedal import Dampers
from piano_notes.keyboard.stretch import stretch_curve
from piano_notes.keyboard.voicing import Voicing
from piano_notes.note_arrays import END, KEY, RELEASE, START, VELOCITY
from piano_notes.notes import MAX_VELOCITY
from shared.data.augment import Range, add, gain, transpose
from shared.data.corpus import Sample
from shared.pitch import HIGHEST_KEY, MIDDLE_C, OCTAVE, frequency

LAYER_VELOCITY = {"pp": 25, "p": 45, "mp": 60, "mf": 75, "f": 95, "ff": 115}


@dataclass(frozen=True)
class Action:
    """What every piano's hammers and dampers do. The numbers are rough physics. Times are in seconds."""

    attack_at: float = 0.005  # into a sample
    last_fade: float = 0.04
    damper_delay: float = 0.02
    keys_per_halving: float = 40  # of a damper's time constant
    first_undamped_key: int = 90
    undamped_decay: float = 0.4  # as a time constant
    time_constants_kept: float = 6
    duller_from: float = 12  # velocity below the sample's, from which a note is low-passed
    brightest_corner: float = 4000  # Hz
    velocity_per_octave: float = 18  # of that corner
    thump_seconds: float = 0.05
    thump_decay: float = 90  # per second
    thump_amplitude: float = 0.1
    touch_thump: Range = (0, 0.4)  # as the finger meets the key, beside the hammer's,
    touch_lead: Range = (0.01, 0.05)  # which comes so much later
    second_string: float = 0.6  # its amplitude, where the unison is off


@dataclass(frozen=True)
class Irregularity:
    """How far keys differ at an irregularity of 1."""

    semitones: float = 0.04  # as a standard deviation
    top_key_semitones: float = 0.5  # it is often far sharp, with no key above to be taken for
    decibels: float = 2
    echo: Range = (-0.6, 0.6)  # which gives a key's partials a balance of their own
    more_echoes: int = 2  # from other parts of the soundboard, each half as strong
    shortest_echo: int = 3  # samples
    longest_echo: float = 1 / 150  # seconds
    # A sample that is so far off in key or in velocity counts as much as the random part of the choice.
    keys: float = 1.5
    velocity: float = 18


ACTION = Action()
IRREGULARITY = Irregularity()
_NO_PEDAL = Dampers()


class Piano:
    """One piano's samples, at any set of keys and dynamics, and at ``rate`` Hz."""

    def __init__(self, samples: Sequence[Sample], *, rate: int) -> None:
        self.samples = samples
        self.rate = rate
        self._keys = np.array([sample.midi for sample in samples])
        self._velocities = np.array([LAYER_VELOCITY.get(sample.dynamic, LAYER_VELOCITY["mf"]) for sample in samples])
        self._thump = ACTION.thump_amplitude * self._decay(int(ACTION.thump_seconds * rate), ACTION.thump_decay)

    def play(
        self, rng: Generator, notes: np.ndarray, length: int, voicing: Voicing, dampers: Dampers = _NO_PEDAL
    ) -> tuple[np.ndarray, np.ndarray]:
        """The dry sound, shape (length,), and the notes with each ending no later than its sample."""
        sound = np.zeros(length, np.float32)
        heard = notes.copy()
        for key in np.unique(notes[notes[:, START] < length / self.rate, KEY]):
            rows = np.flatnonzero(notes[:, KEY] == key)
            heard[rows, END] = self._play_key(rng, sound, notes[rows, :RELEASE], voicing, dampers)
        return sound, heard

    def _play_key(
        self, rng: Generator, sound: np.ndarray, notes: np.ndarray, voicing: Voicing, dampers: Dampers
    ) -> np.ndarray:
        """Add one key's notes to the sound. Returns when each ends."""
        key = notes[0, KEY]
        roughness = voicing.irregularity
        pitch = key + voicing.tuning + voicing.stretch * stretch_curve(key)
        pitch += rng.normal(0, IRREGULARITY.semitones * roughness)
        if key == HIGHEST_KEY:
            pitch += IRREGULARITY.top_key_semitones * roughness
        decibels = voicing.tilt * (key - MIDDLE_C) / OCTAVE + rng.normal(0, IRREGULARITY.decibels * roughness)
        damping = _damping(key, voicing)
        held = notes[:, END] - notes[:, START]
        until_restruck = np.append(np.diff(notes[:, START]), np.inf) + voicing.restrike
        until_damped = dampers.done(notes[:, END], ACTION.time_constants_kept * damping) - notes[:, START]
        seconds = np.minimum(until_damped, until_restruck)
        fades = np.where(until_restruck < until_damped, voicing.restrike, ACTION.last_fade)

        chosen = self._choose_samples(rng, notes, voicing)
        echoes = [self._echo(rng, roughness)]
        echoes += [self._echo(rng, roughness / 2) for _ in range(IRREGULARITY.more_echoes) if roughness]
        strings = {}
        for index in np.unique(chosen):
            string = self._string(index, pitch, int(seconds[chosen == index].max() * self.rate), voicing)
            for echo, delay in echoes:
                add(string, echo * string, delay)
            strings[index] = string * self._decay(len(string), voicing.decay)

        for (start, end, _, velocity), index, lasts, fade in zip(notes.tolist(), chosen, seconds, fades, strict=True):
            note = strings[index][: max(1, int(lasts * self.rate))].copy()
            note = self._dulled(note, key, softer_by=self._velocities[index] - velocity)
            damped = note[int((end - start + ACTION.damper_delay) * self.rate) :]
            contact = dampers.contact(end, end + np.arange(len(damped)) / self.rate)
            damped *= np.exp((-contact / damping).astype(np.float32))
            fading = np.linspace(1, 0, int(fade * self.rate), dtype=np.float32)
            note[-len(fading) :] *= fading[-len(note) :]
            loudness = gain(decibels + voicing.dynamics * np.log10(velocity / MAX_VELOCITY))
            add(sound, note * loudness, int((start - ACTION.attack_at) * self.rate))
            if voicing.thump:
                self._add_thumps(rng, sound, start, voicing.thump * loudness)
        return notes[:, START] + np.minimum(held, [len(strings[index]) / self.rate for index in chosen])

    def _echo(self, rng: Generator, roughness: float) -> tuple[float, int]:
        """Its amplitude, and its delay in samples."""
        amplitude = rng.uniform(*IRREGULARITY.echo) * roughness
        return amplitude, int(rng.integers(IRREGULARITY.shortest_echo, int(IRREGULARITY.longest_echo * self.rate)))

    def _add_thumps(self, rng: Generator, sound: np.ndarray, start: float, loudness: float) -> None:
        thump = np.cumsum(rng.standard_normal(len(self._thump), np.float32)) * self._thump * loudness
        touched = start - rng.uniform(*ACTION.touch_lead)
        add(sound, thump, int(start * self.rate))
        add(sound, thump * rng.uniform(*ACTION.touch_thump), int(touched * self.rate))

    def _choose_samples(self, rng: Generator, notes: np.ndarray, voicing: Voicing) -> np.ndarray:
        """For each of one key's notes, the number of a sample that is near it in key and in velocity."""
        cost = np.abs(self._keys - notes[0, KEY] - voicing.size) / IRREGULARITY.keys
        cost += rng.random(len(self._keys)) * voicing.irregularity
        return (cost + np.abs(self._velocities - notes[:, VELOCITY, None]) / IRREGULARITY.velocity).argmin(axis=1)

    def _string(self, index: int, pitch: float, length: int, voicing: Voicing) -> np.ndarray:
        sample = self.samples[index]
        string = transpose(sample.sound, pitch - sample.midi, length=length)
        if voicing.unison:
            second = transpose(sample.sound, pitch - sample.midi + voicing.unison, length=length)
            add(string, ACTION.second_string * second, 0)
        return string

    def _dulled(self, note: np.ndarray, key: float, *, softer_by: float) -> np.ndarray:
        """A soft blow is duller than the nearest sample."""
        if softer_by <= ACTION.duller_from:
            return note
        corner = ACTION.brightest_corner * 2 ** (-softer_by / ACTION.velocity_per_octave)
        corner = max(corner, float(frequency(key + OCTAVE)))
        pole = np.exp(-2 * np.pi * corner / self.rate)
        return signal.lfilter(np.array([1 - pole], np.float32), np.array([1, -pole], np.float32), note)

    def _decay(self, length: int, per_second: float) -> np.ndarray:
        return np.exp(np.arange(length, dtype=np.float32) * float(-per_second / self.rate))


def _damping(key: float, voicing: Voicing) -> float:
    """The time constant of a key's sound after its release, in seconds."""
    if key >= ACTION.first_undamped_key:
        return ACTION.undamped_decay
    return voicing.damping * 2 ** ((MIDDLE_C - key) / ACTION.keys_per_halving)


def pianos(samples: Iterable[Sample], *, rate: int) -> dict[str, Piano]:
    """One piano per corpus."""
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.corpus].append(sample)
    return {name: Piano(group, rate=rate) for name, group in groups.items()}
