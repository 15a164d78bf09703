"""The ``export`` command."""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from shared import files
from shared.cli.program import Command


def command(pretrained: Path, add_saved_model: Callable[[Path], None]) -> Command:
    """It copies the ``pretrained`` folder. ``add_saved_model`` completes the copy, if the ``train`` extra is there."""

    def configure(parser: ArgumentParser) -> None:
        parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="a new or empty folder")
        parser.set_defaults(handler=partial(_export, pretrained, add_saved_model))

    return Command("write the shipped model as SavedModel and ONNX", configure)


def _export(pretrained: Path, add_saved_model: Callable[[Path], None], arguments: Namespace) -> None:
    with files.new_folder(arguments.out) as folder:
        shutil.copytree(pretrained, folder, copy_function=shutil.copyfile)
        try:
            add_saved_model(folder)
        except ModuleNotFoundError:
            print("The ONNX model is there. For a SavedModel too, run: pip install '.[train]'", file=sys.stderr)
    print(f"Saved {arguments.out}")
