"""How a piano differs from its samples."""

from dataclasses import dataclass

from numpy.random import Generator

from shared.data.augment import Range, log_uniform


@dataclass(frozen=True)
class Voicing:
    """The defaults leave a piano as it was recorded."""

    tuning: float = 0.0  # semitones
    stretch: float = 0.0  # semitones of extra tuning at the ends of the keyboard
    size: float = 0.0  # take each key's sample from this many keys higher, as if the piano were smaller
    irregularity: float = 0.0  # 0 to 1: how much keys differ in tuning, level and colour
    unison: float = 0.0  # semitones between the strings of one key
    decay: float = 0.0  # extra decay, 1/s
    damping: float = 0.05  # time constant of a damper at middle C, s
    restrike: float = 0.04  # s, over which a ringing string gives way to its next strike
    dynamics: float = 36.0  # dB per decade of velocity
    tilt: float = 0.0  # dB per octave
    thump: float = 0.0  # action noise, relative to the note


@dataclass(frozen=True)
class Voicings:
    """Guesses at how pianos vary, in the units of `Voicing`. A normal spread is its mean and standard deviation."""

    off_pitch_share: float = 0.25
    off_pitch: Range = (-0.37, 0.28)
    normal_tuning: tuple[float, float] = (0.02, 0.05)
    stretch: Range = (-0.25, 0.14)  # a digital piano may have none at all
    normal_size: tuple[float, float] = (0, 2.5)
    bad_unison_share: float = 0.22
    unison: Range = (0.005, 0.12)
    decay: Range = (-0.25, 0.7)
    good_dampers_share: float = 0.85
    good_damping: Range = (0.02, 0.12)
    worn_damping: Range = (0.02, 0.22)
    restrike: Range = (0.02, 0.5)
    dynamics: Range = (28, 48)
    normal_tilt: tuple[float, float] = (-1.5, 1.0)  # the samples all have one peak, but a real treble is weaker
    noisy_action_share: float = 0.4
    thump: Range = (0.01, 0.25)


VOICINGS = Voicings()


def random_voicing(rng: Generator) -> Voicing:
    """A piano that somebody might own."""
    is_off_pitch = rng.random() < VOICINGS.off_pitch_share
    return Voicing(
        tuning=rng.uniform(*VOICINGS.off_pitch) if is_off_pitch else rng.normal(*VOICINGS.normal_tuning),
        stretch=rng.uniform(*VOICINGS.stretch),
        size=rng.normal(*VOICINGS.normal_size),
        irregularity=rng.random(),
        unison=_or_zero(rng, log_uniform(rng, *VOICINGS.unison), VOICINGS.bad_unison_share),
        decay=rng.uniform(*VOICINGS.decay),
        damping=_damping(rng),
        restrike=log_uniform(rng, *VOICINGS.restrike),
        dynamics=rng.uniform(*VOICINGS.dynamics),
        tilt=rng.normal(*VOICINGS.normal_tilt),
        thump=_or_zero(rng, log_uniform(rng, *VOICINGS.thump), VOICINGS.noisy_action_share),
    )


def _or_zero(rng: Generator, value: float, share: float) -> float:
    return value if rng.random() < share else 0.0


def _damping(rng: Generator) -> float:
    is_good = rng.random() < VOICINGS.good_dampers_share
    return log_uniform(rng, *(VOICINGS.good_damping if is_good else VOICINGS.worn_damping))
