"""From a recording to its notes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from piano_notes import midi_take, pedalling
from piano_notes.clip_classes import CLIP_SECONDS, VELOCITY, class_keys
from piano_notes.frames import AT_LEVEL, DECIBELS_PER_UNIT
from piano_notes.notes import Note, Thresholds, decode
from piano_notes.result import FULL_SCALE, ONSET_SCALE, Transcription
from piano_notes.tuning import Retuner
from shared import batch, runtime
from shared.audio import Audio, folders
from shared.audio.recording import Recording
from shared.errors import InputError
from shared.pitch import A4_HERTZ, KEYS

PRETRAINED = Path(__file__).with_name("pretrained")
KEYBOARD = {"keyboard": ("rate", "hop", "context", "thresholds")}
_BLOCK_FRAMES = 1024
_TUNING_LOOKAHEAD = 20  # seconds
_CODEC_PADDING = 0.1  # seconds, by which a clip may be too long
_SILENT = 1e-6  # from its lowest sample to its highest


def load_model(run: str | os.PathLike[str] | None = None) -> runtime.Model:
    """A run of ``keyboard`` or of the thesis, or with None the shipped model."""
    network = runtime.load(PRETRAINED if run is None else run, kinds={**KEYBOARD, "thesis": ("rate", "labels")})
    if network.kind == "thesis":
        network.check_labels("probabilities")
    return network


def recognize(
    audio: Audio,
    *,
    sample_rate: float | None = None,
    model: str | os.PathLike[str] | None = None,
    rhythm_model: str | os.PathLike[str] | None = None,
    a4: float = A4_HERTZ,
    progress: bool = True,
) -> Transcription:
    """Find the piano notes and chords in a recording of any length.

    Args:
        audio: A path, a file's bytes, an open file, or an array, with its channels along either axis. A MIDI
            file's notes are taken as they are.
        sample_rate: The array's rate in Hz.
        model: A run folder from ``train``, in place of the shipped model. Each is loaded once.
        rhythm_model: Likewise, from ``train rhythm``.
        a4: The piano's pitch in Hz, if it is over a quarter tone from 440. Its exact tuning is found by itself.
        progress: Show a bar in a terminal when the work takes over a second.

    Raises:
        InputError: The audio or the run cannot be read.
    """
    recording = Recording(audio, sample_rate=sample_rate)
    if midi_take.is_midi(recording):
        notes, pedal, duration = midi_take.read(recording)
        result = Transcription(recording.file, duration, notes, pedal=pedal)
    else:
        result = _listen(load_model(model), recording, a4, progress)
    return replace(result, damage=recording.damage, source=recording.source, rhythm_model=rhythm_model)


def _listen(network: runtime.Model, recording: Recording, a4: float, progress: bool) -> Transcription:
    samples = recording.stream(rate=network.rate, progress=progress)
    if network.kind == "keyboard":
        return transcribe(network, samples, recording.file, a4=a4)
    if a4 != A4_HERTZ:
        raise InputError(f"{network.folder}: the thesis's network knows no other pitch than A4 = 440 Hz")
    return _classify(network, samples, recording.file)


def recognize_all(
    paths: folders.Paths, *, model: str | os.PathLike[str] | None = None, a4: float = A4_HERTZ, jobs: int | None = None
) -> Iterator[Transcription | InputError]:
    """`recognize` files and folders, in order. A file that fails gives its error, and the rest go on.

    ``jobs`` is how many run at a time, or -1 for one a core. Within ``joblib.parallel_config(backend="dask")`` they
    run on the cluster, whose workers must see the same paths.
    """
    return batch.over_recordings(partial(recognize, a4=a4), paths, model=model, jobs=jobs)


def transcribe(
    network: runtime.Model, samples: Iterator[np.ndarray], file: str | None, *, a4: float = A4_HERTZ
) -> Transcription:
    """`recognize`, for a keyboard model that is open and blocks of samples at its rate."""
    retuner = Retuner(network.rate, a4=a4, lookahead=_TUNING_LOOKAHEAD)
    spectrum = bytearray()
    onsets = bytearray()
    thresholds = network.settings("thresholds", Thresholds)
    foot = pedalling.Foot(thresholds)
    moves: list[pedalling.Move] = []

    def frames() -> Iterator[dict[str, np.ndarray]]:
        for block in network.frames(retuner.over(samples), block_frames=_BLOCK_FRAMES):
            decibels = DECIBELS_PER_UNIT * (block["spectrum"] - AT_LEVEL) + block["level"][:, None]
            spectrum.extend((FULL_SCALE + decibels).clip(0, np.iinfo(np.uint8).max).astype(np.uint8).tobytes())
            onsets.extend(np.rint(ONSET_SCALE * np.sqrt(block["onset"].clip(0))).astype(np.uint8).tobytes())
            if network.gives("pedal"):
                moves.extend(foot.push(block["pedal"]))
            yield block

    blocks = frames()
    first = next(blocks, None)  # which is all of a short recording
    if first:
        thresholds = thresholds.for_clip(len(first["onset"]) / network.frame_rate, float(first["onset"].max()))
        blocks = chain([first], blocks)
    notes = decode(blocks, frame_rate=network.frame_rate, thresholds=thresholds, clock=retuner.seconds)
    pedal = None
    if network.gives("pedal"):
        move_frames = np.array([move.frame for move in moves + foot.finish()])
        pedal = pedalling.presses(retuner.seconds(move_frames / network.frame_rate).tolist()) if notes else ()
        notes = pedalling.under(pedal, notes)
    count = len(spectrum) // KEYS
    frame_times = retuner.seconds(np.arange(count + 1) / network.frame_rate)
    duration = round(float(frame_times[-1]), 3)
    # Where the tuning changes, the frames are no longer evenly spaced in the recording's own time.
    even_times = (np.arange(count) + 0.5) * frame_times[-1] / max(1, count)
    even_frames = np.searchsorted(frame_times, even_times) - 1
    picture, chances = (np.frombuffer(kept, np.uint8).reshape(-1, KEYS)[even_frames] for kept in (spectrum, onsets))
    tuning = retuner.tuning if notes else None
    return Transcription(file, duration, tuple(notes), picture, tuning=tuning, pedal=pedal, onsets=chances)


def _classify(network: runtime.Model, samples: Iterator[np.ndarray], file: str | None) -> Transcription:
    """The thesis's network names the keys of a whole clip. It knows neither times nor velocities."""
    clip = np.zeros(0, np.float32)
    for block in samples:
        clip = np.concatenate([clip, block])
        if len(clip) > (CLIP_SECONDS + _CODEC_PADDING) * network.rate:
            raise InputError(f"{file or 'array'}: is longer than the {CLIP_SECONDS} s that this model can take")
    duration = round(len(clip) / network.rate, 3)
    if not len(clip) or np.ptp(clip) < _SILENT:
        return Transcription(file, duration, ())
    probabilities = network.run(clip[: CLIP_SECONDS * network.rate])["probabilities"]
    keys = class_keys(network.config["labels"][probabilities.argmax()])
    notes = tuple(Note(0.0, duration, key, VELOCITY) for key in keys)
    return Transcription(file, duration, notes, confidence=round(float(probabilities.max()), 4))
