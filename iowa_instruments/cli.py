"""``python -m iowa_instruments``."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from iowa_instruments import evaluation, scores
from iowa_instruments.identification import Identification
from iowa_instruments.recognition import identify, load_model
from iowa_instruments.thesis import commands as thesis_commands
from shared import commands, outputs, tables


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(
        prog="iowa-instruments", description="Say which of 14 instruments is playing in a recording."
    )
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    naming = subcommands.add_parser("identify", help="name the instrument and the pitch in recordings")
    commands.add_audio_options(naming, csv="a row per recording", plot="each instrument's probability")
    naming.set_defaults(handler=_identify)

    fetching = commands.add_download_command(subcommands, lambda entry: entry.kind != "midi", _download_iowa)
    fetching.add_argument(
        "--site", metavar="URL", help="a mirror of the Iowa site (default: the site itself, or none with --index)"
    )
    models = subcommands.add_parser("train", help="train a model").add_subparsers(required=True, metavar="MODEL")
    commands.add_shipped_model(models, "timbre", "iowa_instruments.timbre.train", help="the shipped instrument model")
    thesis_commands.add(models)

    scoring = subcommands.add_parser("evaluate", help="score a run by frame and by note")
    scoring.add_argument("run", metavar="RUN", help="a run folder, or 'shipped'")
    scoring.add_argument(
        "folder",
        metavar="FOLDER",
        type=Path,
        nargs="?",
        help="with a subfolder of notes per instrument (default: a CNN3's own test notes, from --data)",
    )
    commands.add_data_option(scoring)
    scoring.add_argument("--json", action="store_true", help="print every score and the confusion counts as JSON")
    scoring.add_argument("--plot", metavar="PATH", help="draw the confusion matrix by note (needs the train extra)")
    scoring.set_defaults(handler=_evaluate)
    return commands.run(parser, argv)


def _download_iowa(arguments: Namespace) -> int:
    from iowa_instruments import website
    from shared.download import download

    if arguments.index and not arguments.site:
        return 0
    return download(website.notes(arguments.site or website.SITE), commands.data_folder(arguments))


def _evaluate(arguments: Namespace) -> None:
    (plot,) = outputs.per_input(["confusion"], arguments.plot, outputs.PLOT)
    model = None if arguments.run == "shipped" else arguments.run
    if arguments.folder:
        results = evaluation.evaluate(arguments.folder, model=model)
    else:
        results = evaluation.evaluate_test_notes(commands.data_folder(arguments), model=model)
    print(json.dumps(results) if arguments.json else scores.text(results))
    if plot:
        from shared.figures import scored_confusion

        commands.save_plot(scored_confusion(results["notes"]["confusion"], title="By note"), plot)


def _identify(arguments: Namespace) -> int:
    plots = outputs.per_input(arguments.audio, arguments.plot, outputs.PLOT)
    table = outputs.single(arguments.csv, outputs.CSV)
    outputs.check(arguments.audio, [*plots, table])
    labels = load_model(arguments.model).config["labels"]
    rows = []

    def save(number: int, result: Identification) -> None:
        verdict = (
            tables.path_cell(arguments.audio[number]),
            result.instrument,
            result.confidence,
            result.midi,
            result.note,
        )
        rows.append((*verdict, *(result.probabilities[label] for label in labels)))
        if plot := plots[number]:
            commands.save_plot(result.plot(), plot)

    status = commands.each_file(arguments, partial(identify, model=arguments.model), save)
    if table and rows:
        tables.write_csv(table, ("file", "instrument", "confidence", "midi", "note", *labels), rows)
    return status
