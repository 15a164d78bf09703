"""``train`` for the thesis's experiments."""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iowa_instruments import scores
from iowa_instruments.thesis.experiments import CONFIGURATIONS, QUICK, Settings
from shared import commands, tables

if TYPE_CHECKING:
    from iowa_instruments.thesis.dataset import Dataset


def add(models: Any) -> None:
    parsers = {}
    for name, handler, help in (
        ("relative", _bins, "the thesis's experiment 1: simple models on 86 bins from the fundamental"),
        ("absolute", _bins, "its experiment 2: the same on all 216 bins"),
        ("cnn3", _cnn3, "its experiment 3: CNN3"),
        ("configurations", _configurations, "CNN3 in five configurations, with and without shifts"),
        ("forest", _forest, "the forest that CNN3 is compared with, by frame and by note"),
        ("mfcc", _forest, "that forest on MFCCs"),
    ):
        parsers[name] = parser = models.add_parser(name, help=help)
        commands.add_training_options(parser, epochs=handler is not _forest)
        parser.add_argument(
            "--cache", metavar="DIR", type=Path, default="datasets/cqt", help="for the CQTs (default: %(default)s)"
        )
        parser.set_defaults(handler=handler, experiment=name, shifts=True, patience=Settings.patience)
    parsers["cnn3"].add_argument("--configuration", choices=CONFIGURATIONS, default="all", help="default: all")
    for name in ("cnn3", "forest"):
        parsers[name].add_argument(
            "--shifts", action=BooleanOptionalAction, help="by 1 and 2 bins up and down (default: on)"
        )
    for name in ("cnn3", "configurations"):
        parsers[name].add_argument(
            "--patience",
            metavar="N",
            type=commands.at_least(1),
            help="stop after N epochs without a better validation loss (default: %(default)s)",
        )


def _prepare(arguments: Namespace, *capped: str) -> tuple["Dataset", Settings, Path]:
    """``--epochs`` sets the settings named in ``capped``."""
    from iowa_instruments.thesis import dataset
    from shared import training

    settings = Settings(seed=arguments.seed or 0, patience=arguments.patience, **(QUICK if arguments.quick else {}))
    if capped and arguments.epochs:
        settings = replace(settings, **dict.fromkeys(capped, arguments.epochs))
    training.refuse_finished(run := commands.run_folder(arguments, arguments.experiment))
    return dataset.load(commands.data_folder(arguments), settings, cache=arguments.cache), settings, run


def _bins(arguments: Namespace) -> None:
    from iowa_instruments.thesis.comparison import compare

    dataset, settings, run = _prepare(arguments, "mlp_epochs", "cnn_epochs")
    results = compare(dataset, settings, run, relative=arguments.experiment == "relative")
    print(_table(results["instrument"], "Instrument, accuracy by frame", "accuracy", ".1%"))
    print(f"\n{_table(results['pitch'], 'Pitch, R2', 'r2', '.2f')}\nSaved {run}")


def _cnn3(arguments: Namespace) -> None:
    from iowa_instruments.thesis.cnn3 import train

    dataset, settings, run = _prepare(arguments, "epochs")
    results = train(dataset, settings, run, configuration=arguments.configuration, shifts=arguments.shifts)
    print(f"Epochs: {_epochs(results)}; the weights are from epoch {results['best_epoch']}")
    _print_test(results, run)


def _configurations(arguments: Namespace) -> None:
    from iowa_instruments.thesis.cnn3 import compare

    dataset, settings, run = _prepare(arguments, "capped_epochs")
    results = compare(dataset, settings, run)
    print(f"{_table(results['instrument'], 'Accuracy by frame', 'accuracy', '.1%')}\nSaved {run}")


def _forest(arguments: Namespace) -> None:
    from iowa_instruments.thesis.forests import train

    dataset, settings, run = _prepare(arguments)
    _print_test(train(dataset, settings, run, mfcc=arguments.experiment == "mfcc", shifts=arguments.shifts), run)


def _print_test(results: dict[str, Any], run: Path) -> None:
    print(f"On the frames drawn from the test notes {results['accuracy']['test']:.1%}\n{scores.text(results['test'])}")
    if other := results.get("other_corpora", {}).get("all"):
        print(f"Other players: {other['notes']:.1%} of {other['count']} notes")
    print(f"Saved {run}")


def _table(models: dict[str, Any], title: str, measure: str, style: str) -> str:
    rows = [
        (name, *(format(value, style) for value in model[measure].values()), _epochs(model))
        for name, model in models.items()
    ]
    parts = ("Training", "Validation", "Test", "Other players")[: len(rows[0]) - 2]
    return tables.text((title, *parts, "Epochs"), rows, right=range(1, len(parts) + 1))


def _epochs(model: dict[str, Any]) -> str:
    return "" if "epochs" not in model else f"capped at {model['epochs']}" if model["capped"] else str(model["epochs"])
