"""Training examples: one instrument's note or phrase, as another player in another room might sound it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from iowa_instruments.instruments import INSTRUMENTS
from shared import augment, noise
from shared.corpus import Sample
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY
from shared.spectrogram import HOP, RATE

FRAMES = 80
UNKNOWN = -1  # a frame that the loss leaves out
_LENGTH, _FPS = FRAMES * HOP, RATE / HOP
_SOUNDFONT_WEIGHT = 0.6
_STRINGS = ("Violin", "Viola", "Cello", "DoubleBass")
# How many dB the highest partials can lose between loud and soft playing. Brass changes most.
_DARKENING = {"BbTrumpet": 70, "Horn": 70, "TenorTrombone": 70, "Piano": 20, **dict.fromkeys(_STRINGS, 20)}
_DARKENING_OF_OTHERS = 35


class Material:
    """Notes grouped so that each instrument is drawn equally often, and within it each corpus, whatever its size."""

    def __init__(
        self,
        samples: Sequence[Sample],
        noises: list[np.ndarray],
        rooms: list[np.ndarray],
        *,
        soundfonts: Collection[str] = (),
    ) -> None:
        self.noises, self.rooms, self.soundfonts = noises, rooms, soundfonts
        self.groups: dict[str, dict[str, list[Sample]]] = {name: defaultdict(list) for name in INSTRUMENTS}
        for sample in samples:
            if sample.label in self.groups:
                self.groups[sample.label][sample.corpus].append(sample)
        if missing := [name for name, group in self.groups.items() if not group]:
            raise InputError(
                f"the data has no notes of {', '.join(missing)}. A --soundfont supplies all 14 instruments"
            )

    def draw(self, rng: Generator, label: str) -> list[Sample]:
        group = self.groups[label]
        weights = np.array([_SOUNDFONT_WEIGHT if name in self.soundfonts else 1 for name in group])
        return augment.pick(rng, list(group.values()), weights)


def example(rng: Generator, material: Material) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A waveform, and per frame the instrument's index (14 for none) and the key's index."""
    instrument, pitch = np.full(FRAMES, len(INSTRUMENTS), np.float32), np.full(FRAMES, UNKNOWN, np.float32)
    if rng.random() < 0.1:
        sound = noise.background(rng, material.noises, _LENGTH, rate=RATE)
    else:
        index = int(rng.integers(len(INSTRUMENTS)))
        sound = np.zeros(_LENGTH, np.float32)
        for start, note, midi in _phrase(rng, material.draw(rng, list(INSTRUMENTS)[index])):
            augment.add(sound, note, int(start * RATE))
            first, last = (max(0, round(time * _FPS)) for time in (start, start + len(note) / RATE))
            instrument[max(0, first - 1) :] = UNKNOWN  # the room rings on after a note
            instrument[last + 25 :] = len(INSTRUMENTS)
            instrument[first:last], pitch[first:last] = index, midi - LOWEST_KEY
        sound = _record(rng, sound, np.repeat(instrument == index, HOP), material)
    if rng.random() < 0.15:  # the file ends early
        end = rng.integers(20, FRAMES)
        sound[end * HOP :], instrument[end:], pitch[end:] = 0, len(INSTRUMENTS), UNKNOWN
    return augment.levelled(sound), instrument, pitch


def _phrase(rng: Generator, samples: list[Sample]) -> Iterator[tuple[float, np.ndarray, int]]:
    """Start, sound and pitch of one note, or of several in a row."""
    keys, sample = np.array([s.midi for s in samples]), augment.pick(rng, samples)
    single, pace, legato = rng.random() < 0.65, augment.log_uniform(rng, 0.13, 0.8), rng.random() < 0.6
    time = rng.uniform(0.02, 0.2) if single else rng.uniform(-0.2, 0.1)
    tuning, softness = rng.normal(0, 0.1), rng.uniform(-0.15, 1) * (rng.random() < 0.75)
    while time < _LENGTH / RATE:
        seconds = rng.uniform(0.3, 2.2) if single else pace * rng.choice([1, 1, 1, 2, 3])
        midi = int(np.clip(sample.midi + round(rng.normal(0, 1.3)), LOWEST_KEY, HIGHEST_KEY))
        # Without its attack, a note is one that was slurred into, or that began before the recording.
        slurred = sample.label != "Piano" and rng.random() < (0.2 if single else 0.7 * legato)
        skip = int(rng.uniform(0.05, 0.5) * min(len(sample.sound), 4 * RATE)) if slurred else 0
        shift = midi - sample.midi + np.clip(tuning + rng.normal(0, 0.07), -0.4, 0.4)
        note = augment.transpose(sample.sound[skip:], shift, length=int(seconds * RATE))
        darkening = (
            softness * _DARKENING.get(sample.label, _DARKENING_OF_OTHERS) * (0.4 if "p" in sample.dynamic else 1)
        )
        yield time, _interpret(rng, _soften(note, darkening), sample.label, slurred=slurred), midi
        if single:
            return
        time += max(0.08, len(note) / RATE - 0.04) + (0 if legato else rng.uniform(0.04, 0.15))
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
            fine = signal.resample_poly(note, 4, 1)
            note = np.interp(np.cumsum(1 + depth * wobble) * 4, np.arange(len(fine)), fine) * (
                1 + rng.uniform(0, 0.2) * wobble
            )
        note = note * np.exp(np.interp(time, np.linspace(0, time[-1] + 0.5, 4), rng.normal(0, 0.3, 4)))
        if slurred or rng.random() < 0.3:
            note = note * np.minimum(1, time / augment.log_uniform(rng, 0.01, 0.06 if slurred else 0.2))
    release = np.minimum(1, (time[-1] - time) / min(augment.log_uniform(rng, 0.02, 0.2), time[-1] / 3))
    note = note * release
    return (note * (augment.gain(rng.normal(0, 2.5)) / augment.rms(note))).astype(np.float32)


def _record(rng: Generator, sound: np.ndarray, during: np.ndarray, material: Material) -> np.ndarray:
    if rng.random() < 0.8:
        sound = augment.reverberate(sound, augment.room_response(rng, material.rooms, rate=RATE)[:_LENGTH])
    sound = augment.equalise(rng, sound, rate=RATE, depth=rng.uniform(1, 4), band_limit=0.2)
    kind = rng.random()
    if kind < 0.3:
        background = noise.background(rng, material.noises, _LENGTH, rate=RATE)
        return augment.with_noise(sound, background, snr=rng.uniform(3, 30), during=during)
    if kind < 0.9:
        return augment.with_noise(sound, noise.hiss(rng, _LENGTH, RATE), snr=rng.uniform(20, 65), during=during)
    return sound
