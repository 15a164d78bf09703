"""What the training pianos play, as the scores of `piano_notes.pairs`."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from piano_notes.pairs import END, KEY, START, VELOCITY, playable
from shared.augment import log_uniform, pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

_CHORDS = (
    (0, 4, 7),
    (0, 3, 7),
    (0, 4, 7, 10),
    (0, 3, 7, 10),
    (0, 4, 7, 11),
    (0, 3, 6, 9),
    (0, 4, 8),
    (0, 5, 7),
    (0, 7),
)
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), tuple(range(12)))
_Event = tuple[float, float, float, float]


def random_score(rng: Generator, performances: Sequence[np.ndarray], seconds: float) -> np.ndarray:
    """An excerpt of a performance, made-up music, or chords on their own."""
    kind = rng.random()
    if kind < 0.27 and performances:
        return _for_training(_excerpt(rng, pick(rng, performances), seconds))
    return _for_training(_music(rng, seconds)) if kind < 0.74 else lone_chords(rng, seconds)


def lone_chords(rng: Generator, seconds: float) -> np.ndarray:
    return _for_training(np.array(list(_lone_chords(rng, seconds))))


def _for_training(score: np.ndarray) -> np.ndarray:
    score[:, VELOCITY] = score[:, VELOCITY].clip(15, 125)
    return playable(score)


def _excerpt(rng: Generator, performance: np.ndarray, seconds: float) -> np.ndarray:
    score = performance.copy()
    score[:, :KEY] /= log_uniform(rng, 0.9, 2.8)
    score[:, :KEY] -= rng.uniform(0, max(0, score[-1, START] - seconds))
    score[:, KEY] += round(rng.normal(0, 7))
    score[:, VELOCITY] += rng.uniform(45, 85) - performance[:, VELOCITY].mean() + rng.normal(0, 3, len(score))
    return score[(score[:, END] > 0) & (score[:, START] > -1) & (score[:, START] < seconds)]


def _lone_chords(rng: Generator, seconds: float) -> Iterator[_Event]:
    pause = log_uniform(rng, 0.1, 1.5)
    time = rng.uniform(0, 0.3 + pause) * (rng.random() < 0.8)
    while time < seconds:
        count, root, kind = rng.choice([1, 1, 2, 3, 3, 4, 5]), rng.integers(LOWEST_KEY, HIGHEST_KEY + 1), rng.random()
        if kind < 0.45:
            keys = rng.integers(LOWEST_KEY, HIGHEST_KEY + 1, count)
        elif kind < 0.8:
            root = root if rng.random() < 0.5 else rng.integers(45, 75)
            keys = root + rng.choice(13, count, replace=False)
        else:
            keys = root + np.append(0, rng.choice([-12, 7, 12, 12, 19, 24, 28], count - 1))
        length, velocity, spread = (
            log_uniform(rng, 0.05, 0.5) if rng.random() < 0.35 else rng.uniform(0.4, 2),
            rng.uniform(35, 115),
            rng.choice([0, 0.01]),
        )
        for key in keys:
            yield time + rng.normal(0, spread), time + length, key, velocity + rng.normal(0, 6)
        time += length + rng.exponential(pause)


def _music(rng: Generator, seconds: float) -> np.ndarray:
    """Phrases of one to three voices over changing harmony, some under the pedal."""
    phrases, time = [], rng.uniform(-1, 0.3)
    loudness = rng.uniform(42, 90)
    while time < seconds:
        step = log_uniform(rng, 0.06, 0.25)
        bar, root = step * rng.choice([6, 8, 12, 16]), rng.integers(12)
        voices = rng.choice([1, 2, 2, 2, 3, 3])
        centres = np.linspace(42, 80, voices + 2)[1:-1] + np.linspace(-9, 9, voices) + rng.normal(0, 11, voices)
        scale = root + np.array(_SCALES[rng.choice([0, 0, 1, 2])])
        bars = int(max(1, rng.uniform(1.5, 4) // bar))
        harmony = [rng.choice(scale) + np.array(pick(rng, _CHORDS)) for _ in range(bars)]
        loudness = np.clip(loudness + rng.normal(0, 9), 35, 100)
        events = [e for centre in centres for e in _voice(rng, centre, step, bar, scale, harmony, loudness)]
        phrase = np.array(events).reshape(-1, 4)
        if rng.random() < 0.5:
            period = bar / rng.choice([1, 1, 2])
            phrase[:, END] = np.maximum(phrase[:, END], (phrase[:, START] + 0.03) // period * period + period + 0.02)
        phrase[:, :KEY] += time
        phrases.append(phrase)
        time += bars * bar
    return np.concatenate(phrases)


def _voice(
    rng: Generator,
    centre: float,
    step: float,
    bar: float,
    scale: np.ndarray,
    harmony: list[np.ndarray],
    loudness: float,
) -> Iterator[_Event]:
    style = rng.choice(
        ["run", "melody", "arpeggio", "chords", "figure", "repeat"], p=[0.2, 0.2, 0.17, 0.25, 0.12, 0.06]
    )
    step *= rng.choice([2, 3, 4, 6]) if style in ("chords", "melody") else rng.choice([1, 1, 2])
    doubling = rng.choice([0, 12, -12, 3, 4, -9], p=[0.72, 0.1, 0.1, 0.03, 0.03, 0.02])
    touch, unevenness, spread = log_uniform(rng, 0.25, 1.5), rng.uniform(3, 11), log_uniform(rng, 0.003, 0.018)
    figure, direction = rng.integers(-2, 3, rng.integers(2, 5)), rng.choice([-1, 1])
    key, loudness, keyboard = centre, loudness + rng.normal(0, 9), np.arange(LOWEST_KEY, HIGHEST_KEY + 1)
    chords, steps = (
        [keyboard[((keyboard[:, None] - c) % 12 == 0).any(1)] for c in group] for group in (harmony, [scale])
    )
    shape = np.array([0])
    for i, time in enumerate(np.arange(0, bar * len(harmony) - 0.01, step)):
        allowed = (
            steps[0]
            if style in ("run", "melody") or (style == "figure" and len(figure) == 2)
            else chords[int(time / bar)]
        )
        here = int(np.abs(allowed - key).argmin())
        if style in ("run", "arpeggio"):
            direction = -direction if rng.random() < 0.15 else direction
            direction = np.sign(centre - key) if abs(centre - key) > 20 else direction
            here += int(direction)
        elif style == "melody":
            here += int(rng.integers(-3, 4))
        elif style == "chords" and (i == 0 or rng.random() < 0.6):
            here += int(rng.integers(-2, 3))
            shape = rng.choice(5, rng.integers(2, 5), replace=False) - 2
        key = allowed[min(max(here, 0), len(allowed) - 1)]
        places = here + (figure[[i % len(figure)]] if style == "figure" else shape)
        keys = list(allowed.take(places, mode="clip"))
        if doubling and style != "chords":
            keys.append(keys[0] + doubling)
        if rng.random() < 0.93:
            for played in keys:
                start = time + rng.normal(0, spread)
                length = max(0.03, step * touch * rng.uniform(0.8, 1.2))
                yield start, start + length, played, loudness + rng.normal(0, unevenness)
