"""One recorded note as another player might play it: at another pitch and dynamic, with vibrato, slurred or short."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft

from iowa_instruments.timbre.front_end import RATE
from iowa_instruments.timbre.players import Note, Player
from shared import augment, noise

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
class Manner:
    """What stays the same through a phrase."""

    softness: float  # 0 as recorded, 1 for pp
    vibrato_cents: float
    vibrato_hertz: float

    @classmethod
    def draw(cls, rng: Generator, player: Player) -> "Manner":
        technique = TECHNIQUES[player.label]
        has_vibrato = not player.struck and rng.random() < technique.vibrato_share
        return cls(
            softness=rng.uniform(-0.15, 1) if rng.random() < 0.75 else 0,
            vibrato_cents=technique.vibrato_cents * augment.log_uniform(rng, 0.2, 1) if has_vibrato else 0,
            vibrato_hertz=rng.uniform(4.5, 7),
        )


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
        source = source[int(rng.uniform(0.08, 0.5) * min(len(source), 3 * RATE)) :]
    shift, length = stroke.pitch - stroke.note.pitch, int(stroke.seconds * RATE)
    if manner.vibrato_cents or stroke.glide:
        sound = _bent(rng, source, shift, length, stroke.glide, manner)
    else:
        sound = augment.transpose(source, shift, length=length)
    sound = _at_dynamic(rng, sound, player, manner.softness * stroke.note.brightness)
    sound *= _envelope(rng, len(sound), struck=player.struck, slurred=stroke.slurred)
    return sound * np.float32(augment.gain(stroke.decibels) / augment.rms(sound[: RATE // 2]))


def _bent(rng: Generator, source: np.ndarray, shift: float, length: int, glide: float, manner: Manner) -> np.ndarray:
    """Transposed, with vibrato and a slide into the note."""
    time = np.arange(length, dtype=np.float32) / RATE
    wobble = np.sin(2 * np.pi * manner.vibrato_hertz * time + rng.uniform(0, 2 * np.pi))
    wobble *= np.minimum(1, time / rng.uniform(0.02, 0.4))
    bend = wobble * (manner.vibrato_cents / 100) + glide * np.exp(-time / augment.log_uniform(rng, 0.012, 0.05))
    places = np.cumsum(np.exp2((bend + _OVERSAMPLING) / 12), dtype=float)
    fine = augment.transpose(source, shift - _OVERSAMPLING, length=int(places[-1]) + 2)
    places = places[places < len(fine) - 1]
    whole = places.astype(int)
    sound = fine[whole] + (fine[whole + 1] - fine[whole]) * (places - whole).astype(np.float32)
    return sound * (1 + rng.uniform(0, 0.25) * wobble[: len(sound)]) if manner.vibrato_cents else sound


def _at_dynamic(rng: Generator, sound: np.ndarray, player: Player, softness: float) -> np.ndarray:
    """Softer playing is darker. A held note swells and fades, and its brightness follows its loudness."""
    technique = TECHNIQUES[player.label]
    size = fft.next_fast_len(len(sound) + RATE // 100, real=True)
    spectrum = fft.rfft(sound, size)
    hertz = fft.rfftfreq(size, 1 / RATE).astype(np.float32)
    decibels = technique.darkening * (np.exp(-hertz / (technique.dark_from * rng.uniform(0.8, 1.25))) - 1)

    def darkened(amount: float) -> np.ndarray:
        return fft.irfft(spectrum * np.exp(decibels * np.float32(amount * np.log(10) / 20)), size)[: len(sound)]

    if player.struck or len(sound) < RATE // 3 or rng.random() < 0.5:
        return darkened(softness)
    swell = (0.6 + 0.35 * noise.wander(rng, len(sound), rng.uniform(0.25, 1) * RATE)).clip(0, 1).astype(np.float32)
    return swell * darkened(softness - 0.1) + (1 - swell) * 0.5 * darkened(softness + 0.25)


def _envelope(rng: Generator, length: int, *, struck: bool, slurred: bool) -> np.ndarray:
    time = np.arange(length, dtype=np.float32) / RATE
    release = min(augment.log_uniform(rng, 0.02, 0.2), length / RATE / 2.5)
    envelope = np.minimum(1, time[::-1] / release)
    if slurred:
        envelope *= np.minimum(1, time / augment.log_uniform(rng, 0.01, 0.05))
    elif not struck and rng.random() < 0.25:  # a gentler attack
        envelope *= np.minimum(1, time / augment.log_uniform(rng, 0.01, 0.2))
    if struck:  # strings differ in how long they ring
        envelope *= np.exp(-time * max(0, rng.normal(0, 0.6)))
    return envelope
