"""Play a score on a sampled piano."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import signal

from piano_notes.pairs import END, KEY, START, VELOCITY
from shared.augment import add, gain, log_uniform, transpose
from shared.corpus import Sample
from shared.pitch import HIGHEST_KEY, frequency

LAYER_VELOCITY = {"pp": 25, "p": 45, "mp": 60, "mf": 75, "f": 95, "ff": 115}
_FIRST_UNDAMPED_KEY = 90
_FIRST_STRAY_KEY = 99
_ATTACK = 0.005  # seconds into a sample
_FADE = 0.04


@dataclass(frozen=True)
class Voicing:
    """How a piano differs from its samples. The defaults leave it as recorded."""

    tuning: float = 0.0  # semitones
    stretch: float = 0.0  # semitones of extra tuning at the ends of the keyboard
    size: float = 0.0  # take each key's sample from this many keys higher, as if the piano were smaller
    irregularity: float = 0.0  # 0 to 1: how much keys differ in tuning, level and colour
    unison: float = 0.0  # semitones between the strings of one key
    decay: float = 0.0  # extra decay, 1/s
    damping: float = 0.05  # time constant of a damper at middle C, s
    dynamics: float = 36.0  # dB per decade of velocity
    tilt: float = 0.0  # dB per octave
    thump: float = 0.0  # action noise, relative to the note

    @classmethod
    def random(cls, rng: Generator) -> "Voicing":
        return cls(
            tuning=rng.uniform(-0.37, 0.28) if rng.random() < 0.35 else rng.normal(0.02, 0.05),
            stretch=rng.uniform(-0.12, 0.1),
            size=rng.normal(0, 2),
            irregularity=rng.random(),
            unison=rng.uniform(0.01, 0.1) * (rng.random() < 0.15),
            decay=rng.uniform(-0.25, 0.7),
            damping=log_uniform(rng, 0.02, 0.12 if rng.random() < 0.85 else 0.22),
            dynamics=rng.uniform(26, 44),
            tilt=rng.normal(-0.3, 1.0),
            thump=log_uniform(rng, 0.01, 0.25) * (rng.random() < 0.4),
        )


class Piano:
    """One piano's samples, at any set of keys and dynamics."""

    def __init__(self, samples: Sequence[Sample], *, rate: int) -> None:
        self.samples, self.rate = samples, rate
        self.keys = np.array([sample.midi for sample in samples])
        self.velocities = np.array([LAYER_VELOCITY.get(sample.dynamic, 75) for sample in samples])
        self.fade = np.linspace(1, 0, int(_FADE * rate), dtype=np.float32)
        self.knock = np.exp(np.arange(rate // 20, dtype=np.float32) * (-90 / rate))

    def play(self, rng: Generator, score: np.ndarray, length: int, voicing: Voicing) -> tuple[np.ndarray, np.ndarray]:
        """The dry sound, shape (length,), and the score with each note ending no later than its sample."""
        sound, heard = np.zeros(length, np.float32), score.copy()
        for key in np.unique(score[score[:, START] < length / self.rate, KEY]):
            rows = np.flatnonzero(score[:, KEY] == key)
            heard[rows, END] = self._play_key(rng, sound, score[rows], voicing)
        return sound, heard

    def _play_key(self, rng: Generator, sound: np.ndarray, notes: np.ndarray, voicing: Voicing) -> np.ndarray:
        key, rate, rough = notes[0, KEY], self.rate, voicing.irregularity
        pitch = key + voicing.tuning + voicing.stretch * ((key - 64) / 44) ** 3 + rng.normal(0, 0.04 * rough)
        pitch += 0.5 * rough * (key == HIGHEST_KEY)  # often far sharp, with no key above to be taken for
        damping = voicing.damping * 2 ** ((60 - key) / 40) if key < _FIRST_UNDAMPED_KEY else 0.4
        held = notes[:, END] - notes[:, START]
        # A hammer stops a ringing string much faster than a damper does.
        lengths = np.minimum(held + 6 * damping, np.append(np.diff(notes[:, START]), np.inf) + _FADE)
        level = voicing.tilt * (key - 60) / 12 + rng.normal(0, 2 * rough)

        cost = np.abs(self.keys - key - voicing.size) / 1.5 + rng.random(len(self.keys)) * rough
        chosen = (cost + np.abs(self.velocities - notes[:, VELOCITY, None]) / 18).argmin(axis=1)
        echo, delay = rng.uniform(-0.6, 0.6) * rough, int(rng.integers(3, rate // 150))
        strings = {}
        for index in np.unique(chosen):
            sample, size = self.samples[index], int(lengths[chosen == index].max() * rate)
            string = transpose(sample.sound, pitch - sample.midi, length=size)
            if voicing.unison:
                add(string, 0.6 * transpose(sample.sound, pitch - sample.midi + voicing.unison, length=size), 0)
            add(string, echo * string, delay)  # gives this key's partials a balance of their own
            strings[index] = string * np.exp(np.arange(len(string), dtype=np.float32) * float(-voicing.decay / rate))

        for (start, _, _, velocity), index, hold, seconds in zip(notes, chosen, held, lengths, strict=True):
            note = strings[index][: max(1, int(seconds * rate))].copy()
            softer = self.velocities[index] - velocity
            if softer > 12:  # a soft blow is duller than the nearest sample
                corner = max(440 * 2 ** ((key - 57) / 12), 4000 * 2 ** (-softer / 18))
                pole = np.exp(-2 * np.pi * corner / rate)
                note = signal.lfilter(np.array([1 - pole], np.float32), np.array([1, -pole], np.float32), note)
            release = note[int((hold + 0.02) * rate) :]
            release *= np.exp(np.arange(len(release), dtype=np.float32) * float(-1 / damping / rate))
            note[-len(self.fade) :] *= self.fade[-len(note) :]
            if voicing.thump:
                knock = np.cumsum(rng.standard_normal(len(self.knock), np.float32)) * self.knock * (voicing.thump / 10)
                add(note, knock, int(_ATTACK * rate))
                add(note, knock * rng.uniform(0, 0.4), int((hold + 0.02) * rate))  # the key comes back up
            loudness = gain(level + voicing.dynamics * np.log10(velocity / 127))
            add(sound, note * loudness, int((start - _ATTACK) * rate))
        return notes[:, START] + np.minimum(held, [len(strings[index]) / rate for index in chosen])


def retuned(sample: Sample, *, rate: int) -> Sample:
    """Bring a top note near the usual stretch. Some are most of a semitone off, and would teach the wrong key."""
    if sample.midi < _FIRST_STRAY_KEY:
        return sample
    spectrum, offsets = np.abs(np.fft.rfft(sample.sound[: rate // 3], rate)), np.arange(-1.2, 1.2, 0.02)
    offset = offsets[spectrum[np.rint(frequency(sample.midi + offsets)).astype(int)].argmax()]
    error = offset - 0.3 * ((sample.midi - 64) / 44) ** 3
    return replace(sample, sound=transpose(sample.sound, np.clip(error, -0.12, 0.12) - error))


def pianos(samples: Iterable[Sample], *, rate: int) -> dict[str, Piano]:
    """One piano per corpus."""
    groups = defaultdict(list)
    for sample in samples:
        groups[sample.corpus].append(sample)
    return {name: Piano(group, rate=rate) for name, group in groups.items()}
