"""How much of the printed score comes back from the sound of real playing, beside MuseScore's MIDI import."""

import os
import subprocess
from argparse import ArgumentParser
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import mir_eval
import numpy as np
import pretty_midi

from benchmarks import printed
from benchmarks.piano_sets import RATE
from benchmarks.printed import UNKNOWN, Page, Piece
from piano_notes import Transcription, recognize
from piano_notes.evaluation.matching import match
from piano_notes.inference import load_model
from piano_notes.notation.answers import TEMPI
from piano_notes.notation.metre import Metre
from piano_notes.note_arrays import KEY, START, as_array
from shared.cli import tables
from shared.files import write_json

SETS = {"played-scores": printed.played_scores, "disklavier": printed.disklavier}
HALVES = {"choosing": slice(0, None, 2), "reporting": slice(1, None, 2)}
MEASURES = ("Beats", "Bar lines", "Metre", "Values", "Places", "Staves", "Key", "Spelling")
_WINDOW = 0.07  # seconds
_SAME = 0.02  # quarters
_KEYS = ("Cb", "Gb", "Db", "Ab", "Eb", "Bb", "F", "C", "G", "D", "A", "E", "B", "F#", "C#")


def heard(data: Path, name: str, fingerprint: int) -> list[tuple[Piece, Transcription]]:
    """``fingerprint`` is the keyboard model's, for the cache."""
    takes = ((piece, recognize(sound, sample_rate=RATE)) for piece, sound in SETS[name](data))
    return [(piece, Transcription(piece.name, take.duration, take.notes)) for piece, take in takes]


def told(piece: Piece, take: Transcription) -> Transcription:
    """With what the pianist knows. The tempo is rounded to five beats a minute."""
    metre = piece.page.metre
    bar = float(metre.quarters * metre.beats)
    first = piece.page.notes[piece.played[:, START].argmin()]
    upbeat = round(-first["place"] % bar / float(metre.quarters) * 12) / 12 % metre.beats
    tempo = 5 * round(60 * metre.beats / np.median(np.diff(piece.bar_lines)) / 5)
    key = _KEYS[piece.page.sharps + _KEYS.index("C")]
    return take.told(
        tempo=tempo if tempo <= TEMPI[1] else None,
        time_signature=str(metre) if metre.is_known else None,
        key=key,
        upbeat=upbeat,
    )


def ours(piece: Piece, take: Transcription, folder: Path) -> dict[str, float]:
    """From the files that a user gets."""
    path = folder / f"{piece.name}.musicxml"
    path.write_bytes(take.musicxml())
    page = printed.read_page(path)
    rows = np.array([int(name[1:]) for name in page.notes["id"]])
    file = pretty_midi.PrettyMIDI(BytesIO(take.midi()))
    return {
        "Beats": time_f1(piece, piece.beats, file.get_beats()),
        "Bar lines": time_f1(piece, piece.bar_lines, file.get_downbeats()),
        **agreement(piece, as_array(take.notes), page, rows),
    }


def musescore(piece: Piece, take: Transcription, folder: Path) -> dict[str, float]:
    """It gets the same notes, in a MIDI file that says nothing of their beats or hands."""
    file = pretty_midi.PrettyMIDI()
    file.instruments.append(pretty_midi.Instrument(0))
    file.instruments[0].notes = [pretty_midi.Note(n.velocity, n.midi, n.start, n.end) for n in take.notes]
    source = folder / f"{piece.name}-plain.mid"
    file.write(str(source))
    path = folder / f"{piece.name}-musescore.musicxml"
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    subprocess.run(["mscore3", "-o", path, source], env=environment, check=True, capture_output=True)
    page = printed.read_page(path)
    notes = as_array(take.notes)
    # Its notes have no ids, so each is paired with the nearest of its key, once its places are turned into times.
    times = np.interp(page.notes["start"], *_same_ranks(page, notes))
    distances = np.abs(times[:, None] - notes[:, START]) + 1e3 * (page.notes["key"][:, None] != notes[:, KEY])
    return agreement(piece, notes, page, distances.argmin(axis=1))


def _same_ranks(page: Page, notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places and times of the keys that come as often on the page as they were heard."""
    pairs = []
    for key in np.unique(notes[:, KEY]):
        starts = np.sort(page.notes["start"][page.notes["key"] == key])
        times = notes[notes[:, KEY] == key, START]
        if len(starts) == len(times):
            pairs += zip(starts, times, strict=True)
    return tuple(np.sort(pairs, axis=0).T)


def time_f1(piece: Piece, wanted: np.ndarray, found: np.ndarray) -> float:
    """From the first note to the last."""
    first = piece.played[:, START].min() - _WINDOW
    last = piece.played[:, START].max() + _WINDOW
    wanted, found = (times[(times >= first) & (times <= last)] for times in (wanted, found))
    return mir_eval.beat.f_measure(wanted, found, _WINDOW) if len(found) else 0.0


def agreement(piece: Piece, notes: np.ndarray, page: Page, rows: np.ndarray) -> dict[str, float]:
    """``rows`` are the page's in ``notes``. Shares are of the printed notes that were heard, on the page or not."""
    played_rows, heard_rows = match(piece.played, notes)
    written = np.zeros(len(notes), printed.WRITTEN)
    written["place"] = written["value"] = written["staff"] = written["fifths"] = np.iinfo(np.int8).max
    written[rows] = page.notes
    wanted = piece.page.notes[played_rows]

    def share(column: str) -> float:
        is_right = np.abs(written[column][heard_rows] - wanted[column]) < _SAME
        return np.nan if (wanted[column] == UNKNOWN).all() else float(is_right.mean())

    metres = {Metre(4, 4) if metre == Metre(2, 2) else metre for metre in (page.metre, piece.page.metre)}
    return {
        "Metre": float(len(metres) == 1),
        "Values": share("value"),
        "Places": share("place"),
        "Staves": share("staff"),
        "Key": float(page.sharps == piece.page.sharps),
        "Spelling": share("fifths"),
    }


def cells(results: list[dict[str, float]]) -> list[str]:
    means = [np.mean([result.get(measure, np.nan) for result in results]) for measure in MEASURES]
    return ["" if np.isnan(mean) else f"{100 * mean:.1f}" for mean in means]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--rhythm-model", type=Path)
    parser.add_argument("--musescore", action="store_true", help="needs mscore3")
    parser.add_argument("--cache", type=Path, default=Path("datasets/heard"))
    parser.add_argument("--pages", type=Path, help="a folder in which to keep the scores")
    parser.add_argument("--out", type=Path, help="a JSON file for each piece's figures")
    arguments = parser.parse_args()
    cached = joblib.Memory(arguments.cache, verbose=0).cache(heard)
    methods = {"tonesense": ours, "tonesense, told": lambda piece, take, at: ours(piece, told(piece, take), at)}
    if arguments.musescore:
        methods["MuseScore 3"] = musescore
    results = {}
    with TemporaryDirectory() as temporary:
        for name in SETS:
            takes = cached(arguments.data, name, load_model().fingerprint)[HALVES[arguments.half]]
            for label, method in methods.items():
                folder = (arguments.pages or Path(temporary)) / label
                folder.mkdir(parents=True, exist_ok=True)
                results[f"{name}: {label}"] = {
                    piece.name: method(piece, replace(take, rhythm_model=arguments.rhythm_model), folder)
                    for piece, take in takes
                }
    rows = [[label, str(len(own)), *cells(list(own.values()))] for label, own in results.items()]
    print(tables.text(["Mean over pieces", "Pieces", *MEASURES], rows, right=range(1, len(MEASURES) + 2)))
    if arguments.out:
        rounded = {
            label: {name: {k: round(v, 3) for k, v in piece.items() if not np.isnan(v)} for name, piece in own.items()}
            for label, own in results.items()
        }
        write_json(arguments.out, rounded)


if __name__ == "__main__":
    main()
