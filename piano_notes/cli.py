"""``python -m piano_notes``."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from piano_notes import evaluation, pairs, rhythm
from piano_notes.recognition import PRETRAINED, load_model, recognize
from piano_notes.thesis import commands as thesis_commands
from piano_notes.thesis.classes import is_sampled
from piano_notes.transcription import Transcription
from shared import analysing, batch, commands, metrics, outputs, tables
from shared.receipts import Output


def main(argv: Sequence[str] | None = None) -> int:
    parser, subcommands = commands.main_parser("piano-notes", "Say which piano keys were played in a recording.")
    _add_recognize(subcommands.add_parser("recognize", help="find the notes and chords in recordings"))
    _add_listen(subcommands.add_parser("listen", help="show the keys while someone plays"))

    commands.add_download_command(
        subcommands,
        for_model=lambda entry: entry.kind != "note" or entry.label == "Piano",
        for_thesis=lambda entry: entry.label == "rain" or is_sampled(entry),
    )
    models = subcommands.add_parser("train", help="train a model").add_subparsers(required=True, metavar="MODEL")
    own = "your piano, from recordings with MIDI files of the same name, or from single notes named as C4.wav"
    commands.add_shipped_model(models, "keyboard", "piano_notes.keyboard", help="the shipped 88-key model", own=own)
    thesis_commands.add(subcommands, models)

    plot = "the hits, misses and false notes of each recording, or the confusion matrix of classes"
    scoring = commands.add_evaluate_command(subcommands, help="score a model on recordings of known notes", plot=plot)
    folder = "recordings with MIDI files of the same name, or a subfolder of clips per class: C, D, C-E-G"
    scoring.add_argument("folder", metavar="FOLDER", type=Path, help=folder)
    scoring.set_defaults(handler=_evaluate)
    commands.add_export_command(subcommands, PRETRAINED, "piano_notes.keyboard.model")
    return commands.run(parser, argv)


def _add_recognize(parser: ArgumentParser) -> None:
    analysing.add_options(parser, csv="a row per note", plot="a piano roll over the spectrogram")
    parser.add_argument("--midi", metavar="PATH", help="write MIDI: a .mid file, or a folder")
    parser.add_argument("--musicxml", metavar="PATH", help="write a score: a .musicxml file, or a folder")
    tempo = _checked(lambda text: rhythm.check_tempo(float(text)))
    parser.add_argument("--tempo", metavar="BPM", type=tempo, help="about how fast the beat is (default: estimated)")
    metre = _checked(lambda text: str(rhythm.Metre.parse(text)))
    parser.add_argument("--time-signature", metavar="N/D", type=metre, help="default: 4/4, 3/4 or 6/8, as estimated")
    parser.set_defaults(handler=_recognize)


def _add_listen(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", choices=["-"], help="raw 16-bit mono on standard input, for the microphone")
    rate = "default: the microphone's own, or 44100 on standard input"
    parser.add_argument("--rate", metavar="HZ", type=commands.at_least(1), help=rate)
    parser.add_argument("--device", metavar="NAME", help="a microphone's number, or part of its name")
    parser.add_argument("--list-devices", action="store_true", help="show the microphones and exit")
    parser.add_argument("--json", action="store_true", help="print a line of JSON per event, in place of the keyboard")
    parser.add_argument("--midi", metavar="FILE", help="keep the take in a new .mid file, however it ends")
    commands.add_force_option(parser)
    commands.add_model_option(parser)
    parser.set_defaults(handler=_listen)


def _checked(convert: Callable[[str], Any]) -> Callable[[str], Any]:
    def value(text: str) -> Any:
        try:
            return convert(text)
        except ValueError as error:
            raise ArgumentTypeError(error) from error

    return value


def _recognize(arguments: Namespace) -> int:
    if arguments.musicxml:
        import_module("piano_notes.notation")  # so that a missing extra is named before any work
    beat = {"tempo": arguments.tempo, "time_signature": arguments.time_signature}
    job = analysing.Job(
        "recognize",
        partial(recognize, model=arguments.model),
        writers={
            "midi": analysing.Writer(outputs.MIDI, partial(_write_midi, beat)),
            "musicxml": analysing.Writer(outputs.MUSICXML, partial(_write_musicxml, beat)),
            "plot": analysing.PLOT,
        },
        tables={"csv": analysing.Table(("start", "end", "midi", "name", "velocity"), _rows)},
        settings=[load_model(arguments.model).fingerprint, beat],
    )
    return analysing.run(arguments, job)


def _write_midi(beat: dict[str, Any], result: Transcription, output: Output) -> None:
    from piano_notes.midi import encode

    output.write(encode(result.notes, **beat))


def _write_musicxml(beat: dict[str, Any], result: Transcription, output: Output) -> None:
    from piano_notes.notation import encode

    output.write(encode(result.score(**beat)))


def _rows(result: Transcription) -> list[tuple[Any, ...]]:
    return [(note.start, note.end, note.midi, note.name, note.velocity) for note in result.notes]


def _listen(arguments: Namespace) -> None:
    from piano_notes import listen

    if arguments.list_devices:
        commands.show(listen.devices())
    else:
        source = {"piped": bool(arguments.input), "rate": arguments.rate, "device": arguments.device}
        take = outputs.single(arguments.midi, outputs.MIDI)
        listen.listen(**source, model=arguments.model, as_json=arguments.json, path=take, force=arguments.force)


def _evaluate(arguments: Namespace) -> int:
    if pairs.midi_files(arguments.folder):
        return _evaluate_pairs(arguments)
    plot = commands.confusion_plot(arguments, "piano-notes evaluate --plot")
    scores = evaluation.evaluate(arguments.folder, model=arguments.run)
    text = f"Accuracy {scores['accuracy']:.2%} on {tables.count(scores['count'], 'clip')}"
    if rows := [(played, heard, str(count)) for played, heard, count in metrics.mistakes(scores["confusion"])[:10]]:
        text += "\n" + tables.text(("Played", "Taken for", "Clips"), rows, right=(2,))
    commands.show(json.dumps(scores) if arguments.json else text)
    if plot:
        commands.save_plot(import_module("shared.figures").confusion_matrix(scores["confusion"]), plot)
    return 0


def _evaluate_pairs(arguments: Namespace) -> int:
    """A pair that fails is named and left out, and the status is 1."""
    from piano_notes import pair_evaluation

    load_model(arguments.run)
    found = pairs.find(arguments.folder, split="test")
    plots = {}
    if arguments.plot is not None:
        names = [str(pair.audio) for pair in found]
        planned = outputs.plan(
            names, arguments.plot, outputs.PLOT, "piano-notes evaluate --plot", force=arguments.force
        )
        outputs.check(names, planned)
        plots = dict(zip(found, planned, strict=True))

    def measure(pair: pairs.Pair) -> dict[str, Any]:
        return pair_evaluation.measure(pair, model=arguments.run, plot=plots.get(pair))

    rows = []
    for row in batch.spread(measure, found, jobs=1):
        if isinstance(row, dict):
            rows.append(row)
        else:
            commands.report(row)
    if rows:
        commands.show(json.dumps(pair_evaluation.summary(rows)) if arguments.json else pair_evaluation.text(rows))
    return int(len(rows) < len(found))
