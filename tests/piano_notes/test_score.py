import numpy as np
import pytest
import verovio
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import converter

from piano_notes import Note, Transcription
from piano_notes.cli import main

# Start and length in quarters, and keys.
SCALE = [
    *((i, 1, [key]) for i, key in enumerate([62, 64, 66, 67])),
    *((4 + i / 2, 0.5, [key]) for i, key in enumerate([69, 71, 73, 74, 73, 71, 69, 67])),
    *((8 + i, 1, [key]) for i, key in enumerate([66, 64, 66, 64])),
    (12, 4, [62]),
    *((4 * i, 4, keys) for i, keys in enumerate([[50, 54, 57], [45, 49, 52], [45, 49, 52], [50, 54, 57]])),
]
WALTZ = [
    item
    for bar, (bass, chord) in enumerate([(41, [53, 57]), (46, [53, 58]), (48, [52, 55]), (41, [53, 57])] * 2)
    for item in [(3 * bar, 3, [bass + 24]), (3 * bar, 1, [bass]), (3 * bar + 1, 1, chord), (3 * bar + 2, 1, chord)]
]


def played(piece, tempo, file=None):
    rng, beat = np.random.default_rng(0), 60 / tempo
    notes = [
        Note(1 + start * beat + rng.normal(0, 0.008), 1 + (start + 0.92 * length) * beat, key, 70)
        for start, length, keys in piece
        for key in keys
    ]
    return Transcription(file, 60, tuple(sorted(notes, key=lambda note: note.start)), np.zeros((0, 88)))


def read_back(take, path, **options):
    take.write_musicxml(path / "a.musicxml", **options)
    return converter.parse(path / "a.musicxml", forceSource=True)


def written(score):
    notes = [n for part in score.parts for n in part.stripTies().flatten().notes if n.quarterLength]
    return sorted((n.offset, n.quarterLength, pitch.midi) for n in notes for pitch in n.pitches)


@pytest.mark.parametrize(("piece", "tempo", "metre", "sharps"), [(SCALE, 90, "4/4", 2), (WALTZ, 120, "3/4", -1)])
def test_a_simple_piece_comes_out_as_it_was_written(tmp_path, piece, tempo, metre, sharps):
    score = read_back(played(piece, tempo), tmp_path)
    assert written(score) == sorted((start, length, key) for start, length, keys in piece for key in keys)
    assert (score["TimeSignature"][0].ratioString, score["KeySignature"][0].sharps) == (metre, sharps)
    assert score["MetronomeMark"][0].number == pytest.approx(tempo, rel=0.05)


def test_hands_spelling_and_chord_symbols(tmp_path):
    score = read_back(played(SCALE, 90), tmp_path)
    right, left = score.parts
    assert [n.name for n in right["Note"]][:8] == ["D", "E", "F#", "G", "A", "B", "C#", "D"]
    assert [len(chord) for chord in left["Chord"]][:3] == [3] * 3
    assert [symbol.figure for symbol in right["ChordSymbol"]] == ["D", "A", "A6", "A", "D"]


def test_the_tempo_and_the_time_signature_can_be_given(tmp_path):
    score = read_back(played(SCALE, 90), tmp_path, tempo=45, time_signature="2/4")
    assert score["TimeSignature"][0].ratioString == "2/4"
    assert [length for _, length, key in written(score) if key > 60][:4] == [0.5] * 4


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.floats(0, 12), st.floats(0.05, 5), st.integers(21, 108)), max_size=25, unique_by=lambda n: n[2]
    ),
    st.sampled_from([None, "2/2", "5/8", "6/8"]),
)
def test_any_notes_are_all_written(tmp_path_factory, notes, metre):
    take = played([(start, length, [key]) for start, length, key in notes], 100)
    score = read_back(take, tmp_path_factory.mktemp("score"), time_signature=metre)
    assert {pitch.midi for n in score.flatten().notes if n.quarterLength for pitch in n.pitches} == {
        key for _, _, key in notes
    }


def test_a_name_stays_text(tmp_path):
    assert read_back(played(SCALE, 90, "<a>&\x01.wav"), tmp_path).metadata.movementName == "<a>&\\x01"


def test_the_command_writes_what_verovio_engraves(examples, tmp_path):
    assert main(["recognize", str(examples / "piano.flac"), "--musicxml", str(tmp_path)]) == 0
    engraver = verovio.toolkit()
    assert engraver.loadFile(str(tmp_path / "piano.musicxml"))
    assert engraver.renderToSVG().count('class="note"') >= 25
