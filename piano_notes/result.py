"""The result of `recognize`."""

import os
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from piano_notes.chords import Chord, as_chord, strikes
from piano_notes.harmony import Change, Harmony, find_changes, in_seconds
from piano_notes.notation import reading
from piano_notes.notation.hints import Hints, Told
from piano_notes.notation.rhythm import Rhythm, estimate
from piano_notes.note_arrays import as_array
from piano_notes.notes import Note, Pedal
from shared.audio.recording import Source
from shared.cli import tables
from shared.cli.receipts import Output
from shared.pitch import KEYS

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from music21.stream import Score

COMMAND = "recognize"
FULL_SCALE = 200  # what a result's spectrum reads at 0 dBFS
ONSET_SCALE = 255
CSV_HEADER = ("start", "end", "midi", "name", "velocity")
_HEADER = ("Start", "End", "Notes", "Velocity", "Chord", "Harmony")
_OUT_OF_TUNE = 10  # cents, from which the table says so
_SHOWN = 30  # rows in a notebook


def _no_frames() -> np.ndarray:
    return np.zeros((0, KEYS), np.uint8)


@dataclass(frozen=True, repr=False)
class Transcription:
    """The notes of one recording, in order of time. ``file`` is None unless it was given as a path.

    ``duration`` is in seconds. ``damage`` says what is missing from a file that is cut off or has a hole.
    ``tuning`` is the piano's, in cents above A4 = 440 Hz, or None where there are too few notes to tell.
    ``pedal`` is None where it is not known. ``hints`` are what the user has said of the piece.
    """

    file: str | None
    duration: float
    notes: tuple[Note, ...]
    # Drawn behind the piano roll: (frames, 88) uint8 in decibels.
    spectrum: np.ndarray = field(default_factory=_no_frames, compare=False)
    confidence: float | None = None  # a thesis network's probability for its answer
    damage: str | None = None
    source: Source = field(default=None, compare=False)
    tuning: int | None = None
    pedal: tuple[Pedal, ...] | None = None
    hints: Hints = field(default_factory=Hints)
    rhythm_model: str | os.PathLike[str] | None = field(default=None, compare=False)
    # The network's chances of an onset, for a second look: (frames, 88) uint8, each a square root times `ONSET_SCALE`.
    onsets: np.ndarray = field(default_factory=_no_frames, compare=False)

    @property
    def incomplete(self) -> bool:
        return self.damage is not None

    @cached_property
    def chords(self) -> tuple[Chord, ...]:
        return tuple(as_chord(group) for group in strikes(self.notes) if len(group) > 1)

    @cached_property
    def harmony(self) -> tuple[Harmony, ...]:
        """The chord in force, also where it is broken. It changes on beats."""
        return in_seconds(self.rhythm, self._changes) if self.rhythm else ()

    @cached_property
    def rhythm(self) -> Rhythm | None:
        """Where the notes fall in their bars, if there are any notes."""
        if not self.notes:
            return None
        network = reading.load_model(self.rhythm_model)
        return estimate(reading.read(network, as_array(self.notes), self.hints), self.hints)

    def told(self, **hints: Unpack[Told]) -> Transcription:
        """The same notes, counted anew with a ``tempo``, ``time_signature``, ``key`` or ``upbeat`` as in `Hints`."""
        changed = replace(self.hints, **hints)
        return self if changed == self.hints else replace(self, hints=changed)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        notes = [
            {"start": n.start, "end": n.end, "midi": n.midi, "name": n.name, "velocity": n.velocity}
            | ({} if n.release is None else {"release": n.release})
            for n in self.notes
        ]
        return {
            "file": self.file,
            "duration": self.duration,
            "tuning": self.tuning,
            "notes": notes,
            "chords": [{"start": c.start, "end": c.end, "midi": list(c.midi), "name": c.name} for c in self.chords],
            "harmony": [asdict(chord) for chord in self.harmony],
            **({} if self.pedal is None else {"pedal": [asdict(press) for press in self.pedal]}),
            **({} if self.confidence is None else {"confidence": self.confidence}),
            "incomplete": self.incomplete,
        }

    def csv_rows(self) -> list[tuple[Any, ...]]:
        """What ``--csv`` writes, under `CSV_HEADER`."""
        return [(note.start, note.end, note.midi, note.name, note.velocity) for note in self.notes]

    def midi(self, *, quantize: bool = False) -> bytes:
        """A MIDI file on the grid of the beats, with the timing as played, or with ``quantize`` as in the score."""
        from piano_notes.notation.midi import encode

        releases = np.array([note.end if note.release is None else note.release for note in self.notes])
        return encode(self.rhythm, releases=releases, pedal=self.pedal or (), quantize=quantize)

    def musicxml(self, *, chords: bool = True) -> bytes:
        """The score on a grand staff, with or without the symbols of its ``chords``."""
        from piano_notes.notation import musicxml, sheet

        if self.rhythm:
            laid_out = sheet.lay_out(self.rhythm, self._changes if chords else (), self.pedal or ())
        else:
            laid_out = sheet.empty(self.hints)
        return musicxml.encode(laid_out, title=tables.printable(Path(self.file).stem) if self.file else "Piano")

    def pdf(self, *, chords: bool = True) -> bytes:
        """`musicxml`, engraved on A4 pages. Needs the ``score`` extra."""
        from piano_notes.notation import engraving

        return engraving.pdf(self.musicxml(chords=chords))

    def score(self, *, chords: bool = True, **hints: Unpack[Told]) -> Score:
        """`musicxml` as a music21 score. Needs the ``score`` extra. The ``hints`` are those of `told`."""
        from music21 import converter

        return cast("Score", converter.parseData(self.told(**hints).musicxml(chords=chords), format="musicxml"))

    def write_midi(
        self, path: str | os.PathLike[str], *, quantize: bool = False, force: bool = False, **hints: Unpack[Told]
    ) -> None:
        """Save `midi`. Without ``force``, only this recording's own unchanged output is replaced."""
        self._output(path, "midi", force).write(self.told(**hints).midi(quantize=quantize))

    def write_musicxml(
        self, path: str | os.PathLike[str], *, chords: bool = True, force: bool = False, **hints: Unpack[Told]
    ) -> None:
        """Save `musicxml`. ``force`` is as for `write_midi`."""
        self._output(path, "musicxml", force).write(self.told(**hints).musicxml(chords=chords))

    def write_pdf(
        self, path: str | os.PathLike[str], *, chords: bool = True, force: bool = False, **hints: Unpack[Told]
    ) -> None:
        """Save `pdf`. ``force`` is as for `write_midi`."""
        self._output(path, "pdf", force).write(self.told(**hints).pdf(chords=chords))

    def plot(self) -> Figure:
        """A piano roll over the spectrogram."""
        from piano_notes.plot import draw

        title = tables.printable(Path(self.file or "").name)
        return draw(self.notes, self.chords, self.spectrum, pedal=self.pedal or (), seconds=self.duration, title=title)

    def __repr__(self) -> str:
        return f"<Transcription {self._summary()}>"

    def __str__(self) -> str:
        return self._summary() + (f"\n{tables.text(_HEADER, self._rows(), right=(0, 1))}" if self.notes else "")

    def _repr_html_(self) -> str:
        rows = self._rows()
        more = f" (first {_SHOWN} of {len(rows)} rows)" if len(rows) > _SHOWN else ""
        return tables.html(_HEADER, rows[:_SHOWN], caption=self._summary() + more)

    @cached_property
    def _changes(self) -> list[Change]:
        return find_changes(self.rhythm) if self.rhythm else []

    def _output(self, path: str | os.PathLike[str], option: str, force: bool) -> Output:
        output = Output.of(self, path, COMMAND, option, force=force)
        output.check()
        return output

    def _summary(self) -> str:
        counts = f"{tables.count(len(self.notes), 'note')}, {tables.count(len(self.chords), 'chord')}"
        summary = f"{tables.recording_name(self.file, self.incomplete)}: {counts} in {self.duration:.1f} s"
        if self.tuning and abs(self.tuning) >= _OUT_OF_TUNE:
            summary += f", {abs(self.tuning)} cents {'sharp' if self.tuning > 0 else 'flat'}"
        if self.confidence is not None:
            summary += f" (one answer for the whole clip, {self.confidence:.0%} likely)"
        return summary

    def _rows(self) -> list[tuple[str, ...]]:
        """One for each strike. A harmony is named at the strike that is nearest to its start."""
        groups = strikes(self.notes)
        starts = np.array([min(note.start for note in group) for group in groups])
        middles = (starts[1:] + starts[:-1]) / 2
        harmonies = {int(np.searchsorted(middles, chord.start)): chord.name for chord in self.harmony}
        rows: list[tuple[str, ...]] = []
        for number, group in enumerate(groups):
            chord = as_chord(group)
            names = " ".join(note.name for note in group)
            velocities = " ".join(str(note.velocity) for note in group)
            symbol = "" if chord.name == names else chord.name
            times = (f"{chord.start:.2f}", f"{chord.end:.2f}")
            rows.append((*times, names, velocities, symbol, harmonies.get(number, "")))
        return rows
