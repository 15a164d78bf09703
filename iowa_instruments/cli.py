"""``python -m iowa_instruments``."""

import json
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iowa_instruments import evaluation, scores
from iowa_instruments.identification import Identification
from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.recognition import PRETRAINED, identify, load_model
from iowa_instruments.thesis import commands as thesis_commands
from shared import analysing, commands, outputs, tables
from shared.receipts import Output

_NOTE_COLUMNS = ("start", "end", "instrument", "midi", "note", "cents", "confidence")


def main(argv: Sequence[str] | None = None) -> int:
    parser, subcommands = commands.main_parser("iowa-instruments", "Say which instrument is playing in a recording.")

    naming = subcommands.add_parser("identify", help="name the instrument and the pitch in recordings")
    analysing.add_options(naming, csv="a row per recording", plot="each instrument's probability, and a timeline")
    naming.add_argument("--notes-csv", metavar="PATH", help="write a row per note, for all files together")
    naming.add_argument("--midi", metavar="PATH", help="write the melody: a .mid file, or a folder")
    naming.set_defaults(handler=_identify)

    fetching = commands.add_download_command(
        subcommands,
        for_model=lambda entry: entry.kind != "midi",
        for_thesis=lambda entry: entry.path.startswith("instruments/") and entry.label in INSTRUMENTS,
        then=_download_iowa,
    )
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
    plot = commands.confusion_plot(arguments, "iowa-instruments evaluate --plot")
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
    columns = (
        "instrument",
        "confidence",
        "midi",
        "note",
        *map(tables.text_cell, labels),
        "family",
        "family_confidence",
    )
    job = analysing.Job(
        "identify",
        partial(identify, model=arguments.model),
        writers={"midi": analysing.Writer(outputs.MIDI, _write_midi), "plot": analysing.PLOT},
        tables={
            "csv": analysing.Table(columns, partial(_recording_rows, labels)),
            "notes_csv": analysing.Table(_NOTE_COLUMNS, _note_rows),
        },
        settings=network.fingerprint,
    )
    return analysing.run(arguments, job)


def _write_midi(result: Identification, output: Output) -> None:
    from iowa_instruments.melody import as_midi

    output.write(as_midi(result.segments))


def _recording_rows(labels: Sequence[str], result: Identification) -> list[tuple[Any, ...]]:
    verdict = tables.text_cell(result.instrument or ""), result.confidence, result.midi, result.note
    return [(*verdict, *(result.probabilities[label] for label in labels), result.family, result.family_confidence)]


def _note_rows(result: Identification) -> list[tuple[Any, ...]]:
    return [
        (s.start, s.end, tables.text_cell(s.instrument), s.midi, s.note, s.cents, s.confidence) for s in result.segments
    ]
