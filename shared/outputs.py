"""Decide where each input's output goes, before any work is done."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from shared.errors import InputError

MIDI = (".mid", ".midi")
MUSICXML = (".musicxml", ".xml")
PLOT = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
CSV = (".csv", ".txt")


def single(target: str | None, endings: tuple[str, ...]) -> Path | None:
    """One file's path. Its ending is checked, or ``--csv *.wav`` with the name forgotten would cost a recording."""
    if target is not None and Path(target).suffix.lower() not in endings:
        raise InputError(f"{target}: expected a name ending in {' or '.join(endings)}")
    return None if target is None else Path(target)


def per_input(inputs: Sequence[str], target: str | None, endings: tuple[str, ...]) -> list[Path | None]:
    """``target`` itself if it names a file, or else a file for each input in that folder. Equal stems are numbered."""
    if target is None:
        return [None] * len(inputs)
    path = Path(target)
    if path.suffix and not path.is_dir() and not target.endswith(("/", "\\")):
        single(target, endings)
        if len(inputs) > 1:
            raise InputError(f"{target}: several recordings need a folder, not one file")
        return [path]
    stems = [Path(name).stem for name in inputs]
    reserved, taken = {stem.casefold() for stem in stems}, set()
    paths: list[Path | None] = []
    numbers: dict[str, int] = {}
    for stem in stems:
        name, number = stem, numbers.get(stem, 1)
        while name.casefold() in taken or (name != stem and name.casefold() in reserved):
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        numbers[stem] = number
        paths.append(path / (name + endings[0]))
    return paths


def check(inputs: Sequence[str], outputs: Iterable[Path | None]) -> None:
    """Refuse an output that would replace a recording or another output."""
    used = set(map(os.path.realpath, inputs))  # Path.resolve raises at a link that loops
    for path in filter(None, outputs):
        if os.path.realpath(path) in used:
            raise InputError(f"{path}: an output cannot take the place of a recording or of another output")
        if path.is_dir():
            raise InputError(f"{path}: is a folder, and a file name is needed")
        used.add(os.path.realpath(path))


def keep_foreign_table(path: Path | None, first_columns: str) -> None:
    if path and path.is_file():
        with path.open("rb") as file:
            if file.read(len(first_columns)) not in (b"", first_columns.encode()):
                raise InputError(f"{path}: is not an earlier table of this command, so it is kept. Choose another name")
