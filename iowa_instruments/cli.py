"""``python -m iowa_instruments``."""

import json
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iowa_instruments import evaluation, scores
from iowa_instruments.identification import Identification
from iowa_instruments.recognition import PRETRAINED, identify, load_model
from iowa_instruments.thesis import commands as thesis_commands
from shared import analysing, commands, outputs, tables


def main(argv: Sequence[str] | None = None) -> int:
    parser, subcommands = commands.main_parser(
        "iowa-instruments", "Say which of 14 instruments is playing in a recording."
    )

    naming = subcommands.add_parser("identify", help="name the instrument and the pitch in recordings")
    analysing.add_options(naming, csv="a row per recording", plot="each instrument's probability, and a timeline")
    naming.set_defaults(handler=_identify)

    fetching = commands.add_download_command(subcommands, lambda entry: entry.kind != "midi", _download_iowa)
    fetching.add_argument(
        "--site", metavar="URL", help="a mirror of the Iowa site (default: the site itself, or none with --index)"
    )
    models = subcommands.add_parser("train", help="train a model").add_subparsers(required=True, metavar="MODEL")
    own = "your own instruments, from a subfolder of recordings for each"
    timbre = commands.add_shipped_model(
        models, "timbre", "iowa_instruments.timbre", help="the shipped instrument model", own=own
    )
    timbre.add_argument("--thesis-split", action="store_true", help="learn from the Iowa thesis's training notes alone")
    thesis_commands.add(models)

    scoring = commands.add_evaluate_command(
        subcommands, help="score a model by frame and by note", plot="the confusion matrix by note"
    )
    scoring.add_argument(
        "folder",
        metavar="FOLDER",
        type=Path,
        nargs="?",
        help="with a subfolder of notes per instrument (default: a CNN3's own test notes, from --data)",
    )
    commands.add_data_option(scoring)
    scoring.set_defaults(handler=_evaluate)
    commands.add_export_command(subcommands, PRETRAINED, "iowa_instruments.timbre.model")
    return commands.run(parser, argv)


def _download_iowa(arguments: Namespace) -> int:
    from iowa_instruments import website
    from shared.download import download

    if arguments.index and not arguments.site:
        return 0
    return download(website.notes(arguments.site or website.SITE), commands.data_folder(arguments))


def _evaluate(arguments: Namespace) -> None:
    (plot,) = outputs.per_input(["confusion"], arguments.plot, outputs.PLOT)
    if arguments.folder:
        results = evaluation.evaluate(arguments.folder, model=arguments.run)
    else:
        results = evaluation.evaluate_test_notes(commands.data_folder(arguments), model=arguments.run)
    commands.show(json.dumps(results) if arguments.json else scores.text(results))
    if plot:
        from shared.figures import scored_confusion

        commands.save_plot(scored_confusion(results["notes"]["confusion"], title="By note"), plot)


def _identify(arguments: Namespace) -> int:
    network = load_model(arguments.model)
    labels = network.config["labels"]
    header = ("instrument", "confidence", "midi", "note", *map(tables.text_cell, labels))
    writers = {"plot": (outputs.PLOT, analysing.write_plot)}
    job = analysing.Job(
        partial(identify, model=arguments.model), writers, header, partial(_rows, labels), network.fingerprint
    )
    return analysing.run(arguments, job)


def _rows(labels: Sequence[str], result: Identification) -> list[tuple[Any, ...]]:
    verdict = tables.text_cell(result.instrument or ""), result.confidence, result.midi, result.note
    return [(*verdict, *(result.probabilities[label] for label in labels))]
