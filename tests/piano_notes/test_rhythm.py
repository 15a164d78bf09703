import csv

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piano_notes import Note, Transcription, recognize
from piano_notes.cli import main
from piano_notes.notation.answers import LEFT, RIGHT
from piano_notes.notation.metre import OFFSETS, TICKS, Metre
from piano_notes.rhythm import composing, examples, scores
from shared.data.index import Entry


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A data folder with two scores: waltzes of sixteen bars in F."""
    folder = tmp_path_factory.mktemp("scores")
    tune = [Note(1 + beat / 2, 1.48 + beat / 2, (77, 74, 70)[beat % 3], 70) for beat in range(48)]
    bass = [Note(1 + 1.5 * bar, 2.48 + 1.5 * bar, 41, 70) for bar in range(16)]
    take = Transcription(None, 30, tuple(sorted(tune + bass, key=lambda note: note.start)))
    with (folder / "index.csv").open("w", newline="") as file:
        csv.writer(file).writerow(Entry.__annotations__)
        for name in ("a.musicxml", "b.musicxml"):
            take.write_musicxml(folder / name, tempo=120, time_signature="3/4", key="F", upbeat=0)
            csv.writer(file).writerow([name, "score", "lieder", "", "", "", "CC0", "", ""])
    return folder


def test_a_score_is_read_with_its_places_hands_and_names(folder):
    (piece,) = scores.read(folder / "a.musicxml")
    assert (piece.metre, piece.beat_seconds, set(piece.notes["sharps"])) == (Metre(3, 4), 0.5, {-1})
    first_bar = piece.notes[:4]
    assert (first_bar["start"] % piece.metre.bar / TICKS).tolist() == [0, 0, 1, 2]
    assert first_bar[["key", "hand", "fifths"]].tolist() == [
        (41, LEFT, -1),
        (77, RIGHT, -1),
        (74, RIGHT, 2),
        (70, RIGHT, -2),
    ]


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_an_examples_targets_are_places_of_its_piece(seed):
    rng = np.random.default_rng(seed)
    piece = composing.compose(rng)
    example = examples.example(rng, piece, exact_share=0.3)
    assert all(np.isfinite(array).all() for array in example.values())
    is_known = example["beat"] != examples.IGNORED
    places = TICKS * example["beat"][is_known] + OFFSETS[example["offset"][is_known].astype(int)]
    assert is_known.any()
    assert set(places) <= set(piece.notes["start"] % piece.metre.bar)


def test_a_quick_run_can_stand_in_for_the_shipped_model(folder, tmp_path):
    folders = ["--data", str(folder), "--cache", str(tmp_path / "cache"), "--out", str(tmp_path / "run")]
    assert main(["train", "rhythm", "--quick", *folders]) == 0
    assert (tmp_path / "run/saved_model/saved_model.pb").is_file()
    midi = Transcription(None, 9, tuple(Note(n / 2, n / 2 + 0.4, 60 + n, 70) for n in range(9))).midi()
    own, shipped = (recognize(midi, rhythm_model=run).rhythm.reading for run in (tmp_path / "run", None))
    assert own.log_chances["hand"].shape == shipped.log_chances["hand"].shape == (9, 2)
    assert not np.allclose(own.log_chances["hand"], shipped.log_chances["hand"], atol=0.1)
