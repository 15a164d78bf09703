"""The result of `recognize`."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from piano_notes.chords import Chord, as_chord, strikes
from piano_notes.notes import Note
from shared.audio.recording import Source
from shared.cli import tables
from shared.cli.receipts import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from music21.stream import Score

COMMAND = "recognize"
FULL_SCALE = 200  # what a result's spectrum reads at 0 dBFS
_HEADER = ("Start", "End", "Notes", "Velocity", "Chord")
_OUT_OF_TUNE = 10  # cents, from which the table says so
_SHOWN = 30  # rows in a notebook


@dataclass(frozen=True, repr=False)
class Transcription:
    """The notes of one recording, in order of time. ``file`` is None unless it was given as a path.

    ``duration`` is in seconds. ``damage`` says what is missing from a file that is cut off or has a hole.
    ``tuning`` is the piano's, in cents above A4 = 440 Hz, or None where there are too few notes to tell.
    """

    file: str | None
    duration: float
    notes: tuple[Note, ...]
    spectrum: np.ndarray = field(compare=False)  # (frames, 88) uint8 in decibels, drawn behind the piano roll
    confidence: float | None = None  # a thesis network's probability for its answer
    damage: str | None = None
    source: Source = field(default=None, compare=False)
    tuning: int | None = None

    @property
    def incomplete(self) -> bool:
        return self.damage is not None

    @cached_property
    def chords(self) -> tuple[Chord, ...]:
        return tuple(as_chord(group) for group in strikes(self.notes) if len(group) > 1)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        notes = [
            {"start": n.start, "end": n.end, "midi": n.midi, "name": n.name, "velocity": n.velocity} for n in self.notes
        ]
        chords = [{"start": c.start, "end": c.end, "midi": list(c.midi), "name": c.name} for c in self.chords]
        confidence = {} if self.confidence is None else {"confidence": self.confidence}
        recording = {"file": self.file, "duration": self.duration, "tuning": self.tuning}
        return {**recording, "notes": notes, "chords": chords, **confidence, "incomplete": self.incomplete}

    def write_midi(
        self,
        path: str | os.PathLike[str],
        *,
        tempo: float | None = None,
        time_signature: str | None = None,
        force: bool = False,
    ) -> None:
        """The timing as played, on the grid of the estimated beats. The beat's options are as for `score`.

        Without ``force``, only this recording's own unchanged output is replaced.
        """
        from piano_notes.notation.midi import encode

        output = Output.of(self, path, COMMAND, "midi", force=force)
        output.write(encode(self.notes, tempo=tempo, time_signature=time_signature))

    def score(self, *, tempo: float | None = None, time_signature: str | None = None) -> "Score":
        """A grand staff, as a music21 score. Needs the ``score`` extra.

        Args:
            tempo: About how many beats a minute. The player is still followed.
            time_signature: Such as ``"3/4"``. By default 4/4, 3/4 or 6/8 is guessed.
        """
        from piano_notes.notation.musicxml import engrave

        title = tables.printable(Path(self.file).stem) if self.file else "Piano"
        return engrave(self.notes, title=title, tempo=tempo, time_signature=time_signature)

    def write_musicxml(
        self,
        path: str | os.PathLike[str],
        *,
        tempo: float | None = None,
        time_signature: str | None = None,
        force: bool = False,
    ) -> None:
        """Save `score`. ``force`` is as for `write_midi`."""
        from piano_notes.notation.musicxml import encode

        output = Output.of(self, path, COMMAND, "musicxml", force=force)
        output.check()
        output.write(encode(self.score(tempo=tempo, time_signature=time_signature)))

    def plot(self) -> "Figure":
        """A piano roll over the spectrogram."""
        from piano_notes.plot import draw

        title = tables.printable(Path(self.file or "").name)
        return draw(self.notes, self.chords, self.spectrum, seconds=self.duration, title=title)

    def __repr__(self) -> str:
        return f"<Transcription {self._summary()}>"

    def __str__(self) -> str:
        return self._summary() + (f"\n{tables.text(_HEADER, self._rows(), right=(0, 1))}" if self.notes else "")

    def _repr_html_(self) -> str:
        rows = self._rows()
        more = f" (first {_SHOWN} of {len(rows)} rows)" if len(rows) > _SHOWN else ""
        return tables.html(_HEADER, rows[:_SHOWN], caption=self._summary() + more)

    def _summary(self) -> str:
        counts = f"{tables.count(len(self.notes), 'note')}, {tables.count(len(self.chords), 'chord')}"
        summary = f"{tables.recording_name(self.file, self.incomplete)}: {counts} in {self.duration:.1f} s"
        if self.tuning and abs(self.tuning) >= _OUT_OF_TUNE:
            summary += f", {abs(self.tuning)} cents {'sharp' if self.tuning > 0 else 'flat'}"
        if self.confidence is not None:
            summary += f" (one answer for the whole clip, {self.confidence:.0%} likely)"
        return summary

    def _rows(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = []
        for group in strikes(self.notes):
            chord = as_chord(group)
            names = " ".join(note.name for note in group)
            velocities = " ".join(str(note.velocity) for note in group)
            symbol = "" if chord.name == names else chord.name
            rows.append((f"{chord.start:.2f}", f"{chord.end:.2f}", names, velocities, symbol))
        return rows
