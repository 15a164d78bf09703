"""``python -m iowa_instruments``."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial

from iowa_instruments.identification import Identification
from iowa_instruments.recognition import identify, load_model
from shared import commands, outputs, tables


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(
        prog="iowa-instruments", description="Say which of 14 instruments is playing in a recording."
    )
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    naming = subcommands.add_parser("identify", help="name the instrument and the pitch in recordings")
    commands.add_audio_options(naming, csv="a row per recording", plot="each instrument's probability")
    naming.set_defaults(handler=_identify)

    commands.add_download_command(subcommands, lambda entry: entry.kind != "midi")
    models = subcommands.add_parser("train", help="train a model").add_subparsers(required=True, metavar="MODEL")
    commands.add_shipped_model(models, "timbre", "iowa_instruments.timbre.train", help="the shipped instrument model")
    return commands.run(parser, argv)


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
