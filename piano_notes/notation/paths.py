"""The Viterbi path for something that seldom changes, such as a key signature or a clef."""

import numpy as np


def steady_path(fits: np.ndarray, change_cost: float) -> np.ndarray:
    """A column for each row of ``fits``, so that their sum is greatest, less ``change_cost`` for each change."""
    totals = np.array(fits, float)
    for row in range(1, len(totals)):
        totals[row] += np.maximum(totals[row - 1], totals[row - 1].max() - change_cost)
    path = np.empty(len(totals), int)
    column = totals[-1].argmax()
    for row in reversed(range(len(totals))):
        if totals[row].max() - change_cost > totals[row, column]:
            column = totals[row].argmax()
        path[row] = column
    return path


def changes(values: np.ndarray) -> dict[int, int]:
    """The first value, and each that differs from the one before, by position."""
    positions = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist()]
    return {position: int(values[position]) for position in positions}
