"""Options that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

_LARGEST_INTEGER = 2**31 - 1


def add_force(parser: ArgumentParser) -> None:
    help = "replace files that are not this command's own unchanged outputs for the same recording"
    parser.add_argument("--force", action="store_true", help=help)


def add_model(parser: ArgumentParser) -> None:
    help = "a run folder from train (default: the shipped model)"
    parser.add_argument("--model", metavar="RUN", type=Path, help=help)


def add_evaluation(parser: ArgumentParser, *, plot: str) -> None:
    """``RUN``, which is None for the shipped model, ``--json``, ``--plot`` and ``--force``."""
    parser.add_argument("run", metavar="RUN", type=_run_or_shipped, help="a run folder, or 'shipped'")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot} (needs the train extra)")
    add_force(parser)


def add_data(parser: ArgumentParser) -> None:
    help = "the data folder (default: $TONESENSE_DATA, or tonesense in the user's cache folder)"
    parser.add_argument("--data", metavar="DIR", type=Path, help=help)


def data_folder(arguments: Namespace) -> Path:
    """The folder that ``--data`` names, or else the default, which needs the ``train`` extra."""
    if arguments.data:
        return arguments.data
    from shared.data.download import default_folder

    return default_folder()


def at_least(minimum: int) -> Callable[[str], int]:
    """The type of an option that takes a whole number."""

    def integer(text: str) -> int:
        if not minimum <= int(text) <= _LARGEST_INTEGER:
            raise ArgumentTypeError(f"must be from {minimum} to {_LARGEST_INTEGER}")
        return int(text)

    return integer


def checked[T](convert: Callable[[str], T]) -> Callable[[str], T]:
    """The type of an option whose `ValueError` is shown in its own words."""

    def value(text: str) -> T:
        try:
            return convert(text)
        except ValueError as error:
            raise ArgumentTypeError(error) from error

    return value


def _run_or_shipped(text: str) -> str | None:
    return None if text == "shipped" else text
