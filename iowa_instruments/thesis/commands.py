"""``train`` for the thesis's experiments. Keras is imported only once one of them runs."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from iowa_instruments.evaluation import metrics
from iowa_instruments.thesis.experiments import CONFIGURATIONS, QUICK, Settings
from shared.cli import tables
from shared.cli.options import at_least, data_folder
from shared.training import options, runs

if TYPE_CHECKING:
    from iowa_instruments.thesis.dataset import Dataset

_PARTS = {"train": "Training", "validation": "Validation", "test": "Test", "other": "Other players"}


def add_experiments(models: Any) -> None:
    """A subcommand of ``train`` for each."""

    def add(name: str, handler: Callable[[Namespace], None], help: str) -> ArgumentParser:
        parser: ArgumentParser = models.add_parser(name, help=help)
        options.add_common(parser, epochs=handler is not _forest)
        parser.add_argument(
            "--cache", metavar="DIR", type=Path, default="datasets/cqt", help="for the CQTs (default: %(default)s)"
        )
        parser.set_defaults(handler=handler, experiment=name, shifts=True, patience=Settings.patience)
        return parser

    add("relative", _simple_models, "the thesis's experiment 1: simple models on 86 bins from the fundamental")
    add("absolute", _simple_models, "its experiment 2: the same on all 216 bins")
    cnn3 = add("cnn3", _cnn3, "its experiment 3: CNN3")
    configurations = add("configurations", _configurations, "CNN3 in five configurations, with and without shifts")
    forest = add("forest", _forest, "the forest that CNN3 is compared with, by frame and by note")
    add("mfcc", _forest, "that forest on MFCCs")

    cnn3.add_argument(
        "--configuration", choices=CONFIGURATIONS, default="all", help="default: all. log is not in the thesis"
    )
    for parser in (cnn3, forest):
        parser.add_argument("--shifts", action=BooleanOptionalAction, help="by 1 and 2 bins up and down (default: on)")
    for parser in (cnn3, configurations):
        help = "stop after N epochs without a better validation loss (default: %(default)s)"
        parser.add_argument("--patience", metavar="N", type=at_least(1), help=help)


def _prepare(arguments: Namespace, *capped: str) -> tuple[Dataset, Settings, Path]:
    """``--epochs`` sets the settings named in ``capped``."""
    from iowa_instruments.thesis import dataset

    settings = Settings(seed=arguments.seed or 0, patience=arguments.patience)
    if arguments.quick:
        settings = replace(settings, **QUICK)
    if capped and arguments.epochs:
        settings = replace(settings, **dict.fromkeys(capped, arguments.epochs))
    run = options.run_folder(arguments, arguments.experiment)
    runs.refuse_finished(run)
    return dataset.load(data_folder(arguments), settings, cache=arguments.cache), settings, run


def _simple_models(arguments: Namespace) -> None:
    from iowa_instruments.thesis.comparison import compare

    dataset, settings, run = _prepare(arguments, "mlp_epochs", "cnn_epochs")
    results = compare(dataset, settings, run, relative=arguments.experiment == "relative")
    print(_table(results["instrument"], "Instrument, accuracy by frame", "accuracy", ".1%"), end="\n\n")
    print(_table(results["pitch"], "Pitch, R2", "r2", ".2f"))
    print(f"Saved {run}")


def _cnn3(arguments: Namespace) -> None:
    from iowa_instruments.thesis.cnn3 import train

    dataset, settings, run = _prepare(arguments, "epochs")
    results = train(dataset, settings, run, configuration=arguments.configuration, shifts=arguments.shifts)
    print(f"Epochs: {_epochs(results)}; the weights are from epoch {results['best_epoch']}")
    _print_test(results, run)


def _configurations(arguments: Namespace) -> None:
    from iowa_instruments.thesis.cnn3 import compare

    dataset, settings, run = _prepare(arguments, "capped_epochs", "capped_plain_epochs")
    results = compare(dataset, settings, run)
    print(_table(results["instrument"], "Accuracy by frame", "accuracy", ".1%"))
    print(f"Saved {run}")


def _forest(arguments: Namespace) -> None:
    from iowa_instruments.thesis.forests import train

    dataset, settings, run = _prepare(arguments)
    results = train(dataset, settings, run, mfcc=arguments.experiment == "mfcc", shifts=arguments.shifts)
    _print_test(results, run)


def _print_test(results: dict[str, Any], run: Path) -> None:
    print(f"On the frames drawn from the test notes {results['accuracy']['test']:.1%}")
    print(metrics.text(results["test"]))
    if "other_corpora" in results:
        other = results["other_corpora"]["all"]
        print(f"Other players: {other['notes']:.1%} of {other['count']} notes")
    print(f"Saved {run}")


def _table(models: dict[str, Any], title: str, measure: str, style: str) -> str:
    parts = list(next(iter(models.values()))[measure])
    rows = [
        (name, *(format(model[measure][part], style) for part in parts), _epochs(model))
        for name, model in models.items()
    ]
    return tables.text((title, *(_PARTS[part] for part in parts), "Epochs"), rows, right=range(1, len(parts) + 1))


def _epochs(model: dict[str, Any]) -> str:
    if "epochs" not in model:
        return ""
    return f"capped at {model['epochs']}" if model["capped"] else str(model["epochs"])
