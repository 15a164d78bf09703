"""The ``train rhythm`` command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from shared.cli.options import data_folder
from shared.training import options


def configure(parser: ArgumentParser) -> None:
    options.add_common(parser)
    help = "where the scores are kept once they are read (default: datasets/scores)"
    parser.add_argument("--cache", metavar="DIR", type=Path, default=Path("datasets/scores"), help=help)
    parser.set_defaults(handler=_train)


def _train(arguments: Namespace) -> None:
    from piano_notes.rhythm import train

    run = options.run_folder(arguments, "rhythm")
    settings = train.Settings(**options.sizes(arguments, train.QUICK))
    train.train(data_folder(arguments), run, settings, cache=arguments.cache)
    print(f"Saved {run}")
