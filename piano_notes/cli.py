"""``python -m piano_notes``. What needs an extra is imported only once its command is chosen."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from piano_notes.evaluation import command as evaluation
from piano_notes.inference import PRETRAINED, load_model, recognize
from piano_notes.notation import reading
from piano_notes.notation.hints import Hints, beats
from piano_notes.options import add_a4
from piano_notes.result import COMMAND, CSV_HEADER, Transcription
from shared.cli import export, options, outputs, per_file, program
from shared.cli.program import Command
from shared.cli.receipts import Output


def main(argv: Sequence[str] | None = None) -> int:
    commands = {
        COMMAND: Command("find the notes and chords in recordings", _configure_recognize),
        "compare": Command("say which notes of a take differ from its score", _configure_compare),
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
    parser.add_argument("--pdf", metavar="PATH", help="print the score: a .pdf file, or a folder")
    add_a4(parser)
    score = parser.add_argument_group("the score and the MIDI file", "What you leave out is estimated.")
    score.add_argument("--tempo", metavar="BPM", type=_hint("tempo", float), help="about how fast the beat is")
    score.add_argument("--time-signature", metavar="N/D", type=_hint("time_signature", str), help="such as 3/4")
    score.add_argument("--key", type=_hint("key", str), help="such as Eb or F#m")
    help = "beats before the first bar line, such as 1 or 1/2; 0 if the piece starts on it"
    score.add_argument("--upbeat", metavar="BEATS", type=_hint("upbeat", beats), help=help)
    score.add_argument("--no-chords", dest="chords", action="store_false", help="leave out the chord symbols")
    score.add_argument("--quantize", action="store_true", help="give the MIDI file the score's timing")
    score.add_argument("--rhythm-model", metavar="RUN", type=Path, help="a run of train rhythm")
    parser.set_defaults(handler=_recognize)


def _hint(name: str, parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return options.checked(lambda text: getattr(Hints(**{name: parse(text)}), name))


def _recognize(arguments: Namespace) -> int:
    if arguments.pdf:
        import piano_notes.notation.engraving  # noqa: F401 (so that a missing extra is named before any work)
    hints = Hints(arguments.tempo, arguments.time_signature, arguments.key, arguments.upbeat)
    models = [load_model(arguments.model), reading.load_model(arguments.rhythm_model)]
    choices = [asdict(hints), arguments.a4, arguments.chords, arguments.quantize]
    job = per_file.Job(
        COMMAND,
        partial(_analyse, hints, model=arguments.model, rhythm_model=arguments.rhythm_model, a4=arguments.a4),
        writers={
            "midi": _writer(outputs.MIDI, Transcription.midi, quantize=arguments.quantize),
            "musicxml": _writer(outputs.MUSICXML, Transcription.musicxml, chords=arguments.chords),
            "pdf": _writer(outputs.PDF, Transcription.pdf, chords=arguments.chords),
            "plot": per_file.PLOT,
        },
        tables={"csv": per_file.Table(CSV_HEADER, Transcription.csv_rows)},
        settings=[*(model.fingerprint for model in models), *choices],
    )
    return per_file.run(arguments, job)


def _analyse(hints: Hints, recording: str, **settings: Any) -> Transcription:
    return replace(recognize(recording, **settings), hints=hints)


def _writer(endings: tuple[str, ...], encode: Callable[..., bytes], **settings: bool) -> per_file.Writer:
    return per_file.Writer(endings, partial(_write, partial(encode, **settings)))


def _write(encode: Callable[[Transcription], bytes], result: Transcription, output: Output) -> None:
    output.write(encode(result))


def _configure_compare(parser: ArgumentParser) -> None:
    from piano_notes.practice import command

    command.configure(parser)


def _configure_listen(parser: ArgumentParser) -> None:
    from piano_notes.live import command

    command.configure(parser)


def _configure_download(parser: ArgumentParser) -> None:
    from shared.data import command

    command.add_options(parser)
    parser.add_argument("--scores", action="store_true", help="only the scores, which train rhythm needs")
    parser.set_defaults(handler=_download)


def _download(arguments: Namespace) -> None:
    from piano_notes.thesis.experiments import is_sampled
    from shared.data.command import download_indexed
    from shared.data.index import Entry

    def is_wanted(entry: Entry) -> bool:
        if arguments.scores:
            return entry.kind == "score"
        if arguments.thesis:
            return entry.label == "rain" or is_sampled(entry)
        if entry.kind == "score":
            return entry.is_midi
        return entry.kind != "note" or entry.label == "Piano"

    count = download_indexed(arguments, is_wanted)
    print(f"{count} files are in {options.data_folder(arguments)}")


def _configure_train(parser: ArgumentParser) -> None:
    from piano_notes.keyboard import command as keyboard
    from piano_notes.rhythm import command as rhythm
    from piano_notes.thesis import commands as thesis

    models = parser.add_subparsers(required=True, metavar="MODEL")
    keyboard.configure(models.add_parser("keyboard", help="the shipped 88-key model"))
    rhythm.configure(models.add_parser("rhythm", help="the shipped model of bars, beats, hands and note values"))
    thesis.add_experiments(models)


def _configure_dataset(parser: ArgumentParser) -> None:
    from piano_notes.thesis import commands as thesis

    thesis.configure_dataset(parser)


def _add_saved_model(run: Path) -> None:
    import piano_notes.keyboard.model  # noqa: F401 (registers its layers)
    from shared.training.export import add_saved_model

    add_saved_model(run)
