"""From the keyboard model's frames to notes."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from shared.pitch import KEYS, LOWEST_KEY, note_name

MAX_VELOCITY = 127
# The network hears everything relative to the local level. This much velocity is put back for each dB
# that the level at a note lies above the recording's average.
VELOCITY_PER_DECIBEL = 3.5
_SOFT = 25  # the velocity below which each dB counts for less and less
_FAINTEST = 45  # dB below the other notes, from where a sound is a tail or a hum

# The rules below were set by hand, from the model's errors in noise and on short clips. First, in seconds.
_COMPANY = 0.5  # within which a clear note vouches for a faint one
_LASTING = 0.3  # from which a note is clear by its length
_SHORT_CLIP = 0.6
# In a short clip, the onset threshold rises from the least by so much a second, but stays near the best onset.
_LEAST_ONSET = 0.2
_ONSET_PER_SECOND = 0.5
_SHARE_OF_BEST_ONSET = 0.7
# In frames.
_HELD = 6  # over which a weak onset is confirmed
_BEHIND = 2  # before an onset, that it must exceed
_SOONEST_STRIKE = 2.4  # after the key's last one
_SOONEST_RELEASE = 1.4
_TOP_OF_BASS = 27  # keys above the lowest: C3
_KEY_UP = 0.5  # the chance of "held" below which it is
_OUTPUTS = ("onset", "sounding", "velocity", "level", "held")


@dataclass(frozen=True, slots=True)
class Note:
    """One strike of a key. Times are in seconds, and the end includes the sustain pedal. Velocity is 1 to 127.

    ``release`` is when the key came up, where that is known.
    """

    start: float
    end: float
    midi: int
    velocity: int
    release: float | None = None

    @property
    def name(self) -> str:
        return note_name(self.midi)


@dataclass(frozen=True, slots=True)
class Pedal:
    """One press of the sustain pedal, in seconds."""

    start: float
    end: float


@dataclass(frozen=True)
class Thresholds:
    """Probabilities, which each run states in its ``config.json``. The defaults serve stored runs that lack one.

    Attributes:
        onset: A peak in the onset from here up is a note,
        confirm: if the key then sounds with this mean for six frames,
        sure: or in any case from here up.
        bass: The share of ``onset`` that the lowest key needs. It rises to 1 at C3. Low strings take long to tell
            apart, so the live stage is less sure of them.
        alone: A note is kept if it, or one within half a second, reaches this or lasts 0.3 s. Noise now and then
            looks faintly like one short note.
        release: It ends when its key last comes to sound less than this,
        silent: before it sounds less than this. A held key that others' partials hide is doubted now and then.
        pedal_down: A press of the pedal must reach this chance,
        pedal_up: and lasts while it is above this.
    """

    onset: float = 0.6
    confirm: float = 0.6
    sure: float = 0.8
    bass: float = 1.0
    alone: float = 0.85
    release: float = 0.7
    silent: float = 1.0
    pedal_down: float = 0.7
    pedal_up: float = 0.35

    def for_clip(self, seconds: float, best_onset: float) -> Thresholds:
        """For a recording of that length. In a very short one the network knows the key, but doubts the note."""
        if seconds >= _SHORT_CLIP:
            return self
        lowered = max(_LEAST_ONSET + _ONSET_PER_SECOND * seconds, _SHARE_OF_BEST_ONSET * best_onset)
        onset = min(self.onset, lowered)
        return replace(self, onset=onset, confirm=0, sure=onset, alone=0)


@dataclass(slots=True)
class KeyPress:
    """A note as the network gives it. Times are in frames, and ``end`` is its start until it first fades."""

    start: float
    end: float
    midi: int
    relative_velocity: float  # from 0 to 1
    level: float  # dBFS
    strength: float  # its onset's probability
    release: float | None = None  # once the key is up, if the network tells
    doubted: float = math.inf  # when it first faded

    def is_audible(self, average_level: float) -> bool:
        return self.level > average_level - _FAINTEST

    def velocity(self, average_level: float) -> int:
        """From 1 to 127, where the recording's notes have that level in dBFS."""
        velocity = MAX_VELOCITY * self.relative_velocity + VELOCITY_PER_DECIBEL * (self.level - average_level)
        if velocity < _SOFT:
            velocity = _SOFT * math.exp(velocity / _SOFT - 1)
        return min(MAX_VELOCITY, max(1, round(velocity)))


class Change(NamedTuple):
    down: bool  # or else the key stops sounding
    press: KeyPress


def decode(
    blocks: Iterable[Mapping[str, np.ndarray]],
    *,
    frame_rate: float,
    thresholds: Thresholds,
    clock: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> list[Note]:
    """A whole recording's notes in order of time.

    Args:
        blocks: As `Tracker.push` takes them.
        frame_rate: Frames a second.
        thresholds: The run's own.
        clock: From the seconds that the network heard to those of the recording, if it was retuned.
    """
    tracker = Tracker(thresholds)
    presses = [change.press for block in blocks for change in tracker.push(block) if change.down]
    presses += [change.press for change in tracker.finish() if change.down]
    presses = _in_company(presses, frame_rate, thresholds)
    if not presses:
        return []
    usual_level = float(np.median([press.level for press in presses]))
    presses = [press for press in presses if press.is_audible(usual_level)]
    level = sum(press.level for press in presses) / len(presses)
    frames = [(press.start, press.end, press.release or press.end) for press in presses]
    notes = [
        Note(start, end, press.midi, press.velocity(level), press.release and release)
        for press, (start, end, release) in zip(
            presses, clock(np.array(frames) / frame_rate).round(3).tolist(), strict=True
        )
    ]
    return sorted(notes, key=lambda note: (note.start, note.midi))


def _in_company(presses: list[KeyPress], frame_rate: float, thresholds: Thresholds) -> list[KeyPress]:
    """Those that are clear, or near one that is."""

    def is_clear(press: KeyPress) -> bool:
        steady_frames = min(press.end, press.doubted) - press.start
        return press.strength >= thresholds.alone or steady_frames >= _LASTING * frame_rate

    clear_starts = np.sort([press.start for press in presses if is_clear(press)])
    starts = np.array([press.start for press in presses])
    reach = _COMPANY * frame_rate
    clear_nearby = np.searchsorted(clear_starts, starts + reach) - np.searchsorted(clear_starts, starts - reach)
    return [press for press, count in zip(presses, clear_nearby, strict=True) if count]


class Tracker:
    """Follows the keys through a stream of frames. How they are split into blocks does not matter.

    It waits for one frame after an onset, or for six where weak onsets have to be confirmed.
    """

    def __init__(self, thresholds: Thresholds) -> None:
        self._thresholds = thresholds
        shares = np.interp(np.arange(KEYS), (0, _TOP_OF_BASS), (thresholds.bass, 1))
        self._least_onsets = (thresholds.onset * shares).astype(np.float32)  # by key
        self._confirms = thresholds.sure > thresholds.onset
        self._ahead = _HELD if self._confirms else 1
        self._pending = np.zeros((len(_OUTPUTS), _BEHIND, KEYS), np.float32)
        self._hears_keys = False  # a stored run does not tell when they come up
        self._position = 0  # the first frame not yet decided
        self._down: dict[int, KeyPress] = {}  # by key, counted from 0

    def push(self, block: Mapping[str, np.ndarray]) -> list[Change]:
        """Take ``onset``, ``sounding``, ``velocity`` and perhaps ``held`` (frames, 88), and ``level`` (frames,)."""
        self._hears_keys = "held" in block
        level = np.broadcast_to(block["level"][:, None], block["onset"].shape)
        held = block.get("held", block["sounding"])
        return self._push(np.stack([block["onset"], block["sounding"], block["velocity"], level, held]))

    def finish(self) -> list[Change]:
        """Decide the last frames, and release every key."""
        changes = self._push(np.zeros((len(_OUTPUTS), self._ahead, KEYS), np.float32))
        return changes + [self._cut_off(key, 0, self._position) for key in list(self._down)]

    def _push(self, frames: np.ndarray) -> list[Change]:
        self._pending = np.concatenate([self._pending, frames], axis=1)
        count = self._pending.shape[1] - _BEHIND - self._ahead
        if count <= 0:
            return []
        peaks = self._peaks(count)
        fades = self._falls(count, self._thresholds.release)
        silences = self._falls(count, min(self._thresholds.silent, self._thresholds.release))
        key_ups = self._key_ups(count)
        changes = []
        for place in np.flatnonzero(peaks | fades | silences | key_ups).tolist():
            frame, key = divmod(place, KEYS)
            time = float(self._position + frame)
            earlier = self._down.get(key)
            if earlier and time > earlier.start + _SOONEST_RELEASE:
                if key_ups[frame, key] and not earlier.release:
                    earlier.release = time
                if fades[frame, key] and not peaks[frame, key]:
                    earlier.end = time
                    earlier.doubted = min(earlier.doubted, time)
                if silences[frame, key] and not peaks[frame, key]:
                    changes.append(self._release(key, earlier.end))
            if peaks[frame, key] and (not earlier or time >= earlier.start + _SOONEST_STRIKE):
                press = self._press(frame, key)
                if earlier:
                    changes.append(self._cut_off(key, frame, press.start))
                self._down[key] = press
                changes.append(Change(True, press))
        self._pending = self._pending[:, count:]
        self._position += count
        return changes

    def _frames(self, output: str, count: int, later: int = 0) -> np.ndarray:
        """That output at the next ``count`` frames, or so many ``later``. Shape (count, 88)."""
        return self._pending[_OUTPUTS.index(output), _BEHIND + later :][:count]

    def _peaks(self, count: int) -> np.ndarray:
        """Where a key is struck."""
        limits = self._thresholds
        onset = partial(self._frames, "onset", count)
        now = onset(0)
        peaks = (now >= self._least_onsets) & (now > onset(-1)) & (now > onset(-2)) & (now >= onset(1))
        if self._confirms:
            held = sum(self._frames("sounding", count, later) for later in range(1, _HELD + 1)) / _HELD
            peaks &= (now >= onset(2)) & ((now >= limits.sure) | (held >= limits.confirm))
        return peaks

    def _falls(self, count: int, threshold: float) -> np.ndarray:
        """Where a key may come to sound less than that."""
        sounding = partial(self._frames, "sounding", count)
        is_quiet = np.maximum(sounding(0), sounding(1)) < threshold
        was_sounding = np.maximum(sounding(-1), sounding(0)) >= threshold
        return is_quiet & (was_sounding | self._was_struck(count))

    def _key_ups(self, count: int) -> np.ndarray:
        """Where a key may come up."""
        is_up = self._frames("held", count) < _KEY_UP
        was_down = self._frames("held", count, -1) >= _KEY_UP
        return is_up & (was_down | self._was_struck(count)) & self._hears_keys

    def _was_struck(self, count: int) -> np.ndarray:
        return self._frames("onset", count, -_BEHIND) >= self._least_onsets

    def _press(self, frame: int, key: int) -> KeyPress:
        onset, _, velocity, level, _ = self._pending[:, :, key]
        at = _BEHIND + frame
        before, peak, after = onset[at - 1 : at + 2].tolist()
        apex = (after - before) / (2 * (peak - min(before, after)))  # of a triangle through the three
        start = max(0.0, self._position + frame + apex)
        return KeyPress(start, start, LOWEST_KEY + key, float(velocity[at]), float(level[at]), peak)

    def _cut_off(self, key: int, frame: int, time: float) -> Change:
        """End a note at that frame's ``time``, unless it had faded before."""
        press = self._down[key]
        is_quiet = self._frames("sounding", frame + 1, -_BEHIND)[frame, key] < self._thresholds.release
        return self._release(key, press.end if is_quiet and press.end > press.start else time)

    def _release(self, key: int, time: float) -> Change:
        press = self._down.pop(key)
        press.end = time
        if self._hears_keys:
            press.release = min(press.release or time, time)
        return Change(False, press)
