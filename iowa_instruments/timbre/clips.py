"""Training clips: a phrase or a noise, rendered in a room, and kept as a spectrogram with a target for each frame."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import fft, signal
from tqdm import tqdm

from iowa_instruments.instruments import LABELS
from iowa_instruments.timbre import phrases, playing
from iowa_instruments.timbre.front_end import BINS, CHANNELS, HOP, RATE, STEP, PowerSpectra
from iowa_instruments.timbre.players import Player
from shared import augment, noise, training
from shared.backend import tf

FRAMES = 80
STEPS = FRAMES // STEP
LENGTH = FRAMES * HOP
FRAME_RATE = RATE / HOP
UNKNOWN = -1  # a target that the loss leaves out
# The columns of a clip's targets: the label's index, whether an instrument plays and a note starts, and the pitch.
LABEL, PRESENT, ONSET, PITCH = COLUMNS = range(4)
Clip = tuple[np.ndarray, np.ndarray]  # a waveform (LENGTH,), and targets (FRAMES, 4)

_DECIBELS_A_LEVEL = 0.5  # a spectrogram is kept in a byte a bin, from its peak down
_MAGNITUDES = np.append(0, 10 ** (np.arange(-254, 1) * _DECIBELS_A_LEVEL / 20)).astype(np.float32)
_RINGING_FRAMES = 25  # after a note, in which the room may still sound
_LABEL_WEIGHTS = {"Piano": 1.3, "Other": 1.2, "Guitar": 1.4, "Voice": 1.2}  # these vary most; the rest have 1
_DISTORTED_SHARE = 0.3  # of guitars
_ROOM_SHARE = 0.65
_WETTEST = 8  # dB of reverberation over the direct sound, as at the back of a hall
_MID_PIECE_SHARE = 0.6  # of phrases in a room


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
        power = front_end(sound[None])[0] + 1e-30
        decibels = 10 / np.log(10) * tf.math.log(power / tf.reduce_max(power))
        return tf.saturate_cast(tf.round(255 + decibels / _DECIBELS_A_LEVEL), tf.uint8), targets

    sounds = training.generated(make, [(LENGTH,), (FRAMES, len(COLUMNS))], count, seed)
    spectrograms = sounds.map(as_levels).prefetch(8).as_numpy_iterator()
    clips = Clips(np.empty((count, STEPS, BINS, CHANNELS), np.uint8), np.empty((count, FRAMES, len(COLUMNS)), "f4"))
    for index, (levels, targets) in enumerate(tqdm(spectrograms, total=count, unit="clip", leave=False, disable=None)):
        clips.levels[index] = levels
        clips.targets[index] = targets
    return clips


def silent_targets() -> np.ndarray:
    return np.tile(np.array([UNKNOWN, 0, 0, UNKNOWN], np.float32), (FRAMES, 1))


def noise_clip(rng: Generator, sources: noise.Sources, rooms: Sequence[np.ndarray]) -> Clip:
    return augment.levelled(noise.background(rng, sources, LENGTH, rate=RATE, rooms=rooms)), silent_targets()


def hiss_clip(rng: Generator) -> Clip:
    """The noise floor of a microphone and a quiet room."""
    sound = noise.hiss(rng, LENGTH, RATE) + rng.standard_normal(LENGTH, np.float32) * augment.gain(rng.uniform(-45, -5))
    return augment.levelled(sound), silent_targets()


def played_clip(rng: Generator, players: Mapping[str, Sequence[Player]], rooms: Sequence[np.ndarray] | None) -> Clip:
    """One player's phrase. Without ``rooms`` it stays in the room that it was recorded in."""
    label = augment.pick(rng, list(players), np.array([_LABEL_WEIGHTS.get(name, 1) for name in players]))
    player = augment.pick(rng, players[label], np.array([player.weight for player in players[label]]))
    manner = playing.Manner.draw(rng, player)
    sound, targets = np.zeros(LENGTH, np.float32), silent_targets()
    strokes = phrases.compose(rng, player, LENGTH / RATE)
    for stroke in strokes:
        heard = replace(stroke, seconds=min(stroke.seconds, max(0, LENGTH / RATE - stroke.start) + 0.2))
        note = playing.play(rng, player, heard, manner)
        augment.add(sound, note, int(stroke.start * RATE))
        _mark(targets, stroke, len(note) / RATE, list(LABELS).index(label))
        if label == "Voice" and not stroke.glide > 0 and rng.random() < 0.35:
            consonant = _consonant(rng)
            augment.add(sound, consonant, int(stroke.start * RATE) - len(consonant))
    if label == "Guitar" and rng.random() < _DISTORTED_SHARE:
        sound = _distorted(rng, sound)
    if rooms is not None and rng.random() < _ROOM_SHARE:
        response = augment.room_response(rng, rooms, rate=RATE, wettest=_WETTEST)[:LENGTH]
        if len(strokes) > 1 and rng.random() < _MID_PIECE_SHARE:
            sound = _reverberate_in_a_loop(sound, response)
            targets[targets[:, PRESENT] == 0, PRESENT] = UNKNOWN
        else:
            sound = augment.reverberate(sound, response)
    if rng.random() < 0.2:  # the file starts in the middle of the sound
        start = rng.integers(2, 12)
        sound[: start * HOP] = 0
        targets[:start] = silent_targets()[:start]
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
        targets[:, ONSET] = np.maximum(targets[:, ONSET], np.clip(1.3 - frames_away / 2, 0, 1))


def _consonant(rng: Generator) -> np.ndarray:
    """A hiss such as s, sh or f, or the burst of a t or k."""
    length = int(augment.log_uniform(rng, 0.02, 0.15) * RATE)
    lowest = augment.log_uniform(rng, 1200, 6000)
    band = signal.butter(2, (lowest, min(15_000, lowest * rng.uniform(1.6, 4))), "bandpass", fs=RATE, output="sos")
    sound = signal.sosfilt(band, rng.standard_normal(length)) * np.hanning(length)
    return sound * (augment.gain(rng.uniform(-26, -6)) / augment.rms(sound))


def _distorted(rng: Generator, sound: np.ndarray) -> np.ndarray:
    """Through an overdriven amplifier and its loudspeaker."""
    tightened = signal.sosfilt(signal.butter(1, rng.uniform(80, 700), "highpass", fs=RATE, output="sos"), sound)
    driven = np.tanh(tightened * (augment.log_uniform(rng, 1, 40) / augment.rms(tightened)) + rng.uniform(0, 0.5))
    loudspeaker = signal.butter(3, (rng.uniform(60, 110), rng.uniform(3000, 6000)), "bandpass", fs=RATE, output="sos")
    return signal.sosfilt(loudspeaker, driven - driven[0]).astype(np.float32)
