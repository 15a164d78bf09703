"""Set notes on a grand staff with music21."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from music21 import bar, chord, clef, harmony, instrument, key, layout, metadata, meter, note, stream, tie
from music21 import tempo as tempi
from music21.musicxml.m21ToXml import GeneralObjectExporter

from piano_notes.chords import chord_of
from piano_notes.notation import rhythm, spelling, voices
from piano_notes.notation.rhythm import TICKS, Metre
from piano_notes.notation.voices import LEFT, RIGHT, Stem
from piano_notes.notes import Note

# The ending of each of our chord symbols as MusicXML's kind of chord. The others are left out of a score.
_KINDS = {
    "": "major",
    "m": "minor",
    "7": "dominant-seventh",
    "m7": "minor-seventh",
    "dim": "diminished",
    "dim7": "diminished-seventh",
    "m7b5": "half-diminished-seventh",
    "maj7": "major-seventh",
    "aug": "augmented",
    "sus4": "suspended-fourth",
    "6": "major-sixth",
    "m6": "minor-sixth",
}


def engrave(notes: Sequence[Note], *, title: str, tempo: float | None, time_signature: str | None) -> stream.Score:
    found = rhythm.estimate(notes, tempo=tempo, time_signature=time_signature)
    metre, written = found.metre, voices.write_out(found)
    sharps, minor = spelling.find_key(written)
    size = metre.beats * TICKS
    first = written[0].start // TICKS * TICKS if written else 0  # an upbeat gets a short bar
    bars = -(-max((c.end for c in written), default=size) // size)
    symbols = _symbols(written, metre, sharps, minor)

    score = stream.Score([metadata.Metadata(movementName=title, composer="Transcribed by tonesense")])
    for hand in (RIGHT, LEFT):
        own = [c for c in written if c.hand == hand]
        by_bar = defaultdict(list)
        for i, item in enumerate(own):
            following = [k for later in own[i + 1 : i + 4] if later.start == item.end for k in later.keys]
            names = [spelling.spell(k, sharps, minor, following) for k in sorted(item.keys)]
            for number in range(item.start // size, -(-item.end // size)):
                by_bar[number].append((item, names))
        measures = [_measure(by_bar[n], max(first, n * size), (n + 1) * size, metre) for n in range(bars)]
        for number, measure in enumerate(measures):
            measure.number = number + (not first)
            for place, symbol in symbols[number] if hand == RIGHT else ():
                measure.insert(_quarters(place - max(first, number * size), metre), symbol)
        for number, sign in _clefs([[k for item, _ in by_bar[n] for k in item.keys] for n in range(bars)], hand):
            measures[number].insert(0, sign)
        for element in (key.KeySignature(sharps), meter.TimeSignature(str(metre))):
            measures[0].insert(0, element)
        if hand == RIGHT:
            measures[0].insert(
                0, tempi.MetronomeMark(None, round(found.tempo), note.Note(quarterLength=metre.quarters))
            )
        measures[-1].rightBarline = bar.Barline("final")
        staff = stream.PartStaff([instrument.Piano()])
        staff.append(measures)
        score.insert(0, staff)
    score.insert(0, layout.StaffGroup(list(score.parts), symbol="brace", barTogether=True))
    return score


def encode(score: stream.Score) -> bytes:
    """As MusicXML."""
    return GeneralObjectExporter(score).parse()


def _clefs(bars: list[list[int]], hand: int) -> Iterator[tuple[int, clef.Clef]]:
    """Where each clef begins. A hand changes clef for a bar that lies well outside the one it has."""
    treble = hand == RIGHT
    for number, keys in enumerate(bars):
        high, low = (
            bool(keys) and min(keys) >= 57 and max(keys) >= 67,
            bool(keys) and max(keys) <= 66 and min(keys) <= 53,
        )
        wanted = high or (treble and not low and (hand == RIGHT or min(keys, default=60) > 53))
        if wanted != treble or not number:
            yield number, clef.TrebleClef() if (treble := wanted) else clef.BassClef()


def _quarters(ticks: int, metre: Metre) -> Fraction:
    return Fraction(metre.quarters) * ticks / TICKS


def _measure(items: list[tuple[Stem, list[str]]], start: int, end: int, metre: Metre) -> stream.Measure:
    measure = stream.Measure()
    measure.paddingLeft = _quarters(start % (metre.beats * TICKS), metre)
    numbers = sorted({item.voice for item, _ in items}) or [0]
    for number in numbers:
        line: list[Any] = []
        now = start
        for item, names in (pair for pair in items if pair[0].voice == number):
            line += _rests(now, max(now, item.start), metre)
            for begin, now in _pieces(max(start, item.start), min(end, item.end), metre, rest=False):
                stem = chord.Chord(names) if len(names) > 1 else note.Note(names[0])
                stem.quarterLength = _quarters(now - begin, metre)
                if (begin, now) != (item.start, item.end):
                    stem.tie = tie.Tie("start" if begin == item.start else "stop" if now == item.end else "continue")
                line.append(stem)
        line += _rests(now, end, metre)
        if len(numbers) == 1:
            measure.append(line)
            continue
        for element in line:
            if element.isRest:  # where the other voice plays, the hand is not resting
                element.style.hideObjectOnPrint = bool(number)
            else:
                element.stemDirection = "down" if number else "up"
        voice = stream.Voice(id=str(number + 1))
        voice.append(line)
        measure.insert(0, voice)
    return measure


def _rests(start: int, end: int, metre: Metre) -> list[note.Rest]:
    return [note.Rest(quarterLength=_quarters(b - a, metre)) for a, b in _pieces(start, end, metre, rest=True)]


def _pieces(start: int, end: int, metre: Metre, *, rest: bool) -> Iterator[tuple[int, int]]:
    """Split a stretch within a bar into lengths that have one symbol and do not hide the beat."""
    size = metre.beats * TICKS
    while start < end:
        place, left = start % size, -start % TICKS
        if left:
            lengths = [2, 4, 6, 8] if metre.compound else [4, 8] if left % 3 else [3, 6, 9]
            lengths = [n for n in lengths if n <= left]
            if not rest and not metre.compound and left == 6 and (2 * (place + left)) % size:
                lengths += [12, 18] * (end - start in (12, 18))  # a syncopation within half a bar
        else:
            lengths = [2, 4, 6, 8, 12, 24, 48] if metre.compound else [3, 6, 9, 12, 18, 24, 36, 48]
            lengths += [4, 8] * (end - start < TICKS and not metre.compound)
            lengths = [
                n
                for n in lengths
                if n <= TICKS or n == size or not rest or (n == 24 and not place % 24 and metre.beats != 3)
            ]
            lengths = [n for n in lengths if n not in (9, 18) or n == end - start]
        # A stretch between a sixteenth and a triplet fits none of them.
        length = max((n for n in lengths if n <= end - start), default=min(end - start, left or TICKS))
        yield start, start + length
        start += length


def _symbols(written: list[Stem], metre: Metre, sharps: int, minor: bool) -> dict[int, list[tuple[int, Any]]]:
    """By bar, a symbol wherever the harmony changes: that of a beat's chord, or of the left hand's broken one."""
    size, by_beat = metre.beats * TICKS, defaultdict(list)
    for item in written:
        for beat in range(item.start // TICKS, -(-item.end // TICKS)):
            by_beat[beat].append(item)
    span, symbols, last = 2 if metre.beats % 2 == 0 else metre.beats, defaultdict(list), None
    for beat in sorted(by_beat):
        place = beat * TICKS
        together = [k for item in by_beat[beat] if item.start <= place for k in item.keys]
        broken = [
            k for b in range(beat, beat + span) for item in by_beat.get(b, ()) if item.hand == LEFT for k in item.keys
        ]
        fresh = any(item.start == place and item.hand == LEFT for item in by_beat[beat]) or not broken
        for keys in (together * fresh, *([broken, broken + together] if beat % span == 0 else [])):
            if symbol := _symbol(keys, sharps, minor):
                if symbol != last:
                    symbols[place // size].append((place, harmony.ChordSymbol(**symbol)))
                last = symbol
                break
    return symbols


def _symbol(keys: list[int], sharps: int, minor: bool) -> dict[str, Any] | None:
    if not (found := chord_of(keys)) or found[1] not in _KINDS:
        return None
    root, bass = (spelling.spell(60 + k % 12, sharps, minor)[:-1] for k in (found[0], min(keys)))
    return {"root": root, "bass": bass, "kind": _KINDS[found[1]]}
