"""How well ``compare`` finds wrong notes planted in real performances, and how often it blames a right one."""

import time
import timeit
from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np

from benchmarks import printed
from benchmarks.notation import HALVES
from benchmarks.piano_sets import HELD_OUT_PIANO, RATE, read_piano
from piano_notes import Comparison, InputError, Transcription, compare, recognize
from piano_notes.evaluation.matching import match
from piano_notes.inference import load_model
from piano_notes.notation.midi_reader import read_midi
from piano_notes.note_arrays import KEY, START, TIMES, as_array, playable
from piano_notes.practice import comparing, documents, from_musicxml
from piano_notes.practice.matching import NONE
from shared.cli import tables

_SECONDS = 120  # of each performance that are rendered
_WRONG_SHARE = 0.04
_SLIPS = (-2, -1, 1, 2)
_BARS_BETWEEN_STOPS = (4, 12)
_PAUSE = (0.7, 3.0)  # seconds
_EARLY = 0.06  # seconds by which a note may come before its bar line
_NEAR = 0.1  # seconds between a mark and its note
_NEAR_MISSED = 0.3
_PLANTED, _WRITTEN_KEY, _IS_SLIP = range(4, 7)  # further columns of the notes


@dataclass(frozen=True)
class Take:
    folder: Path
    notes: np.ndarray
    heard: Transcription


def planted(rng: np.random.Generator, folder: Path) -> np.ndarray:
    """The performance with some of the score's notes moved. Those that the score lacks are the pianist's own slips."""
    notes = read_midi(folder / "performance.mid")
    _, aligned = printed.aligned(folder, printed.read_page(folder / "score.musicxml"))
    is_written = np.isin(np.arange(len(notes)), match(notes, aligned)[0])
    is_planted = is_written & (rng.random(len(notes)) < _WRONG_SHARE)
    notes = np.column_stack([notes, is_planted, notes[:, KEY], ~is_written])
    notes[:, KEY] += is_planted * rng.choice(_SLIPS, len(notes))
    return notes[notes[:, START] < _SECONDS]


def stumbling(rng: np.random.Generator, folder: Path, notes: np.ndarray) -> np.ndarray:
    """Every few bars the playing stops within a bar. It goes on there, or from an earlier or a later bar line."""
    lines = np.array([float(at) for at, _, mark in printed.table(folder / "beats.tsv") if mark.startswith("db")])
    lines = lines[lines < _SECONDS] - _EARLY
    gaps = notes[1:, START][np.diff(notes[:, START]) > _EARLY] - 1e-3  # where no chord is cut in two
    stretches = []
    bar = int(rng.integers(3))
    start = lines[bar] if bar else 0
    now = 0.5
    while True:
        bar += int(rng.integers(*_BARS_BETWEEN_STOPS))
        is_last = bar + 4 >= len(lines)
        stop = _SECONDS if is_last else gaps[np.abs(gaps - rng.uniform(*lines[bar : bar + 2])).argmin()]
        own = notes[(notes[:, START] >= start) & (notes[:, START] < stop)]
        own[:, TIMES] = own[:, TIMES].clip(max=stop + 0.3) - start + now
        stretches.append(own)
        if is_last:
            return np.concatenate(stretches)
        now += stop - start + rng.uniform(*_PAUSE)
        move = rng.choice([None, None, 0, -1, 2, 3])
        start = stop if move is None else lines[bar + move]
        bar += move or 0


def takes(data: Path, half: str, stumbles: bool, fingerprint: int) -> list[Take]:
    """``fingerprint`` is the keyboard model's, for the cache."""
    piano = read_piano(data, HELD_OUT_PIANO)
    found = []
    for number, folder in list(enumerate(sorted((data / "played-scores").iterdir())))[HALVES[half]]:
        rng = np.random.default_rng([number, stumbles])
        notes = planted(rng, folder)
        notes = playable(stumbling(rng, folder, notes) if stumbles else notes)
        found.append(Take(folder, notes, recognize(printed.render(piano, notes[:, :_PLANTED]), sample_rate=RATE)))
    return found


def omitting_takes(data: Path, half: str, fingerprint: int) -> list[Take]:
    """As `takes`, but the planted notes are left out."""
    piano = read_piano(data, HELD_OUT_PIANO)
    found = []
    for folder in sorted((data / "played-scores").iterdir())[HALVES[half]]:
        notes = planted(np.random.default_rng(0), folder)
        sound = printed.render(piano, notes[notes[:, _PLANTED] == 0, :_PLANTED])
        found.append(Take(folder, notes, recognize(sound, sample_rate=RATE)))
    return found


def omissions_found(take: Take) -> np.ndarray:
    """For each note that was left out, whether a mark names it."""
    mistakes = compare(take.heard, take.folder / "score.musicxml").mistakes
    omitted = take.notes[take.notes[:, _PLANTED] == 1][:, [START, _WRITTEN_KEY]]
    return np.array(
        [any(m.expected == key and abs(m.time - at) < _NEAR_MISSED for m in mistakes) for at, key in omitted]
    )


def left_out(folder: Path) -> set[tuple[float, int]]:
    """The place and the key of each note that the published alignment says was not played."""
    rows = printed.table(folder / "alignment.tsv")
    names = {name.rpartition("-")[0] for name, played, *_ in rows if played == "deletion"}
    return {note for name, note in _by_id(folder).items() if name in names}


def _by_id(folder: Path) -> dict[str, tuple[float, int]]:
    score, elements = from_musicxml.read(documents.musicxml((folder / "score.musicxml").read_bytes(), ""), "")
    return dict(zip((element.get("id") for element in elements), score.notes[["start", "key"]].tolist(), strict=True))


def counts(take: Take, result: Comparison, deleted: set[tuple[float, int]]) -> Counter[str]:
    """A planted note is found if it is marked as wrong or extra, with its key and its time."""
    notes = take.notes
    is_planted = notes[:, _PLANTED] == 1
    is_found = np.zeros(len(notes), bool)
    false: Counter[str] = Counter()
    for mark in result._marks:
        distances = np.abs(notes[:, START] - mark.time)
        start, key = result._written.notes[["start", "key"]][mark.row].tolist()
        if mark.kind == "missed":
            is_moved = is_planted & (notes[:, _WRITTEN_KEY] == key) & (distances < _NEAR_MISSED)
            is_true = is_moved.any() or (start, key) in deleted
        else:
            is_marked = (notes[:, KEY] == mark.key) & (distances < _NEAR)
            is_found |= is_marked
            is_true = (is_marked & (is_planted | (notes[:, _IS_SLIP] == 1))).any()
            is_true |= mark.kind == "wrong" and (start, key) in deleted
        false[mark.kind] += not is_true
    totals = {"notes": len(notes), "planted": is_planted.sum(), "found": (is_found & is_planted).sum()}
    return Counter(totals | dict(false) | {"false": false.total()})


def agreement(folder: Path) -> float:
    """F1 of the pairs of a played and a written note, beside the published ones. Repeats are not told apart."""
    take = recognize(folder / "performance.mid")
    score = comparing.read_score((folder / "score.musicxml").read_bytes(), "")
    ours = {
        (int(own.played.rows[partner]), written)
        for own in comparing.align(score, take)
        for written, partner in zip(own.notes[["start", "key"]].tolist(), own.partners, strict=True)
        if partner != NONE
    }
    page = printed.read_page(folder / "score.musicxml")
    rows, played = printed.aligned(folder, page)
    by_id = _by_id(folder)
    theirs = {(int(row), by_id[page.notes["id"][rows[n]]]) for n, row in match(played, as_array(take.notes)).T}
    return 2 * len(ours & theirs) / (len(ours) + len(rows))


def beside_parangonar(folders: list[Path]) -> list[tuple[str, str]]:
    """On the pieces without repeats, which it would have to be told about. Times include reading both files."""
    import parangonar
    import partitura

    def theirs(folder: Path) -> float:
        part = partitura.load_musicxml(folder / "score.musicxml")[0]
        played = partitura.load_performance_midi(folder / "performance.mid").note_array()
        alignment = parangonar.DualDTWNoteMatcher()(part.note_array(include_grace_notes=True), played)
        by_id = _by_id(folder)
        pairs = {(by_id.get(p["score_id"]), p["performance_id"]) for p in alignment if p["label"] == "match"}
        rows = printed.table(folder / "alignment.tsv")[1:]
        published = {(by_id.get(name.rpartition("-")[0]), played) for name, played, *rest in rows if rest}
        published = {pair for pair in published if pair[0]}
        return 2 * len(pairs & published) / (len(pairs) + len(published))

    def ours(folder: Path) -> None:
        compare(folder / "performance.mid", folder / "score.musicxml")

    folders = [folder for folder in folders if b"<repeat" not in (folder / "score.musicxml").read_bytes()]
    started = time.process_time()
    their_f1 = np.mean(list(map(theirs, folders)))
    their_seconds = (time.process_time() - started) / len(folders)
    our_seconds = timeit.timeit(lambda: list(map(ours, folders)), number=1, timer=time.process_time) / len(folders)
    return [
        (
            f"{len(folders)} pieces without repeats",
            f"{np.mean(list(map(agreement, folders))):.1%}, {our_seconds:.1f} s",
        ),
        ("parangonar on those", f"{their_f1:.1%}, {their_seconds:.1f} s"),
    ]


def is_refused(take: Transcription, score: Path) -> bool:
    try:
        compare(take, score)
    except InputError:
        return True
    return False


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--half", choices=HALVES, default="reporting")
    parser.add_argument("--cache", type=Path, default=Path("datasets/heard"))
    parser.add_argument("--parangonar", action="store_true", help="needs that package")
    arguments = parser.parse_args()
    cache = joblib.Memory(arguments.cache, verbose=0).cache
    rows = []
    for stumbles, label in ((False, "Straight through"), (True, "With stops, restarts and skips")):
        own = cache(takes)(arguments.data, arguments.half, stumbles, load_model().fingerprint)
        results = [compare(take.heard, take.folder / "score.musicxml") for take in own]
        total = sum((counts(t, r, left_out(t.folder)) for t, r in zip(own, results, strict=True)), Counter())
        rows.append((f"{label}: planted notes found", f"{total['found'] / total['planted']:.1%}"))
        rows.append((f"{label}: false marks per 100 notes", f"{100 * total['false'] / total['notes']:.2f}"))
    omitting = cache(omitting_takes)(arguments.data, arguments.half, load_model().fingerprint)
    rows.append(("Notes left out that are found", f"{np.concatenate(list(map(omissions_found, omitting))).mean():.1%}"))
    rows.append(("Agreement with the published alignment", f"{np.mean([agreement(t.folder) for t in own]):.1%}"))
    if arguments.parangonar:
        rows += beside_parangonar([take.folder for take in own])
    refused = [is_refused(take.heard, own[number - 1].folder / "score.musicxml") for number, take in enumerate(own)]
    rows.append(("Takes of another piece that are refused", f"{sum(refused)} of {len(refused)}"))
    recordings = sorted((arguments.data / "disklavier").glob("*.flac"))[HALVES[arguments.half]]
    results = [compare(path, path.with_suffix(".mid")) for path in recordings]
    marks = sum(len(result.mistakes) for result in results)
    notes = sum(len(read_midi(path.with_suffix(".mid"))) for path in recordings)
    rows.append(("disklavier: false marks per 100 notes", f"{100 * marks / notes:.2f}"))
    print(tables.text(("Measure", "Value"), rows, right=(1,)))


if __name__ == "__main__":
    main()
