"""``python -m piano_notes``."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from piano_notes.evaluation import evaluate
from piano_notes.notes import Note
from piano_notes.recognition import load_model, recognize
from piano_notes.thesis import commands as thesis_commands
from piano_notes.transcription import Transcription
from shared import commands, metrics, outputs, tables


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
    thesis_commands.add(subcommands, models)

    scoring = subcommands.add_parser("evaluate", help="score a run on a folder of clips per class")
    scoring.add_argument("run", metavar="RUN", help="a run folder, or 'shipped'")
    scoring.add_argument("folder", metavar="FOLDER", type=Path, help="with subfolders named by their keys: C, D, C-E-G")
    scoring.add_argument("--json", action="store_true", help="print the accuracy and the confusion counts as JSON")
    scoring.add_argument("--plot", metavar="PATH", help="draw the confusion matrix (needs the train extra)")
    scoring.set_defaults(handler=_evaluate)
    return commands.run(parser, argv)


def _recognize(arguments: Namespace) -> int:
    midis = outputs.per_input(arguments.audio, arguments.midi, outputs.MIDI)
    plots = outputs.per_input(arguments.audio, arguments.plot, outputs.PLOT)
    table = outputs.single(arguments.csv, outputs.CSV)
    outputs.check(arguments.audio, [*midis, *plots, table])
    load_model(arguments.model)
    heard: list[tuple[str, tuple[Note, ...]]] = []

    def save(number: int, result: Transcription) -> None:
        if table:
            heard.append((tables.path_cell(arguments.audio[number]), result.notes))
        if midi := midis[number]:
            result.write_midi(midi)
        if plot := plots[number]:
            commands.save_plot(result.plot(), plot)

    status = commands.each_file(arguments, partial(recognize, model=arguments.model), save)
    if table and heard:
        rows = ((file, n.start, n.end, n.midi, n.name, n.velocity) for file, notes in heard for n in notes)
        tables.write_csv(table, ("file", "start", "end", "midi", "name", "velocity"), rows)
    return status


def _evaluate(arguments: Namespace) -> None:
    (plot,) = outputs.per_input(["confusion"], arguments.plot, outputs.PLOT)
    scores = evaluate(arguments.folder, model=None if arguments.run == "shipped" else arguments.run)
    if arguments.json:
        print(json.dumps(scores))
    else:
        print(f"Accuracy {scores['accuracy']:.2%} on {tables.count(scores['count'], 'clip')}")
        if rows := [(played, heard, str(count)) for played, heard, count in metrics.mistakes(scores["confusion"])[:10]]:
            print(tables.text(("Played", "Taken for", "Clips"), rows, right=(2,)))
    if plot:
        from shared.figures import confusion_matrix

        commands.save_plot(confusion_matrix(scores["confusion"]), plot)
