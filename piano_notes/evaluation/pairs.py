"""Find recordings that have the MIDI of what was played beside them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from shared import spreadsheets
from shared.audio import folders
from shared.cli import outputs
from shared.errors import InputError

_SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Pair:
    audio: Path
    midi: Path


def midi_files(folder: Path) -> list[Path]:
    return [path for path in folders.files_below(folder) if path.suffix.lower() in outputs.MIDI]


def splits(folder: Path) -> dict[str, set[Path]]:
    """The recordings of ``train``, ``validation`` and ``test``, in a folder that is laid out as MAESTRO is."""
    found = defaultdict(set)
    for table in sorted(folder.glob("maestro-v*.csv"))[-1:]:
        for number, row in spreadsheets.read(table, ("split", "audio_filename")):
            split = row["split"].lower()
            if split not in _SPLITS:
                raise InputError(f"{table}, row {number}: split must be train, validation or test, not {split!r}")
            if not row["audio_filename"]:
                raise InputError(f"{table}, row {number}: has no audio_filename")
            found[split].add((folder / row["audio_filename"].replace("\\", "/")).with_suffix(""))
    return found


def find(folder: Path, *, split: str | None = None) -> list[Pair]:
    """Each recording in or below a folder, with the MIDI file beside it. ``split`` applies where there are `splits`."""
    midis = {path.with_suffix(""): path for path in midi_files(folder)}
    recordings = [Path(name) for name in folders.recordings(folder)]
    known = splits(folder) if split else {}
    if split and known:
        recordings = [path for path in recordings if path.with_suffix("") in known[split]]
        if not recordings:
            raise InputError(f"{folder}: has none of the recordings of its {split} split")
    alone = [path for path in recordings if path.with_suffix("") not in midis]
    if alone:
        raise InputError(f"{alone[0]}: has no MIDI file of the same name beside it")
    return [Pair(path, midis[path.with_suffix("")]) for path in recordings]
