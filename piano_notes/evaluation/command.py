"""The ``evaluate`` command."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from piano_notes.evaluation import clips, pairs
from piano_notes.inference import load_model
from shared import batch
from shared.cli import options, outputs, plots, program
from shared.errors import InputError

_PLOT_COMMAND = "piano-notes evaluate --plot"


def configure(parser: ArgumentParser) -> None:
    plot = "the hits, misses and false notes of each recording, or the confusion matrix of classes"
    options.add_evaluation(parser, plot=plot)
    folder = "recordings with MIDI files of the same name, or a subfolder of clips per class: C, D, C-E-G"
    parser.add_argument("folder", metavar="FOLDER", type=Path, help=folder)
    parser.set_defaults(handler=_evaluate)


def _evaluate(arguments: Namespace) -> int:
    return _evaluate_pairs(arguments) if pairs.midi_files(arguments.folder) else _evaluate_clips(arguments)


def _evaluate_clips(arguments: Namespace) -> int:
    plot = plots.confusion_output(arguments, _PLOT_COMMAND)
    results = clips.evaluate(arguments.folder, model=arguments.run)
    program.show(json.dumps(results) if arguments.json else clips.text(results))
    if plot:
        from shared.training.figures import confusion_matrix

        plots.save(confusion_matrix(results["confusion"]), plot)
    return 0


def _evaluate_pairs(arguments: Namespace) -> int:
    """A pair that fails is named and left out, and the exit status is 1."""
    from piano_notes.evaluation import recordings

    load_model(arguments.run)
    found = pairs.find(arguments.folder, split="test")
    pictures = {}
    if arguments.plot is not None:
        names = [str(pair.audio) for pair in found]
        planned = outputs.plan(names, arguments.plot, outputs.PLOT, _PLOT_COMMAND, force=arguments.force)
        outputs.check(names, planned)
        pictures = dict(zip(found, planned, strict=True))

    def measure(pair: pairs.Pair) -> dict[str, Any]:
        return recordings.measure(pair, model=arguments.run, plot=pictures.get(pair))

    rows = []
    for row in batch.spread(measure, found, jobs=1):
        if isinstance(row, InputError):
            program.report(row)
        else:
            rows.append(row)
    if rows:
        program.show(json.dumps(recordings.summary(rows)) if arguments.json else recordings.text(rows))
    return 0 if len(rows) == len(found) else 1
