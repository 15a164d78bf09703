"""Which notes are written as they stand, and which belong to a trill or are grace notes."""

import numpy as np

from piano_notes.notation.answers import HANDS, Role
from piano_notes.note_arrays import KEY, START

# The network's chance, from which a note counts as one of these.
_TRILL = 0.7
_GRACE = 0.6
_STRAY = 0.7
_TRILL_GAP = 0.2  # seconds between its notes, at most
_TRILL_INTERVAL = 2  # semitones
_LEAST_TRILL = 3  # notes
_LONGEST_GRACE = 0.5  # seconds before its note
NONE = -1


def roles(notes: np.ndarray, log_chances: np.ndarray, hands: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each note's `Role`, and for an ornament the row of the written note that it belongs to, or else `NONE`.

    No note is left out of the score unless it really alternates with a written one.
    """
    chances = np.exp(log_chances)
    found = np.full(len(notes), Role.PLAIN)
    owners = np.full(len(notes), NONE)
    found[chances[:, Role.STRAY] > _STRAY] = Role.STRAY
    found[chances[:, Role.GRACE] > _GRACE] = Role.GRACE
    trilled = np.flatnonzero(chances[:, Role.TRILLED] + chances[:, Role.IN_TRILL] > _TRILL)
    for trill in trills(notes, trilled, gap=_TRILL_GAP, least=_LEAST_TRILL):
        written = max(trill[:2], key=lambda row: chances[row, Role.TRILLED])
        found[trill] = Role.IN_TRILL
        owners[trill] = written
        found[written] = Role.TRILLED
        owners[written] = NONE
    for hand in HANDS:
        written_rows = np.flatnonzero((found <= Role.TRILLED) & (hands == hand))
        for row in np.flatnonzero((found == Role.GRACE) & (hands == hand)).tolist():
            owners[row] = _graced(notes, row, written_rows)
    found[(found == Role.GRACE) & (owners == NONE)] = Role.PLAIN
    if not (found <= Role.TRILLED).any():
        found[:] = Role.PLAIN
    return found, owners


def trills(notes: np.ndarray, rows: np.ndarray, *, gap: float, least: int) -> list[list[int]]:
    """Rows that go to and fro between two neighbouring keys: ``least`` notes, within ``gap`` seconds each."""
    starts = notes[:, START].tolist()
    keys = notes[:, KEY].tolist()

    def continues(trill: list[int], row: int) -> bool:
        if len(trill) > 1:
            return keys[row] == keys[trill[-2]]
        return 0 < abs(keys[row] - keys[trill[0]]) <= _TRILL_INTERVAL

    found: list[list[int]] = []
    going: list[list[int]] = []
    for row in rows.tolist():
        going = [trill for trill in going if starts[row] - starts[trill[-1]] < gap]
        trill = next((trill for trill in going if continues(trill, row)), None)
        if trill:
            trill.append(row)
        else:
            going.append([row])
            found.append(going[-1])
    return [trill for trill in found if len(trill) >= least]


def _graced(notes: np.ndarray, row: int, written_rows: np.ndarray) -> int:
    """The hand's next written note, if it comes soon enough."""
    position = np.searchsorted(written_rows, row)
    if position == len(written_rows) or notes[written_rows[position], START] > notes[row, START] + _LONGEST_GRACE:
        return NONE
    return int(written_rows[position])
