"""The result of `identify`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from shared import tables
from shared.pitch import note_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Identification:
    """What plays in one recording. ``file`` is None for an array.

    ``probabilities`` holds every instrument, likeliest first, and sums to 1. ``midi`` is the pitch heard longest.
    Where no instrument is heard, ``instrument`` and ``midi`` are None, and the confidence and probabilities are 0.
    The thesis's CNN3 hears no pitch, so with it ``midi`` is always None.
    """

    file: str | None
    instrument: str | None
    confidence: float
    midi: int | None
    probabilities: dict[str, float]

    @property
    def note(self) -> str | None:
        return None if self.midi is None else note_name(self.midi)

    def to_dict(self) -> dict[str, Any]:
        """What ``--json`` prints."""
        return {**asdict(self), "note": self.note}

    def plot(self) -> "Figure":
        """A bar for each instrument's probability."""
        from iowa_instruments.chart import draw

        return draw(self)

    @property
    def verdict(self) -> str:
        if not self.instrument:
            return "no instrument heard"
        return f"{self.instrument} ({self.confidence:.0%})" + (f", {self.note}" if self.note else "")

    def __repr__(self) -> str:
        return f"<Identification {self._summary()}>"

    def __str__(self) -> str:
        return self._summary() + (f"\n{tables.text(_HEADER, self._rows(), right=(1,))}" if self.instrument else "")

    def _repr_html_(self) -> str:
        return tables.html(_HEADER, self._rows(), caption=self._summary())

    def _summary(self) -> str:
        return f"{tables.printable(self.file or 'array')}: {self.verdict}"

    def _rows(self) -> list[tuple[str, str]]:
        return [(name, f"{share:.0%}") for name, share in self.probabilities.items() if share >= 0.01]


_HEADER = ("Instrument", "Probability")
