"""The ``compare`` command."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from piano_notes.options import add_a4
from piano_notes.practice.comparing import compare
from piano_notes.practice.result import COMMAND
from shared.cli import options, outputs, plots, program
from shared.cli.receipts import command_name
from shared.errors import InputError

_ENDINGS = {"musicxml": outputs.MUSICXML, "pdf": outputs.PDF, "plot": outputs.PLOT}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("take", metavar="TAKE", help="a recording or a MIDI file of the playing")
    parser.add_argument("score", metavar="SCORE", help="what was to be played: MusicXML, .mxl or MIDI")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    parser.add_argument("--pdf", metavar="PATH", help="print the score with the mistakes: a .pdf file, or a folder")
    parser.add_argument("--musicxml", metavar="PATH", help="write the same as a .musicxml file, or into a folder")
    parser.add_argument("--plot", metavar="PATH", help="draw the tempo by bar: a .png, .svg or .pdf file, or a folder")
    options.add_force(parser)
    options.add_model(parser)
    add_a4(parser)
    parser.set_defaults(handler=_compare)


def _compare(arguments: Namespace) -> None:
    if arguments.pdf:
        import piano_notes.notation.engraving  # noqa: F401 (so that a missing extra is named before any work)
    planned = {}
    for option, endings in _ENDINGS.items():
        target = getattr(arguments, option)
        if target is not None:
            command = command_name(COMMAND, option)
            (planned[option],) = outputs.plan([arguments.take], target, endings, command, force=arguments.force)
    outputs.check([arguments.take, arguments.score], planned.values())
    result = compare(arguments.take, arguments.score, model=arguments.model, a4=arguments.a4)
    program.show(json.dumps(result.to_dict()) if arguments.json else str(result))
    for option, planned_output in planned.items():
        output = replace(planned_output, incomplete=result.take.incomplete)
        if option == "plot":
            plots.save(result.plot(), output)
        else:
            output.write(result.pdf() if option == "pdf" else result.musicxml())
    if result.take.damage:
        raise InputError(result.take.damage)
