"""Run a trained CNN3 on a recording of any length, or on its own test notes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from iowa_instruments.evaluation import metrics
from iowa_instruments.thesis import cqt, selection
from shared import runtime
from shared.audio.recording import Recording
from shared.data.corpus import NOTE_PEAK, Corpus
from shared.errors import InputError

_BLOCK_FRAMES = 4096


def sounding_frames(network: runtime.Model, recording: Recording, *, progress: bool) -> Iterator[runtime.Outputs]:
    """Blocks of ``votes``, the probabilities (frames, labels) of the sounding frames.

    The network depends on level, so the recording is brought to the usual peak of its training notes.
    """
    if recording.is_pipe:
        name = recording.file or "the file"
        raise InputError(f"{name}: is a pipe, and CNN3 has to read a recording twice. Save it to a file first")
    offset, peak = _offset_and_peak(recording)
    if not peak:
        return
    gain = network.config.get("peak", NOTE_PEAK) / peak

    def classify(waveform: np.ndarray) -> runtime.Outputs:
        frames = _frames(network, waveform) * np.float32(gain)
        return {**network.predict(frames), "sounding": cqt.sounding(frames)}

    samples = (block - offset for block in recording.stream(rate=cqt.RATE, progress=progress))
    for block in network.frames(samples, block_frames=_BLOCK_FRAMES, run=classify):
        yield {"votes": block["probabilities"][block["sounding"]]}


def evaluate_test_notes(network: runtime.Model, data: Path) -> dict[str, Any]:
    """`metrics.measure` on the Iowa notes that the run's split kept for its test, at the level that it had them."""
    corpus = Corpus(data, rate=cqt.RATE)
    kept = network.config["test_notes"]
    entries = [
        entry
        for label, own in selection.iowa_notes(corpus.entries).items()
        for entry in own
        if int(entry.midi) in kept[label]
    ]
    missing = sum(map(len, kept.values())) - len(entries)
    if missing > 0:
        raise InputError(f"{data}: lacks {missing} of this run's test notes")
    peak = None if "peak" in network.config else NOTE_PEAK  # a run that states none had every note at one peak
    notes = []
    for entry in entries:
        frames = _frames(network, corpus.note(entry, peak=peak))
        notes.append(network.predict(frames[cqt.note_frames(frames)])["probabilities"])
    return metrics.measure([entry.label for entry in entries], notes, network.config["labels"])


def _frames(network: runtime.Model, waveform: np.ndarray) -> np.ndarray:
    magnitudes = cqt.transform(waveform)
    return magnitudes * np.float32(network.config["scale"])


def _offset_and_peak(recording: Recording) -> tuple[np.float32, float]:
    """The recording's mean, and how far it swings from that."""
    lowest = np.inf
    highest = -np.inf
    total = 0.0
    count = 0
    for block in recording.stream(rate=cqt.RATE):
        lowest = block.min(initial=lowest)
        highest = block.max(initial=highest)
        total += block.sum(dtype=float)
        count += len(block)
    offset = np.float32(total / max(1, count))
    return offset, max(0.0, float(highest - offset), float(offset - lowest))
