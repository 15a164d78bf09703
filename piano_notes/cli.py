"""``python -m piano_notes``. What needs an extra is imported only once its command is chosen."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from piano_notes.evaluation import command as evaluation
from piano_notes.inference import PRETRAINED, load_model, recognize
from piano_notes.notation import rhythm
from piano_notes.options import add_a4
from piano_notes.result import COMMAND, Transcription
from shared.cli import export, options, outputs, per_file, program
from shared.cli.program import Command
from shared.cli.receipts import Output


def main(argv: Sequence[str] | None = None) -> int:
    commands = {
        COMMAND: Command("find the notes and chords in recordings", _configure_recognize),
        "listen": Command("show the keys while someone plays", _configure_listen),
        "download": Command("fetch the recordings to train on", _configure_download),
        "train": Command("train a model", _configure_train),
        "dataset": Command("make the clips for one of the thesis's experiments", _configure_dataset),
        "evaluate": Command("test a model on recordings of known notes", evaluation.configure),
        "export": export.command(PRETRAINED, _add_saved_model),
    }
    return program.run("piano-notes", "Say which piano keys were played in a recording.", commands, argv)


def _configure_recognize(parser: ArgumentParser) -> None:
    per_file.add_options(parser, csv="a row per note", plot="a piano roll over the spectrogram")
    parser.add_argument("--midi", metavar="PATH", help="write MIDI: a .mid file, or a folder")
    parser.add_argument("--musicxml", metavar="PATH", help="write a score: a .musicxml file, or a folder")
    tempo = options.checked(lambda text: rhythm.check_tempo(float(text)))
    parser.add_argument("--tempo", metavar="BPM", type=tempo, help="about how fast the beat is (default: estimated)")
    metre = options.checked(lambda text: str(rhythm.Metre.parse(text)))
    parser.add_argument("--time-signature", metavar="N/D", type=metre, help="default: 4/4, 3/4 or 6/8, as estimated")
    add_a4(parser)
    parser.set_defaults(handler=_recognize)


def _recognize(arguments: Namespace) -> int:
    if arguments.musicxml:
        import piano_notes.notation.musicxml  # noqa: F401 (so that a missing extra is named before any work)
    beat = {"tempo": arguments.tempo, "time_signature": arguments.time_signature}
    job = per_file.Job(
        COMMAND,
        partial(recognize, model=arguments.model, a4=arguments.a4),
        writers={
            "midi": per_file.Writer(outputs.MIDI, partial(_write_midi, beat)),
            "musicxml": per_file.Writer(outputs.MUSICXML, partial(_write_musicxml, beat)),
            "plot": per_file.PLOT,
        },
        tables={"csv": per_file.Table(("start", "end", "midi", "name", "velocity"), _rows)},
        settings=[load_model(arguments.model).fingerprint, beat, arguments.a4],
    )
    return per_file.run(arguments, job)


def _write_midi(beat: dict[str, Any], result: Transcription, output: Output) -> None:
    from piano_notes.notation.midi import encode

    output.write(encode(result.notes, **beat))


def _write_musicxml(beat: dict[str, Any], result: Transcription, output: Output) -> None:
    from piano_notes.notation.musicxml import encode

    output.write(encode(result.score(**beat)))


def _rows(result: Transcription) -> list[tuple[Any, ...]]:
    return [(note.start, note.end, note.midi, note.name, note.velocity) for note in result.notes]


def _configure_listen(parser: ArgumentParser) -> None:
    from piano_notes.live import command

    command.configure(parser)


def _configure_download(parser: ArgumentParser) -> None:
    from shared.data import command

    command.add_options(parser)
    parser.set_defaults(handler=_download)


def _download(arguments: Namespace) -> None:
    from piano_notes.thesis.experiments import is_sampled
    from shared.data.command import download_indexed
    from shared.data.index import Entry

    def is_wanted(entry: Entry) -> bool:
        if arguments.thesis:
            return entry.label == "rain" or is_sampled(entry)
        return entry.kind != "note" or entry.label == "Piano"

    count = download_indexed(arguments, is_wanted)
    print(f"{count} files are in {options.data_folder(arguments)}")


def _configure_train(parser: ArgumentParser) -> None:
    from piano_notes.keyboard import command as keyboard
    from piano_notes.thesis import commands as thesis

    models = parser.add_subparsers(required=True, metavar="MODEL")
    keyboard.configure(models.add_parser("keyboard", help="the shipped 88-key model"))
    thesis.add_experiments(models)


def _configure_dataset(parser: ArgumentParser) -> None:
    from piano_notes.thesis import commands as thesis

    thesis.configure_dataset(parser)


def _add_saved_model(run: Path) -> None:
    import piano_notes.keyboard.model  # noqa: F401 (registers its layers)
    from shared.training.export import add_saved_model

    add_saved_model(run)
