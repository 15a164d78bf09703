"""Fetch the recordings that the index lists."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pooch
from tqdm import tqdm

from shared.corpus import Entry, read_index
from shared.errors import InputError
from shared.tables import count, write_csv

_GIVE_UP_AFTER = 10  # failures in a row


def default_folder() -> Path:
    """``$TONESENSE_DATA``, or the user's cache folder."""
    return Path(pooch.create(pooch.os_cache("tonesense"), "", env="TONESENSE_DATA").path)


def download(entries: Sequence[Entry], folder: Path) -> None:
    """Fetch what is missing or damaged, each file whole and checked, and add the entries to the folder's index.

    A file keeps its upstream form and ending. The index is written once every file is there.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    index = folder / "index.csv"
    listed = {_stem(entry): entry for entry in read_index(index)} if index.exists() else {}
    failures, in_a_row = [], 0
    for entry in tqdm(entries, unit="file", disable=None):
        local = replace(entry, path=_stem(entry) + PurePosixPath(urlsplit(entry.url).path).suffix)
        target = folder / local.path
        try:
            fetch = pooch.HTTPDownloader(timeout=60)
            pooch.retrieve(entry.url, f"sha256:{entry.sha256}", target.name, target.parent, downloader=fetch)
            listed[_stem(entry)], in_a_row = local, 0
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if "SHA256" in str(error) else str(error)
            failures.append(f"{entry.url} ({cause})")
            if (in_a_row := in_a_row + 1) == _GIVE_UP_AFTER:
                break
    if failures:
        raise InputError(
            f"{count(len(failures), 'download')} failed; run the command again to go on. The first: {failures[0]}"
        )
    write_csv(index, [field.name for field in fields(Entry)], map(astuple, listed.values()))


def _stem(entry: Entry) -> str:
    return str(PurePosixPath(entry.path).with_suffix(""))
