"""What the two command lines have in common: options, the loop over files, errors and exit codes."""

import json
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from shared.errors import InputError
from shared.files import replacing
from shared.tables import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shared.corpus import Entry

_TRAIN_EXTRA = {
    *("keras", "tensorflow", "tf2onnx", "onnx", "scipy", "sklearn", "librosa"),
    *("pooch", "requests", "bs4", "pretty_midi", "seaborn", "pydub"),
}


def run(parser: ArgumentParser, argv: Sequence[str] | None) -> int:
    """Call the chosen command's ``handler``. Returns 0, or 1 after a message."""
    arguments = parser.parse_args(argv)
    try:
        return int(arguments.handler(arguments) or 0)
    except (InputError, OSError) as error:
        report(error)
    except ModuleNotFoundError as error:
        if error.name not in _TRAIN_EXTRA:
            raise
        report(InputError(f"this command needs {error.name}. In the tonesense folder, run: pip install '.[train]'"))
    except KeyboardInterrupt:
        return 130
    return 1


def report(error: Exception) -> None:
    message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    tqdm.write(f"error: {printable(message)}", file=sys.stderr)


def add_audio_options(parser: ArgumentParser, *, csv: str, plot: str) -> None:
    parser.add_argument("audio", nargs="+", metavar="AUDIO", help="WAV, AIFF, FLAC, Ogg, MP3 or M4A")
    parser.add_argument("--json", action="store_true", help="print one line of JSON per file, in place of the table")
    parser.add_argument("--csv", metavar="PATH", help=f"write {csv}, for all files together")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot}: a .png, .svg or .pdf file, or a folder")
    parser.add_argument(
        "--model", metavar="RUN", type=Path, help="a run folder from train (default: the shipped model)"
    )


def each_file(arguments: Namespace, analyse: Callable[[str], Any], save: Callable[[int, Any], None]) -> int:
    """Analyse, save and print each recording. One that fails is named, the rest go on, and the status is 1."""
    status, printed = 0, False
    for number, name in enumerate(
        tqdm(arguments.audio, unit="file", delay=1, leave=False, disable=len(arguments.audio) < 2 or None)
    ):
        result = None
        try:
            result = analyse(name)
            save(number, result)
        except (InputError, OSError) as error:
            report(error)
            status = 1
        if result is not None:
            _print(json.dumps(result.to_dict()) if arguments.json else "\n" * printed + str(result))
            printed = True
    return status


def _print(text: str) -> None:
    try:
        tqdm.write(text)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does, but the output files are still wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def save_plot(figure: "Figure", path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial)


def add_data_option(parser: ArgumentParser) -> None:
    help = "the data folder (default: $TONESENSE_DATA, or tonesense in the user's cache folder)"
    parser.add_argument("--data", metavar="DIR", type=Path, help=help)


def data_folder(arguments: Namespace) -> Path:
    return arguments.data or import_module("shared.download").default_folder()


def add_download_command(
    commands: Any, wanted: Callable[["Entry"], bool], then: Callable[[Namespace], int] = lambda _: 0
) -> ArgumentParser:
    """``download``, for the ``wanted`` rows of the index. ``then`` fetches more, and says how many."""
    parser: ArgumentParser = commands.add_parser("download", help="fetch the recordings to train on")
    add_data_option(parser)
    parser.add_argument(
        "--index", metavar="CSV", type=Path, help="another index of files and checksums, such as a mirror's"
    )

    def handler(arguments: Namespace) -> None:
        from shared.corpus import PACKAGED_INDEX, read_index
        from shared.download import download

        # The Iowa rows record where copies were found. Those notes are to be had from the university alone.
        entries = [e for e in read_index(arguments.index or PACKAGED_INDEX) if e.corpus != "iowa" and wanted(e)]
        download(entries, data_folder(arguments))
        print(f"{len(entries) + then(arguments)} files are in {data_folder(arguments)}")

    parser.set_defaults(handler=handler)
    return parser


def add_training_options(parser: ArgumentParser, *, epochs: bool = True) -> None:
    add_data_option(parser)
    parser.add_argument(
        "--out", metavar="RUN", type=Path, help="the run folder; an interrupted run goes on (default: runs/NAME)"
    )
    parser.add_argument("--quick", action="store_true", help="the same code at a small size, to try it")
    parser.add_argument("--seed", metavar="N", type=at_least(0), help="default: 0")
    if epochs:
        parser.add_argument("--epochs", metavar="N", type=at_least(1), help="default: as in the docs")


def training_changes(arguments: Namespace, quick: dict[str, Any]) -> dict[str, Any]:
    """The settings that the training options change."""
    epochs = {"epochs": arguments.epochs} if arguments.epochs else {}
    return {"seed": arguments.seed or 0, **(quick if arguments.quick else {}), **epochs}


def run_folder(arguments: Namespace, name: str) -> Path:
    return arguments.out or Path("runs") / (f"{name}-quick" if arguments.quick else name)


def add_shipped_model(models: Any, name: str, module: str, *, help: str) -> None:
    """``train NAME``, for a module with ``Settings``, ``QUICK`` and ``train``."""
    parser = models.add_parser(name, help=help)
    add_training_options(parser)
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--hold-out", metavar="CORPUS", **repeatable, help="keep a corpus out of training (repeatable)")
    parser.add_argument(
        "--soundfont", metavar="FILE", **repeatable, help="also train on a General MIDI soundfont (repeatable)"
    )

    def handler(arguments: Namespace) -> None:
        trainer, folder = import_module(module), run_folder(arguments, name)
        sources = {"hold_out": tuple(arguments.hold_out), "soundfonts": tuple(arguments.soundfont)}
        trainer.train(
            data_folder(arguments), folder, trainer.Settings(**training_changes(arguments, trainer.QUICK), **sources)
        )
        print(f"Saved {folder}")

    parser.set_defaults(handler=handler)


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not minimum <= int(text) < 2**31:
            raise ArgumentTypeError(f"must be from {minimum} to {2**31 - 1}")
        return int(text)

    return integer
