"""The ``train timbre`` command."""

from argparse import ArgumentParser, Namespace
from functools import partial

from shared.cli import program
from shared.cli.options import data_folder
from shared.training import options


def configure(parser: ArgumentParser) -> None:
    options.add_common(parser)
    options.add_sources(parser, own="your own instruments, from a subfolder of recordings for each")
    parser.add_argument("--thesis-split", action="store_true", help="learn from the Iowa thesis's training notes alone")
    parser.set_defaults(handler=partial(_train, parser))


def _train(parser: ArgumentParser, arguments: Namespace) -> None:
    sources = options.sources(parser, arguments, thesis_split=arguments.thesis_split)
    from iowa_instruments.timbre import fine_tune, train

    sizes = options.sizes(arguments, train.QUICK)
    if arguments.own:
        run = options.run_folder(arguments, "timbre-own")
        program.show(fine_tune.train(arguments.own, run, fine_tune.Settings(**sizes)))
    else:
        run = options.run_folder(arguments, "timbre")
        train.train(data_folder(arguments), run, train.Settings(**sizes, **sources))
    print(f"Saved {run}")
