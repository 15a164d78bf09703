"""Cut a stream of samples into overlapping waveforms for a network."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np


class Window(NamedTuple):
    waveform: np.ndarray  # (samples,)
    kept: slice  # the frames to keep of the network's output


class Windows:
    """Each window overlaps its neighbours by the network's whole context, so where they fall changes nothing.

    Args:
        hop: Samples in a frame. The other sizes are in frames.
        context: How far before and after a frame the sound can change it.
        edge: The silence that is put around the recording.
        least: A window keeps a multiple of this,
        most: and no more than this.
    """

    def __init__(self, *, hop: int, context: tuple[int, int], edge: int, least: int, most: int) -> None:
        self._hop = hop
        self._before, self._after = context
        self._least = least
        self._most = most
        self._silence = np.zeros(edge * hop, np.float32)
        self._buffer = self._silence
        self._done = edge  # the buffer's first frames, which are context alone

    def push(self, samples: np.ndarray) -> Iterator[Window]:
        """The windows that the next samples complete."""
        self._buffer = np.concatenate([self._buffer, samples])
        while True:
            ready = len(self._buffer) // self._hop - self._done - self._after
            if ready < self._least:
                return
            end = self._done + min(self._most, ready - ready % self._least)
            window = Window(self._buffer[: (end + self._after) * self._hop], slice(self._done, end))
            spent = max(0, end - self._before)
            self._buffer = self._buffer[spent * self._hop :]
            self._done = end - spent
            yield window

    def finish(self) -> Iterator[Window]:
        """The last window, if any frames are left."""
        whole_frames = np.pad(self._buffer, (0, -len(self._buffer) % self._hop))
        end = len(whole_frames) // self._hop
        if end > self._done:
            yield Window(np.concatenate([whole_frames, self._silence]), slice(self._done, end))

    def over(self, blocks: Iterable[np.ndarray]) -> Iterator[Window]:
        """The windows of a whole recording."""
        for samples in blocks:
            yield from self.push(samples)
        yield from self.finish()
