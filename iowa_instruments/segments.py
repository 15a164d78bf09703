"""The notes of an identification."""

from dataclasses import dataclass
from typing import Any

from shared.pitch import note_name

FIELDS = ("start", "end", "instrument", "midi", "note", "cents", "confidence")  # of the JSON and the CSV


@dataclass(frozen=True, slots=True)
class Segment:
    """One note, in seconds. ``confidence`` is that of the passage that its instrument plays without a change.

    ``cents`` is how far the note lies above ``midi``, from -50 to 50, with A4 at 440 Hz. It is None for a run of
    format version 1 or 2, which hears whole semitones alone.
    """

    start: float
    end: float
    instrument: str
    midi: int
    confidence: float
    cents: int | None = None

    @property
    def note(self) -> str:
        return note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FIELDS}
