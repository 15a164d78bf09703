"""Training clips: a phrase or a noise, rendered in a room, and kept as a spectrogram with a target for each frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import fft
from tqdm import tqdm

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre import effects, phrases, playing
from iowa_instruments.timbre.front_end import BINS, CHANNELS, HOP, RATE, STEP, PowerSpectra
from iowa_instruments.timbre.players import Player
from shared.data import acoustics, augment, noise, oscillators
from shared.training import feeding
from shared.training.backend import tf
from shared.training.front_end import decibels

FRAMES = 80
STEPS = FRAMES // STEP
LENGTH = FRAMES * HOP
FRAME_RATE = RATE / HOP
UNKNOWN = -1  # a target that the loss leaves out
# The columns of a clip's targets: the label's index, whether an instrument plays and a note starts, and the pitch.
LABEL, PRESENT, ONSET, PITCH = COLUMNS = range(4)
Clip = tuple[np.ndarray, np.ndarray]  # a waveform (LENGTH,), and targets (FRAMES, 4)

# A spectrogram is kept in a byte a bin, from its peak down. Level 0 is silence.
_PEAK_LEVEL = 255
_DECIBELS_PER_LEVEL = 0.5
_MAGNITUDES = np.array([0, *(augment.gain(_DECIBELS_PER_LEVEL * below) for below in range(1 - _PEAK_LEVEL, 1))], "f4")
_LEAST_POWER = 1e-30

# The rest are guesses, and none is fitted to a test.
_RINGING_FRAMES = 25  # after a note, in which the room may still sound
_LABEL_WEIGHTS = {"Piano": 1.3, "Other": 1.2, "Guitar": 1.4, "Voice": 1.2}  # these vary most; the rest have 1
_ROOM_SHARE = 0.65
_WETTEST = 8  # dB of reverberation over the direct sound, as at the back of a hall
_MID_PIECE_SHARE = 0.6  # of phrases in a room
_LATE_START_SHARE = 0.2  # where the file starts in the middle of the sound,
_LATE_START_FRAMES = (2, 12)  # after so much silence
_OVERHANG = 0.2  # seconds past the clip's end, to which a note is played
_WHITE_DECIBELS = (-45, -5)  # of a microphone's own hiss, beside a room's
# The onset target is a triangle that peaks a frame after the note's start, and is cut off at 1.
_ONSET_HEIGHT = 1.3
_ONSET_SLOPE = 0.5  # a frame


@dataclass(frozen=True)
class Clips:
    levels: np.ndarray  # (clips, steps, bins, channels) of bytes
    targets: np.ndarray  # (clips, frames, 4)

    def __len__(self) -> int:
        return len(self.levels)

    def magnitudes(self, index: int) -> np.ndarray:
        return _MAGNITUDES.take(self.levels[index])


def render(make: Callable[[Generator], Clip], count: int, seed: Sequence[int]) -> Clips:
    """``count`` clips from ``make``, through the model's own front end."""
    front_end = PowerSpectra()

    def as_levels(sound: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        power = front_end(sound[None])[0] + _LEAST_POWER
        levels = _PEAK_LEVEL + decibels(power / tf.reduce_max(power)) / _DECIBELS_PER_LEVEL
        return tf.saturate_cast(tf.round(levels), tf.uint8), targets

    sounds = feeding.generated(make, [(LENGTH,), (FRAMES, len(COLUMNS))], count, seed)
    spectrograms = sounds.map(as_levels).prefetch(buffer_size=8).as_numpy_iterator()
    clips = Clips(np.empty((count, STEPS, BINS, CHANNELS), np.uint8), np.empty((count, FRAMES, len(COLUMNS)), "f4"))
    for index, (levels, targets) in enumerate(tqdm(spectrograms, total=count, unit="clip", leave=False, disable=None)):
        clips.levels[index] = levels
        clips.targets[index] = targets
    return clips


def silent_targets() -> np.ndarray:
    """Shape (FRAMES, 4), for a clip in which nothing plays."""
    return np.tile(np.array([UNKNOWN, 0, 0, UNKNOWN], np.float32), (FRAMES, 1))


def noise_clip(rng: Generator, sources: noise.Sources, rooms: Sequence[np.ndarray]) -> Clip:
    """A background alone. ``rooms`` are impulse responses."""
    return augment.levelled(noise.background(rng, sources, LENGTH, rate=RATE, rooms=rooms)), silent_targets()


def hiss_clip(rng: Generator) -> Clip:
    """The noise floor of a microphone and a quiet room."""
    sound = oscillators.hiss(rng, LENGTH, RATE)
    sound += rng.standard_normal(LENGTH, np.float32) * augment.gain(rng.uniform(*_WHITE_DECIBELS))
    return augment.levelled(sound), silent_targets()


def played_clip(rng: Generator, players: Mapping[str, Sequence[Player]], rooms: Sequence[np.ndarray] | None) -> Clip:
    """One player's phrase. Without ``rooms`` it stays in the room that it was recorded in."""
    label = augment.pick(rng, list(players), np.array([_LABEL_WEIGHTS.get(name, 1) for name in players]))
    player = augment.pick(rng, players[label], np.array([player.weight for player in players[label]]))
    manner = playing.Manner.draw(rng, player)
    strokes = phrases.compose(rng, player, LENGTH / RATE)
    sound = np.zeros(LENGTH, np.float32)
    targets = silent_targets()
    for stroke in strokes:
        longest = max(0, LENGTH / RATE - stroke.start) + _OVERHANG
        note = playing.play(rng, player, replace(stroke, seconds=min(stroke.seconds, longest)), manner)
        start = int(stroke.start * RATE)
        augment.add(sound, note, start)
        _mark(targets, stroke, len(note) / RATE, list(LABELS).index(label))
        if label == "Voice" and stroke.glide <= 0 and rng.random() < effects.CONSONANTS.share:
            consonant = effects.consonant(rng)
            augment.add(sound, consonant, start - len(consonant))
    if label == "Guitar" and rng.random() < effects.AMPLIFIERS.share:
        sound = effects.distorted(rng, sound)

    if rooms is not None and rng.random() < _ROOM_SHARE:
        response = acoustics.room_response(rng, rooms, rate=RATE, wettest=_WETTEST)[:LENGTH]
        if len(strokes) > 1 and rng.random() < _MID_PIECE_SHARE:
            sound = _reverberate_in_a_loop(sound, response)
            targets[targets[:, PRESENT] == 0, PRESENT] = UNKNOWN
        else:
            sound = acoustics.reverberate(sound, response)
    if rng.random() < _LATE_START_SHARE:
        silent_frames = rng.integers(*_LATE_START_FRAMES)
        sound[: silent_frames * HOP] = 0
        targets[:silent_frames] = silent_targets()[:silent_frames]
    return augment.levelled(sound), targets


def _reverberate_in_a_loop(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    """The clip's end rings on into its start, as the notes before it would have."""
    return fft.irfft(fft.rfft(sound) * fft.rfft(response, len(sound)))


def _mark(targets: np.ndarray, stroke: playing.Stroke, seconds: float, label: int) -> None:
    """Add a stroke to the targets of those before it."""
    first = max(0, round(stroke.start * FRAME_RATE))
    last = max(0, round((stroke.start + seconds) * FRAME_RATE))
    around = targets[max(0, first - 1) : last + _RINGING_FRAMES]
    around[around[:, PRESENT] == 0, PRESENT] = UNKNOWN
    targets[first:last, [LABEL, PRESENT]] = label, 1
    if stroke.in_melody:
        targets[first:last, PITCH] = stroke.pitch
        frames_away = np.abs(np.arange(FRAMES) - stroke.start * FRAME_RATE - 1)
        triangle = np.clip(_ONSET_HEIGHT - _ONSET_SLOPE * frames_away, 0, 1)
        targets[:, ONSET] = np.maximum(targets[:, ONSET], triangle)
