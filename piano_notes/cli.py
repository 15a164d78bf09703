"""``python -m piano_notes``."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial

from piano_notes.notes import Note
from piano_notes.recognition import load_model, recognize
from piano_notes.transcription import Transcription
from shared import commands, outputs, tables


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="piano-notes", description="Say which piano keys were played in a recording.")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    recognise = subcommands.add_parser("recognize", help="find the notes and chords in recordings")
    commands.add_audio_options(recognise, csv="a row per note", plot="a piano roll over the spectrogram")
    recognise.add_argument("--midi", metavar="PATH", help="write MIDI: a .mid file, or a folder")
    recognise.set_defaults(handler=_recognize)

    commands.add_download_command(subcommands, lambda entry: entry.kind != "note" or entry.label == "Piano")
    models = subcommands.add_parser("train", help="train a model").add_subparsers(required=True, metavar="MODEL")
    commands.add_shipped_model(models, "keyboard", "piano_notes.keyboard.train", help="the shipped 88-key model")
    return commands.run(parser, argv)


def _recognize(arguments: Namespace) -> int:
    midis = outputs.per_input(arguments.audio, arguments.midi, outputs.MIDI)
    plots = outputs.per_input(arguments.audio, arguments.plot, outputs.PLOT)
    outputs.check(arguments.audio, [*midis, *plots, arguments.csv])
    load_model(arguments.model)
    heard: list[tuple[str, tuple[Note, ...]]] = []

    def save(number: int, result: Transcription) -> None:
        if arguments.csv:
            heard.append((tables.path_cell(arguments.audio[number]), result.notes))
        if midi := midis[number]:
            result.write_midi(midi)
        if plot := plots[number]:
            commands.save_plot(result.plot(), plot)

    status = commands.each_file(arguments, partial(recognize, model=arguments.model), save)
    if heard:
        rows = ((file, n.start, n.end, n.midi, n.name, n.velocity) for file, notes in heard for n in notes)
        tables.write_csv(arguments.csv, ("file", "start", "end", "midi", "name", "velocity"), rows)
    return status
