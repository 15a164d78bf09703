"""For how much of the time ``harmony`` has the right root and third, in pop arrangements on a held-out piano."""

import re
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pretty_midi

from benchmarks import printed
from benchmarks.notation import HALVES
from benchmarks.piano_sets import HELD_OUT_PIANO, RATE, read_piano
from piano_notes import Chord, Harmony, Transcription, recognize
from piano_notes.chords import chord_name, is_minor
from piano_notes.inference import load_model
from piano_notes.note_arrays import START, playable
from shared.cli import tables

_OPENING = 90  # seconds
_TIMES = np.arange(0.01, _OPENING, 0.05)
_SYMBOL = re.compile(r"([A-G][#b]?)([^/ ]*)(/.*)?")
_NONE = -1


def root_and_third(name: str) -> int:
    """One number for both. A suspended chord has no third, and a list of notes is no chord."""
    symbol = _SYMBOL.fullmatch(name)
    if not symbol:
        return _NONE
    root, quality, _ = symbol.groups()
    third = 2 if "sus" in quality else int(is_minor(quality))
    return 3 * (pretty_midi.note_name_to_number(f"{root}4") % 12) + third


def heard(data: Path, fingerprint: int) -> list[tuple[np.ndarray, Transcription]]:
    """Each piece's labels at `_TIMES`, and what is heard. ``fingerprint`` is the keyboard model's, for the cache."""
    piano = read_piano(data, HELD_OUT_PIANO)
    takes = []
    for path in sorted((data / "pop").glob("*.mid")):
        arrangement, chords = pretty_midi.PrettyMIDI(str(path)).instruments
        notes = playable(np.array([(note.start, note.end, note.pitch, note.velocity) for note in arrangement.notes]))
        take = recognize(printed.render(piano, notes[notes[:, START] < _OPENING]), sample_rate=RATE)
        voicings = ({note.pitch for note in chords.notes if note.start <= time < note.end} for time in _TIMES)
        labels = [root_and_third(chord_name(keys)) if len(keys) > 1 else _NONE for keys in voicings]
        takes.append((np.array(labels), Transcription(path.stem, take.duration, take.notes)))
    return takes


def share(labels: np.ndarray, found: Sequence[Harmony | Chord]) -> float:
    """Of the time that has a label."""
    answers = np.full(len(_TIMES), _NONE)
    for chord in found:
        answers[slice(*np.searchsorted(_TIMES, (chord.start, chord.end)))] = root_and_third(chord.name)
    return float(np.mean((answers == labels)[labels != _NONE]))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--rhythm-model", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("datasets/heard"))
    arguments = parser.parse_args()
    cached = joblib.Memory(arguments.cache, verbose=0).cache(heard)
    takes = cached(arguments.data, load_model().fingerprint)[HALVES[arguments.half]]
    takes = [(labels, replace(take, rhythm_model=arguments.rhythm_model)) for labels, take in takes]
    rows = [
        (field, str(len(takes)), f"{np.mean([share(labels, getattr(take, field)) for labels, take in takes]):.1%}")
        for field in ("harmony", "chords")
    ]
    print(tables.text(("Field", "Pieces", "Root and third right"), rows, right=(1, 2)))


if __name__ == "__main__":
    main()
