"""Training takes: a random score on a random piano in a random room, with what the network should say."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard import strings
from piano_notes.keyboard.sampler import Piano, Voicing
from piano_notes.keyboard.scores import random_score
from piano_notes.keyboard.timing import HOP, RATE
from piano_notes.pairs import END, START
from shared import augment, noise
from shared.pitch import KEYS, LOWEST_KEY

FRAMES = 380
LENGTH, _FPS = FRAMES * HOP, RATE / HOP
_LATE_START = 0.03  # a recording that starts this soon after an attack still holds that note


@dataclass(frozen=True)
class Material:
    pianos: list[Piano]
    performances: list[np.ndarray]
    noises: noise.Sources
    rooms: list[np.ndarray]


@dataclass(frozen=True)
class Take:
    """A recording that is shown several times, each time in other noise."""

    sound: np.ndarray  # (LENGTH,) int16
    level: float  # its RMS while keys are down
    spans: list[tuple[int, int]]  # the samples that noise may be added to
    roll: np.ndarray  # from `targets`


Chunk = tuple[list[Take], list[np.ndarray]]


def chunk(material: Material, rng: Generator, count: int) -> Chunk:
    """Takes, about a fifth of them on a piano made up for this chunk, and `backgrounds` to hear them in."""
    sizes = np.sqrt([len(piano.samples) for piano in material.pianos])
    pianos, weights = [*material.pianos, strings.made_up_piano(rng, rate=RATE)], np.append(sizes, sizes.sum() / 4 or 1)
    takes = [played(rng, augment.pick(rng, pianos, weights), material) for _ in range(count)]
    return takes, backgrounds(rng, material.noises, material.rooms, 1 + count // 2)


def backgrounds(rng: Generator, noises: noise.Sources, rooms: list[np.ndarray], count: int) -> list[np.ndarray]:
    """Noise for `in_noise`: (LENGTH,) int16, at an RMS of 1000."""
    sounds = (noise.background(rng, noises, LENGTH, rate=RATE, rooms=rooms) for _ in range(count))
    return [(sound * (1000 / augment.rms(sound))).clip(-32767, 32767).astype(np.int16) for sound in sounds]


def in_noise(rng: Generator, take: Take, backgrounds: list[np.ndarray]) -> np.ndarray:
    """The take as a waveform (LENGTH,), more often than not with one of ``backgrounds``."""
    sound = take.sound * np.float32(1 / 32768)
    if rng.random() < 0.62 or not take.sound.any():
        background = augment.pick(rng, backgrounds)
        scale = np.float32(take.level / 1000 / 32768 / augment.gain(_snr(rng)))
        for start, end in take.spans:
            sound[start:end] += background[start:end] * scale
    return sound


def targets(score: np.ndarray) -> np.ndarray:
    """Shape (FRAMES, 88, 3), from 0 to 127: onset, as a triangle around the exact time; sounding; velocity."""
    roll = np.zeros((FRAMES, KEYS, 3), np.uint8)
    for start, end, key, velocity in (score * (_FPS, _FPS, 1, 1)).tolist():
        column = roll[:, int(key) - LOWEST_KEY]
        column[max(0, round(start)) : max(0, round(max(end, start + 3))), 1] = 127
        for frame in range(max(0, int(start) - 1), min(FRAMES, int(start) + 3)):
            if (height := round(127 * min(1, (1.6 - abs(frame - start)) / 1.2))) > column[frame, 0]:
                column[frame, 0], column[frame, 2] = height, round(velocity)
    return roll


def _snr(rng: Generator) -> float:
    return rng.uniform(-4, 9) if rng.random() < 0.68 else rng.uniform(9, 30)


def played(rng: Generator, piano: Piano, material: Material) -> Take:
    """Random music, or now and then nothing, in a random room."""
    score = random_score(rng, material.performances, LENGTH / RATE) if rng.random() > 0.05 else np.zeros((0, 4))
    voicing = Voicing.random(rng)
    sound, score = piano.play(rng, score, LENGTH, voicing)
    return recorded(rng, _in_room(rng, sound, voicing, material) if len(score) else sound, score, material.noises)


def recorded(rng: Generator, sound: np.ndarray, score: np.ndarray, noises: noise.Sources) -> Take:
    """With a recorder's hiss, and now and then through a phone or cut into clips."""
    held = np.zeros(LENGTH, bool)
    for start, end in (score[:, [START, END]] * RATE).clip(0).astype(int):
        held[start:end] = True
    during = held if held.any() else slice(None)
    if held.any() and rng.random() < 0.8:
        sound = augment.with_noise(sound, noise.hiss(rng, LENGTH, RATE), snr=rng.uniform(25, 65), during=during)
    if (
        on_phone := held.any() and rng.random() < 0.15
    ):  # which works on piano and noise together, so none is added later
        background = noise.background(rng, noises, LENGTH, rate=RATE)
        sound = augment.phone(rng, augment.with_noise(sound, background, snr=_snr(rng) + 8, during=during), rate=RATE)
    sound = sound * (32767 / (np.abs(sound).max() + 1e-12))
    level = augment.rms(sound[during]) if held.any() else 1000
    spans = (
        _clips(rng, score)
        if rng.random() < 0.15
        else [(0, LENGTH - augment.pick(rng, [0, int(rng.integers(8 * HOP))]))]
    )
    kept, parts = np.zeros(LENGTH, np.int16), []
    for start, end in spans:
        kept[start:end] = sound[start:end]
        parts.append(_heard_in(score, start / RATE, end / RATE))
    return Take(kept, level, [] if on_phone else spans, targets(np.concatenate(parts)))


def _in_room(rng: Generator, sound: np.ndarray, voicing: Voicing, material: Material) -> np.ndarray:
    response = np.zeros(2 * RATE, np.float32)
    augment.add(
        response, augment.room_response(rng, material.rooms, rate=RATE) if rng.random() < 0.8 else np.ones(1), 0
    )
    if rng.random() < 0.35:
        resonance = strings.sympathy(rng, voicing.tuning, rate=RATE)
        augment.add(response, resonance * np.linalg.norm(response) * augment.gain(rng.uniform(-30, -14)), 0)
    response = augment.equalise(rng, np.pad(response, (HOP, 0)), rate=RATE, depth=rng.uniform(1, 4.5), band_limit=0.2)
    return augment.reverberate(np.pad(sound, (0, HOP)), response)[HOP:]


def _clips(rng: Generator, score: np.ndarray) -> list[tuple[int, int]]:
    """Parts of a take that start and stop abruptly, many of them on an attack."""
    spans, time = [], 0.0
    while time < LENGTH / RATE:
        attacks = score[score[:, START] >= time, START]
        start = max(0, attacks[0] + rng.uniform(-0.02, 0.015)) if len(attacks) and rng.random() < 0.6 else time + 0.1
        end = start + augment.log_uniform(rng, 0.08, 0.5) if rng.random() < 0.4 else start + rng.uniform(1, 4)
        spans.append((int(start * RATE), int(end * RATE)))
        time = end + rng.uniform(0.2, 0.6)
    return spans


def _heard_in(score: np.ndarray, start: float, end: float) -> np.ndarray:
    part = score[(score[:, START] > start - _LATE_START) & (score[:, START] < end - 0.02)]
    part[:, START] = np.maximum(part[:, START], start)
    part[:, END] = part[:, END].clip(part[:, START], end)
    return part
