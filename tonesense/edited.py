"""A take as the page holds it, with the user's corrections."""

from typing import Annotated

from pydantic import BaseModel, Field

from piano_notes import Note, Pedal, Transcription
from piano_notes.notation.hints import Hints
from piano_notes.notation.midi_reader import SHORTEST
from piano_notes.notes import MAX_VELOCITY
from shared.audio.reading import MAX_HOURS
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

Seconds = Annotated[float, Field(ge=0, le=MAX_HOURS * 3600)]


class EditedNote(BaseModel):
    start: Seconds
    end: Seconds
    midi: int = Field(ge=LOWEST_KEY, le=HIGHEST_KEY)
    velocity: int = Field(ge=1, le=MAX_VELOCITY)
    release: Seconds | None = None


class EditedPedal(BaseModel):
    start: Seconds
    end: Seconds


class EditedTake(BaseModel):
    """The JSON of ``recognize`` will do, with any of the hints and choices of the command beside it."""

    file: str | None = None
    notes: list[EditedNote]
    pedal: list[EditedPedal] | None = None
    tempo: float | None = None
    time_signature: str | None = None
    key: str | None = None
    upbeat: float | None = None
    chord_symbols: bool = True
    quantize: bool = False

    def transcription(self) -> Transcription:
        notes = [Note(n.start, max(n.end, n.start + SHORTEST), n.midi, n.velocity, n.release) for n in self.notes]
        notes.sort(key=lambda note: (note.start, note.midi))
        presses = sorted((press.start, press.end) for press in self.pedal or () if press.end > press.start)
        return Transcription(
            self.file,
            max((note.end for note in notes), default=0),
            tuple(notes),
            pedal=None if self.pedal is None else tuple(Pedal(*press) for press in presses),
            hints=Hints(self.tempo, self.time_signature, self.key, self.upbeat),
        )
