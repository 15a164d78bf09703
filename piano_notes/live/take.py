"""A live take on disk: a valid MIDI file from the first moment, never more than a second or two behind."""

import os
import struct
import sys
import threading
from pathlib import Path
from typing import Self

import mido
from mido.midifiles.meta import encode_variable_int

from piano_notes import pedalling
from piano_notes.live.listener import Event, PedalEvent, as_notes
from piano_notes.result import Transcription
from shared.cli import program, tables
from shared.errors import InputError
from shared.files import replacing

_SAVE_EVERY = 1.0  # seconds
_TICKS_PER_SECOND = 1000
_HEADER = b"MThd" + struct.pack(">IHHH", 6, 0, 1, 500)  # one track, in which a tick is a millisecond
_END_OF_TRACK = b"\x00\xff\x2f\x00"


class Take:
    """Claims its name when it is entered, and gives it up again if nothing was played.

    A take cannot be played again, so it gets no receipt, and only ``--force`` will ever replace it. While it is played
    the file has no beats, which would take too long to find, and the pedal is in its notes' lengths. Both are added
    at the end.
    """

    def __init__(self, path: Path, *, force: bool) -> None:
        self.path = path
        self.claimed = not (force and path.is_file())  # an earlier take stays until this one has a note
        self.events: list[Event] = []
        self.moves: list[PedalEvent] = []
        self._track = bytearray()
        self._saved = 0  # events
        self._tick = 0
        self._held: set[int] = set()
        self._over = threading.Event()
        self._saver = threading.Thread(target=self._keep_saving, daemon=True)

    def __enter__(self) -> Self:
        if self.claimed:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self.path.touch(exist_ok=False)
            except FileExistsError:
                raise InputError(
                    f"{self.path}: exists, and may hold an earlier take. Choose another name, or pass --force"
                ) from None
            try:
                self._write(self._snapshot([]))
            except OSError:
                self.path.unlink()
                raise
        self._saver.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._saver.join()
        notes = as_notes(self.events)
        if notes:
            pedal = pedalling.presses([move.time for move in self.moves])
            notes = pedalling.under(pedal, notes)
            self._write(Transcription(None, self.events[-1].time, tuple(notes), pedal=pedal).midi())
            print(f"Saved {tables.count(len(notes), 'note')} in {self.path}", file=sys.stderr)
        elif not self.events:
            if self.claimed:
                self.path.unlink(missing_ok=True)
            if not sys.exception():
                print("No notes were heard, so no take was saved", file=sys.stderr)

    def _keep_saving(self) -> None:
        failing = False
        while not self._over.wait(_SAVE_EVERY):
            fresh = self.events[self._saved :]
            if not fresh and not failing:
                continue
            self._saved += len(fresh)
            try:
                self._write(self._snapshot(fresh))
                failing = False
            except OSError as error:  # the notes are still in memory, and the disk may be cleared meanwhile
                if not failing:
                    program.report(InputError(f"{InputError.from_os(error)}. Trying again each second"))
                failing = True

    def _snapshot(self, fresh: list[Event]) -> bytes:
        """The whole file so far. Keys that are still down are let go a second after the last event."""
        for event in fresh:
            tick = max(self._tick, round(_TICKS_PER_SECOND * event.time))
            self._track += _message(tick - self._tick, f"note_{event.event}", event.midi, event.velocity)
            self._tick = tick
            if event.event == "on":
                self._held.add(event.midi)
            else:
                self._held.discard(event.midi)
        releases = (
            _message(0 if number else _TICKS_PER_SECOND, "note_off", key, 0) for number, key in enumerate(self._held)
        )
        track = self._track + b"".join(releases) + _END_OF_TRACK
        return _HEADER + b"MTrk" + struct.pack(">I", len(track)) + track

    def _write(self, content: bytes) -> None:
        with replacing(self.path) as partial, partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _message(delta: int, kind: str, key: int, velocity: int) -> bytes:
    return bytes([*encode_variable_int(delta), *mido.Message(kind, note=key, velocity=velocity).bytes()])
