"""Run a command line: choose the command, print, and turn errors into messages and exit codes."""

import logging
import os
import signal
import sys
import threading
from argparse import Action, ArgumentParser
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from tqdm import tqdm

from shared.cli.tables import printable
from shared.errors import InputError

_KILLED_BY_SIGNAL = 128  # plus its number, as a shell reports it
# The modules that each extra of pyproject.toml brings.
_EXTRAS = {
    "train": "keras tensorflow tf2onnx onnx scipy sklearn librosa pooch requests bs4 "
    "pretty_midi seaborn pydub lazy_loader mir_eval partitura",
    "score": "music21 verovio typst brotli",
    "live": "sounddevice",
    "app": "anyio fastapi uvicorn",
}


class Command(NamedTuple):
    help: str
    # Adds the options, and as the default ``handler`` a function from the arguments to an exit status or None.
    configure: Callable[[ArgumentParser], None]


def run(name: str, description: str, commands: Mapping[str, Command], argv: Sequence[str] | None) -> int:
    """Returns the exit status. Only the chosen command is configured, so that it imports nothing for the others."""
    words = sys.argv[1:] if argv is None else argv
    chosen = next((word for word in words if not word.startswith("-")), None)
    parser = ArgumentParser(prog=name, description=description)
    add_version(parser)
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for word, command in commands.items():
        own_parser = subcommands.add_parser(word, help=command.help)
        if word == chosen:
            command.configure(own_parser)
    arguments = parser.parse_args(words)
    return attempt(partial(arguments.handler, arguments))


def add_version(parser: ArgumentParser) -> None:
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")


def attempt(command: Callable[[], int | None], *, extra: str | None = None) -> int:
    """Returns the exit status. ``extra`` is the one that brings all that the command needs, if that is known."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # its first run says that it is building a font cache
    try:
        with _tidy_termination():
            return command() or 0
    except InputError as error:
        report(error)
    except OSError as error:
        report(InputError.from_os(error))
    except ModuleNotFoundError as error:
        extras = [extra or name for name, modules in _EXTRAS.items() if error.name in modules.split()]
        if not extras:
            raise
        report(InputError(f"this needs {error.name}. In the tonesense folder, run: pip install '.[{extras[0]}]'"))
    except KeyboardInterrupt:
        return _KILLED_BY_SIGNAL + signal.SIGINT
    return 1


def report(error: InputError) -> None:
    """One line on standard error."""
    tqdm.write(f"error: {printable(str(error))}", file=sys.stderr)


def show(text: str) -> bool:
    """Print at once. False when the reader has seen enough, as `head` does; the output files are still wanted."""
    encoding = sys.stdout.encoding or "utf-8"
    try:
        tqdm.write(text.encode(encoding, "backslashreplace").decode(encoding))
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python would try again as it exits
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"standard output: {error.strerror}") from error
        return False
    return True


class _Version(Action):
    """argparse's own action would look the version up on every run."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("tonesense", version("tonesense"))
        parser.exit()


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """SIGTERM unwinds the command as Ctrl-C does, which stops its workers and clears its partial files."""
    if threading.current_thread() is not threading.main_thread():  # which alone may handle signals
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_KILLED_BY_SIGNAL + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
