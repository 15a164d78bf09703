"""The ``evaluate`` command."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from iowa_instruments.evaluation import metrics, recordings
from iowa_instruments.inference import load_model
from shared.cli import options, plots, program
from shared.errors import InputError


def configure(parser: ArgumentParser) -> None:
    options.add_evaluation(parser, plot="the confusion matrix by note")
    parser.add_argument(
        "folder",
        metavar="FOLDER",
        type=Path,
        nargs="?",
        help="with a subfolder of notes per instrument (default: a CNN3's own test notes, from --data)",
    )
    options.add_data(parser)
    parser.set_defaults(handler=_evaluate)


def _evaluate(arguments: Namespace) -> None:
    plot = plots.confusion_output(arguments, "iowa-instruments evaluate --plot")
    network = load_model(arguments.run)
    if arguments.folder:
        results = recordings.evaluate_folder(network, arguments.folder)
    elif "test_notes" in network.config:
        from iowa_instruments.thesis.classifier import evaluate_test_notes

        results = evaluate_test_notes(network, options.data_folder(arguments))
    else:
        raise InputError("only a CNN3 has test notes of its own. Name a FOLDER with a subfolder per instrument")
    program.show(json.dumps(results) if arguments.json else metrics.text(results))
    if plot:
        from shared.training.figures import confusion_with_metrics

        plots.save(confusion_with_metrics(results["notes"]["confusion"], title="By note"), plot)
