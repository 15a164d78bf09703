"""From the keyboard model's frames to notes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from shared.pitch import KEYS, LOWEST_KEY, note_name

# The network hears everything relative to the local level. This much velocity is put back for each dB
# that the level at a note lies above the recording's average.
VELOCITY_PER_DECIBEL = 3.5
_COMPANY, _LASTING, _CLIP = 0.5, 0.3, 0.6  # seconds
_HELD = 6  # frames over which a weak onset is confirmed
_BEHIND = 2  # frames before an onset that it must exceed


@dataclass(frozen=True, slots=True)
class Note:
    """One strike of a key. Times are in seconds, and the end includes the sustain pedal. Velocity is 1 to 127."""

    start: float
    end: float
    midi: int
    velocity: int

    @property
    def name(self) -> str:
        return note_name(self.midi)


@dataclass(frozen=True)
class Thresholds:
    """Probabilities. An onset peak is a note if it reaches ``sure``, or if it reaches ``onset`` and the key then
    sounds with a mean of ``confirm`` for six frames. It is kept if it, or a note within half a second, reaches
    ``alone`` or lasts 0.3 s: noise now and then looks faintly like one short note. It ends when the key falls
    below ``release``.
    """

    onset: float = 0.6
    confirm: float = 0.6
    sure: float = 0.8
    alone: float = 0.85
    release: float = 0.7

    def for_clip(self, seconds: float, top: float) -> "Thresholds":
        """In a very short recording the network knows the key, but doubts the note. ``top`` is its best onset."""
        least = min(self.onset, max(0.2 + seconds / 2, 0.7 * top))
        return self if seconds >= _CLIP else Thresholds(least, 0, least, 0, self.release)


@dataclass(slots=True)
class Strike:
    """A note as the network gives it. Times are in frames, and ``end`` is its start until it is released."""

    start: float
    end: float
    midi: int
    relative_velocity: float
    level: float
    strength: float

    def velocity(self, average_level: float) -> int:
        velocity = 127 * self.relative_velocity + VELOCITY_PER_DECIBEL * (self.level - average_level)
        return min(127, max(1, round(velocity)))


Change = tuple[bool, Strike]  # whether the key goes down, or up


def decode(blocks: Iterable[Mapping[str, np.ndarray]], *, frame_rate: float, thresholds: Thresholds) -> list[Note]:
    """A whole recording's notes in order of time, from blocks as `Tracker.push` takes them."""
    tracker = Tracker(thresholds)
    strikes = [strike for block in blocks for down, strike in tracker.push(block) if down]
    strikes += [strike for down, strike in tracker.finish() if down]
    starts, reach = np.array([s.start for s in strikes]), _COMPANY * frame_rate
    clear = [s.start for s in strikes if s.strength >= thresholds.alone or s.end - s.start >= _LASTING * frame_rate]
    anchors = np.sort(clear)
    in_company = np.searchsorted(anchors, starts - reach) < np.searchsorted(anchors, starts + reach)
    strikes = [strike for strike, kept in zip(strikes, in_company, strict=True) if kept]
    level = sum(strike.level for strike in strikes) / max(1, len(strikes))
    notes = [
        Note(round(s.start / frame_rate, 3), round(s.end / frame_rate, 3), s.midi, s.velocity(level)) for s in strikes
    ]
    return sorted(notes, key=lambda note: (note.start, note.midi))


class Tracker:
    """Follows the keys through a stream of frames. How they are split into blocks does not matter.

    It waits for one frame after an onset, or for six where weak onsets have to be confirmed.
    """

    def __init__(self, thresholds: Thresholds) -> None:
        self.thresholds = thresholds
        self.ahead = _HELD if thresholds.sure > thresholds.onset else 1
        self.pending = np.zeros((4, _BEHIND, KEYS), np.float32)
        self.position = 0  # the first frame not yet decided
        self.down: dict[int, Strike] = {}

    def push(self, block: Mapping[str, np.ndarray]) -> list[Change]:
        """Take ``onset``, ``sounding`` and ``velocity`` (frames, 88) and ``level`` (frames,)."""
        level = np.broadcast_to(block["level"][:, None], block["onset"].shape)
        return self._push(np.stack([block["onset"], block["sounding"], block["velocity"], level]))

    def finish(self) -> list[Change]:
        changes = self._push(np.zeros((4, self.ahead, KEYS), np.float32))
        return changes + [self._release(key, self.position) for key in list(self.down)]

    def _push(self, frames: np.ndarray) -> list[Change]:
        self.pending = np.concatenate([self.pending, frames], axis=1)
        count, limits = self.pending.shape[1] - _BEHIND - self.ahead, self.thresholds
        if count <= 0:
            return []
        onset, sounding, velocity, level = self.pending

        def shifted(values: np.ndarray, by: int) -> np.ndarray:
            return values[_BEHIND + by :][:count]

        now, before, after = (shifted(onset, by) for by in (0, -1, 1))
        peaks = (now >= limits.onset) & (now > before) & (now > shifted(onset, -2)) & (now >= after)
        if self.ahead > 1:
            held = sum(shifted(sounding, by) for by in range(1, _HELD + 1)) / _HELD
            peaks &= (now >= shifted(onset, 2)) & ((now >= limits.sure) | (held >= limits.confirm))
        quiet = np.maximum(shifted(sounding, 0), shifted(sounding, 1)) < limits.release
        falling = np.maximum(shifted(sounding, -1), shifted(sounding, 0)) >= limits.release
        falling |= shifted(onset, -2) >= limits.onset

        changes = []
        for place in np.flatnonzero(peaks | (quiet & falling)).tolist():
            frame, key = divmod(place, KEYS)
            time, earlier = float(self.position + frame), self.down.get(key)
            if peaks[frame, key] and not (earlier and time < earlier.start + 2.4):
                left, top, right = (float(values[frame, key]) for values in (before, now, after))
                time = max(0.0, time + (right - left) / (2 * (top - min(left, right))))  # the apex of a triangle
                changes += [self._release(key, time)] if earlier else []
                at = _BEHIND + frame, key
                self.down[key] = Strike(time, time, LOWEST_KEY + key, float(velocity[at]), float(level[at]), top)
                changes.append((True, self.down[key]))
            elif earlier and not peaks[frame, key] and time > earlier.start + 1.4:
                changes.append(self._release(key, time))
        self.pending, self.position = self.pending[:, count:], self.position + count
        return changes

    def _release(self, key: int, time: float) -> Change:
        self.down[key].end = time
        return False, self.down.pop(key)
