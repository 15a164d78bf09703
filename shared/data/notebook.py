"""What the first cell of a thesis notebook needs."""

import os
from collections.abc import Callable
from pathlib import Path

from shared.data.download import default_folder
from shared.data.index import Entry, read_index

_NO_DATA = "print('This cell needs the data. See the first cell.')\n"


def is_full_size() -> bool:
    """``make notebooks`` asks for that, and the tests do not."""
    return "TONESENSE_FULL_SIZE" in os.environ


def find_data(is_needed: Callable[[Entry], bool], *, command: str, size: str) -> Path:
    """The data folder. If it has no file that is needed, offer the download, and let later cells point back here."""
    from IPython import get_ipython

    folder = default_folder()
    transformers = get_ipython().input_transformers_cleanup
    if _skip_cell in transformers:
        transformers.remove(_skip_cell)
    index = folder / "index.csv"
    if not index.is_file() or not any(map(is_needed, read_index(index))):
        print(f"The recordings are not here yet. They take {size}.")
        print(f"Set DOWNLOAD = True and run this cell again, or in a terminal run: python -m {command}")
        transformers.append(_skip_cell)
    return folder


def _skip_cell(lines: list[str]) -> list[str]:
    looks_again = any(find_data.__name__ in line for line in lines)
    return lines if looks_again else [_NO_DATA]
