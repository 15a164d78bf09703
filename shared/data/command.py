"""What the two ``download`` commands have in common."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from shared.cli import options
from shared.data.index import PACKAGED_INDEX, Entry, read_index


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--thesis", action="store_true", help="only what the thesis's experiments need")
    options.add_data(parser)
    parser.add_argument(
        "--index", metavar="CSV", type=Path, help="another index of files and checksums, such as a mirror's"
    )


def download_indexed(arguments: Namespace, is_wanted: Callable[[Entry], bool]) -> int:
    """Fetch the wanted rows of the index. Returns how many files are then there."""
    from shared.data.download import download

    entries = read_index(arguments.index or PACKAGED_INDEX)
    # The Iowa rows record where copies were found. Those notes are to be had from the university alone.
    wanted = [entry for entry in entries if entry.corpus != "iowa" and is_wanted(entry)]
    return download(wanted, options.data_folder(arguments))
