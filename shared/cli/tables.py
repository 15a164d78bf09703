"""Rows of text for a terminal, a notebook or a spreadsheet. A file's name stays plain text in each."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from shared.files import replacing

_FORMULA = ("=", "+", "-", "@")


def printable(name: str) -> str:
    """With control characters and undecodable bytes written as escapes."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


def recording_name(file: str | None, incomplete: bool) -> str:
    """What a table calls a recording."""
    return printable(file or "array") + (" (incomplete)" if incomplete else "")


def count(number: int, noun: str) -> str:
    """Such as ``1 note`` or ``2 notes``."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def text(header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()) -> str:
    """Aligned columns; those numbered in ``right`` are flush right. rich would take over a second for 3,000 rows."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]

    def padded(cell: str, column: int) -> str:
        return cell.rjust(widths[column]) if column in right else cell.ljust(widths[column])

    return "\n".join("  ".join(map(padded, line, range(len(line)), strict=True)).rstrip() for line in lines)


def html(header: Sequence[str], rows: Iterable[Sequence[str]], *, caption: str) -> str:
    """A table for a notebook."""

    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f"<table><caption>{escape(caption)}</caption>{line(header, 'th')}{body}</table>"


def path_cell(path: str) -> str:
    """The same path, with ``./`` in front where a spreadsheet would take it for a formula."""
    return f"./{path}" if path.lstrip().startswith(_FORMULA) else path


def text_cell(text: str) -> str:
    """With an apostrophe in front where a spreadsheet would take it for a formula."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA) else text


def as_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> bytes:
    content = io.StringIO()
    csv.writer(content).writerows([header, *rows])
    return content.getvalue().encode(errors="backslashreplace")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with replacing(path) as partial:
        partial.write_bytes(as_csv(header, rows))
