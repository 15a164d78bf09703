"""Write a sheet as MusicXML: one piano part on two staves.

The text is put together here, since music21 takes ten times as long over it, and gives both staves the same voices.
"""

from collections import defaultdict
from collections.abc import Iterator
from xml.sax.saxutils import escape

from piano_notes.harmony import Change
from piano_notes.notation import marks, spelling, symbols
from piano_notes.notation.answers import HANDS, LEFT, RIGHT
from piano_notes.notation.metre import TICKS
from piano_notes.notation.sheet import Sheet
from piano_notes.notation.symbols import Symbol
from piano_notes.notation.voices import Head, Stem

_DOCUMENT = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 3.1 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">
<score-partwise version="3.1">
<movement-title>{title}</movement-title>
<identification><creator type="composer">Transcribed by tonesense</creator><encoding><software>tonesense</software></encoding>
</identification>
<part-list><score-part id="P1"><part-name print-object="no">Piano</part-name></score-part></part-list>
<part id="P1">
{bars}
</part>
</score-partwise>
"""  # noqa: E501
_VOICES_PER_STAFF = 4  # as score editors number them
_CLEFS = {marks.TREBLE: "<sign>G</sign><line>2</line>", marks.BASS: "<sign>F</sign><line>4</line>"}
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
# The ending of each chord symbol as MusicXML's kind of chord, with the degrees that it adds and their alterations.
_KINDS: dict[str, tuple[str, dict[int, int]]] = {
    "": ("major", {}),
    "m": ("minor", {}),
    "7": ("dominant", {}),
    "m7": ("minor-seventh", {}),
    "maj7": ("major-seventh", {}),
    "dim": ("diminished", {}),
    "dim7": ("diminished-seventh", {}),
    "m7b5": ("half-diminished", {}),
    "aug": ("augmented", {}),
    "sus4": ("suspended-fourth", {}),
    "sus2": ("suspended-second", {}),
    "6": ("major-sixth", {}),
    "m6": ("minor-sixth", {}),
    "7sus4": ("suspended-fourth", {7: 0}),
    "mMaj7": ("major-minor", {}),
    "add9": ("major", {9: 0}),
    "madd9": ("minor", {9: 0}),
    "9": ("dominant-ninth", {}),
    "m9": ("minor-ninth", {}),
    "maj9": ("major-ninth", {}),
    "13": ("dominant-13th", {}),
    "7b9": ("dominant", {9: -1}),
    "7#9": ("dominant", {9: 1}),
    "6/9": ("major-sixth", {9: 0}),
}
_OFFSET = "\0"  # where a mark's offset goes, once the symbol before it is known


def encode(sheet: Sheet, *, title: str) -> bytes:
    """Each note's ``id`` is ``n`` and its number among the take's notes, with ``-`` and the place after a tie."""
    bars = "\n".join(_Writer(sheet).bars())
    return _DOCUMENT.format(title=escape(title), bars=bars).encode()


class _Writer:
    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.metre = sheet.metre
        self.sharps = 0
        self.stems: dict[tuple[int, int], list[Stem]] = defaultdict(list)  # by bar and hand
        for stem in sheet.stems:
            for bar in range(stem.start // self.metre.bar, -(-stem.end // self.metre.bar)):
                self.stems[bar, stem.hand].append(stem)
        self.marks: dict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)  # likewise, with their places
        for place, hand, text in sorted(self._marks(), key=lambda mark: mark[0]):
            bar = min(place // self.metre.bar, sheet.bars - 1)
            self.marks[bar, hand].append((place - bar * self.metre.bar, text))

    def bars(self) -> Iterator[str]:
        has_upbeat = self.sheet.first > 0
        for bar in range(self.sheet.bars):
            first = 0 if bar else self.sheet.first
            self.sharps = self.sheet.signatures.get(bar, self.sharps)
            implicit = ' implicit="yes"' if first else ""
            yield f'<measure number="{bar + (not has_upbeat)}"{implicit}>{self._attributes(bar)}'
            voices = [voice for hand in HANDS for voice in self._staff(bar, first, hand)]
            yield f"\n<backup><duration>{self.metre.bar - first}</duration></backup>\n".join(voices)
            if bar == self.sheet.bars - 1:
                yield '<barline location="right"><bar-style>light-heavy</bar-style></barline>'
            yield "</measure>"

    def _attributes(self, bar: int) -> str:
        metre = self.metre
        text = "" if bar else f"<divisions>{TICKS / metre.quarters}</divisions>"
        if bar in self.sheet.signatures:
            text += f"<key><fifths>{self.sharps}</fifths></key>"
        if not bar:
            text += f"<time><beats>{metre.count}</beats><beat-type>{metre.unit}</beat-type></time><staves>2</staves>"
        for hand, clefs in enumerate(self.sheet.clefs):
            if bar in clefs:
                text += f'<clef number="{hand + 1}">{_CLEFS[clefs[bar]]}</clef>'
        return text and f"<attributes>{text}</attributes>"

    def _marks(self) -> Iterator[tuple[int, int, str]]:
        """Each one's place, staff and text."""
        sheet = self.sheet
        if sheet.tempo:
            beat = symbols.shapes(self.metre)[TICKS]
            unit = f"<beat-unit>{beat.type}</beat-unit>{'<beat-unit-dot/>' * beat.dotted}"
            words = '<words font-weight="bold">Swing </words></direction-type><direction-type>' * sheet.swing
            metronome = f"{words}<metronome>{unit}<per-minute>{sheet.tempo}</per-minute></metronome>"
            sound = f'<sound tempo="{float(sheet.tempo * self.metre.quarters):g}"/>'
            yield sheet.first, RIGHT, _direction(metronome, RIGHT, "above", sound)
        for place, change in sheet.harmony.items():
            yield place, RIGHT, _harmony(change)
        for place, name in sheet.dynamics.items():
            yield place, RIGHT, _direction(f"<dynamics><{name}/></dynamics>", RIGHT, "below")
        for place, kind in sheet.pedal.items():
            for move in ("stop", "start") if kind == "change" else (kind,):  # verovio draws no line after a change
                yield place, LEFT, _direction(f'<pedal type="{move}" line="yes"/>', LEFT, "below")

    def _staff(self, bar: int, first: int, hand: int) -> Iterator[str]:
        """The text of each voice. The first has the marks, and it alone shows its rests."""
        stems = self.stems.pop((bar, hand), [])
        bar_line = bar * self.metre.bar
        numbers = sorted({stem.voice for stem in stems}) or [0]
        lines = [symbols.of_bar([s for s in stems if s.voice == n], bar_line, first, self.metre) for n in numbers]
        if not stems and not first:
            lines = [[Symbol(0, self.metre.bar, symbols.Shape("", False), None, None)]]
        accidentals = self._accidentals(stems, bar_line)
        waiting = self.marks.pop((bar, hand), [])
        for number, line in zip(numbers, lines, strict=True):
            voice = _Voice(hand, number, bar_line, accidentals, shares_staff=len(numbers) > 1)
            texts = []
            for symbol in line:
                while waiting and waiting[0][0] < symbol.end:
                    place, text = waiting.pop(0)
                    offset = f"<offset>{place - symbol.start}</offset>" if place > symbol.start else ""
                    texts.append(text.replace(_OFFSET, offset))
                texts += voice.notes(symbol)
            while waiting:
                texts.append(waiting.pop(0)[1].replace(_OFFSET, ""))
            yield "\n".join(texts)

    def _accidentals(self, stems: list[Stem], bar_line: int) -> set[Head]:
        """The heads that need one, since they differ from the signature or from an earlier note of the bar."""
        in_force: dict[tuple[str, int], int] = {}
        needed = set()
        for head in (head for stem in stems if stem.start >= bar_line for head in (*stem.graces, *stem.heads)):
            letter, alteration, octave = spelling.pitch(head.key, head.fifths)
            if alteration != in_force.get((letter, octave), spelling.alteration_in(self.sharps, letter)):
                needed.add(head)
            in_force[letter, octave] = alteration
        return needed


class _Voice:
    """Writes the notes of one voice in one bar."""

    def __init__(self, hand: int, number: int, bar_line: int, accidentals: set[Head], *, shares_staff: bool) -> None:
        self.bar_line = bar_line
        self.accidentals = accidentals
        self.voice = f"<voice>{_VOICES_PER_STAFF * hand + number + 1}</voice>"
        self.staff = f"<staff>{hand + 1}</staff>"
        self.direction = f"<stem>{'down' if number else 'up'}</stem>" if shares_staff else ""
        self.hidden = ' print-object="no"' if shares_staff and number else ""

    def notes(self, symbol: Symbol) -> Iterator[str]:
        duration = f"<duration>{symbol.end - symbol.start}</duration>"
        shape = f"<type>{symbol.shape.type}</type>{'<dot/>' * symbol.shape.dotted}" if symbol.shape.type else ""
        ratio, brackets = _tuplet(symbol)
        stem = symbol.stem
        if stem is None:
            rest = "<rest/>" if shape else '<rest measure="yes"/>'
            notations = _notations(brackets)
            yield f"<note{self.hidden}>{rest}{duration}{self.voice}{shape}{ratio}{self.staff}{notations}</note>"
            return
        place = self.bar_line + symbol.start
        is_struck = place == stem.start
        ties = ["stop"] * (not is_struck) + ["start"] * (self.bar_line + symbol.end < stem.end)
        sounding_ties = "".join(f'<tie type="{tie}"/>' for tie in ties)
        printed_ties = "".join(f'<tied type="{tie}"/>' for tie in ties)
        beam = f'<beam number="1">{symbol.beam}</beam>' if symbol.beam else ""
        ornament = f"<ornaments><{stem.ornament}/></ornaments>" if stem.ornament and is_struck else ""
        if is_struck:
            yield from self._graces(stem.graces)
        for number, head in enumerate(stem.heads):
            name = f"n{head.number}" if is_struck else f"n{head.number}-{place}"
            notations = _notations(printed_ties + ("" if number else brackets + ornament))
            yield (
                f'<note id="{name}">{"<chord/>" if number else ""}{_pitch(head)}{duration}{sounding_ties}{self.voice}'
                f"{shape}{self._accidental(head) if is_struck else ''}{ratio}{self.direction}{self.staff}"
                f"{'' if number else beam}{notations}</note>"
            )

    def _graces(self, heads: list[Head]) -> Iterator[str]:
        is_single = len(heads) == 1
        for number, head in enumerate(heads):
            stage = "begin" if not number else "end" if number == len(heads) - 1 else "continue"
            grace = '<grace slash="yes"/>' if is_single else "<grace/>"
            beam = "" if is_single else f'<beam number="1">{stage}</beam>'
            shape = f"<type>{'eighth' if is_single else '16th'}</type>{self._accidental(head)}"
            yield f'<note id="n{head.number}">{grace}{_pitch(head)}{self.voice}{shape}{self.staff}{beam}</note>'

    def _accidental(self, head: Head) -> str:
        if head not in self.accidentals:
            return ""
        return f"<accidental>{_ACCIDENTALS[spelling.pitch(head.key, head.fifths).alteration]}</accidental>"


def _pitch(head: Head) -> str:
    letter, alteration, octave = spelling.pitch(head.key, head.fifths)
    alter = f"<alter>{alteration}</alter>" if alteration else ""
    return f"<pitch><step>{letter}</step>{alter}<octave>{octave}</octave></pitch>"


def _notations(text: str) -> str:
    return text and f"<notations>{text}</notations>"


def _tuplet(symbol: Symbol) -> tuple[str, str]:
    """Its time modification, and the start or the end of its bracket."""
    tuplet = symbol.tuplet
    if tuplet is None:
        return "", ""
    counts = f"<actual-notes>{tuplet.notes}</actual-notes><normal-notes>{tuplet.notes * 2 // 3}</normal-notes>"
    brackets = '<tuplet type="start"/>' * (symbol.start == tuplet.start)
    brackets += '<tuplet type="stop"/>' * (symbol.end == tuplet.end)
    return f"<time-modification>{counts}</time-modification>", brackets


def _direction(content: str, hand: int, placement: str, sound: str = "") -> str:
    after = f"{_OFFSET}<staff>{hand + 1}</staff>{sound}"
    return f'<direction placement="{placement}"><direction-type>{content}</direction-type>{after}</direction>'


def _harmony(change: Change) -> str:
    def named(part: str, fifths: int) -> str:
        letter, alteration, _ = spelling.pitch(0, fifths)
        alter = f"<{part}-alter>{alteration}</{part}-alter>" if alteration else ""
        return f"<{part}><{part}-step>{letter}</{part}-step>{alter}</{part}>"

    kind, added = _KINDS[change.quality]
    bass = named("bass", change.bass) if change.bass != change.root else ""
    degrees = "".join(
        f'<degree print-object="no"><degree-value>{degree}</degree-value><degree-alter>{alteration}</degree-alter>'
        "<degree-type>add</degree-type></degree>"
        for degree, alteration in added.items()
    )
    chord = f'{named("root", change.root)}<kind text="{change.quality}">{kind}</kind>{bass}{degrees}'
    return f"<harmony>{chord}{_OFFSET}<staff>1</staff></harmony>"
