"""A performance as a score, before it is put into any format."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from piano_notes.harmony import Change
from piano_notes.notation import marks, voices
from piano_notes.notation.answers import HANDS
from piano_notes.notation.hints import Hints
from piano_notes.notation.metre import METRES, TICKS, Metre
from piano_notes.notation.paths import changes
from piano_notes.notation.rhythm import Rhythm
from piano_notes.notation.values import Division
from piano_notes.notation.voices import Stem
from piano_notes.notes import Pedal


@dataclass(frozen=True)
class Sheet:
    """Places are in ticks from the bar line before the first note, and bars are counted from 0 there."""

    metre: Metre = METRES[0]
    tempo: int | None = None
    swing: bool = False
    first: int = 0  # the place where the first bar begins, which is short if it is an upbeat
    bars: int = 1
    stems: Sequence[Stem] = ()
    signatures: dict[int, int] = field(default_factory=lambda: {0: 0})  # by bar, as are the clefs
    clefs: Sequence[dict[int, int]] = ({0: marks.TREBLE}, {0: marks.BASS})  # of each hand
    dynamics: dict[int, str] = field(default_factory=dict)  # by place, as are the rest
    pedal: dict[int, str] = field(default_factory=dict)
    harmony: dict[int, Change] = field(default_factory=dict)


def empty(hints: Hints) -> Sheet:
    """One bar of rest."""
    return Sheet(metre=hints.metre or METRES[0], signatures={0: hints.sharps or 0})


def lay_out(rhythm: Rhythm, harmony: Sequence[Change], pedal: Sequence[Pedal]) -> Sheet:
    metre = rhythm.metre
    stems = voices.write_out(rhythm)
    bars = -(-max(stem.end for stem in stems) // metre.bar)
    first = _first_place(stems, metre, told=rhythm.hints.upbeat is not None)
    end = bars * metre.bar
    return Sheet(
        metre=metre,
        tempo=round(rhythm.hints.tempo or rhythm.tempo),
        swing=rhythm.swing,
        first=first,
        bars=bars,
        stems=stems,
        signatures=changes(rhythm.sharps),
        clefs=[marks.clefs(stems, hand, metre.bar, bars) for hand in HANDS],
        dynamics=marks.dynamics(rhythm),
        pedal=marks.pedal(rhythm, pedal, end),
        harmony={max(first, change.start): change for change in harmony if change.start < end},
    )


def _first_place(stems: Sequence[Stem], metre: Metre, *, told: bool) -> int:
    """A piece that starts early in its bar gets rests there. An upbeat that starts in a triplet has all of it."""
    start = stems[0].start
    if start < metre.bar / 2 and not told:
        return 0
    beat = start // TICKS * TICKS
    limits = [tick for stem in stems for tick in (stem.start, stem.end) if tick < beat + TICKS]
    return beat if any(tick % Division.of(metre).plain for tick in limits) else start
