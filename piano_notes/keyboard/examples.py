"""Training takes: random notes on a random piano in a random room, with what the network should say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from piano_notes.frames import HOP, RATE
from piano_notes.keyboard import pedal, strings
from piano_notes.keyboard.music import random_music
from piano_notes.keyboard.sampler import Piano
from piano_notes.keyboard.targets import FRAMES, UNSTRUCK, targets
from piano_notes.keyboard.voicing import Voicing, random_voicing
from piano_notes.note_arrays import END, RELEASE, START, TIMES, VELOCITY, Playing, no_notes
from shared.audio.arrays import as_float
from shared.data import acoustics, augment, noise, oscillators
from shared.data.augment import TINY, Range

LENGTH = FRAMES * HOP
SECONDS = LENGTH / RATE
_PEAK = np.iinfo(np.int16).max  # sounds are kept as 16-bit samples
_NOISE_RMS = 1000
_RECORDED_PER_MADE_UP = 4  # takes on those kinds of piano
_TAKES_PER_BACKGROUND = 4


@dataclass(frozen=True)
class Conditions:
    """How a take is recorded. The numbers are guesses, and the noise is mostly as loud as the thesis's rain."""

    latency: float = 0.012  # seconds from a key's MIDI message to its sound, as on recorded player pianos
    silent_share: float = 0.05
    room_share: float = 0.8
    response_seconds: int = 2
    leaky_dampers_share: float = 0.3
    leak_decibels: Range = (-36, -20)
    equaliser_depth: Range = (1, 4.5)  # dB
    band_limit_share: float = 0.2
    hiss_share: float = 0.8
    hiss_snr: Range = (25, 65)  # dB
    noisy_share: float = 0.55
    loud_noise_share: float = 0.68
    loud_snr: Range = (-4, 9)
    soft_snr: Range = (9, 30)
    phone_share: float = 0.15
    phone_snr_gain: float = 8  # dB
    early_end_frames: int = 8  # at most, in half of the takes


@dataclass(frozen=True)
class Cuts:
    """Clips that start and stop abruptly. Times are in seconds."""

    share: float = 0.15  # of takes
    on_attack_share: float = 0.6
    from_attack: Range = (-0.01, 0.027)
    otherwise_after: float = 0.1
    short_share: float = 0.4
    short: Range = (0.08, 0.5)
    long: Range = (1, 4)
    gap: Range = (0.2, 0.6)
    latest_start: float = 0.042  # a clip that starts this soon after a strike still holds it
    earliest_end: float = 0.032  # and one that ends any sooner does not


CONDITIONS = Conditions()
CUTS = Cuts()


@dataclass(frozen=True)
class Ingredients:
    """What takes are made from. Without any, made-up pianos play made-up music in made-up rooms."""

    pianos: Sequence[Piano] = ()
    performances: Sequence[Playing] = ()
    noises: noise.Sources = field(default_factory=noise.Sources)
    rooms: Sequence[np.ndarray] = ()


@dataclass(frozen=True)
class Take:
    """A recording that is shown several times, each time in other noise."""

    sound: np.ndarray  # (LENGTH,) int16
    level: float  # its RMS while keys are down
    spans: list[slice]  # the samples that noise may be added to
    targets: np.ndarray


class Chunk(NamedTuple):
    takes: list[Take]
    backgrounds: list[np.ndarray]


def chunk(ingredients: Ingredients, rng: Generator, count: int) -> Chunk:
    """``count`` takes, about a fifth of them on a piano made up for this chunk, and noise to hear them in."""
    sizes = np.sqrt([len(piano.samples) for piano in ingredients.pianos])
    pianos = [*ingredients.pianos, strings.made_up_piano(rng, rate=RATE)]
    weights = np.append(sizes, sizes.sum() / _RECORDED_PER_MADE_UP or 1)
    takes = [played(rng, augment.pick(rng, pianos, weights), ingredients) for _ in range(count)]
    return Chunk(takes, backgrounds(rng, ingredients, 1 + count // _TAKES_PER_BACKGROUND))


def backgrounds(rng: Generator, ingredients: Ingredients, count: int) -> list[np.ndarray]:
    """Noise for `in_noise`, each (LENGTH,) int16."""
    sounds = (
        noise.background(rng, ingredients.noises, LENGTH, rate=RATE, rooms=ingredients.rooms) for _ in range(count)
    )
    return [(sound * (_NOISE_RMS / augment.rms(sound))).clip(-_PEAK, _PEAK).astype(np.int16) for sound in sounds]


def in_noise(rng: Generator, take: Take, backgrounds: Sequence[np.ndarray]) -> np.ndarray:
    """The take as a waveform (LENGTH,), more often than not with one of ``backgrounds``."""
    sound = as_float(take.sound)
    if rng.random() < CONDITIONS.noisy_share or not take.sound.any():
        background = augment.pick(rng, backgrounds)
        scale = np.float32(take.level / _NOISE_RMS / augment.gain(_snr(rng)) / _PEAK)
        for span in take.spans:
            sound[span] += background[span] * scale
    return sound


def played(rng: Generator, piano: Piano, ingredients: Ingredients) -> Take:
    """Random music, or now and then nothing, in a random room."""
    is_silent = rng.random() <= CONDITIONS.silent_share
    notes, presses = Playing.of(no_notes()) if is_silent else random_music(rng, ingredients.performances, SECONDS)
    voicing = random_voicing(rng)
    sound, notes = piano.play(rng, notes, LENGTH, voicing, pedal.Dampers.under(rng, presses))
    if len(notes):
        sound = pedal.with_open_strings(rng, sound, presses, voicing.tuning, rate=RATE)
        sound = pedal.with_thuds(rng, sound, presses, notes[:, RELEASE], rate=RATE)
        sound = _in_room(rng, sound, voicing, ingredients.rooms)
    playing = Playing(notes, presses).retimed(lambda times: times - CONDITIONS.latency)
    return recorded(rng, sound, playing, ingredients.noises)


def recorded(rng: Generator, sound: np.ndarray, playing: Playing, noises: noise.Sources) -> Take:
    """A sound (LENGTH,) with a recorder's hiss, and now and then through a phone or cut into clips."""
    notes = playing.notes
    held = np.zeros(LENGTH, bool)
    for start, end in (notes[:, TIMES] * RATE).clip(0).astype(int):
        held[start:end] = True
    if held.any() and rng.random() < CONDITIONS.hiss_share:
        hiss = oscillators.hiss(rng, LENGTH, RATE)
        sound = augment.with_noise(sound, hiss, snr=rng.uniform(*CONDITIONS.hiss_snr), during=held)
    on_phone = held.any() and rng.random() < CONDITIONS.phone_share
    if on_phone:  # which works on piano and noise together, so none is added later
        background = noise.background(rng, noises, LENGTH, rate=RATE)
        sound = augment.with_noise(sound, background, snr=_snr(rng) + CONDITIONS.phone_snr_gain, during=held)
        sound = acoustics.phone(rng, sound, rate=RATE)
    sound = sound * (_PEAK / (np.abs(sound).max() + TINY))
    level = augment.rms(sound[held]) if held.any() else _NOISE_RMS

    spans = _clips(rng, notes) if rng.random() < CUTS.share else [_nearly_all(rng)]
    kept = np.zeros(LENGTH, np.int16)
    for span in spans:
        kept[span] = sound[span]
    heard = np.concatenate([_heard_in(notes, span) for span in spans])
    presses = np.concatenate([playing.pedal.clip(span.start / RATE, span.stop / RATE) for span in spans])
    return Take(kept, level, [] if on_phone else spans, targets(Playing(heard, presses)))


def _snr(rng: Generator) -> float:
    is_loud = rng.random() < CONDITIONS.loud_noise_share
    return rng.uniform(*(CONDITIONS.loud_snr if is_loud else CONDITIONS.soft_snr))


def _in_room(rng: Generator, sound: np.ndarray, voicing: Voicing, rooms: Sequence[np.ndarray]) -> np.ndarray:
    response = np.zeros(CONDITIONS.response_seconds * RATE, np.float32)
    if rng.random() < CONDITIONS.room_share:
        augment.add(response, acoustics.room_response(rng, rooms, rate=RATE), 0)
    else:
        response[0] = 1
    if rng.random() < CONDITIONS.leaky_dampers_share:
        resonance = pedal.sympathy(rng, voicing.tuning, rate=RATE) * np.linalg.norm(response)
        augment.add(response, resonance * augment.gain(rng.uniform(*CONDITIONS.leak_decibels)), 0)
    # The equaliser rings before the direct sound too, so everything is delayed by a frame for the time being.
    depth = rng.uniform(*CONDITIONS.equaliser_depth)
    response = np.pad(response, (HOP, 0))
    response = acoustics.equalise(rng, response, rate=RATE, depth=depth, band_limit=CONDITIONS.band_limit_share)
    return acoustics.reverberate(np.pad(sound, (0, HOP)), response)[HOP:]


def _nearly_all(rng: Generator) -> slice:
    early = int(rng.integers(CONDITIONS.early_end_frames * HOP))
    return slice(0, LENGTH - augment.pick(rng, [0, early]))


def _clips(rng: Generator, notes: np.ndarray) -> list[slice]:
    spans = []
    time = 0.0
    while time < SECONDS:
        attacks = notes[notes[:, START] >= time, START]
        if len(attacks) and rng.random() < CUTS.on_attack_share:
            start = max(0, attacks[0] + rng.uniform(*CUTS.from_attack))
        else:
            start = time + CUTS.otherwise_after
        is_short = rng.random() < CUTS.short_share
        end = start + (augment.log_uniform(rng, *CUTS.short) if is_short else rng.uniform(*CUTS.long))
        spans.append(slice(int(start * RATE), int(end * RATE)))
        time = end + rng.uniform(*CUTS.gap)
    return spans


def _heard_in(notes: np.ndarray, span: slice) -> np.ndarray:
    start = span.start / RATE
    end = span.stop / RATE
    heard = notes[(notes[:, END] > start) & (notes[:, START] < end - CUTS.earliest_end)]
    heard[heard[:, START] < start - CUTS.latest_start, VELOCITY] = UNSTRUCK
    heard[:, START] = np.maximum(heard[:, START], start)
    heard[:, END] = heard[:, END].clip(heard[:, START], end)
    return heard
