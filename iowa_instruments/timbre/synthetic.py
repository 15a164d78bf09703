"""Players that no recording supplies: pizzicato strings, singers on every vowel, electronic tones."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from shared import noise
from shared.augment import gain, log_uniform, pick, rms
from shared.pitch import frequency

_LENGTH = 2 * RATE
_TIME = np.arange(_LENGTH, dtype=np.float32) / RATE
_PARTIALS = 60
_PLUCKED_TRUST = 0.22  # beside the bowed notes that they are made from
# How fast a plucked string's fundamental dies away, per second, at 100 Hz.
_DAMPING = {"Violin": (1.5, 5), "Viola": (1.5, 5), "Cello": (1.2, 4), "DoubleBass": (1.0, 5)}
# The first five formants of a man's vowels, in Hz, and their widths.
_VOWELS = np.array(
    [
        (730, 1090, 2440, 3300, 4100),
        (530, 1840, 2480, 3400, 4200),
        (290, 2250, 2950, 3500, 4300),
        (500, 850, 2450, 3200, 4000),
        (320, 850, 2300, 3200, 4000),
        (660, 1700, 2400, 3400, 4200),
        (520, 1250, 2400, 3300, 4100),
    ]
)
_FORMANT_WIDTHS = np.array([90, 110, 160, 220, 300])


def _partials(power: np.ndarray, fundamental: float) -> tuple[np.ndarray, np.ndarray]:
    """The frequency and amplitude of each partial, from the power spectrum of `_LENGTH` samples."""
    hertz = fundamental * np.arange(1, min(_PARTIALS, int(0.45 * RATE / fundamental)))
    edges = np.rint(np.append(hertz - fundamental / 2, hertz[-1] + fundamental / 2) * _LENGTH / RATE).astype(int)
    return hertz, np.sqrt(np.add.reduceat(power, edges)[:-1])


def plucked(rng: Generator, bowed: Player) -> Player:
    """The same instrument played pizzicato."""
    notes = [_pluck(rng, pick(rng, bowed.notes), _DAMPING[bowed.label]) for _ in bowed.notes]
    return replace(bowed, notes=notes, struck=True, trust=bowed.trust * _PLUCKED_TRUST)


def _pluck(rng: Generator, bowed: Note, damping: tuple[float, float]) -> Note:
    """The bowed note's partials, which carry the body's resonances, left to die away over a knock of the body."""
    fundamental = float(frequency(bowed.pitch))
    power = np.abs(fft.rfft(bowed.sound, _LENGTH)) ** 2
    hertz, amplitudes = _partials(power, fundamental)
    numbers = hertz / fundamental

    plucking_point = rng.uniform(0.12, 0.35)  # as a share of the string
    amplitudes *= (0.15 + np.abs(np.sin(np.pi * numbers * plucking_point))) / numbers ** rng.uniform(0.3, 1.1)
    decay = log_uniform(rng, *damping) * (fundamental / 100) ** 0.6 * numbers ** rng.uniform(0.5, 1)
    decay *= np.exp(rng.normal(0, 0.35, len(numbers)))
    phases = np.exp(2j * np.pi * rng.random(len(numbers)))
    string = noise.ringing(hertz, decay, amplitudes * phases, _LENGTH, RATE)

    body = np.sqrt(ndimage.uniform_filter1d(power, int(fundamental * _LENGTH / RATE)).clip(0))
    body *= np.minimum(1, 1.5 * fundamental / (fft.rfftfreq(_LENGTH, 1 / RATE) + 1)) ** 0.5
    knock = fft.irfft(body * np.exp(2j * np.pi * rng.random(len(body)))) * np.exp(-_TIME / rng.uniform(0.015, 0.06))
    sound = string / np.abs(string).max() + knock * (gain(rng.uniform(-22, -4)) / np.abs(knock).max())
    return Note((sound * np.minimum(1, _TIME / 0.002)).astype(np.float32), bowed.pitch, brightness=0.3)


def singers(rng: Generator, count: int) -> Player:
    return Player("Voice", [_sung(rng) for _ in range(count)], struck=False, trust=0.8)


def _sung(rng: Generator) -> Note:
    """A wavering buzz and some breath, through a mouth that moves from one vowel to another."""
    pitch = rng.triangular(LABELS["Voice"].lowest, 65, LABELS["Voice"].highest)
    drift = 0.12 * noise.wander(rng, _LENGTH, 0.12 * RATE) + 0.06 * noise.wander(rng, _LENGTH, 0.012 * RATE)
    hertz = frequency(pitch + rng.uniform(0.4, 1.5) * drift)
    buzz = noise.tone(hertz, np.arange(1, 200) ** -rng.uniform(0.9, 1.8), RATE)
    breath = rng.standard_normal(_LENGTH) * gain(rng.uniform(-42, -20))
    stft = signal.ShortTimeFFT(signal.windows.hann(1024, sym=False), hop=512, fs=RATE)
    spectra = stft.stft(buzz + breath)

    size = np.interp(pitch, (48, 68), (1, 1.17)) * rng.uniform(0.93, 1.1)  # a shorter throat has higher formants
    first, second = size * pick(rng, list(_VOWELS)), size * pick(rng, list(_VOWELS))
    move = np.clip((stft.t(_LENGTH) - rng.uniform(0, 1)) / rng.uniform(0.08, 0.8), 0, 1)
    formants = first[:, None] + np.outer(second - first, move)
    formants[0] = np.maximum(formants[0], frequency(pitch))  # singers open the mouth to keep it above the pitch
    ratio = np.minimum(stft.f, 1.15 * formants.max())[:, None, None] / formants
    damping = (rng.uniform(0.8, 1.8) * _FORMANT_WIDTHS[:, None] / formants) * ratio
    response = np.prod(((1 - ratio**2) ** 2 + damping**2) ** -0.5, axis=1)
    sound = stft.istft(spectra * response, k1=_LENGTH) * np.exp(0.2 * noise.wander(rng, _LENGTH, 0.15 * RATE))
    return Note((sound / rms(sound)).astype(np.float32), pitch, brightness=0.5)


def oscillators(rng: Generator, count: int) -> Player:
    return Player("Other", [_oscillation(rng) for _ in range(count)], struck=False, trust=1.2)


def _oscillation(rng: Generator) -> Note:
    """A sine, or a sawtooth, square or triangle wave."""
    numbers = np.arange(1, 400)
    odd = numbers % 2
    partials = pick(rng, [np.ones(1), np.ones(1), 1 / numbers, odd / numbers, odd / numbers**2])
    pitch = rng.uniform(36, LABELS["Other"].highest)
    sound = noise.tone(np.full(_LENGTH, frequency(pitch)), partials, RATE)
    return Note(sound.astype(np.float32), pitch, brightness=0.2)
