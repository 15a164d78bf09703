"""Read a table that a user may have saved from a spreadsheet."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from shared.errors import InputError

_DELIMITERS = ",;\t|"


def read(path: Path, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's number and its cells in ``columns``, without the spaces around them. Other columns are passed over.

    The header is the first row that names them all, in any case, between commas, semicolons, tabs or bars.
    """
    from charset_normalizer import from_bytes  # here, so that recognize does not wait for it

    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    content = str(text or "").lstrip("\ufeff")
    for delimiter in _DELIMITERS:
        rows = _rows(content, delimiter)
        for header_number, header in enumerate(rows, 1):
            names = [name.lower() for name in header]
            if all(names.count(column) == 1 for column in columns):
                for number, row in enumerate(rows[header_number:], header_number + 1):
                    cells = dict(zip(names, row, strict=False))
                    if any(row):
                        yield number, {column: cells.get(column, "") for column in columns}
                return
    raise InputError(f"{path}: is not a CSV table that names each of these columns once: {', '.join(columns)}")


def _rows(content: str, delimiter: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error:
        return []
