"""Training examples: one instrument's note or phrase, as another player in another room might sound it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft

from iowa_instruments.instruments import INSTRUMENTS
from shared import augment, noise
from shared.corpus import Sample
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY, frequency
from shared.spectrogram import HOP, RATE

FRAMES = 80
UNKNOWN = -1  # a frame that the loss leaves out
LENGTH, _FPS = FRAMES * HOP, RATE / HOP
NOISE_SHARE = 0.13
# A waveform; per frame the label's index (one past the last for none) and the onset; and per frame the key's index.
Example = tuple[np.ndarray, np.ndarray, np.ndarray]
_SOUNDFONT_WEIGHT = 0.7
_STRINGS = ("Violin", "Viola", "Cello", "DoubleBass")
# How many dB the highest partials can lose between loud and soft playing. Brass changes most.
_DARKENING = {"BbTrumpet": 70, "Horn": 70, "TenorTrombone": 70, "Piano": 20, **dict.fromkeys(_STRINGS, 20)}
_DARKENING_OF_OTHERS = 35


class Material:
    """Notes grouped so that each instrument is drawn equally often, and within it each corpus, whatever its size."""

    def __init__(
        self,
        samples: Sequence[Sample],
        noises: noise.Sources,
        rooms: list[np.ndarray],
        *,
        soundfonts: Collection[str] = (),
        same_room: bool = False,
    ) -> None:
        self.noises, self.rooms, self.soundfonts = noises, rooms, soundfonts
        self.as_recorded = 0.95 if same_room else 0.08  # the share of examples that keep their own tone and room
        self.groups: dict[str, dict[str, list[Sample]]] = {name: defaultdict(list) for name in INSTRUMENTS}
        for sample in samples:
            if sample.label in self.groups:
                self.groups[sample.label][sample.corpus].append(sample)
        if missing := [name for name, group in self.groups.items() if not group]:
            raise InputError(
                f"the data has no notes of {', '.join(missing)}. A --soundfont supplies all 14 instruments"
            )
        self.loudness = {
            id(sample): share
            for group in self.groups.values()
            for notes in [[sample for corpus in group.values() for sample in corpus]]
            for sample, share in zip(notes, _loudness(notes), strict=True)
        }

    def draw(self, rng: Generator, label: str) -> list[Sample]:
        group = self.groups[label]
        weights = np.array([_SOUNDFONT_WEIGHT if name in self.soundfonts else 1 for name in group])
        return augment.pick(rng, list(group.values()), weights)


def _loudness(notes: Sequence[Sample]) -> np.ndarray:
    """How bright each note of an instrument is, from 0.2 to 1, beside the brightest near its pitch."""
    keys = np.array([note.midi for note in notes])
    spectra = (np.abs(fft.rfft(note.sound[:RATE], RATE)) ** 2 for note in notes)
    centroids = np.array([np.average(np.arange(len(power)), weights=power) for power in spectra])
    above = np.maximum(centroids - 0.8 * frequency(keys), 1)
    return (above / [np.percentile(above[np.abs(keys - key) <= 4], 85) for key in keys]).clip(0.2, 1)


def example(rng: Generator, material: Material) -> Example:
    if rng.random() < NOISE_SHARE:
        return noise_alone(rng, material.noises, material.rooms, len(INSTRUMENTS))
    none, index, plain = len(INSTRUMENTS), int(rng.integers(len(INSTRUMENTS))), rng.random() < material.as_recorded
    instrument, pitch = np.full(FRAMES, none, np.float32), np.full(FRAMES, UNKNOWN, np.float32)
    sound, onset = np.zeros(LENGTH, np.float32), np.zeros(FRAMES, np.float32)
    samples = material.draw(rng, list(INSTRUMENTS)[index])
    for start, note, midi in _as_recorded(rng, samples) if plain else _phrase(rng, samples, material.loudness):
        augment.add(sound, note, int(start * RATE))
        first, last = (max(0, round(time * _FPS)) for time in (start, start + len(note) / RATE))
        instrument[max(0, first - 1) :] = UNKNOWN  # the room rings on after a note
        instrument[last + 25 :] = none
        instrument[first:last], pitch[first:last] = index, midi - LOWEST_KEY
        onset = np.maximum(onset, (1.3 - np.abs(np.arange(FRAMES) - start * _FPS - 1) / 2).clip(0, 1), dtype=np.float32)
    if not plain:
        sound = record(rng, sound, np.repeat(instrument == index, HOP), material.noises, material.rooms)
    if rng.random() < 0.15:  # the file ends early
        end = rng.integers(20, FRAMES)
        sound[end * HOP :], instrument[end:], pitch[end:], onset[end:] = 0, none, UNKNOWN, 0
    return augment.levelled(sound), np.stack([instrument, onset], -1), pitch


def noise_alone(rng: Generator, noises: noise.Sources, rooms: list[np.ndarray], none: int) -> Example:
    sound = noise.background(rng, noises, LENGTH, rate=RATE, rooms=rooms)
    if rng.random() < 0.25:  # a file's start or end
        sound[: rng.integers(20) * HOP], sound[rng.integers(40, 120) * HOP :] = 0, 0
    return augment.levelled(sound), np.full((FRAMES, 2), (none, 0), np.float32), np.full(FRAMES, UNKNOWN, np.float32)


def _as_recorded(rng: Generator, samples: list[Sample]) -> Iterator[tuple[float, np.ndarray, int]]:
    sample, shift = augment.pick(rng, samples), round(rng.normal(0, 1))
    skip = int(rng.uniform(0, 0.4) * len(sample.sound)) * (rng.random() < 0.3)
    midi = int(np.clip(sample.midi + shift, LOWEST_KEY, HIGHEST_KEY))
    yield rng.uniform(0, 0.1), augment.transpose(sample.sound[skip:], midi - sample.midi, length=LENGTH), midi


def _phrase(
    rng: Generator, samples: list[Sample], loudness: dict[int, float]
) -> Iterator[tuple[float, np.ndarray, int]]:
    """Start, sound and pitch of one note, or of several in a row."""
    keys, sample = np.array([s.midi for s in samples]), augment.pick(rng, samples)
    single, pace, legato = rng.random() < 0.6, augment.log_uniform(rng, 0.11, 0.7), rng.random() < 0.6
    time = rng.uniform(0.02, 0.25) if single else rng.uniform(-0.2, 0.1)
    tuning, softness = rng.normal(0, 0.1), rng.uniform(-0.2, 1) * (rng.random() < 0.8)
    repeated, midi = False, 0
    while time < LENGTH / RATE:
        seconds = rng.uniform(0.3, 2.2) if single else pace * rng.choice([1, 1, 1, 2, 3])
        midi = midi if repeated else int(np.clip(sample.midi + round(rng.normal(0, 1.3)), LOWEST_KEY, HIGHEST_KEY))
        # Without its attack, a note is one that was slurred into, or that began before the recording.
        slurred = sample.label != "Piano" and rng.random() < (0.2 if single else 0.7 * legato)
        skip = int(rng.uniform(0.05, 0.5) * min(len(sample.sound), 4 * RATE)) if slurred else 0
        shift = midi - sample.midi + np.clip(tuning + rng.normal(0, 0.07), -0.4, 0.4)
        note = augment.transpose(sample.sound[skip:], shift, length=int(seconds * RATE))
        # A note that is already soft has less brightness to lose.
        darkening = softness * _DARKENING.get(sample.label, _DARKENING_OF_OTHERS) * loudness[id(sample)]
        yield time, _interpret(rng, _soften(note, darkening), sample.label, slurred=slurred), midi
        if single:
            return
        time += max(0.08, len(note) / RATE - 0.04) + (0 if legato else rng.uniform(0.03, 0.15))
        if repeated := not legato and rng.random() < 0.25:
            continue
        sample = samples[np.argmin(np.abs(keys - sample.midi - rng.normal(0, 3.5)) + rng.random(len(keys)))]


def _soften(note: np.ndarray, decibels: float) -> np.ndarray:
    """The darker tone of soft playing: a steep fall around the note's spectral centroid, levelling off above it."""
    size = fft.next_fast_len(len(note) + HOP, real=True)
    spectrum = fft.rfft(note, size)
    bins = np.arange(len(spectrum), dtype=np.float32)
    centroid = np.average(bins, weights=np.abs(spectrum) ** 2 + 1e-20)
    return fft.irfft(spectrum * 10 ** (decibels / 20 * (np.exp(-bins / (2 * centroid)) - 1)), size)[: len(note)]


def _interpret(rng: Generator, note: np.ndarray, label: str, *, slurred: bool) -> np.ndarray:
    """What players do differently: vibrato, swells, and a gentler attack."""
    time = np.arange(len(note)) / RATE
    if label != "Piano":
        strings = label in _STRINGS
        if rng.random() < (0.45 if strings else 0.1 if label in ("BbClarinet", "Horn", "Tuba") else 0.25):
            wobble = np.sin(2 * np.pi * rng.uniform(4.5, 6.8) * time + rng.uniform(0, 7)) * np.minimum(1, time / 0.3)
            depth = rng.uniform(0.002, 0.016 if strings else 0.007)
            fine = augment.transpose(note, -24)
            note = np.interp(np.cumsum(1 + depth * wobble) * 4, np.arange(len(fine)), fine) * (
                1 + rng.uniform(0, 0.2) * wobble
            )
        note = note * np.exp(np.interp(time, np.linspace(0, time[-1] + 0.5, 4), rng.normal(0, 0.3, 4)))
        if slurred or rng.random() < 0.3:
            note = note * np.minimum(1, time / augment.log_uniform(rng, 0.01, 0.06 if slurred else 0.2))
    release = np.minimum(1, (time[-1] - time) / min(augment.log_uniform(rng, 0.02, 0.2), time[-1] / 3))
    note = note * release
    return (note * (augment.gain(rng.normal(0, 2.5)) / augment.rms(note))).astype(np.float32)


def record(
    rng: Generator, sound: np.ndarray, during: np.ndarray | slice, noises: noise.Sources, rooms: list[np.ndarray]
) -> np.ndarray:
    """In a random room, through a random microphone, and often in noise."""
    if rng.random() < 0.8:
        sound = augment.reverberate(sound, augment.room_response(rng, rooms, rate=RATE)[:LENGTH])
    sound = augment.equalise(rng, sound, rate=RATE, depth=rng.uniform(1, 4), band_limit=0.2)
    kind = rng.random()
    if kind < 0.35:
        background = noise.background(rng, noises, LENGTH, rate=RATE)
        return augment.with_noise(sound, background, snr=rng.uniform(5, 25), during=during)
    if kind < 0.92:
        return augment.with_noise(sound, noise.hiss(rng, LENGTH, RATE), snr=rng.uniform(25, 65), during=during)
    return sound
