"""The ``dataset`` command, and ``train`` for the four experiments."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from piano_notes.thesis.experiments import EXPERIMENTS, LEARNING_RATES, QUICK, QUICK_CLIPS, Clips
from shared.cli.options import add_data, at_least, data_folder
from shared.training import options


def configure_dataset(parser: ArgumentParser) -> None:
    parser.add_argument("experiment", choices=EXPERIMENTS)
    add_data(parser)
    parser.add_argument("--out", dest="dataset", metavar="DIR", type=Path, help="default: datasets/EXPERIMENT")
    parser.add_argument("--quick", action="store_true", help="a small set, to try it")
    parser.add_argument("--seed", metavar="N", type=at_least(0), help="default: 0")
    _add_clip_options(parser)
    parser.set_defaults(handler=_dataset)


def add_experiments(models: Any) -> None:
    """A subcommand of ``train`` for each."""
    for name, experiment in EXPERIMENTS.items():
        what = "one note" if experiment.clips.max_notes == 1 else "one to three notes"
        weather = " in rain" if experiment.clips.rain else ""
        parser = models.add_parser(name, help=f"the thesis's network on {what}{weather}")
        options.add_common(parser)
        parser.add_argument("--dataset", metavar="DIR", type=Path, help=f"made if missing (default: datasets/{name})")
        _add_clip_options(parser)
        parser.add_argument(
            "--optimizer", choices=LEARNING_RATES, default=experiment.optimizer, help="default: %(default)s"
        )
        options.add_precision(parser)
        parser.add_argument(
            "--time-shift",
            action=BooleanOptionalAction,
            default=experiment.time_shift,
            help="move each training clip along time in every epoch, which the thesis does not (default: %(default)s)",
        )
        parser.set_defaults(handler=_train, experiment=name)


def _add_clip_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--synth", choices=("sampler", "timidity"), help="default: sampler, which plays the pianos in --data"
    )
    parser.add_argument("--piano", metavar="CORPUS", help="the sampler's piano (default: all)")
    parser.add_argument(
        "--snr", metavar="DB", type=float, help=f"piano over rain while a note is held (default: {Clips.snr:g})"
    )
    parser.add_argument("--clips", dest="count", metavar="N", type=at_least(0), help="for training and validation")
    parser.add_argument(
        "--test-clips", dest="test_per_class", metavar="N", type=at_least(1), help="per class (default: 100)"
    )


def _clips(arguments: Namespace) -> tuple[Path, Clips]:
    """The dataset's folder and settings. Options left out follow the dataset that is there, or else the experiment."""
    from piano_notes.thesis import dataset

    usual = EXPERIMENTS[arguments.experiment].clips
    name = f"{arguments.experiment}-quick" if arguments.quick else arguments.experiment
    folder = arguments.dataset or Path("datasets") / name
    saved = dataset.saved_settings(folder)
    names = ["synth", "piano", "snr", "count", "test_per_class"]
    if saved is None or arguments.handler is _dataset:  # or else the seed is the network's alone
        names.append("seed")
    given = {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}
    changes = {**(QUICK_CLIPS if arguments.quick else {}), **given}
    return folder, replace(saved or usual, max_notes=usual.max_notes, rain=usual.rain, **changes)


def _dataset(arguments: Namespace) -> None:
    from piano_notes.thesis import dataset

    folder, clips = _clips(arguments)
    dataset.make(clips, folder, data_folder(arguments))
    print(f"{folder}:", ", ".join(f"{len(clips)} {split} clips" for split, clips in dataset.read(folder).items()))


def _train(arguments: Namespace) -> None:
    from piano_notes.thesis.train import train

    folder, clips = _clips(arguments)
    choices = {
        "optimizer": arguments.optimizer,
        "precision": arguments.precision,
        "time_shift": arguments.time_shift,
        **options.sizes(arguments, QUICK),
    }
    experiment = replace(EXPERIMENTS[arguments.experiment], clips=clips, **choices)
    run = options.run_folder(arguments, experiment.name)
    test = train(experiment, folder=folder, data=data_folder(arguments), run=run)["test"]
    print(f"Test accuracy {test['accuracy']:.2%} on {test['count']} clips (thesis: {experiment.thesis_accuracy:.2%})")
    print(f"Saved {run}")
