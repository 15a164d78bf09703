"""The result of `identify`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from iowa_instruments.instruments import LABELS
from iowa_instruments.segments import Segment
from shared.audio.recording import Source
from shared.cli import tables
from shared.cli.receipts import Output
from shared.pitch import note_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMMAND = "identify"
_SURE = 0.6  # the confidence below which the table names the likeliest two
_LEAST_SHOWN = 0.01  # probability
_HEADER = ("Instrument", "Probability")
_PASSAGES = ("Start", "End", "Instrument", "Confidence", "Notes")
_NOTES_SHOWN = 12  # of a passage


@dataclass(frozen=True, repr=False)
class Identification:
    """What plays in one recording. ``file`` is None unless it was given as a path.

    ``instrument`` is the soloist over a piano, or else the one heard longest, and ``midi`` its longest pitch.
    ``probabilities`` judges its notes: it holds every label, likeliest first, and sums to 1.
    Where no instrument is heard, ``instrument`` and ``midi`` are None, and the confidence and probabilities are 0.
    The thesis's CNN3 hears no pitch, so with it ``midi`` is always None, and there are no ``segments``.
    ``damage`` says what is missing from a file that is cut off or has a hole.
    """

    file: str | None
    instrument: str | None
    confidence: float
    midi: int | None
    probabilities: dict[str, float]
    segments: tuple[Segment, ...] = ()
    damage: str | None = None
    source: Source = field(default=None, compare=False)

    @classmethod
    def of(
        cls, labels: Sequence[str], shares: np.ndarray, midi: int | None = None, segments: tuple[Segment, ...] = ()
    ) -> Identification:
        """From each label's probability, shape (labels,), or from zeros where no instrument is heard."""
        ranked = {labels[i]: round(float(shares[i]), 4) for i in np.argsort(-shares, kind="stable")}
        best, confidence = next(iter(ranked.items()))
        return cls(None, best if confidence else None, confidence, midi, ranked, segments)

    @property
    def note(self) -> str | None:
        return None if self.midi is None else note_name(self.midi)

    @property
    def incomplete(self) -> bool:
        return self.damage is not None

    @property
    def sure(self) -> bool:
        """Whether the instrument is likely enough to be named alone."""
        return self.confidence >= _SURE

    @property
    def family(self) -> str | None:
        """The instrument's: strings, woodwind, brass, piano, guitar, voice or other. None for a user's own label."""
        return LABELS[self.instrument].family if self.instrument in LABELS else None

    @property
    def family_confidence(self) -> float:
        """The probability that the instrument is any of that family."""
        return round(min(1.0, sum(self.probabilities[label] for label in self._relatives())), 4)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        names = "file", "instrument", "confidence", "family", "family_confidence", "midi", "note", "probabilities"
        segments = [segment.to_dict() for segment in self.segments]
        return {**{name: getattr(self, name) for name in names}, "segments": segments, "incomplete": self.incomplete}

    def write_midi(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Save the melody. Without ``force``, only this recording's own unchanged output is replaced."""
        from iowa_instruments.melody import as_midi

        Output.of(self, path, COMMAND, "midi", force=force).write(as_midi(self.segments))

    def plot(self) -> Figure:
        """A bar for each label's probability, and for a phrase a timeline of its notes."""
        from iowa_instruments.plot import draw

        name = tables.printable(Path(self.file or "").name)
        return draw(self.probabilities, self.segments, title=f"{name}\n{self.verdict}")

    @property
    def verdict(self) -> str:
        """Such as ``Oboe (94%), D5``, or where that is unsure ``brass (91%), probably Horn or TenorTrombone, F3``."""
        if not self.instrument:
            return "no instrument heard"
        if self.sure:
            answer = f"{self.instrument} ({self.confidence:.0%})"
        elif self.family_confidence >= _SURE:
            answer = f"{self.family} ({self.family_confidence:.0%}), probably {' or '.join(self._relatives()[:2])}"
        else:
            answer = f"unsure, perhaps {' or '.join(list(self.probabilities)[:2])}"
        return tables.printable(answer) + (f", {self.note}" if self.note else "")

    def __repr__(self) -> str:
        return f"<Identification {self._summary()}>"

    def __str__(self) -> str:
        text = self._summary()
        if self.instrument:
            text += f"\n{tables.text(_HEADER, self._rows(), right=(1,))}"
        if len(self.segments) > 1:
            text += f"\n\n{tables.text(_PASSAGES, self._passages(), right=(0, 1, 3))}"
        return text

    def _repr_html_(self) -> str:
        passages = tables.html(_PASSAGES, self._passages(), caption="Passages") if len(self.segments) > 1 else ""
        return tables.html(_HEADER, self._rows(), caption=self._summary()) + passages

    def _relatives(self) -> list[str]:
        """The labels of the instrument's family, likeliest first."""
        return [label for label in self.probabilities if label in LABELS and LABELS[label].family == self.family]

    def _summary(self) -> str:
        return f"{tables.recording_name(self.file, self.incomplete)}: {self.verdict}"

    def _rows(self) -> list[tuple[str, str]]:
        return [
            (tables.printable(name), f"{share:.0%}")
            for name, share in self.probabilities.items()
            if share >= _LEAST_SHOWN
        ]

    def _passages(self) -> list[tuple[str, ...]]:
        """A row for each stretch of one instrument."""
        rows: list[tuple[str, ...]] = []
        for (name, confidence), group in groupby(self.segments, lambda s: (s.instrument, s.confidence)):
            notes = list(group)
            names = " ".join(segment.note for segment in notes[:_NOTES_SHOWN])
            if len(notes) > _NOTES_SHOWN:
                names += f" and {len(notes) - _NOTES_SHOWN} more"
            times = f"{notes[0].start:.2f}", f"{notes[-1].end:.2f}"
            rows.append((*times, tables.printable(name), f"{confidence:.0%}", names))
        return rows
