"""The result of `identify`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from shared import tables
from shared.pitch import note_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, slots=True)
class Segment:
    """One note, in seconds. ``confidence`` is that of the passage that its instrument plays without a change."""

    start: float
    end: float
    instrument: str
    midi: int
    confidence: float

    @property
    def note(self) -> str:
        return note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("start", "end", "instrument", "midi", "note", "confidence")}


@dataclass(frozen=True, repr=False)
class Identification:
    """What plays in one recording. ``file`` is None for an array.

    ``instrument`` is the one heard longest, and ``midi`` its longest pitch. ``probabilities`` judges its notes: it
    holds every instrument, likeliest first, and sums to 1.
    Where no instrument is heard, ``instrument`` and ``midi`` are None, and the confidence and probabilities are 0.
    The thesis's CNN3 hears no pitch, so with it ``midi`` is always None, and there are no ``segments``.
    """

    file: str | None
    instrument: str | None
    confidence: float
    midi: int | None
    probabilities: dict[str, float]
    segments: tuple[Segment, ...] = ()

    @classmethod
    def of(
        cls,
        file: str | None,
        labels: Sequence[str],
        shares: np.ndarray,
        midi: int | None = None,
        segments: tuple[Segment, ...] = (),
    ) -> "Identification":
        """From each label's probability, or zeros."""
        ranked = {labels[i]: round(float(shares[i]), 4) for i in np.argsort(-shares, kind="stable")}
        best, confidence = next(iter(ranked.items()))
        return cls(file, best if confidence else None, confidence, midi, ranked, segments)

    @property
    def note(self) -> str | None:
        return None if self.midi is None else note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {**vars(self), "note": self.note, "segments": [segment.to_dict() for segment in self.segments]}

    def plot(self) -> "Figure":
        """A bar for each instrument's probability, and for a phrase a timeline of its notes."""
        from iowa_instruments.chart import draw

        return draw(self)

    @property
    def verdict(self) -> str:
        if not self.instrument:
            return "no instrument heard"
        return f"{tables.printable(self.instrument)} ({self.confidence:.0%})" + (f", {self.note}" if self.note else "")

    def __repr__(self) -> str:
        return f"<Identification {self._summary()}>"

    def __str__(self) -> str:
        text = self._summary() + (f"\n{tables.text(_HEADER, self._rows(), right=(1,))}" if self.instrument else "")
        return text + (f"\n\n{tables.text(_PASSAGES, self._passages(), right=(0, 1, 3))}" if self._passages() else "")

    def _repr_html_(self) -> str:
        passages = tables.html(_PASSAGES, self._passages(), caption="Passages") if self._passages() else ""
        return tables.html(_HEADER, self._rows(), caption=self._summary()) + passages

    def _summary(self) -> str:
        return f"{tables.printable(self.file or 'array')}: {self.verdict}"

    def _rows(self) -> list[tuple[str, str]]:
        return [(tables.printable(name), f"{share:.0%}") for name, share in self.probabilities.items() if share >= 0.01]

    def _passages(self) -> list[tuple[str, ...]]:
        """A row for each stretch of one instrument, if there is more than one note."""
        rows: list[tuple[str, ...]] = []
        for (name, confidence), group in groupby(self.segments, lambda s: (s.instrument, s.confidence)):
            notes = list(group)
            names = " ".join(segment.note for segment in notes[:12]) + f" and {len(notes) - 12} more" * (
                len(notes) > 12
            )
            rows.append(
                (f"{notes[0].start:.2f}", f"{notes[-1].end:.2f}", tables.printable(name), f"{confidence:.0%}", names)
            )
        return rows if len(self.segments) > 1 else []


_HEADER = ("Instrument", "Probability")
_PASSAGES = ("Start", "End", "Instrument", "Confidence", "Notes")
