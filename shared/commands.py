"""What the two command lines have in common: options, the loop over files, errors and exit codes."""

import io
import logging
import os
import shutil
import signal
import sys
import threading
import warnings
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from shared import files, outputs
from shared.errors import InputError
from shared.receipts import Output
from shared.tables import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shared.corpus import Entry

_EXTRAS = {
    "train": "keras tensorflow tf2onnx onnx scipy sklearn librosa pooch requests bs4 "
    "pretty_midi seaborn pydub lazy_loader mir_eval",
    "score": "music21",
    "live": "sounddevice",
}


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        print("tonesense", import_module("importlib.metadata").version("tonesense"))
        parser.exit()


def main_parser(program: str, description: str) -> tuple[ArgumentParser, Any]:
    """A parser, and its subcommands."""
    parser = ArgumentParser(prog=program, description=description)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser, parser.add_subparsers(required=True, metavar="COMMAND")


def run(parser: ArgumentParser, argv: Sequence[str] | None) -> int:
    """Call the chosen command's ``handler``. Returns 0, or 1 after a message."""
    arguments = parser.parse_args(argv)
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # its first run says that it is building a font cache
    try:
        with _tidy_termination():
            return int(arguments.handler(arguments) or 0)
    except InputError as error:
        report(error)
    except OSError as error:
        report(InputError.from_os(error))
    except ModuleNotFoundError as error:
        if not (extras := [extra for extra, modules in _EXTRAS.items() if error.name in modules.split()]):
            raise
        report(InputError(f"this needs {error.name}. In the tonesense folder, run: pip install '.[{extras[0]}]'"))
    except KeyboardInterrupt:
        return 130
    return 1


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """SIGTERM unwinds the command as Ctrl-C does, which stops its workers and clears its partial files."""
    if threading.current_thread() is not threading.main_thread():  # which alone may handle signals
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def report(error: InputError) -> None:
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


def save_plot(figure: "Figure", output: Output) -> None:
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter in a file's name is drawn as a box
        figure.savefig(content, format=output.path.suffix[1:].lower())
    output.write(content.getvalue())


def confusion_plot(arguments: Namespace, command: str) -> Output | None:
    """Where ``evaluate --plot`` draws its confusion matrix, once that is known to be free."""
    if arguments.plot is None:
        return None
    (path,) = outputs.per_input(["confusion"], arguments.plot, outputs.PLOT)
    output = Output(path, command, files.real(arguments.folder or arguments.run or ""), arguments.force)
    output.check()
    return output


def add_force_option(parser: ArgumentParser) -> None:
    help = "replace files that are not this command's own unchanged outputs for the same recording"
    parser.add_argument("--force", action="store_true", help=help)


def add_model_option(parser: ArgumentParser) -> None:
    help = "a run folder from train (default: the shipped model)"
    parser.add_argument("--model", metavar="RUN", type=Path, help=help)


def add_evaluate_command(commands: Any, *, help: str, plot: str) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser("evaluate", help=help)
    parser.add_argument(
        "run", metavar="RUN", type=lambda text: None if text == "shipped" else text, help="a run folder, or 'shipped'"
    )
    parser.add_argument("--json", action="store_true", help="print every score as JSON")
    parser.add_argument("--plot", metavar="PATH", help=f"draw {plot} (needs the train extra)")
    add_force_option(parser)
    return parser


def add_export_command(commands: Any, pretrained: Path, layers: str) -> None:
    """``export``. ``layers`` is the module that registers the shipped model's layers with Keras."""
    parser = commands.add_parser("export", help="write the shipped model as SavedModel and ONNX")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")

    def handler(arguments: Namespace) -> None:
        with files.new_folder(arguments.out) as partial:
            shutil.copytree(pretrained, partial, copy_function=shutil.copyfile)
            try:
                import_module(layers)
                import_module("shared.export").add_saved_model(partial)
            except ModuleNotFoundError:
                print("The ONNX model is there. For a SavedModel too, run: pip install '.[train]'", file=sys.stderr)
        print(f"Saved {arguments.out}")

    parser.set_defaults(handler=handler)


def add_data_option(parser: ArgumentParser) -> None:
    help = "the data folder (default: $TONESENSE_DATA, or tonesense in the user's cache folder)"
    parser.add_argument("--data", metavar="DIR", type=Path, help=help)


def data_folder(arguments: Namespace) -> Path:
    return arguments.data or import_module("shared.download").default_folder()


def add_download_command(
    commands: Any,
    *,
    for_model: Callable[["Entry"], bool],
    for_thesis: Callable[["Entry"], bool],
    then: Callable[[Namespace], int] = lambda _: 0,
) -> ArgumentParser:
    """``download``, for the rows of the index that each purpose needs. ``then`` fetches more, and says how many."""
    parser: ArgumentParser = commands.add_parser("download", help="fetch the recordings to train on")
    parser.add_argument("--thesis", action="store_true", help="only what the thesis's experiments need")
    add_data_option(parser)
    parser.add_argument(
        "--index", metavar="CSV", type=Path, help="another index of files and checksums, such as a mirror's"
    )

    def handler(arguments: Namespace) -> None:
        from shared.corpus import PACKAGED_INDEX, read_index
        from shared.download import download

        wanted = for_thesis if arguments.thesis else for_model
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


def add_shipped_model(models: Any, name: str, package: str, *, help: str, own: str) -> ArgumentParser:
    """``train NAME``, for a package whose ``train`` and ``adapt`` have ``Settings``, ``QUICK`` and ``train``."""
    parser: ArgumentParser = models.add_parser(name, help=help)
    add_training_options(parser)
    parser.add_argument(
        "--from", dest="own", metavar="FOLDER", type=Path, help=f"start from the shipped weights, and learn {own}"
    )
    repeatable: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--hold-out", metavar="CORPUS", **repeatable, help="keep a corpus out of training (repeatable)")
    parser.add_argument(
        "--soundfont",
        dest="soundfonts",
        metavar="FILE",
        **repeatable,
        help="also train on a General MIDI soundfont (repeatable)",
    )
    parser.add_argument("--speech", action="store_true", help="add made-up speech to the noise (needs espeak-ng)")

    def handler(arguments: Namespace) -> None:
        given = {key: getattr(arguments, key, None) for key in ("hold_out", "soundfonts", "speech", "thesis_split")}
        sources = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items() if value}
        if arguments.own and (sources or arguments.data):
            parser.error("--from learns from FOLDER alone, so it takes no option that chooses other data")
        trainer = import_module(f"{package}.{'adapt' if arguments.own else 'train'}")
        folder = run_folder(arguments, f"{name}-own" if arguments.own else name)
        settings = trainer.Settings(**training_changes(arguments, trainer.QUICK), **sources)
        if summary := trainer.train(arguments.own or data_folder(arguments), folder, settings):
            show(summary)
        print(f"Saved {folder}")

    parser.set_defaults(handler=handler)
    return parser


def at_least(minimum: int) -> Callable[[str], int]:
    def integer(text: str) -> int:
        if not minimum <= int(text) < 2**31:
            raise ArgumentTypeError(f"must be from {minimum} to {2**31 - 1}")
        return int(text)

    return integer
