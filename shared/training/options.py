"""The options of ``train``. Nothing here imports Keras, so that its help is quick and needs no extra."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shared.cli import options

PRECISIONS = ("float32", "mixed_bfloat16")


def add_common(parser: ArgumentParser, *, epochs: bool = True) -> None:
    """``--data``, ``--out``, ``--quick``, ``--seed`` and, for a network, ``--epochs``."""
    options.add_data(parser)
    parser.add_argument(
        "--out", metavar="RUN", type=Path, help="the run folder; an interrupted run goes on (default: runs/NAME)"
    )
    parser.add_argument("--quick", action="store_true", help="the same code at a small size, to try it")
    parser.add_argument("--seed", metavar="N", type=options.at_least(0), help="default: 0")
    if epochs:
        parser.add_argument("--epochs", metavar="N", type=options.at_least(1), help="default: as in the docs")


def add_precision(parser: ArgumentParser) -> None:
    help = "mixed_bfloat16 is faster on a GPU, and on a CPU that has it (default: %(default)s)"
    parser.add_argument("--precision", choices=PRECISIONS, default=PRECISIONS[0], help=help)


def add_sources(parser: ArgumentParser, *, own: str) -> None:
    """What a shipped model learns from. ``own`` says, for the help, what ``--from`` takes."""
    parser.add_argument(
        "--from", dest="own", metavar="FOLDER", type=Path, help=f"start from the shipped weights, and learn {own}"
    )
    parser.add_argument(
        "--hold-out", metavar="CORPUS", action="append", default=[], help="keep a corpus out of training (repeatable)"
    )
    parser.add_argument(
        "--soundfont",
        dest="soundfonts",
        metavar="FILE",
        action="append",
        default=[],
        help="also train on a General MIDI soundfont (repeatable)",
    )
    parser.add_argument("--speech", action="store_true", help="add made-up speech to the noise (needs espeak-ng)")


def sources(parser: ArgumentParser, arguments: Namespace, **more: Any) -> dict[str, Any]:
    """The settings that `add_sources` changes, and ``more`` of their kind. With ``--from`` there may be none."""
    chosen = {
        "hold_out": tuple(arguments.hold_out),
        "soundfonts": tuple(arguments.soundfonts),
        "speech": arguments.speech,
        **more,
    }
    if arguments.own and (arguments.data or any(chosen.values())):
        parser.error("--from learns from FOLDER alone, so it takes no option that chooses other data")
    return chosen


def sizes(arguments: Namespace, quick: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that ``--seed``, ``--quick`` and ``--epochs`` change."""
    changes: dict[str, Any] = {"seed": arguments.seed or 0}
    if arguments.quick:
        changes.update(quick)
    if arguments.epochs:
        changes["epochs"] = arguments.epochs
    return changes


def run_folder(arguments: Namespace, name: str) -> Path:
    """``--out``, or else a folder in ``runs/``."""
    return arguments.out or Path("runs") / (f"{name}-quick" if arguments.quick else name)
