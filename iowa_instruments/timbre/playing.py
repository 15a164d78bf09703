"""One recorded note as another player might play it: at another pitch and dynamic, with vibrato, slurred or short."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from shared.data import augment
from shared.data.augment import Range
from shared.data.oscillators import wander
from shared.pitch import OCTAVE

_OVERSAMPLING = 24  # semitones down, so four times the samples, between which a bend can interpolate


@dataclass(frozen=True)
class Technique:
    """How an instrument's players vary.

    The first two numbers were read from the corpora that have a note both pp and ff. The rest is common practice.
    """

    darkening: float  # dB that the highest partials lose from ff to pp
    dark_from: float  # Hz, by which two thirds of that is lost
    vibrato_share: float = 0.25  # of phrases
    vibrato_cents: float = 20  # the widest, each way
    glide_share: float = 0.0  # of slurs


_BOWED = Technique(darkening=15, dark_from=4000, vibrato_share=0.55, vibrato_cents=55, glide_share=0.3)
TECHNIQUES = {
    "Bassoon": Technique(darkening=25, dark_from=1700, vibrato_cents=15),
    "BbClarinet": Technique(darkening=40, dark_from=2000, vibrato_share=0.08, vibrato_cents=12),
    "BbTrumpet": Technique(darkening=65, dark_from=4500),
    "Cello": _BOWED,
    "DoubleBass": _BOWED,
    "EbAltoSaxophone": Technique(darkening=28, dark_from=3500, vibrato_share=0.4, vibrato_cents=35, glide_share=0.1),
    "Flute": Technique(darkening=20, dark_from=2500, vibrato_share=0.4, vibrato_cents=15),
    "Horn": Technique(darkening=65, dark_from=1700, vibrato_share=0.05, vibrato_cents=10),
    "Oboe": Technique(darkening=32, dark_from=4000, vibrato_share=0.5, vibrato_cents=18),
    "Piano": Technique(darkening=25, dark_from=3000),
    "TenorTrombone": Technique(darkening=65, dark_from=2300, vibrato_share=0.12, glide_share=0.3),
    "Tuba": Technique(darkening=50, dark_from=1200, vibrato_share=0.08, vibrato_cents=10),
    "Viola": _BOWED,
    "Violin": _BOWED,
    "Guitar": Technique(darkening=18, dark_from=3000),
    "BassGuitar": Technique(darkening=18, dark_from=1500),
    "Voice": Technique(darkening=18, dark_from=3000, vibrato_share=0.55, vibrato_cents=90, glide_share=0.9),
    "Other": Technique(darkening=12, dark_from=3000, vibrato_share=0.15),
}


@dataclass(frozen=True)
class Expression:
    """How any instrument's notes vary. The numbers are guesses from common practice. Times are in seconds."""

    softer_share: float = 0.75  # of phrases
    softness: Range = (-0.15, 1)  # 0 as recorded, 1 for pp
    darkening_spread: Range = (0.8, 1.25)  # beside the technique's frequency
    vibrato_width: Range = (0.2, 1)  # beside the technique's widest
    vibrato_hertz: Range = (4.5, 7)
    vibrato_growth: Range = (0.02, 0.4)
    tremolo: Range = (0, 0.25)  # the swing in amplitude that goes with a vibrato
    glide: Range = (0.012, 0.05)
    slur_skips: Range = (0.08, 0.5)  # as a share of the recorded note's first seconds
    first_seconds: int = 3
    slur_fade: Range = (0.01, 0.05)
    gentle_share: float = 0.25  # of attacks
    gentle_attack: Range = (0.01, 0.2)
    release: Range = (0.02, 0.2)
    releases_in_a_note: float = 2.5  # at least
    extra_decay: float = 0.6  # of a struck note, per second, as a standard deviation


@dataclass(frozen=True)
class Swells:
    """A held note wanders between a loud, bright sound and a soft, dark one."""

    steady_share: float = 0.5
    shortest_note: float = 1 / 3  # seconds
    seconds: Range = (0.25, 1)
    mean: float = 0.6  # of the loud sound's share
    spread: float = 0.35
    loud_softness: float = -0.1  # beside the phrase's
    soft_softness: float = 0.25
    soft_amplitude: float = 0.5


EXPRESSION = Expression()
SWELLS = Swells()


@dataclass(frozen=True)
class Manner:
    """What stays the same through a phrase."""

    softness: float  # 0 as recorded, 1 for pp
    vibrato_cents: float
    vibrato_hertz: float

    @classmethod
    def draw(cls, rng: Generator, player: Player) -> Manner:
        technique = TECHNIQUES[player.label]
        has_vibrato = not player.struck and rng.random() < technique.vibrato_share
        is_softer = rng.random() < EXPRESSION.softer_share
        softness = rng.uniform(*EXPRESSION.softness) if is_softer else 0
        width = augment.log_uniform(rng, *EXPRESSION.vibrato_width) if has_vibrato else 0
        return cls(softness, technique.vibrato_cents * width, rng.uniform(*EXPRESSION.vibrato_hertz))


@dataclass(frozen=True)
class Stroke:
    """A note to be played. Times are in seconds, and a start below 0 lies before the clip."""

    start: float
    seconds: float
    pitch: float  # in MIDI semitones
    note: Note
    slurred: bool = False  # so without its attack
    glide: float = 0.0  # semitones from which it slides to its pitch
    decibels: float = 0.0
    in_melody: bool = True


def play(rng: Generator, player: Player, stroke: Stroke, manner: Manner) -> np.ndarray:
    """The stroke's sound, shape (samples,). It ends early if the recorded note does."""
    source = stroke.note.sound
    if stroke.slurred:
        skipped = rng.uniform(*EXPRESSION.slur_skips) * min(len(source), EXPRESSION.first_seconds * RATE)
        source = source[int(skipped) :]
    shift = stroke.pitch - stroke.note.pitch
    length = int(stroke.seconds * RATE)
    if manner.vibrato_cents or stroke.glide:
        sound = _bent(rng, source, shift, length, stroke.glide, manner)
    else:
        sound = augment.transpose(source, shift, length=length)
    sound = _at_dynamic(rng, sound, player, manner.softness * stroke.note.brightness)
    sound *= _envelope(rng, len(sound), struck=player.struck, slurred=stroke.slurred)
    opening_level = augment.rms(sound[: RATE // 2])
    return sound * np.float32(augment.gain(stroke.decibels) / opening_level)


def _bent(rng: Generator, source: np.ndarray, shift: float, length: int, glide: float, manner: Manner) -> np.ndarray:
    """Transposed, with vibrato and a slide into the note."""
    time = np.arange(length, dtype=np.float32) / RATE
    wobble = np.sin(2 * np.pi * manner.vibrato_hertz * time + rng.uniform(0, 2 * np.pi))
    wobble *= np.minimum(1, time / rng.uniform(*EXPRESSION.vibrato_growth))
    slide = glide * np.exp(-time / augment.log_uniform(rng, *EXPRESSION.glide))
    semitones = wobble * (manner.vibrato_cents / 100) + slide
    places = np.cumsum(np.exp2((semitones + _OVERSAMPLING) / OCTAVE), dtype=float)
    fine = augment.transpose(source, shift - _OVERSAMPLING, length=int(places[-1]) + 2)
    places = places[places < len(fine) - 1]
    before = places.astype(int)
    sound = fine[before] + (fine[before + 1] - fine[before]) * (places - before).astype(np.float32)
    if manner.vibrato_cents:
        sound *= 1 + rng.uniform(*EXPRESSION.tremolo) * wobble[: len(sound)]
    return sound


def _at_dynamic(rng: Generator, sound: np.ndarray, player: Player, softness: float) -> np.ndarray:
    """Softer playing is darker. A held note swells and fades, and its brightness follows its loudness."""
    technique = TECHNIQUES[player.label]
    ringing_room = RATE // 100  # samples, so that the filter's tail does not wrap around
    size = fft.next_fast_len(len(sound) + ringing_room, real=True)
    spectrum = fft.rfft(sound, size)
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    dark_from = technique.dark_from * rng.uniform(*EXPRESSION.darkening_spread)
    decibels = technique.darkening * (np.exp(-hertz / dark_from) - 1)

    def darkened(amount: float) -> np.ndarray:
        gains = np.exp(decibels * np.float32(np.log(augment.gain(amount))))
        return fft.irfft(spectrum * gains, size)[: len(sound)]

    if player.struck or len(sound) < int(SWELLS.shortest_note * RATE) or rng.random() < SWELLS.steady_share:
        return darkened(softness)
    swell = SWELLS.mean + SWELLS.spread * wander(rng, len(sound), rng.uniform(*SWELLS.seconds) * RATE)
    loud_share = swell.clip(0, 1).astype(np.float32)
    loud = darkened(softness + SWELLS.loud_softness)
    soft = SWELLS.soft_amplitude * darkened(softness + SWELLS.soft_softness)
    return loud_share * loud + (1 - loud_share) * soft


def _envelope(rng: Generator, length: int, *, struck: bool, slurred: bool) -> np.ndarray:
    time = np.arange(length, dtype=np.float32) / RATE
    release = min(augment.log_uniform(rng, *EXPRESSION.release), length / RATE / EXPRESSION.releases_in_a_note)
    envelope = np.minimum(1, time[::-1] / release)
    if slurred:
        envelope *= np.minimum(1, time / augment.log_uniform(rng, *EXPRESSION.slur_fade))
    elif not struck and rng.random() < EXPRESSION.gentle_share:
        envelope *= np.minimum(1, time / augment.log_uniform(rng, *EXPRESSION.gentle_attack))
    if struck:
        envelope *= np.exp(-time * max(0, rng.normal(0, EXPRESSION.extra_decay)))
    return envelope
