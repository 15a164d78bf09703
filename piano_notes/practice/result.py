"""The result of `compare`."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from piano_notes.practice.judging import Mark
from piano_notes.practice.score import Score
from piano_notes.practice.timing import Hesitation, Tempo
from piano_notes.result import Transcription
from shared.cli import tables
from shared.cli.receipts import Output

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMMAND = "compare"
_PASSAGES = 3
_PASSAGE_BARS = 4  # at most
_HESITATION_WEIGHT = 2  # mistakes
_HEADER = ("Bar", "Time", "What happened")
_SHOWN_BARS = 20  # in the table
_SHOWN_IN_BAR = 4


@dataclass(frozen=True, slots=True)
class Mistake:
    """``kind`` is wrong, missed or extra. ``midi`` is the key that was played, and ``expected`` the score's."""

    kind: str
    bar: int
    time: float
    midi: int | None
    expected: int | None


@dataclass(frozen=True, slots=True)
class Passage:
    """From one bar to another, with how many mistakes and hesitations those had."""

    bars: tuple[int, int]
    mistakes: int
    hesitations: int

    def __str__(self) -> str:
        counts = {"mistake": self.mistakes, "hesitation": self.hesitations}
        return f"{_bars(*self.bars)}: {', '.join(tables.count(n, noun) for noun, n in counts.items() if n)}"


@dataclass(frozen=True, slots=True)
class Stretch:
    """Seconds of a take, with so many notes, that could not be found in the score."""

    start: float
    end: float
    notes: int


def _bars(first: int, last: int) -> str:
    return f"bar {first}" if first == last else f"bars {first} to {last}"


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """A ``take`` against its score. ``score`` is that file's path, if it was given as one. Bars are as printed."""

    take: Transcription
    score: str | None
    _content: bytes
    _written: Score
    _correct: np.ndarray  # rows of its notes
    _marks: Sequence[Mark]
    tempo: tuple[Tempo, ...]
    hesitations: tuple[Hesitation, ...]
    unplaced: tuple[Stretch, ...]

    @property
    def file(self) -> str | None:
        return self.take.file

    @property
    def correct(self) -> int:
        """How many notes were right. One that is played again counts again."""
        return len(self._correct)

    @cached_property
    def bars(self) -> tuple[int, int]:
        """The lowest and the highest that were attempted."""
        numbers = [self._bar(row) for row in (*self._correct, *(mark.row for mark in self._marks))]
        return min(numbers), max(numbers)

    @cached_property
    def mistakes(self) -> tuple[Mistake, ...]:
        """In order of time."""
        keys = self._written.notes["key"].tolist()
        return tuple(
            Mistake(kind, self._bar(row), round(time, 3), key, None if kind == "extra" else keys[row])
            for kind, row, time, key in self._marks
        )

    @cached_property
    def descriptions(self) -> tuple[str, ...]:
        """Each of the `mistakes` in words, such as ``C5 for Db5``."""
        words = {"wrong": "{played} for {written}", "missed": "missed {written}", "extra": "extra {played}"}
        name = self._written.name
        keys = self._written.notes["key"].tolist()
        return tuple(
            words[kind].format(played=key and name(key, row), written=name(keys[row], row))
            for kind, row, _, key in self._marks
        )

    @cached_property
    def passages(self) -> tuple[Passage, ...]:
        """The three that are most worth practising, the worst first."""
        mistakes = Counter(mistake.bar for mistake in self.mistakes)
        hesitations = Counter(hesitation.bar for hesitation in self.hesitations)
        trouble = {bar: mistakes[bar] + _HESITATION_WEIGHT * hesitations[bar] for bar in sorted(mistakes | hesitations)}
        found: list[Passage] = []
        while trouble and len(found) < _PASSAGES:
            spans = [[bar for bar in range(first, first + _PASSAGE_BARS) if bar in trouble] for first in trouble]
            worst = max(spans, key=lambda bars: sum(map(trouble.__getitem__, bars)))
            counts = (sum(counter[bar] for bar in worst) for counter in (mistakes, hesitations))
            found.append(Passage((worst[0], worst[-1]), *counts))
            trouble = {bar: weight for bar, weight in trouble.items() if bar not in worst}
        return tuple(found)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {
            "file": self.file,
            "score": self.score,
            "bars": list(self.bars),
            "correct": self.correct,
            "mistakes": [asdict(mistake) for mistake in self.mistakes],
            "passages": [asdict(passage) | {"bars": list(passage.bars)} for passage in self.passages],
            "hesitations": [asdict(hesitation) for hesitation in self.hesitations],
            "tempo": [asdict(tempo) for tempo in self.tempo],
            "unplaced": [asdict(stretch) for stretch in self.unplaced],
            "incomplete": self.take.incomplete,
        }

    def musicxml(self) -> bytes:
        """The user's score, with the mistakes marked. One that came as MIDI needs the ``score`` extra.

        The note of each mistake has an ``id`` of ``mistake-`` and the number of its first one in `mistakes`.
        """
        from piano_notes.practice import marking

        return marking.marked(self._content, self._written, self._marks)

    def pdf(self) -> bytes:
        """`musicxml`, engraved on A4 pages. Needs the ``score`` extra."""
        from piano_notes.notation import engraving

        return engraving.pdf(self.musicxml())

    def write_musicxml(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Save `musicxml`. Without ``force``, only this take's own unchanged output is replaced."""
        Output.of(self.take, path, COMMAND, "musicxml", force=force).write(self.musicxml())

    def write_pdf(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Save `pdf`. ``force`` is as for `write_musicxml`."""
        Output.of(self.take, path, COMMAND, "pdf", force=force).write(self.pdf())

    def plot(self) -> Figure:
        """The tempo by bar, over the mistakes."""
        from piano_notes.practice.plot import draw

        return draw(self)

    def __repr__(self) -> str:
        return f"<Comparison {self._summary()}>"

    def __str__(self) -> str:
        lines = [self._summary()]
        if self.unplaced:
            spans = ", ".join(f"{stretch.start:.0f} to {stretch.end:.0f} s" for stretch in self.unplaced[:_SHOWN_BARS])
            lines.append(f"Not found in the score, and so not judged: {spans}")
        if self.passages:
            lines += ["", "Most worth practising:", *(f"  {str(passage).capitalize()}" for passage in self.passages)]
            rows = self._rows()
            lines += ["", tables.text(_HEADER, rows[:_SHOWN_BARS], right=(0, 1))]
            if len(rows) > _SHOWN_BARS:
                lines.append(f"And {tables.count(len(rows) - _SHOWN_BARS, 'more bar')}: see --pdf or --json")
        return "\n".join(lines)

    def _bar(self, row: int) -> int:
        return self._written.bars[self._written.notes["bar"][row]].number

    def _summary(self) -> str:
        kinds = Counter(mistake.kind for mistake in self.mistakes)
        kinds["not placed"] = sum(stretch.notes for stretch in self.unplaced)
        faults = ", ".join(
            f"{kinds[kind]} {kind}" for kind in ("wrong", "missed", "extra", "not placed") if kinds[kind]
        )
        name = tables.recording_name(self.file, self.take.incomplete)
        summary = f"{name}: {_bars(*self.bars)}, {tables.count(self.correct, 'note')} right, {faults or 'no mistakes'}"
        if self.tempo:
            summary += f", at about {np.median([bar.tempo for bar in self.tempo]):.0f} beats a minute"
        return summary

    def _rows(self) -> list[tuple[str, ...]]:
        events = defaultdict(list)
        for mistake, description in zip(self.mistakes, self.descriptions, strict=True):
            events[mistake.bar].append((mistake.time, description))
        for stop in self.hesitations:
            events[stop.bar].append((stop.time, "went back" if stop.kind == "restart" else f"paused {stop.seconds} s"))
        rows: list[tuple[str, ...]] = []
        for bar, own in sorted(events.items()):
            words = [text for _, text in sorted(own)]
            more = f", and {len(words) - _SHOWN_IN_BAR} more" if len(words) > _SHOWN_IN_BAR else ""
            rows.append((str(bar), f"{min(own)[0]:.1f}", ", ".join(words[:_SHOWN_IN_BAR]) + more))
        return rows
