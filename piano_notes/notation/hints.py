"""What a user can say about a piece, for its score. Whatever is left out is estimated."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import TypedDict

from piano_notes.notation.answers import SHARPS, TEMPI
from piano_notes.notation.metre import MOST_BEATS, OFFSETS, TICKS, Metre
from piano_notes.notation.spelling import LETTERS
from shared.errors import InputError

_KEY = re.compile(r"([A-Ga-g])[ -]?(#|♯|sharp|b|♭|flat)? ?(m|(?i:min|minor|maj|major))?")
_MINOR_IS_FLATTER_BY = 3  # fifths
_NEAR = 1  # tick, so that 0.33 is a third


class Told(TypedDict, total=False):
    """The keyword arguments of `Hints`."""

    tempo: float | None
    time_signature: str | None
    key: str | None
    upbeat: float | None


@dataclass(frozen=True)
class Hints:
    """Raises `InputError` for a value that cannot be used.

    Attributes:
        tempo: About how many beats a minute. The player is still followed.
        time_signature: Such as ``"3/4"``.
        key: Such as ``"Eb"`` or ``"F#m"``.
        upbeat: Beats from the first note to the first bar line. 0 says that the piece starts on it.
    """

    tempo: float | None = None
    time_signature: str | None = None
    key: str | None = None
    upbeat: float | None = None

    def __post_init__(self) -> None:
        if self.tempo is not None and not TEMPI[0] <= self.tempo <= TEMPI[1]:
            raise InputError(f"tempo {self.tempo}: expected {TEMPI[0]} to {TEMPI[1]} beats a minute")
        if self.key is not None:
            _sharps(self.key)
        metre = self.metre
        if self.upbeat is not None:
            _check_upbeat(self.upbeat, metre.beats if metre else MOST_BEATS)

    @property
    def metre(self) -> Metre | None:
        return None if self.time_signature is None else Metre.parse(self.time_signature)

    @property
    def sharps(self) -> int | None:
        return None if self.key is None else _sharps(self.key)

    @property
    def upbeat_ticks(self) -> int | None:
        return None if self.upbeat is None else round(self.upbeat * TICKS)


def beats(text: str) -> float:
    """From ``1``, ``0.5`` or ``1/3``."""
    if not re.fullmatch(r"\d{0,2}\.?\d{1,9}|\d{1,2}/[1-9]\d?", text):
        raise InputError(f"upbeat {text}: expected a number of beats, such as 1, 0.5 or 1/3")
    return float(Fraction(text))


def _sharps(key: str) -> int:
    found = _KEY.fullmatch(key.strip())
    if found:
        letter, accidental, mode = found.groups("")
        sharps = LETTERS.index(letter.upper()) - 1
        if accidental:
            sharps += len(LETTERS) * (1 if accidental in ("#", "♯", "sharp") else -1)
        if mode == "m" or mode.lower().startswith("min"):
            sharps -= _MINOR_IS_FLATTER_BY
        if sharps in SHARPS:
            return sharps
    raise InputError(f"key {key}: expected one with up to seven sharps or flats, such as C, Eb or F#m")


def _check_upbeat(upbeat: float, beats_in_bar: int) -> None:
    if not (math.isfinite(upbeat) and 0 <= upbeat < beats_in_bar):
        raise InputError(f"upbeat {upbeat:g}: expected from 0 to less than a bar, in beats")
    if min(abs(-upbeat * TICKS % TICKS - offset) for offset in (*OFFSETS, TICKS)) > _NEAR:
        raise InputError(f"upbeat {upbeat:g}: is no length that notes have. Give it in beats, such as 1, 0.5 or 1/3")
