"""Which piano keys were played in a recording."""

from piano_notes.chords import Chord
from piano_notes.harmony import Harmony
from piano_notes.inference import recognize, recognize_all
from piano_notes.live.listener import Event, Listener, PedalEvent
from piano_notes.notes import Note, Pedal
from piano_notes.practice.comparing import compare
from piano_notes.practice.result import Comparison, Mistake
from piano_notes.result import Transcription
from shared.errors import InputError

__all__ = [
    "Chord",
    "Comparison",
    "Event",
    "Harmony",
    "InputError",
    "Listener",
    "Mistake",
    "Note",
    "Pedal",
    "PedalEvent",
    "Transcription",
    "compare",
    "recognize",
    "recognize_all",
]
