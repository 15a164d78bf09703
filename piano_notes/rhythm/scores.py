"""Read scores as pieces: MusicXML and kern with partitura, hymns with music21, and MIDI with pretty_midi."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from piano_notes.notation.answers import LEFT, RIGHT, Role
from piano_notes.notation.metre import TICKS, Metre
from piano_notes.notation.spelling import LETTERS, sharps_of
from piano_notes.rhythm.pieces import UNKNOWN, Piece, new_notes

_LEAST_NOTES = 40  # of a piece
_TRILLS = {"trill-mark", "mordent", "inverted-mordent"}
_TRILL_GAP = 0.12  # seconds between the notes of a trill that a sequencer has written out
_TRILL_NOTES = 5
_PEDAL_DOWN = 64
_SUSTAIN = 64


class _Bar(NamedTuple):
    start: float  # in quarters
    end: float
    metre: Metre


def read(path: Path) -> list[Piece]:
    """The stretches of a score that keep one metre. A score that the library cannot read gives none."""
    reader = {".mid": _sequenced, ".abc": _hymn}.get(path.suffix, _printed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return list(reader(path))
        except Exception:  # the libraries fail in many ways on a few scores in a hundred
            return []


def _pieces(notes: np.ndarray, bars: Sequence[_Bar], tempi: np.ndarray, *, sequenced: bool = False) -> Iterator[Piece]:
    """``notes`` are still timed in quarters. ``tempi`` has rows of a place and the quarters a minute from there."""

    def length(bar: _Bar) -> float:
        return float(bar.metre.quarters * bar.metre.beats)

    def phase(bar: _Bar) -> tuple[Metre, float]:
        return bar.metre, round(bar.start / length(bar) % 1, 3) % 1

    # Short bars, as at an upbeat or a repeat sign, belong to the whole ones around them.
    whole = [bar for bar in bars if bar.metre.is_known and np.isclose(bar.end - bar.start, length(bar))]
    for (metre, _), group in groupby(whole, phase):
        run = list(group)
        has_upbeat = run[0] is whole[0] and run[0].start < length(run[0])
        first = 0 if has_upbeat else run[0].start
        own = notes[(notes["start"] >= first) & (notes["start"] < run[-1].end)]
        if len(own) >= _LEAST_NOTES:
            ticks_per_quarter = TICKS / float(metre.quarters)
            marked = tempi[tempi[:, 0] <= run[0].start, 1]
            beat_seconds = 60 * float(metre.quarters) / marked[-1] if len(marked) else None
            own["start"] = ((own["start"] - run[0].start) * ticks_per_quarter + metre.bar).round(3)
            own["length"] = (own["length"] * ticks_per_quarter).round(3)
            yield Piece(own, metre, beat_seconds, sequenced)


def _in_force(changes: Sequence[tuple[float, int]], places: Any) -> np.ndarray:
    """The value at each place, from the places where it changes."""
    if not changes:
        return np.full(len(places), UNKNOWN)
    starts, values = np.array(sorted(changes)).T
    return values[(np.searchsorted(starts, places, "right") - 1).clip(0)].astype(int)


def _fifths(letter: str, alteration: float | None) -> int:
    return LETTERS.index(letter) - 1 + len(LETTERS) * int(alteration or 0)


def _printed(path: Path) -> Iterator[Piece]:
    import partitura
    from partitura import score

    all_parts = parts = partitura.load_score(str(path)).parts
    if path.suffix != ".krn":  # which may have a part for each staff
        parts = [part for part in parts if part.number_of_staves == 2][-1:]

    def quarters(part: Any, times: Any) -> np.ndarray:
        return part.quarter_map(np.array(times, float)) - part.quarter_map(0)

    found = [(part, note) for part in parts for note in part.notes_tied]
    listed = [note for _, note in found]
    times = {part: [(note.start.t, note.end_tied.t) for own, note in found if own is part] for part in parts}
    starts, ends = np.concatenate([quarters(part, times[part]) for part in parts]).T
    keys = np.array([note.midi_pitch for note in listed])
    on_first_staff = np.array([note.staff == listed[0].staff for note in listed])
    first_is_higher = keys[on_first_staff].mean() > keys[~on_first_staff].mean()
    part = parts[0]
    signatures = [(float(quarters(part, sign.start.t)), sign.fifths) for sign in part.key_sigs]
    notes = new_notes(
        len(listed),
        start=starts.round(6),
        length=ends - starts,
        key=keys,
        hand=np.where(on_first_staff == first_is_higher, RIGHT, LEFT),
        fifths=[_fifths(note.step, note.alter) for note in listed],
        sharps=_in_force(signatures, starts),
        role=[_role(note, isinstance(note, score.GraceNote)) for note in listed],
        staccato=[any("stacc" in name for name in note.articulations or ()) for note in listed],
    )
    limits = quarters(part, [(bar.start.t, bar.end.t) for bar in part.measures]).round(6)
    metres = part.time_signature_map([bar.start.t for bar in part.measures]).astype(int).tolist()
    bars = [_Bar(start, end, Metre(*metre[:2])) for (start, end), metre in zip(limits.tolist(), metres, strict=True)]
    tempi = [(quarters(own, mark.start.t), mark.bpm) for own in all_parts for mark in own.iter_all(score.Tempo)]
    return _pieces(notes, bars, np.reshape(sorted(tempi), (-1, 2)))


def _role(note: Any, is_grace: bool) -> Role:
    if is_grace:
        return Role.GRACE
    return Role.TRILLED if _TRILLS & set(note.ornaments or ()) else Role.PLAIN


def _hymn(path: Path) -> Iterator[Piece]:
    """The voices' lines take turns in the file, which music21 cannot follow. So each voice is read as a tune."""
    from music21 import converter

    text = path.read_text("latin-1")
    fields = dict(re.findall(r"^([MLK]): *([^\s%]+)", text, re.MULTILINE))
    header = "X:1\n" + "".join(f"{name}:{fields[name]}\n" for name in "MLK")
    lines = defaultdict(list)
    for voice, line in re.findall(r"^\[V: *(\w+)\]([^%\n]*)", text, re.MULTILINE):
        lines[voice].append(re.sub(r'![^!]*!|\[Q:[^\]]*\]|"[^"]*"', "", line))
    tunes = {voice: converter.parse(header + " ".join(own), format="abc").stripTies() for voice, own in lines.items()}
    rows = [
        (note.offset, note.quarterLength, pitch.midi, not voice.startswith("S1"), _fifths(pitch.step, pitch.alter))
        for voice, tune in tunes.items()
        for note in tune.flatten().notes
        for pitch in note.pitches
    ]
    melody = next(iter(tunes.values()))
    columns = dict(zip(("start", "length", "key", "hand", "fifths"), np.array(rows, float).T, strict=True))
    notes = new_notes(len(rows), **columns, sharps=melody["KeySignature"][0].sharps)
    metre = Metre.parse(fields["M"])
    lines_at = [float(bar.offset) for bar in melody["Measure"]] + [float(melody.highestTime)]
    bars = [_Bar(start, end, metre) for start, end in pairwise(lines_at)]
    tempi = [(0, float(tempo)) for tempo in re.findall(r"Q:1/4=(\d+)", text)[:1]]
    return _pieces(notes, bars, np.reshape(tempi, (-1, 2)))


def _sequenced(path: Path) -> Iterator[Piece]:
    """Ticks give the place in the bar, and a track's name its hand. Spelling is unknown."""
    import pretty_midi

    file = pretty_midi.PrettyMIDI(str(path))

    def quarters(seconds: Any) -> np.ndarray:
        return np.array([file.time_to_tick(time) for time in seconds]) / file.resolution

    tracks = [track for track in file.instruments if re.search("right|left", track.name)]
    rows = [(n.start, n.end, n.pitch, n.velocity, "left" in track.name) for track in tracks for n in track.notes]
    onsets, releases, keys, velocities, hands = np.array(rows).T
    starts = quarters(onsets)
    signatures = [(change.time, _sharps(change.key_number)) for change in file.key_signature_changes]
    notes = new_notes(
        len(rows),
        start=starts,
        length=quarters(releases) - starts,
        key=keys,
        hand=hands,
        fifths=UNKNOWN,
        sharps=_in_force(signatures, onsets),
        onset=onsets,
        end=_pedalled(file, releases),
        velocity=velocities,
    )
    _mark_trills(notes)
    changes = file.time_signature_changes
    places = [*quarters([change.time for change in changes]), starts.max() + 1]
    bars = []
    for change, (first, last) in zip(changes, pairwise(places), strict=True):
        metre = Metre(change.numerator, change.denominator)
        length = 4 * metre.count / metre.unit
        bars += [_Bar(start, start + length, metre) for start in np.arange(first, last, length)]
    return _pieces(notes, bars, np.zeros((0, 2)), sequenced=True)


def _sharps(key_number: int) -> int:
    """Six sharps and six flats look the same."""
    sharps = sharps_of(key_number)
    return UNKNOWN if sharps == -6 else sharps


def _pedalled(file: Any, releases: np.ndarray) -> np.ndarray:
    """When each note is damped."""
    changes = sorted(
        (change.time, change.value >= _PEDAL_DOWN)
        for track in file.instruments
        for change in track.control_changes
        if change.number == _SUSTAIN
    )
    is_down = _in_force([(-1, False), *changes], releases) == 1
    lifts = np.array([time for time, down in changes if not down] + [releases.max()])
    return np.where(is_down, lifts.take(np.searchsorted(lifts[:-1], releases)), releases)


def _mark_trills(notes: np.ndarray) -> None:
    """A hand's quick alternation of two neighbouring keys is a trill on the lower one."""
    for hand in (RIGHT, LEFT):
        rows = np.flatnonzero(notes["hand"] == hand)
        leaps = np.diff(notes["key"][rows])
        is_quick_step = (np.diff(notes["onset"][rows]) < _TRILL_GAP) & np.isin(np.abs(leaps), (1, 2))
        turns_back = is_quick_step[1:] & is_quick_step[:-1] & (leaps[1:] == -leaps[:-1])
        for first, last in np.flatnonzero(np.diff(turns_back, prepend=False, append=False)).reshape(-1, 2):
            trill = rows[first : last + 2]
            if len(trill) >= _TRILL_NOTES:
                written = trill[notes["key"][trill].argmin()]
                notes["role"][trill] = Role.IN_TRILL
                notes["role"][written] = Role.TRILLED
                notes["length"][written] = 0
