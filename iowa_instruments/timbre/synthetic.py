"""Players that no recording supplies: pizzicato strings, singers on every vowel, electronic tones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from shared.data.augment import Range, gain, log_uniform, pick, rms
from shared.data.oscillators import ringing, tone, wander
from shared.pitch import frequency

_LENGTH = 2 * RATE
_TIME = np.arange(_LENGTH, dtype=np.float32) / RATE
# How fast a plucked string's fundamental dies away, per second, at 100 Hz.
DAMPING = {"Violin": (1.5, 5), "Viola": (1.5, 5), "Cello": (1.2, 4), "DoubleBass": (1.0, 5)}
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


@dataclass(frozen=True)
class Plucks:
    """A rough model of a plucked string. Its numbers are guesses."""

    trust: float = 0.22  # beside the bowed notes that they are made from
    brightness: float = 0.3
    partials: int = 60
    highest_hertz: float = 0.45 * RATE
    point: Range = (0.12, 0.35)  # where it is plucked, as a share of the string
    at_a_node: float = 0.15  # what is left of a partial that has a node there
    slope: Range = (0.3, 1.1)  # the power of a partial's number by which it is weaker
    damping_hertz: float = 100  # at which `DAMPING` holds
    damping_by_pitch: float = 0.6  # a power, likewise
    damping_by_number: Range = (0.5, 1)
    damping_spread: float = 0.35  # of its logarithm
    knock_corner: float = 1.5  # times the fundamental, above which the body's knock is weaker
    knock_seconds: Range = (0.015, 0.06)
    knock_decibels: Range = (-22, -4)
    attack_seconds: float = 0.002


@dataclass(frozen=True)
class Singers:
    """A source and a filter, with guessed numbers. Pitches are in semitones, and times in seconds."""

    trust: float = 0.8
    brightness: float = 0.5
    likeliest_pitch: float = 65
    drift: float = 0.12
    drift_seconds: float = 0.12
    jitter: float = 0.06
    jitter_seconds: float = 0.012
    unsteadiness: Range = (0.4, 1.5)  # a factor on both
    partials: int = 199
    slope: Range = (0.9, 1.8)  # the power of a partial's number by which it is weaker
    breath_decibels: Range = (-42, -20)
    man_and_woman: Range = (48, 68)  # pitches, between which the formants rise,
    formant_rise: Range = (1, 1.17)  # since the throat is shorter
    throat: Range = (0.93, 1.1)  # each singer's own factor
    move_start: Range = (0, 1)  # from one vowel to the next
    move_seconds: Range = (0.08, 0.8)
    flat_above: float = 1.15  # times the highest formant
    widening: Range = (0.8, 1.8)  # of the formants
    swell: float = 0.2  # in log amplitude
    swell_seconds: float = 0.15


@dataclass(frozen=True)
class Waveforms:
    trust: float = 1.2
    brightness: float = 0.2
    partials: int = 399
    lowest_pitch: float = 36


PLUCKS = Plucks()
SINGERS = Singers()
WAVEFORMS = Waveforms()


def plucked(rng: Generator, bowed: Player) -> Player:
    """The same instrument played pizzicato."""
    notes = [_pluck(rng, pick(rng, bowed.notes), DAMPING[bowed.label]) for _ in bowed.notes]
    return replace(bowed, notes=notes, struck=True, trust=bowed.trust * PLUCKS.trust)


def _pluck(rng: Generator, bowed: Note, damping: Range) -> Note:
    """The bowed note's partials, which carry the body's resonances, left to die away over a knock of the body."""
    fundamental = float(frequency(bowed.pitch))
    power = np.abs(fft.rfft(bowed.sound, _LENGTH)) ** 2
    string = _string(rng, power, fundamental, damping)
    knock = _knock(rng, power, fundamental)
    knock_peak = gain(rng.uniform(*PLUCKS.knock_decibels))
    sound = string / np.abs(string).max() + knock * (knock_peak / np.abs(knock).max())
    sound *= np.minimum(1, _TIME / PLUCKS.attack_seconds)
    return Note(sound.astype(np.float32), bowed.pitch, PLUCKS.brightness)


def _string(rng: Generator, power: np.ndarray, fundamental: float, damping: Range) -> np.ndarray:
    numbers = np.arange(1, min(PLUCKS.partials, int(PLUCKS.highest_hertz / fundamental)))
    hertz = fundamental * numbers
    edges = np.append(hertz - fundamental / 2, hertz[-1] + fundamental / 2)
    edge_bins = np.rint(edges * _LENGTH / RATE).astype(int)
    amplitudes = np.sqrt(np.add.reduceat(power, edge_bins)[:-1])
    at_the_point = np.abs(np.sin(np.pi * numbers * rng.uniform(*PLUCKS.point)))
    amplitudes *= (PLUCKS.at_a_node + at_the_point) / numbers ** rng.uniform(*PLUCKS.slope)

    fundamental_decay = log_uniform(rng, *damping) * (fundamental / PLUCKS.damping_hertz) ** PLUCKS.damping_by_pitch
    decay = fundamental_decay * numbers ** rng.uniform(*PLUCKS.damping_by_number)
    decay *= np.exp(rng.normal(0, PLUCKS.damping_spread, len(numbers)))
    return ringing(hertz, decay, amplitudes * _phases(rng, len(numbers)), _LENGTH, RATE)


def _knock(rng: Generator, power: np.ndarray, fundamental: float) -> np.ndarray:
    bins_between_partials = int(fundamental * _LENGTH / RATE)
    body = np.sqrt(ndimage.uniform_filter1d(power, bins_between_partials).clip(0))
    hertz = fft.rfftfreq(_LENGTH, 1 / RATE) + 1
    body *= np.sqrt(np.minimum(1, PLUCKS.knock_corner * fundamental / hertz))
    sound = fft.irfft(body * _phases(rng, len(body)))
    return sound * np.exp(-_TIME / rng.uniform(*PLUCKS.knock_seconds))


def _phases(rng: Generator, count: int) -> np.ndarray:
    return np.exp(2j * np.pi * rng.random(count))


def singers(rng: Generator, count: int) -> Player:
    """``count`` notes, each by another singer."""
    return Player("Voice", [_sung(rng) for _ in range(count)], struck=False, trust=SINGERS.trust)


def _sung(rng: Generator) -> Note:
    """A wavering buzz and some breath, through a mouth that moves from one vowel to another."""
    pitch = rng.triangular(LABELS["Voice"].lowest, SINGERS.likeliest_pitch, LABELS["Voice"].highest)
    drift = SINGERS.drift * wander(rng, _LENGTH, SINGERS.drift_seconds * RATE)
    jitter = SINGERS.jitter * wander(rng, _LENGTH, SINGERS.jitter_seconds * RATE)
    hertz = frequency(pitch + rng.uniform(*SINGERS.unsteadiness) * (drift + jitter))
    buzz = tone(hertz, np.arange(1, SINGERS.partials + 1) ** -rng.uniform(*SINGERS.slope), RATE)
    breath = rng.standard_normal(_LENGTH) * gain(rng.uniform(*SINGERS.breath_decibels))
    stft = signal.ShortTimeFFT(signal.windows.hann(1024, sym=False), hop=512, fs=RATE)
    spectra = stft.stft(buzz + breath) * _mouth(rng, pitch, stft.f, stft.t(_LENGTH))
    swell = np.exp(SINGERS.swell * wander(rng, _LENGTH, SINGERS.swell_seconds * RATE))
    sound = stft.istft(spectra, k1=_LENGTH) * swell
    return Note((sound / rms(sound)).astype(np.float32), pitch, SINGERS.brightness)


def _mouth(rng: Generator, pitch: float, hertz: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The gain of five resonators in a row, shape (hertz, seconds)."""
    size = np.interp(pitch, SINGERS.man_and_woman, SINGERS.formant_rise) * rng.uniform(*SINGERS.throat)
    first = size * pick(rng, list(_VOWELS))
    second = size * pick(rng, list(_VOWELS))
    progress = (seconds - rng.uniform(*SINGERS.move_start)) / rng.uniform(*SINGERS.move_seconds)
    formants = first[:, None] + np.outer(second - first, progress.clip(0, 1))
    formants[0] = np.maximum(formants[0], frequency(pitch))  # singers open the mouth to keep it above the pitch
    ratio = np.minimum(hertz, SINGERS.flat_above * formants.max())[:, None, None] / formants
    damping = rng.uniform(*SINGERS.widening) * _FORMANT_WIDTHS[:, None] / formants * ratio
    return np.prod(1 / np.hypot(1 - ratio**2, damping), axis=1)


def waveforms(rng: Generator, count: int) -> Player:
    """``count`` electronic tones."""
    return Player("Other", [_waveform(rng) for _ in range(count)], struck=False, trust=WAVEFORMS.trust)


def _waveform(rng: Generator) -> Note:
    numbers = np.arange(1, WAVEFORMS.partials + 1)
    odd = numbers % 2
    sine = np.ones(1)
    sawtooth = 1 / numbers
    square = odd / numbers
    triangle = odd / numbers**2
    partials = pick(rng, [sine, sine, sawtooth, square, triangle])
    pitch = rng.uniform(WAVEFORMS.lowest_pitch, LABELS["Other"].highest)
    sound = tone(np.full(_LENGTH, frequency(pitch)), partials, RATE)
    return Note(sound.astype(np.float32), pitch, WAVEFORMS.brightness)
