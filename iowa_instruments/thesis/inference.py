"""Run a trained CNN3 on a recording of any length."""

from collections.abc import Iterator

import numpy as np

from iowa_instruments.thesis import cqt
from shared import runtime
from shared.corpus import NOTE_PEAK
from shared.errors import InputError
from shared.recording import Recording

_BLOCK_FRAMES = 4096


def sounding_frames(network: runtime.Model, recording: Recording, *, progress: bool) -> Iterator[runtime.Outputs]:
    """Blocks of ``votes``, the probabilities of each sounding frame.

    The network has only heard notes at one peak level, so a first pass finds the recording's peak and its offset.
    """
    if recording.is_pipe:
        name = recording.file or "the file"
        raise InputError(f"{name}: is a pipe, and CNN3 has to read a recording twice. Save it to a file first")
    blocks = (block for block in recording.stream(rate=cqt.RATE) if len(block))
    measures = np.array([(block.min(), block.max(), block.sum(dtype=float), len(block)) for block in blocks])
    if not len(measures):
        return
    offset = np.float32(measures[:, 2].sum() / measures[:, 3].sum())
    if not (peak := np.abs(measures[:, :2] - offset).max()):
        return
    scale = np.float32(network.config["scale"] * NOTE_PEAK / peak)

    def classify(waveform: np.ndarray) -> runtime.Outputs:
        frames = cqt.transform(waveform, oversampling=network.config.get("oversampling", 1)) * scale
        return {**network.predict(frames), "sounding": cqt.sounding(frames)}

    samples = (block - offset for block in recording.stream(rate=cqt.RATE, progress=progress))
    for block in network.frames(samples, block_frames=_BLOCK_FRAMES, run=classify):
        yield {"votes": block["probabilities"][block["sounding"]]}
