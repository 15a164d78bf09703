"""The instrument benchmark's material: strangers' solos, and notes and phrases of players that a run left out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.piano_sets import RATE, Noise, concert_names
from iowa_instruments import LABELS
from shared import audio
from shared.data import augment
from shared.data.corpus import Sample

PHRASES = 4  # for each instrument of each corpus
HALVES = {"choosing": slice(0, None, 2), "reporting": slice(1, None, 2)}  # of each folder of solos, by name


@dataclass(frozen=True)
class Case:
    instrument: str
    player: str
    sound: np.ndarray
    notes: Sequence[tuple[float, int]] = ()  # each start and key, where they are known

    @property
    def label(self) -> str:
        return self.instrument if self.instrument in LABELS else "Other"


def solos(data: Path, half: str) -> Iterator[Case]:
    for folder in sorted((data / "solos").iterdir()):
        for path in sorted(folder.iterdir())[HALVES[half]]:
            yield Case(folder.name, "solos", audio.load(path, rate=RATE))


def _shortened(rng: np.random.Generator, sample: Sample, seconds: float) -> np.ndarray:
    sound = sample.sound[: int(seconds * RATE)]
    return sound * np.minimum(1, np.arange(len(sound), 0, -1, dtype=np.float32) / (rng.uniform(0.03, 0.08) * RATE))


def single_notes(samples: Sequence[Sample], *, noise: Noise | None = None, cents: float = 0) -> Iterator[Case]:
    """0.5 to 1.5 s of each; in ``noise`` at 10 dB; or mistuned by ``cents``, up and down in turn."""
    margin = RATE // 10
    for number, sample in enumerate(samples):
        rng = np.random.default_rng(number)
        sound = np.pad(_shortened(rng, sample, rng.uniform(0.5, 1.5)), margin)
        if noise:
            sound = augment.with_noise(sound, noise.draw(rng, len(sound)), snr=10, during=slice(margin, -margin))
        if cents:
            sound = augment.transpose(sound, (-1) ** number * cents / 100)
        yield Case(sample.label, sample.corpus, sound, [(margin / RATE, sample.midi)])


def phrases(samples: Sequence[Sample], *, staccato: bool = False) -> Iterator[Case]:
    """Ten neighbouring notes of one player. Every other phrase is legato, or all are notes of 0.1 s, often repeated."""
    players = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: sample.midi):
        players[sample.corpus, sample.label].append(sample)
    for player, notes in enumerate(players.values()):
        for number in range(PHRASES):
            rng = np.random.default_rng([player, number])
            yield _phrase(rng, notes, legato=bool(number % 2) and not staccato, staccato=staccato)


def _phrase(rng: np.random.Generator, samples: Sequence[Sample], *, legato: bool, staccato: bool) -> Case:
    keys = sorted({sample.midi for sample in samples})
    sound, played, time = np.zeros(8 * RATE, np.float32), [], 0.2
    place = int(rng.integers(len(keys)))
    for _ in range(10):
        steps = [p for p in range(place - 2, place + 3) if (staccato or p != place) and 0 <= p < len(keys)]
        place = int(rng.choice(steps))
        sample = augment.pick(rng, [sample for sample in samples if sample.midi == keys[place]])
        seconds = rng.uniform(0.08, 0.14) if staccato else rng.uniform(0.25, 0.7)
        note = _shortened(rng, sample, seconds + 0.3 * legato)
        if legato and played and sample.label != "Piano" and len(note) > RATE // 3:  # slurred, so without its attack
            note = note[int(0.25 * RATE) :]
            note[: RATE // 25] *= np.linspace(0, 1, RATE // 25)
        augment.add(sound, note[: int((seconds + 0.05) * RATE)] / augment.rms(note), int(time * RATE))
        played.append((time, sample.midi))
        time += seconds + (0.15 if staccato else 0 if legato else 0.06)
    return Case(samples[0].label, samples[0].corpus, augment.levelled(sound[: int((time + 0.3) * RATE)]), played)


def accompanied(cases: Sequence[Case], data: Path) -> Iterator[Case]:
    """Each over a real concert piano that is 3 dB softer."""
    concerts = [audio.load(data / f"performances/{name}.flac", rate=RATE) for name in concert_names(data)]
    for number, case in enumerate(case for case in cases if case.label != "Piano"):
        piano = augment.loop(np.random.default_rng(number), concerts[number % len(concerts)], len(case.sound))
        yield Case(case.instrument, case.player, augment.with_noise(case.sound, piano, snr=3), case.notes)


def pianos(data: Path) -> Iterator[Case]:
    """The concerts and the Disklavier, whole and in cuts of 3 s."""
    for path in sorted([*data.glob("performances/*.flac"), *data.glob("disklavier/*.flac")]):
        sound = audio.load(path, rate=RATE)
        yield Case("Piano", "whole", sound)
        for start in range(0, min(9, len(sound) // RATE - 2), 3):
            yield Case("Piano", path.parent.name, sound[start * RATE :][: 3 * RATE])
