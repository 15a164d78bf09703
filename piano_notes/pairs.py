"""Recordings with the MIDI of what was played.

A score is an array (notes, 4): start and end in seconds, key, velocity.
"""

import csv
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shared import batch, outputs
from shared.errors import InputError
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

START, END, KEY, VELOCITY = range(4)
_SUSTAIN, _DRUMS = 64, 9


@dataclass(frozen=True)
class Pair:
    audio: Path
    midi: Path

    def score(self, seconds: float) -> np.ndarray:
        """The MIDI's notes, for a recording of that length."""
        score = read_midi(self.midi)
        if len(score) and score[-1, START] > seconds + 1:
            raise InputError(f"{self.midi}: goes on after {self.audio.name} has ended. They must keep the same time")
        return score


def has_midi(folder: Path) -> bool:
    return any(path.suffix.lower() in outputs.MIDI for path in batch.files_below(folder))


def splits(folder: Path) -> dict[str, set[Path]]:
    """The recordings of ``train``, ``validation`` and ``test``, in a folder that is laid out as MAESTRO is."""
    found = defaultdict(set)
    for table in sorted(folder.glob("maestro-v*.csv"))[-1:]:
        with table.open(newline="", encoding="utf-8-sig", errors="replace") as file:
            rows = csv.DictReader(file, restval="")
            if not {"split", "audio_filename"} <= set(rows.fieldnames or ()):
                raise InputError(f"{table}: expected MAESTRO's columns split and audio_filename, between commas")
            for row in rows:
                found[row["split"]].add((folder / row["audio_filename"]).with_suffix(""))
    return found


def find(folder: Path, *, split: str | None = None) -> list[Pair]:
    """Each recording in or below a folder, with the MIDI file beside it. ``split`` applies where there are `splits`."""
    midis = {p.with_suffix(""): p for p in batch.files_below(folder) if p.suffix.lower() in outputs.MIDI}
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
    import mido

    try:
        file = mido.MidiFile(path, clip=True)
        if file.ticks_per_beat <= 0 or file.type == 2:
            raise ValueError("only types 0 and 1, timed in beats, are read")
        messages = list(file)
    except (OSError, EOFError, ValueError, LookupError, mido.KeySignatureError) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut off"
        raise InputError(f"{path}: cannot be read as MIDI ({cause})") from error
    notes: list[list[float]] = []
    sounding: dict[tuple[int, int], list[float]] = {}
    fingers: dict[tuple[int, int], int] = defaultdict(int)  # a release may be written just after the key's next strike
    pedals, now = set[int](), 0.0
    for message in messages:
        now += message.time
        if message.type == "note_on" and message.velocity and message.channel != _DRUMS:
            notes.append([now, np.inf, message.note, message.velocity])
            sounding[message.channel, message.note] = notes[-1]
            fingers[message.channel, message.note] += 1
        elif message.type in ("note_on", "note_off"):
            key = message.channel, message.note
            fingers[key] = int(fingers[key] > 1 and sounding[key][START] == now)
        elif message.is_cc(_SUSTAIN):
            (pedals.add if message.value >= 64 else pedals.discard)(message.channel)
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
