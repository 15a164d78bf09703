"""The piano benchmark's material: concerts, rendered keys and chords, and noise to hear them in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from piano_notes.keyboard import sampler
from piano_notes.keyboard.voicing import Voicing
from piano_notes.notation.midi_reader import read_midi
from shared import audio
from shared.data import augment
from shared.data.corpus import Corpus
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

RATE = 44_100
TUNING = ("bach-1", "chopin-1", "schubert-1", "schumann-1")
HELD_OUT_PIANO = "upright-kw"
# The held-out noise has no cafe or office. These are its nearest: a street, a talker, machines and clocks.
_EVERYDAY = ("city", "speech", "helicopter", "clock", "coffee", "blanket-train")
Clips = Iterator[tuple[np.ndarray, np.ndarray]]  # a sound, and its notes


@dataclass(frozen=True)
class Noise:
    rain: list[np.ndarray]
    everyday: list[np.ndarray]

    @classmethod
    def read(cls, data: Path, *, held_out: bool) -> Noise:
        corpus = Corpus(data, rate=RATE)
        rain = corpus.noises(held_out=held_out, label="rain")
        corpus.entries = [e for e in corpus.entries if any(name in PurePosixPath(e.path).stem for name in _EVERYDAY)]
        return cls(rain, corpus.noises(held_out=held_out, label="other"))

    def draw(self, rng: np.random.Generator, length: int) -> np.ndarray:
        """Rain a quarter of the time. Longer recordings are drawn more often."""
        group = self.rain if rng.random() < 0.25 else self.everyday
        return augment.loop(rng, augment.pick(rng, group, np.sqrt([len(sound) for sound in group])), length)


def concert_names(data: Path) -> list[str]:
    return sorted(path.stem for path in (data / "performances").glob("*.flac"))


def concerts(data: Path, names: Sequence[str], noise: Noise | None = None, snr: float = 0, draws: int = 1) -> Clips:
    for draw in range(draws):
        for number, name in enumerate(names):
            sound = audio.load(data / f"performances/{name}.flac", rate=RATE)
            if noise:
                sound = augment.with_noise(
                    sound, noise.draw(np.random.default_rng([draw, number]), len(sound)), snr=snr
                )
            yield sound, read_midi(data / f"performances/{name}.mid")


def read_piano(data: Path, name: str) -> sampler.Piano:
    corpus = Corpus(data, rate=RATE)
    return sampler.Piano(corpus.samples(e for e in corpus.select("note", label="Piano") if e.corpus == name), rate=RATE)


def each_key(piano: sampler.Piano) -> Clips:
    """At three velocities."""
    for key in range(LOWEST_KEY, HIGHEST_KEY + 1):
        for velocity in (45, 75, 105):
            yield _strike(np.random.default_rng([key, velocity]), piano, [key], velocity, None, 0)


def attacks(piano: sampler.Piano) -> Clips:
    """The first 100 ms of each key."""
    for key in range(LOWEST_KEY, HIGHEST_KEY + 1):
        yield piano.play(np.random.default_rng(key), np.array([(0, 1, key, 75.0)]), RATE // 10, Voicing())


def any_keys(piano: sampler.Piano, count: int, noise: Noise | None = None, snr: float = 0) -> Clips:
    """One to four keys from the whole keyboard, struck together."""
    for number in range(count):
        rng = np.random.default_rng([1, number])
        keys = LOWEST_KEY + rng.choice(88, 1 + number % 4, replace=False)
        yield _strike(rng, piano, list(keys), rng.uniform(55, 105), noise, snr)


def _strike(
    rng: np.random.Generator, piano: sampler.Piano, keys: list[int], velocity: float, noise: Noise | None, snr: float
) -> tuple[np.ndarray, np.ndarray]:
    start = rng.uniform(0.3, 1.0)
    end = start + rng.uniform(0.6, 1.5)
    notes = np.array([(start, end, key, velocity) for key in keys])
    sound, _ = piano.play(rng, notes, 3 * RATE, Voicing())
    if noise:
        held = slice(int(start * RATE), int(end * RATE))
        sound = augment.with_noise(sound, noise.draw(rng, len(sound)), snr=snr, during=held)
    return sound, notes
