"""Training scenes: a random score on a random piano in a random place, with what the network should say."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from piano_notes.keyboard.sampler import Piano, Voicing
from piano_notes.keyboard.scores import END, START, lone_chords, random_score
from shared import augment, noise
from shared.pitch import KEYS, LOWEST_KEY
from shared.spectrogram import HOP, RATE

FRAMES = 512
_LENGTH, _FPS = FRAMES * HOP, RATE / HOP
_LATE_START = 0.05  # a recording that starts this soon after an attack still holds that note


@dataclass(frozen=True)
class Material:
    pianos: list[Piano]
    performances: list[np.ndarray]
    noises: list[np.ndarray]
    rooms: list[np.ndarray]


def scene(rng: Generator, material: Material) -> tuple[np.ndarray, np.ndarray]:
    """A waveform (FRAMES * HOP,) and the score that is heard in it."""
    if rng.random() < 0.04:
        score, sound = np.zeros((0, 4)), noise.background(rng, material.noises, _LENGTH, rate=RATE)
    else:
        sizes = np.sqrt([len(piano.samples) for piano in material.pianos])
        piano = augment.pick(rng, material.pianos, sizes)
        score = random_score(rng, material.performances, _LENGTH / RATE)
        sound, score = piano.play(rng, score, _LENGTH, Voicing.random(rng))
        sound = _record(rng, sound, score, material)
    if rng.random() < 0.15:
        sound, score = _cut(rng, sound, score)
    return augment.levelled(sound), score


def sparse_scene(rng: Generator, material: Material) -> tuple[np.ndarray, np.ndarray]:
    """Half are ordinary scenes. The rest are a few chords in loud noise, where a guess is usually wrong."""
    if rng.random() < 0.5:
        return scene(rng, material)
    score = lone_chords(rng, _LENGTH / RATE)
    sound, score = augment.pick(rng, material.pianos).play(rng, score, _LENGTH, Voicing.random(rng))
    sound = augment.equalise(rng, sound, rate=RATE, depth=rng.uniform(1, 5))
    background = noise.background(rng, material.noises, _LENGTH, rate=RATE)
    sound = augment.with_noise(sound, background, snr=rng.uniform(-4, 12))
    return augment.levelled(sound), score


def targets(score: np.ndarray) -> np.ndarray:
    """Shape (FRAMES, 88, 3): onset, as a triangle around the exact time; sounding; velocity / 127 at onsets."""
    roll, frames = np.zeros((FRAMES, KEYS, 3), np.float32), np.arange(FRAMES)
    for start, end, key, velocity in score * (_FPS, _FPS, 1, 1):
        column = roll[:, int(key) - LOWEST_KEY]
        column[max(0, round(start)) : max(0, round(max(end, start + 3))), 1] = 1
        near = np.flatnonzero(np.abs(frames - start) < 1.6)
        column[near, 0] = np.maximum(column[near, 0], np.minimum(1, (1.6 - np.abs(near - start)) / 1.2))
        column[near, 2] = velocity / 127
    return roll


def _record(rng: Generator, sound: np.ndarray, score: np.ndarray, material: Material) -> np.ndarray:
    if rng.random() < 0.85:
        sound = augment.reverberate(sound, augment.room_response(rng, material.rooms, rate=RATE))
    sound = augment.equalise(rng, sound, rate=RATE, depth=rng.uniform(1, 5), band_limit=0.25)
    held = np.zeros(_LENGTH, bool)
    for start, end in (score[:, [START, END]] * RATE).clip(0).astype(int):
        held[start:end] = True
    during = held if held.any() else slice(None)
    kind = rng.random()
    if kind < 0.55:
        snr = rng.uniform(-5, 10) if rng.random() < 0.6 else rng.uniform(10, 30)
        sound = augment.with_noise(
            sound, noise.background(rng, material.noises, _LENGTH, rate=RATE), snr=snr, during=during
        )
    elif kind < 0.92:
        sound = augment.with_noise(sound, noise.hiss(rng, _LENGTH, RATE), snr=rng.uniform(20, 60), during=during)
    return augment.overdrive(rng, sound, rate=RATE) if rng.random() < 0.15 else sound


def _cut(rng: Generator, sound: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Silence parts of the scene, leaving clips that start and stop abruptly, many of them on an attack."""
    kept, parts, time = np.zeros_like(sound), [score[:0]], 0.0
    while time < _LENGTH / RATE:
        attacks = score[score[:, START] > time + 0.02, START]
        start = attacks[0] + rng.uniform(-0.02, 0.02) if len(attacks) and rng.random() < 0.6 else time + 0.1
        end = start + augment.log_uniform(rng, 0.08, 0.5) if rng.random() < 0.4 else start + rng.uniform(1, 4)
        kept[int(start * RATE) : int(end * RATE)] = sound[int(start * RATE) : int(end * RATE)]
        part = score[(score[:, START] > start - _LATE_START) & (score[:, START] < end - 0.02)]
        part[:, START] = np.maximum(part[:, START], start)
        part[:, END] = part[:, END].clip(part[:, START], end)
        parts.append(part)
        time = end + rng.uniform(0.2, 0.6)
    return kept, np.concatenate(parts)
