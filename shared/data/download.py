"""Fetch the recordings that the index lists."""

import logging
import sys
import warnings
from collections.abc import Sequence
from dataclasses import astuple, fields, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import requests
from tqdm import TqdmWarning, tqdm
from urllib3.util import Retry

from shared import audio
from shared.cli.tables import count, printable, write_csv
from shared.data.index import Entry, read_index
from shared.errors import InputError

with warnings.catch_warnings():
    warnings.simplefilter("ignore", TqdmWarning)  # in a notebook, pooch asks for widgets that are not used here
    import pooch

_TIMEOUT = 60  # seconds without an answer
_CHECKING_RATE = 8_000  # Hz, at which a file without a checksum is decoded
_GONE = (404, 410)
_GIVE_UP_AFTER = 10  # failures in a row, of files that are not simply gone
# A busy host is asked again when it says, or else after a pause that doubles: about six minutes in all.
RETRY = Retry(total=9, connect=2, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))


def default_folder() -> Path:
    """``$TONESENSE_DATA``, or the user's cache folder."""
    return Path(pooch.create(pooch.os_cache("tonesense"), "", env="TONESENSE_DATA").path)


def get(url: str) -> requests.Response:
    """With retries. Raises `OSError` unless the answer is a success."""
    response = _session().get(url, timeout=_TIMEOUT)
    response.raise_for_status()
    return response


@cache
def _session() -> requests.Session:
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=RETRY))
    return session


def download(entries: Sequence[Entry], folder: Path) -> int:
    """Fetch what is missing or damaged, each file whole and checked. Returns how many of the entries are there.

    A file keeps its upstream form and ending. One without a checksum must decode as audio. Whatever arrives is added
    to the folder's index, and whatever does not is named. A file that is gone for good is left out; any other failure
    raises `InputError` at the end, since another try may mend it.
    """
    pooch.get_logger().setLevel(logging.ERROR)
    index = folder / "index.csv"
    listed = {_stem(entry): entry for entry in read_index(index)} if index.exists() else {}
    arrived = failed = in_a_row = 0
    try:
        for entry in tqdm(entries, unit="file", disable=None):
            try:
                listed[_stem(entry)] = _retrieve(entry, folder)
                arrived += 1
                in_a_row = 0
            except (OSError, ValueError) as error:
                gone = getattr(getattr(error, "response", None), "status_code", None) in _GONE
                cause = "it is gone" if gone else _cause(error)
                tqdm.write(printable(f"left out: {entry.url} ({cause})"), file=sys.stderr)
                if not gone:
                    failed += 1
                    in_a_row += 1
                if in_a_row == _GIVE_UP_AFTER:
                    break
    finally:
        if listed:
            write_csv(index, [field.name for field in fields(Entry)], map(astuple, listed.values()))
    if failed:
        raise InputError(f"{count(len(entries) - arrived, 'file')} did not arrive. Run the command again to go on")
    if arrived < len(entries) / 2:
        raise InputError(f"{len(entries) - arrived} of the {len(entries)} links are dead")
    return arrived


def _cause(error: Exception) -> str:
    return "its checksum is wrong" if "SHA256" in str(error) else str(error)


def _retrieve(entry: Entry, folder: Path) -> Entry:
    """The entry as it then lies in the folder."""
    local = replace(entry, path=_stem(entry) + PurePosixPath(urlsplit(entry.url).path).suffix)
    target = folder / local.path
    checksum = f"sha256:{entry.sha256}" if entry.sha256 else None
    pooch.retrieve(entry.url, checksum, target.name, target.parent, downloader=partial(_fetch, decode=not checksum))
    return local


def _fetch(url: str, temporary: str, _: object, *, decode: bool) -> None:
    content = get(url).content
    if decode:
        try:
            audio.load(content, rate=_CHECKING_RATE)
        except InputError as error:
            raise ValueError(str(error).removeprefix("bytes: ")) from error
    Path(temporary).write_bytes(content)


def _stem(entry: Entry) -> str:
    return str(PurePosixPath(entry.path).with_suffix(""))
