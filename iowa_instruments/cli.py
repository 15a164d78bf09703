"""``python -m iowa_instruments``. What needs the ``train`` extra is imported only once its command is chosen."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from iowa_instruments import segments
from iowa_instruments.evaluation import command as evaluation
from iowa_instruments.inference import PRETRAINED, identify, load_model
from iowa_instruments.instruments import INSTRUMENTS
from iowa_instruments.result import COMMAND, Identification
from shared.cli import export, options, outputs, per_file, program, tables
from shared.cli.program import Command
from shared.cli.receipts import Output

_BEFORE_LABELS = ("instrument", "confidence", "midi", "note")  # columns of --csv
_AFTER_LABELS = ("family", "family_confidence")


def main(argv: Sequence[str] | None = None) -> int:
    commands = {
        COMMAND: Command("name the instrument and the pitch in recordings", _configure_identify),
        "download": Command("fetch the recordings to train on", _configure_download),
        "train": Command("train a model", _configure_train),
        "evaluate": Command("test a model by frame and by note", evaluation.configure),
        "export": export.command(PRETRAINED, _add_saved_model),
    }
    return program.run("iowa-instruments", "Say which instrument is playing in a recording.", commands, argv)


def _configure_identify(parser: ArgumentParser) -> None:
    per_file.add_options(parser, csv="a row per recording", plot="each instrument's probability, and a timeline")
    parser.add_argument("--notes-csv", metavar="PATH", help="write a row per note, for all files together")
    parser.add_argument("--midi", metavar="PATH", help="write the melody: a .mid file, or a folder")
    parser.set_defaults(handler=_identify)


def _identify(arguments: Namespace) -> int:
    network = load_model(arguments.model)
    labels = network.config["labels"]
    columns = (*_BEFORE_LABELS, *map(tables.text_cell, labels), *_AFTER_LABELS)
    job = per_file.Job(
        COMMAND,
        partial(identify, model=arguments.model),
        writers={"midi": per_file.Writer(outputs.MIDI, _write_midi), "plot": per_file.PLOT},
        tables={
            "csv": per_file.Table(columns, partial(_recording_rows, labels)),
            "notes_csv": per_file.Table(segments.FIELDS, _note_rows),
        },
        settings=network.fingerprint,
    )
    return per_file.run(arguments, job)


def _write_midi(result: Identification, output: Output) -> None:
    from iowa_instruments.melody import as_midi

    output.write(as_midi(result.segments))


def _recording_rows(labels: Sequence[str], result: Identification) -> list[tuple[Any, ...]]:
    instrument = tables.text_cell(result.instrument or "")
    verdict = instrument, result.confidence, result.midi, result.note
    probabilities = [result.probabilities[label] for label in labels]
    return [(*verdict, *probabilities, result.family, result.family_confidence)]


def _note_rows(result: Identification) -> list[tuple[Any, ...]]:
    rows = (segment.to_dict() | {"instrument": tables.text_cell(segment.instrument)} for segment in result.segments)
    return [tuple(row.values()) for row in rows]


def _configure_download(parser: ArgumentParser) -> None:
    from shared.data import command

    command.add_options(parser)
    parser.add_argument(
        "--site", metavar="URL", help="a mirror of the Iowa site (default: the site itself, or none with --index)"
    )
    parser.set_defaults(handler=_download)


def _download(arguments: Namespace) -> None:
    from iowa_instruments import website
    from shared.data.command import download_indexed
    from shared.data.download import download
    from shared.data.index import Entry

    def is_wanted(entry: Entry) -> bool:
        if arguments.thesis:
            return entry.path.startswith("instruments/") and entry.label in INSTRUMENTS
        return entry.kind not in ("midi", "score")

    folder = options.data_folder(arguments)
    count = download_indexed(arguments, is_wanted)
    if arguments.site or not arguments.index:
        count += download(website.notes(arguments.site or website.SITE), folder)
    print(f"{count} files are in {folder}")


def _configure_train(parser: ArgumentParser) -> None:
    from iowa_instruments.thesis import commands as thesis
    from iowa_instruments.timbre import command as timbre

    models = parser.add_subparsers(required=True, metavar="MODEL")
    timbre.configure(models.add_parser("timbre", help="the shipped instrument model"))
    thesis.add_experiments(models)


def _add_saved_model(run: Path) -> None:
    import iowa_instruments.timbre.model  # noqa: F401 (registers its layers)
    from shared.training.export import add_saved_model

    add_saved_model(run)
