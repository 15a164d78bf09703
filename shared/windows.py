"""Cut a stream of samples into overlapping waveforms for a network."""

from collections.abc import Iterable, Iterator

import numpy as np

Window = tuple[np.ndarray, slice]  # a waveform, and the frames to keep from it


class Windows:
    """Each window overlaps its neighbours by the network's whole context, so where they fall changes nothing.

    All sizes but ``hop`` are in frames. A window keeps a multiple of ``least``, up to ``most``.
    """

    def __init__(self, hop: int, before: int, after: int, edge: int, least: int, most: int) -> None:
        self.hop, self.before, self.after, self.least, self.most = hop, before, after, least, most
        self.edge = np.zeros(edge * hop, np.float32)
        self.buffer, self.done = self.edge, edge  # the buffer's first `done` frames are context alone

    def push(self, samples: np.ndarray) -> Iterator[Window]:
        self.buffer = np.concatenate([self.buffer, samples])
        while (ready := len(self.buffer) // self.hop - self.done - self.after) >= self.least:
            end = self.done + min(self.most, ready - ready % self.least)
            window = self.buffer[: (end + self.after) * self.hop], slice(self.done, end)
            spent = max(0, end - self.before)
            self.buffer, self.done = self.buffer[spent * self.hop :], end - spent
            yield window

    def finish(self) -> Iterator[Window]:
        buffer = np.pad(self.buffer, (0, -len(self.buffer) % self.hop))
        if len(buffer) // self.hop > self.done:
            yield np.concatenate([buffer, self.edge]), slice(self.done, len(buffer) // self.hop)

    def over(self, blocks: Iterable[np.ndarray]) -> Iterator[Window]:
        for samples in blocks:
            yield from self.push(samples)
        yield from self.finish()
