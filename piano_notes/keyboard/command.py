"""The ``train keyboard`` command."""

from argparse import ArgumentParser, Namespace
from functools import partial

from shared.cli import program
from shared.cli.options import data_folder
from shared.training import options


def configure(parser: ArgumentParser) -> None:
    options.add_common(parser)
    options.add_precision(parser)
    own = "your piano, from recordings with MIDI files of the same name, or from single notes named as C4.wav"
    options.add_sources(parser, own=own)
    parser.add_argument("--from-shipped", action="store_true", help="go on from the shipped weights, at a lower rate")
    parser.set_defaults(handler=partial(_train, parser))


def _train(parser: ArgumentParser, arguments: Namespace) -> None:
    sources = options.sources(parser, arguments)
    from piano_notes.keyboard import fine_tune, train

    sizes = {**options.sizes(arguments, train.QUICK), "precision": arguments.precision}
    if arguments.own:
        run = options.run_folder(arguments, "keyboard-own")
        program.show(fine_tune.train(arguments.own, run, fine_tune.Settings(**sizes)))
    else:
        run = options.run_folder(arguments, "keyboard")
        start = {**train.GOING_ON, "from_shipped": True} if arguments.from_shipped else {}
        train.train(data_folder(arguments), run, train.Settings(**start | sizes | sources))
    print(f"Saved {run}")
