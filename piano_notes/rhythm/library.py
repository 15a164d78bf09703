"""The scores of a data folder, read once and kept."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import joblib
from tqdm import tqdm

from piano_notes.rhythm import scores
from piano_notes.rhythm.pieces import Piece
from shared.data import index
from shared.data.index import Entry
from shared.errors import InputError

# Chopin's preludes 4, 14 and 15 and his op. 66 are among the benchmark's recordings.
_HELD_OUT = re.compile(r"chopin/(028-.*-0(04|14|15)\b|066-)")
_READER_VERSION = 1  # raise it when `scores.read` changes, so that no stale cache is used
Library = dict[str, list[list[Piece]]]  # by corpus, each score's pieces


def read(data: Path, cache: Path, *, corpora: tuple[str, ...], most: int | None = None) -> Library:
    """The scores of those corpora, or the first ``most`` of each."""
    entries: dict[str, list[Entry]] = defaultdict(list)
    for entry in index.scores(data):
        if entry.corpus in corpora and not _HELD_OUT.search(entry.path):
            entries[entry.corpus].append(entry)
    cached = joblib.Memory(cache, verbose=0).cache(_read, ignore=["path"])
    library = {}
    for corpus, own in entries.items():
        listed = tqdm(own[:most], corpus, unit="score", leave=False, disable=None)
        found = [cached(data / entry.path, entry.sha256 or entry.path, _READER_VERSION) for entry in listed]
        usable = list(filter(None, found))
        print(f"{corpus}: {len(usable)} of {len(found)} scores are usable", file=sys.stderr)
        if usable:
            library[corpus] = usable
    if not library:
        raise InputError(f"{data}: has no scores. Run the download command with --scores, or name a folder with --data")
    return library


def _read(path: Path, checksum: str, version: int) -> list[Piece]:
    return scores.read(path)
