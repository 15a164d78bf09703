"""Fetch the recordings that the index lists."""

import logging
import sys
from collections.abc import Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pooch
from tqdm import tqdm

from shared import audio
from shared.corpus import Entry, read_index
from shared.errors import InputError
from shared.tables import count, write_csv

TIMEOUT = 60  # seconds without an answer
_GIVE_UP_AFTER = 10  # failures in a row


def default_folder() -> Path:
    """``$TONESENSE_DATA``, or the user's cache folder."""
    return Path(pooch.create(pooch.os_cache("tonesense"), "", env="TONESENSE_DATA").path)


def download(entries: Sequence[Entry], folder: Path) -> int:
    """Fetch what is missing or damaged, each file whole and checked, and add the entries to the folder's index.

    A file keeps its upstream form and ending. The index is written once every file is there. Entries without
    checksums are links on a web page, where a fault may never mend: a file must decode as audio, a dead link is
    named and left out, and what arrived is indexed in any case. Returns how many of the entries are there.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    index = folder / "index.csv"
    listed = {_stem(entry): entry for entry in read_index(index)} if index.exists() else {}
    failures, in_a_row, arrived = [], 0, 0
    linked = not any(entry.sha256 for entry in entries)
    for entry in tqdm(entries, unit="file", disable=None):
        local = replace(entry, path=_stem(entry) + PurePosixPath(urlsplit(entry.url).path).suffix)
        target = folder / local.path
        try:
            checksum, fetch = (None, _fetch_audio) if linked else (f"sha256:{entry.sha256}", _fetch)
            pooch.retrieve(entry.url, checksum, target.name, target.parent, downloader=fetch)
            listed[_stem(entry)], in_a_row, arrived = local, 0, arrived + 1
        except (OSError, ValueError) as error:
            if linked and getattr(getattr(error, "response", None), "status_code", None) == 404:
                tqdm.write(f"left out, since the site links to it but does not have it: {entry.url}", file=sys.stderr)
                continue
            cause = "its checksum is wrong" if "SHA256" in str(error) else str(error)
            failures.append(f"{entry.url} ({cause})")
            if (in_a_row := in_a_row + 1) == _GIVE_UP_AFTER:
                break
    if linked or not failures:
        write_csv(index, [field.name for field in fields(Entry)], map(astuple, listed.values()))
    if failures:
        raise InputError(
            f"{count(len(failures), 'download')} failed; run the command again to go on. The first: {failures[0]}"
        )
    if arrived < len(entries) / 2:
        raise InputError(f"{len(entries) - arrived} of the site's {len(entries)} links are dead")
    return arrived


def _fetch(url: str, partial: str, _: object) -> None:
    pooch.HTTPDownloader(timeout=TIMEOUT)(url, partial, None)


def _fetch_audio(url: str, partial: str, _: object) -> None:
    _fetch(url, partial, None)
    try:
        audio.load(partial, rate=8_000)
    except InputError as error:
        raise ValueError(str(error).removeprefix(f"{partial}: ")) from error


def _stem(entry: Entry) -> str:
    return str(PurePosixPath(entry.path).with_suffix(""))
