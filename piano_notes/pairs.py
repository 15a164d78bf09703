"""Recordings with the MIDI of what was played.

A score is an array (notes, 4): start and end in seconds, key, velocity.
"""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from piano_notes import midi_events
from shared import batch, outputs, spreadsheets
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

START, END, KEY, VELOCITY = range(4)
_DRUMS = 9  # the channel, counted from 0
_SUSTAIN, _ALL_SOUND_OFF, _RESET_CONTROLLERS, _ALL_NOTES_OFF = 64, 120, 121, 123  # those above 123 imply it
_SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Pair:
    audio: Path
    midi: Path


def midi_files(folder: Path) -> list[Path]:
    return [path for path in batch.files_below(folder) if path.suffix.lower() in outputs.MIDI]


def splits(folder: Path) -> dict[str, set[Path]]:
    """The recordings of ``train``, ``validation`` and ``test``, in a folder that is laid out as MAESTRO is."""
    found = defaultdict(set)
    for table in sorted(folder.glob("maestro-v*.csv"))[-1:]:
        for number, row in spreadsheets.read(table, ("split", "audio_filename")):
            if (split := row["split"].lower()) not in _SPLITS:
                raise InputError(f"{table}, row {number}: split must be train, validation or test, not {split!r}")
            if not row["audio_filename"]:
                raise InputError(f"{table}, row {number}: has no audio_filename")
            found[split].add((folder / row["audio_filename"].replace("\\", "/")).with_suffix(""))
    return found


def find(folder: Path, *, split: str | None = None) -> list[Pair]:
    """Each recording in or below a folder, with the MIDI file beside it. ``split`` applies where there are `splits`."""
    midis = {path.with_suffix(""): path for path in midi_files(folder)}
    recordings = [Path(name) for name in batch.recordings(folder)]
    if split and (known := splits(folder)):
        recordings = [path for path in recordings if path.with_suffix("") in known[split]]
        if not recordings:
            raise InputError(f"{folder}: has none of the recordings of its {split} split")
    if alone := [path for path in recordings if path.with_suffix("") not in midis]:
        raise InputError(f"{alone[0]}: has no MIDI file of the same name beside it")
    return [Pair(path, midis[path.with_suffix("")]) for path in recordings]


def read_midi(path: Path) -> np.ndarray:
    """A MIDI file's notes, from every track and channel but the drums.

    Each lasts until its key and its channel's sustain pedal are both up, or until the key is struck again.
    """
    try:
        events = midi_events.read(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as MIDI ({getattr(error, 'strerror', error)})") from error
    notes: list[list[float]] = []
    sounding: dict[tuple[int, int], list[float]] = {}  # by channel and key
    fingers: dict[tuple[int, int], int] = defaultdict(int)  # a release may be written just after the key's next strike
    pedals: set[int] = set()
    now = 0.0
    for now, kind, channel, data in events:
        if kind == midi_events.NOTE_ON and data[1] and channel != _DRUMS:
            notes.append([now, np.inf, *data])
            sounding[channel, data[0]] = notes[-1]
            fingers[channel, data[0]] += 1
        elif kind in (midi_events.NOTE_ON, midi_events.NOTE_OFF):
            place = channel, data[0]
            fingers[place] = int(fingers[place] > 1 and sounding[place][START] == now)
        elif kind == midi_events.CONTROL_CHANGE:
            control, value = data
            if control == _SUSTAIN and value >= 64:
                pedals.add(channel)
            elif control in (_SUSTAIN, _RESET_CONTROLLERS):
                pedals.discard(channel)
            elif control == _ALL_SOUND_OFF or control >= _ALL_NOTES_OFF:
                for place in [place for place in sounding if place[0] == channel]:
                    fingers[place] = 0
                    if control == _ALL_SOUND_OFF:  # whatever the pedal does
                        sounding.pop(place)[END] = now
        for place in [place for place in sounding if not fingers[place] and place[0] not in pedals]:
            sounding.pop(place)[END] = now
    score = np.reshape(notes, (-1, 4))
    score[:, END] = np.maximum(np.minimum(score[:, END], now), score[:, START] + 0.001)
    return playable(score, gap=0.001)


def playable(score: np.ndarray, *, gap: float = 0.06) -> np.ndarray:
    """Keep notes on the keyboard that are ``gap`` after their key's last strike, and end each at its key's next."""
    score = score[(score[:, KEY] >= LOWEST_KEY) & (score[:, KEY] <= HIGHEST_KEY)]
    score = score[np.lexsort((score[:, START], score[:, KEY]))]
    score = score[(np.diff(score[:, KEY], prepend=0) != 0) | (np.diff(score[:, START], prepend=0) >= gap)]
    again = np.flatnonzero(np.diff(score[:, KEY]) == 0)
    score[again, END] = np.minimum(score[again, END], score[again + 1, START])
    score[:, VELOCITY] = score[:, VELOCITY].clip(1, 127)
    return score[np.argsort(score[:, START], kind="stable")]
