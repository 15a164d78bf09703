"""Real playing whose printed score is known: ``played-scores/`` on a held-out piano, and ``disklavier/``."""

import csv
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import partitura
import pretty_midi

from benchmarks.piano_sets import HELD_OUT_PIANO, RATE, read_piano
from piano_notes.keyboard.sampler import Piano
from piano_notes.keyboard.voicing import Voicing
from piano_notes.notation.metre import Metre
from piano_notes.notation.midi_reader import read_midi
from piano_notes.notation.spelling import LETTERS, sharps_of
from piano_notes.note_arrays import END, START
from shared import audio
from shared.data import augment

OPENING = 60  # seconds
UNKNOWN = -99
# Lengths are in quarters. ``place`` is from the bar line, and ``fifths`` is the note's name.
WRITTEN = np.dtype(
    [("id", "U24"), ("start", float), ("place", float), ("value", float), ("key", int), ("staff", int), ("fifths", int)]
)


@dataclass(frozen=True)
class Page:
    """What a MusicXML file says."""

    notes: np.ndarray  # `WRITTEN` records
    metre: Metre
    sharps: int


@dataclass(frozen=True)
class Piece:
    """The page has a note for each row of ``played``."""

    name: str
    played: np.ndarray
    page: Page
    beats: np.ndarray
    bar_lines: np.ndarray


def read_page(path: Path) -> Page:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        parts = partitura.load_musicxml(str(path)).parts
    rows = []
    for number, part in enumerate(parts):
        lines = part.quarter_map([bar.start.t for bar in part.measures])
        first_metre = Metre(*map(int, part.time_signature_map(0)[:2]))
        if len(lines) > 1:  # an upbeat is counted from where its bar would begin
            lines[0] = min(lines[0], lines[1] - float(first_metre.quarters * first_metre.beats))
        for note in part.notes_tied:
            start, end = part.quarter_map([note.start.t, note.end_tied.t])
            place = start - lines[np.searchsorted(lines, start + 1e-6) - 1]
            fifths = LETTERS.index(note.step) - 1 + len(LETTERS) * (note.alter or 0)
            rows.append((note.id or "", start, place, end - start, note.midi_pitch, (note.staff or 1) + number, fifths))
    signatures = parts[0].key_sigs
    metre = Metre(*map(int, parts[0].time_signature_map(0)[:2]))
    return Page(np.array(rows, WRITTEN), metre, signatures[0].fifths if signatures else 0)


def table(path: Path) -> list[list[str]]:
    return list(csv.reader(path.read_text().splitlines(), delimiter="\t"))


def render(piano: Piano, notes: np.ndarray) -> np.ndarray:
    """At `RATE`."""
    length = int((notes[:, END].max() + 1) * RATE)
    sound, _ = piano.play(np.random.default_rng(0), notes, length, Voicing())
    return augment.levelled(sound)


def aligned(folder: Path, page: Page) -> tuple[np.ndarray, np.ndarray]:
    """The published alignment: rows of the page, and how each was played. Only starts and keys are real."""
    row_of = {name: row for row, name in enumerate(page.notes["id"])}
    pairs = []
    for name, _, *played in table(folder / "alignment.tsv")[1:]:
        written = name.rpartition("-")[0]  # without the number of the repeat
        if written in row_of and played:
            pairs.append((row_of[written], float(played[-1]), int(played[-2])))
    rows, onsets, keys = np.array(pairs).T
    return rows.astype(int), np.column_stack([onsets, onsets + 1, keys, np.ones(len(keys))])


def played_scores(data: Path) -> Iterator[tuple[Piece, np.ndarray]]:
    """Each opening, with its sound."""
    piano = read_piano(data, HELD_OUT_PIANO)
    for folder in sorted((data / "played-scores").iterdir()):
        page = read_page(folder / "score.musicxml")
        notes = read_midi(folder / "performance.mid")
        rows, played = aligned(folder, page)
        is_early = played[:, START] < OPENING
        beats = [(float(time), mark.startswith("db")) for time, _, mark in table(folder / "beats.tsv")]
        times, is_bar_line = np.array([beat for beat in beats if beat[0] < OPENING]).T
        own_page = Page(page.notes[rows[is_early]], page.metre, page.sharps)
        piece = Piece(folder.name, played[is_early], own_page, times, times[is_bar_line == 1])
        yield piece, render(piano, notes[notes[:, START] < OPENING])


def disklavier(data: Path) -> Iterator[tuple[Piece, np.ndarray]]:
    """A sequencer's ticks give the places, and its tracks the staves. Values and names are unknown."""
    for path in sorted((data / "disklavier").glob("*.mid")):
        file = pretty_midi.PrettyMIDI(str(path))
        bar_lines = file.get_downbeats()
        notes = [(note, 1 + ("left" in track.name)) for track in file.instruments for note in track.notes]
        line_ticks = np.array([file.time_to_tick(time) for time in bar_lines])
        ticks = np.array([file.time_to_tick(note.start) for note, _ in notes])
        written = np.zeros(len(notes), WRITTEN)
        written["place"] = (ticks - line_ticks[np.searchsorted(line_ticks, ticks, "right") - 1]) / file.resolution
        written["staff"] = [staff for _, staff in notes]
        written["value"] = written["fifths"] = UNKNOWN
        played = np.array([(note.start, note.end, note.pitch, note.velocity) for note, _ in notes])
        signature = [change for change in file.time_signature_changes if change.time < np.median(played[:, START])][-1]
        sharps = sharps_of(file.key_signature_changes[0].key_number)
        page = Page(written, Metre(signature.numerator, signature.denominator), sharps)
        sound = audio.load(path.with_suffix(".flac"), rate=RATE)
        yield Piece(path.stem, played, page, file.get_beats(), bar_lines), sound
