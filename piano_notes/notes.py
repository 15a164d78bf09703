"""From the keyboard model's frames to notes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from shared.pitch import KEYS, LOWEST_KEY, note_name

# The network hears everything relative to the local level. This much velocity is put back for each dB
# that the level at a note lies above the recording's average.
VELOCITY_PER_DECIBEL = 3.5
_COMPANY, _LASTING = 0.5, 0.3  # seconds
_MARGIN = 6  # frames either side that decide whether a frame starts a note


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


def decode(blocks: Iterable[Mapping[str, np.ndarray]], *, frame_rate: float, thresholds: Thresholds) -> list[Note]:
    """Notes in order of time. A note is a clear onset peak, or a weaker one that goes on sounding.

    Each block holds ``onset``, ``sounding`` and ``velocity`` (frames, 88) and ``level`` (frames,).
    How the frames are split into blocks does not matter, and only one block is held at a time.
    """
    tracker = _Tracker(thresholds)
    for block in blocks:
        level = np.broadcast_to(block["level"][:, None], block["onset"].shape)
        tracker.push(np.stack([block["onset"], block["sounding"], block["velocity"], level]))
    rows = tracker.finish()
    clear = (rows[:, -1] >= thresholds.alone) | (rows[:, 1] - rows[:, 0] >= _LASTING * frame_rate)
    anchors, reach = np.sort(rows[clear, 0]), _COMPANY * frame_rate
    rows = rows[np.searchsorted(anchors, rows[:, 0] - reach) < np.searchsorted(anchors, rows[:, 0] + reach), :-1]
    if not len(rows):
        return []
    start, end, key, velocity, level = rows.T
    velocity = np.rint(127 * velocity + VELOCITY_PER_DECIBEL * (level - level.mean())).clip(1, 127)
    columns = (
        (start / frame_rate).round(3),
        (end / frame_rate).round(3),
        key.astype(int) + LOWEST_KEY,
        velocity.astype(int),
    )
    notes = [Note(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]
    return sorted(notes, key=lambda note: (note.start, note.midi))


class _Tracker:
    def __init__(self, thresholds: Thresholds) -> None:
        self.thresholds = thresholds
        self.pending = np.zeros((4, _MARGIN, KEYS), np.float32)
        self.position = 0  # the first frame not yet decided
        self.rows: list[list[float]] = []  # start and end in frames, key index, velocity, level, onset
        self.open: dict[int, list[float]] = {}

    def push(self, frames: np.ndarray) -> None:
        self.pending = np.concatenate([self.pending, frames], axis=1)
        count = self.pending.shape[1] - 2 * _MARGIN
        if count <= 0:
            return
        onset, sounding, velocity, level = self.pending

        def shifted(values: np.ndarray, by: int) -> np.ndarray:
            return values[_MARGIN + by :][:count]

        now, before, after = (shifted(onset, by) for by in (0, -1, 1))
        peaks = (now >= self.thresholds.onset) & (now > before) & (now > shifted(onset, -2))
        peaks &= (now >= after) & (now >= shifted(onset, 2))
        held = sum(shifted(sounding, by) for by in range(1, _MARGIN + 1)) / _MARGIN
        peaks &= (now >= self.thresholds.sure) | (held >= self.thresholds.confirm)
        quiet = np.maximum(shifted(sounding, 0), shifted(sounding, 1)) < self.thresholds.release
        falling = np.maximum(shifted(sounding, -1), shifted(sounding, 0)) >= self.thresholds.release
        falling |= shifted(onset, -2) >= self.thresholds.onset

        for frame, key in np.argwhere(peaks | (quiet & falling)).tolist():
            time = float(self.position + frame)
            if peaks[frame, key]:
                left, top, right = (float(values[frame, key]) for values in (before, now, after))
                time = max(0.0, time + (right - left) / (2 * (top - min(left, right))))  # the apex of a triangle
                self._close(key, time)
                at = _MARGIN + frame, key
                self.open[key] = [time, time, key, float(velocity[at]), float(level[at]), top]
            elif key in self.open and time > self.open[key][0] + 1.4:
                self._close(key, time)
        self.pending, self.position = self.pending[:, count:], self.position + count

    def finish(self) -> np.ndarray:
        self.push(np.zeros((4, _MARGIN, KEYS), np.float32))
        for key in list(self.open):
            self._close(key, self.position)
        return np.array(self.rows).reshape(-1, 6)

    def _close(self, key: int, time: float) -> None:
        if row := self.open.pop(key, None):
            row[1] = time
            self.rows.append(row)
