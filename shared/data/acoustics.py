"""Random rooms, microphones and phones. Every sound is float32 of shape (samples,), and every ``rate`` is in Hz.

The ranges are wide guesses at what users record with. None of them is fitted to a test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage, signal

from shared.data.augment import TINY, Range, gain, log_uniform, pick, rms, transpose

_SIXTY_DECIBELS = 6.9  # as a natural logarithm of amplitude: a room's reverberation time is that of this decay


@dataclass(frozen=True)
class Microphones:
    knots: tuple[int, int] = (4, 24)  # of the random curve, over its octaves
    depth_per_tilt: float = 2.5  # the curve's depth in dB, for a tilt of 1 dB an octave
    tilt_about: float = 500  # Hz
    lowest_hertz: Range = (40, 320)
    low_orders: tuple[int, ...] = (2, 4, 8)  # the power of frequency by which the bass falls away
    highest_hertz: Range = (3000, 8000)
    high_orders: tuple[int, ...] = (4, 16, 60)  # the last is a codec's cliff


@dataclass(frozen=True)
class Rooms:
    measured_share: float = 0.35
    resizing: Range = (-5, 5)  # semitones, by which a measured room is played faster
    reverberation_seconds: Range = (0.2, 2.8)
    longest_tail: float = 2  # seconds
    dark_smoothing: tuple[int, int] = (3, 12)  # samples
    bright_amplitude: float = 0.5
    bright_decay: Range = (1.2, 3)  # beside that of the dark part
    first_echo_seconds: Range = (0.002, 0.025)
    reflections: int = 8  # single early echoes
    reflection_seconds: Range = (1 / 500, 1 / 16)
    reflection_amplitude: float = 4
    driest: float = -14  # dB of reverberation over the direct sound


@dataclass(frozen=True)
class Phones:
    overdriven_share: float = 0.7
    coded_share: float = 0.6  # so some are both
    automatic_gain_share: float = 0.6  # of the overdriven ones; the rest clip
    gain_seconds: Range = (0.05, 0.6)  # over which the gain follows the level
    gain_floor: float = 0.02  # beside the peak, below which the gain rises no further
    compression: Range = (0.3, 0.8)  # 1 would make everything equally loud
    drive: Range = (1, 4)  # the peak beside full scale
    soft_clipping_share: float = 0.5
    codec_hops: tuple[int, ...] = (160, 256, 384)  # samples
    envelope_bins: int = 24
    codec_step: Range = (0.2, 1)  # beside the spectrum's envelope
    least_codec_step: Range = (1e-4, 3e-3)  # beside its peak


MICROPHONES = Microphones()
ROOMS = Rooms()
PHONES = Phones()


def random_curve(rng: Generator, octaves: np.ndarray, *, depth: float, knots: tuple[int, int]) -> np.ndarray:
    """A smooth curve of about ``depth`` dB, at evenly spaced ``octaves``. It is tilted about octave 0."""
    count = int(rng.integers(*knots))
    heights = rng.normal(0, depth, count)
    curve = np.interp(np.linspace(0, count - 1, len(octaves)), np.arange(count), heights)
    tilt = rng.normal(0, depth / MICROPHONES.depth_per_tilt)
    return curve + tilt * octaves


def equalise(rng: Generator, sound: np.ndarray, *, rate: int, depth: float, band_limit: float = 0.0) -> np.ndarray:
    """Through a `random_curve`. With probability ``band_limit`` each, it has no bass and no treble."""
    hertz = np.geomspace(20, rate / 2, num=200)
    decibels = random_curve(rng, np.log2(hertz / MICROPHONES.tilt_about), depth=depth, knots=MICROPHONES.knots)
    if rng.random() < band_limit:
        below_corner = log_uniform(rng, *MICROPHONES.lowest_hertz) / hertz
        decibels -= 10 * np.log10(1 + below_corner ** rng.choice(MICROPHONES.low_orders))
    if rng.random() < band_limit:
        above_corner = hertz / log_uniform(rng, *MICROPHONES.highest_hertz)
        decibels -= 10 * np.log10(1 + above_corner ** rng.choice(MICROPHONES.high_orders))
    ringing_room = rate // 10  # samples, so that the filter's tail does not wrap around
    size = fft.next_fast_len(len(sound) + ringing_room, real=True)
    response = np.interp(fft.rfftfreq(size, 1 / rate), hertz, 10 ** (decibels / 20)).astype(np.float32)
    return fft.irfft(fft.rfft(sound, size) * response, size)[: len(sound)]


def room_response(rng: Generator, measured: Sequence[np.ndarray], *, rate: int, wettest: float = 7) -> np.ndarray:
    """The impulse response of a measured room at a random size, or of a made-up one from a cupboard to a hall.

    Its reverberation is at most ``wettest`` dB above the direct sound.
    """
    if measured and rng.random() < ROOMS.measured_share:
        tail = transpose(pick(rng, measured), rng.uniform(*ROOMS.resizing))
    else:
        tail = _made_up_tail(rng, rate)
    wetness = gain(rng.uniform(ROOMS.driest, wettest))
    response = tail * (wetness / (rms(tail) * len(tail) ** 0.5))
    response[0] += 1  # the direct sound
    return response


def _made_up_tail(rng: Generator, rate: int) -> np.ndarray:
    """Noise that dies away, its treble first."""
    seconds = log_uniform(rng, *ROOMS.reverberation_seconds)
    time = np.arange(int(min(seconds, ROOMS.longest_tail) * rate), dtype=np.float32) / rate
    decay = -_SIXTY_DECIBELS * time / seconds
    bright = rng.standard_normal(len(time), np.float32)
    dark = ndimage.uniform_filter1d(bright, int(rng.integers(*ROOMS.dark_smoothing)))
    tail = dark * np.exp(decay)
    tail += ROOMS.bright_amplitude * bright * np.exp(decay * rng.uniform(*ROOMS.bright_decay))
    tail[: int(rng.uniform(*ROOMS.first_echo_seconds) * rate)] = 0
    earliest, latest = (int(limit * rate) for limit in ROOMS.reflection_seconds)
    reflections = rng.integers(earliest, latest, ROOMS.reflections)
    tail[reflections] += rng.normal(0, ROOMS.reflection_amplitude, ROOMS.reflections)
    return tail


def reverberate(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The sound in a room with that impulse response, cut to its own length."""
    return signal.fftconvolve(sound, response)[: len(sound)]


def phone(rng: Generator, sound: np.ndarray, *, rate: int) -> np.ndarray:
    """What a phone does to a recording: overdrive, a codec's coarse spectrum, or both."""
    kind = rng.random()
    if kind < PHONES.overdriven_share:
        sound = _overdriven(rng, sound, rate)
    if kind > 1 - PHONES.coded_share:
        sound = _coded(rng, sound)
    return sound


def _overdriven(rng: Generator, sound: np.ndarray, rate: int) -> np.ndarray:
    peak = float(np.abs(sound).max()) + TINY
    if rng.random() < PHONES.automatic_gain_share:
        span = int(rate * log_uniform(rng, *PHONES.gain_seconds))
        envelope = np.abs(ndimage.uniform_filter1d(np.abs(sound), span, mode="nearest"))
        return sound * (envelope / peak + PHONES.gain_floor) ** -rng.uniform(*PHONES.compression)
    driven = sound * (rng.uniform(*PHONES.drive) / peak)
    return np.tanh(driven) if rng.random() < PHONES.soft_clipping_share else np.clip(driven, -1, 1)


def _coded(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """Round the spectrum in steps that follow its envelope, which leaves holes beside strong partials."""
    hop = int(rng.choice(PHONES.codec_hops))
    window = signal.windows.cosine(2 * hop).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(sound, (hop, 2 * hop)), 2 * hop)[::hop]
    spectrum = fft.rfft(frames * window)
    magnitudes = np.abs(spectrum)
    step = ndimage.uniform_filter1d(magnitudes, PHONES.envelope_bins) * rng.uniform(*PHONES.codec_step)
    step += magnitudes.max() * log_uniform(rng, *PHONES.least_codec_step) + TINY**2
    frames = fft.irfft(np.round(spectrum / step) * step) * window
    overlapped = frames[:-1, hop:] + frames[1:, :hop]
    return overlapped.ravel()[: len(sound)]
