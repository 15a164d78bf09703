"""Decide where each input's output goes, before any work is done."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from shared.audio import endings
from shared.cli.receipts import Output
from shared.errors import InputError
from shared.files import expanded, real

MIDI = (".mid", ".midi")
MUSICXML = (".musicxml", ".xml")
PDF = (".pdf",)
PLOT = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
CSV = (".csv", ".txt")


def single(target: str | None, allowed: tuple[str, ...]) -> Path | None:
    """One file's path. Its ending is checked, or ``--csv *.wav`` with the name forgotten would cost a recording."""
    if target is not None and Path(target).suffix.lower() not in allowed:
        raise InputError(f"{target}: expected a name ending in {' or '.join(allowed)}")
    return None if target is None else expanded(target)


def per_input(inputs: Sequence[str], target: str, allowed: tuple[str, ...]) -> list[Path]:
    """``target`` itself if it names a file, or else a file for each input in that folder. Equal stems are numbered."""
    path = expanded(target)
    if endings.is_known(path) and not path.is_dir() and not target.endswith(("/", "\\")):
        single(target, allowed)
        if len(inputs) > 1:
            raise InputError(f"{target}: several recordings need a folder, not one file")
        return [path]
    if path.is_file():
        raise InputError(f"{target}: is a file, where a folder or a name ending in {' or '.join(allowed)} is needed")
    names = _numbered([Path(name).stem for name in inputs])
    return [path / (name + allowed[0]) for name in names]


def _numbered(stems: Sequence[str]) -> list[str]:
    """``take``, ``take-2`` and so on, which differ from each other in any case."""
    reserved = {stem.casefold() for stem in stems}
    taken = set()
    numbers: dict[str, int] = {}
    names = []
    for stem in stems:
        name = stem
        while name.casefold() in taken or (name != stem and name.casefold() in reserved):
            numbers[stem] = numbers.get(stem, 1) + 1
            name = f"{stem}-{numbers[stem]}"
        taken.add(name.casefold())
        names.append(name)
    return names


def plan(inputs: Sequence[str], target: str, allowed: tuple[str, ...], command: str, *, force: bool) -> list[Output]:
    """`per_input`, as outputs of ``command``."""
    paths = per_input(inputs, target, allowed)
    return [Output(path, command, real(name), force) for name, path in zip(inputs, paths, strict=True)]


def check(inputs: Sequence[str], outputs: Iterable[Output]) -> None:
    """Refuse an output that would replace a recording, another output, or a file of the user's."""
    used = set(map(real, inputs))
    for output in outputs:
        if real(output.path) in used:
            raise InputError(f"{output.path}: an output cannot take the place of a recording or of another output")
        used.add(real(output.path))
        output.check()
