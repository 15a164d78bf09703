"""Which piano keys were played in a recording."""

from piano_notes.chords import Chord
from piano_notes.notes import Note
from piano_notes.recognition import recognize
from piano_notes.transcription import Transcription
from shared.errors import InputError

__all__ = ["Chord", "InputError", "Note", "Transcription", "recognize"]
