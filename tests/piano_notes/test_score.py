import json
import re
from dataclasses import replace
from io import BytesIO

import numpy as np
import pretty_midi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from music21 import converter
from pypdf import PdfReader

from piano_notes import InputError, Note, Pedal, Transcription
from piano_notes.cli import main
from piano_notes.notation import engraving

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


CHORDS = [[48, 60, 64, 67], [45, 60, 64, 69], [41, 60, 65, 69], [43, 59, 62, 67]] * 2
WHOLE_NOTES = [(4 * bar, 4, keys) for bar, keys in enumerate(CHORDS)]
BASS = [(beat, 1, [CHORDS[beat // 4][0]]) for beat in range(16)]
OFF_BEATS = [*BASS, *((beat + 0.5, 0.5, CHORDS[beat // 4][1:]) for beat in range(16))]


def runs(parts):
    """So many notes to each beat, over the bass."""
    keys = [72, 74, 76, 77, 79, 81, 83, 84]
    return [*BASS, *((n / parts, 1 / parts, [keys[n % parts]]) for n in range(16 * parts))]


def played(piece, tempo, file=None, *, spread=0.008):
    rng, beat = np.random.default_rng(0), 60 / tempo
    notes = [
        Note(1 + start * beat + rng.normal(0, spread), 1 + (start + 0.92 * length) * beat, key, 70)
        for start, length, keys in piece
        for key in keys
    ]
    return Transcription(file, 60, tuple(sorted(notes, key=lambda note: note.start)))


def is_as_written(score, piece):
    wanted = sorted((start, length, key) for start, length, keys in piece for key in keys)
    np.testing.assert_allclose(np.array(written(score), float), wanted, atol=1e-6)


def read_back(take, path, **options):
    take.write_musicxml(path / "a.musicxml", **options)
    return converter.parse(path / "a.musicxml", forceSource=True)


def written(score):
    notes = [n for part in score.parts for n in part.stripTies().flatten().notes if n.quarterLength]
    return sorted((n.offset, n.quarterLength, pitch.midi) for n in notes for pitch in n.pitches)


@pytest.mark.parametrize(("piece", "tempo", "metre", "sharps"), [(SCALE, 90, "4/4", 2), (WALTZ, 120, "3/4", -1)])
def test_a_simple_piece_comes_out_as_it_was_written(tmp_path, piece, tempo, metre, sharps):
    score = read_back(played(piece, tempo), tmp_path)
    is_as_written(score, piece)
    assert (score["TimeSignature"][0].ratioString, score["KeySignature"][0].sharps) == (metre, sharps)
    assert score["MetronomeMark"][0].number == pytest.approx(tempo, rel=0.05)


@pytest.mark.parametrize("tempo", [150, 200])
def test_a_quick_waltz_is_written_in_quarters(tempo):
    assert str(played(WALTZ, tempo).rhythm.metre) == "3/4"


@pytest.mark.parametrize(("semitones", "sharps"), [(-6, -4), (-4, -2), (-2, 0), (1, -3), (2, 4), (5, 1)])
def test_the_key_signature_follows_a_transposition(semitones, sharps):
    moved = [(start, length, [key + semitones for key in keys]) for start, length, keys in SCALE]
    assert etree.fromstring(played(moved, 90).musicxml()).findtext(".//fifths") == str(sharps)


def test_hands_spelling_and_chord_symbols(tmp_path):
    score = read_back(played(SCALE, 90), tmp_path)
    right, left = score.parts
    assert [n.name for n in right["Note"]][:8] == ["D", "E", "F#", "G", "A", "B", "C#", "D"]
    assert [len(chord) for chord in left["Chord"]][:3] == [3] * 3
    assert [symbol.figure for symbol in right["ChordSymbol"]] == ["D", "A", "A6", "D"]
    assert not played(SCALE, 90).score(chords=False)["ChordSymbol"]


def test_the_tempo_and_the_time_signature_can_be_given(tmp_path):
    score = read_back(played(SCALE, 90), tmp_path, tempo=45, time_signature="2/4")
    assert score["TimeSignature"][0].ratioString == "2/4"
    assert [length for _, length, key in written(score) if key > 60][:4] == [0.5] * 4


@pytest.mark.parametrize(
    ("piece", "tempo"),
    [(WHOLE_NOTES, 80), (OFF_BEATS, 100), (runs(3), 90), (runs(6), 66), (runs(8), 56)],
    ids=["whole notes", "off-beat chords", "triplets", "sextuplets", "thirty-seconds"],
)
def test_exact_playing_is_written_exactly_when_told(piece, tempo):
    is_as_written(played(piece, tempo, spread=0).score(tempo=tempo, time_signature="4/4", upbeat=0), piece)


def test_swing_is_written_in_even_eighths():
    tune = [64, 67, 69, 72, 74, 72, 69, 67] * 4
    even = [*BASS, *((n / 2, 0.5, [key]) for n, key in enumerate(tune))]
    swung = [*BASS, *((n // 2 + n % 2 * 2 / 3, (2 - n % 2) / 3, [key]) for n, key in enumerate(tune))]
    score = played(swung, 120).score(tempo=120, time_signature="4/4")
    is_as_written(score, even)
    assert "Swing" in score["TextExpression"][0].content


def test_a_hesitation_moves_no_later_bar_line():
    piece = [*WALTZ, *((start + 24, length, keys) for start, length, keys in WALTZ)]
    hesitant = [(start + 1.7 * (start >= 19), length, keys) for start, length, keys in piece]
    take = played(hesitant, 120).told(tempo=120, time_signature="3/4", upbeat=0)
    bar_lines = pretty_midi.PrettyMIDI(BytesIO(take.midi())).get_downbeats()
    np.testing.assert_allclose(bar_lines[-9:], 1 + (3 * np.arange(7, 16) + 1.7) / 2, atol=0.05)


def test_the_key_and_the_upbeat_are_obeyed():
    root = etree.fromstring(played(SCALE, 90).told(time_signature="4/4", key="Ebm", upbeat=1).musicxml())
    first, second, *_ = root.iter("measure")
    assert (first.get("number"), first.get("implicit"), second.get("number")) == ("0", "yes", "1")
    assert first.findtext(".//fifths") == "-6"
    assert first.findtext("backup/duration") == first.findtext(".//divisions")


def test_staves_share_no_voice_and_the_tempo_stands_above_them():
    root = etree.fromstring(played(WALTZ, 120).musicxml())
    right, left = (set(root.xpath(f"//note[staff={staff}]/voice/text()")) for staff in (1, 2))
    assert right and left and not right & left
    assert root.xpath("//direction[.//metronome][staff=1]/@placement") == ["above"]


def test_every_press_of_the_pedal_is_printed_and_a_chord_symbol_once():
    pedal = tuple(Pedal(1.2 + 3 * bar, 4 + 3 * bar) for bar in range(3))
    take = replace(played([(4 * bar, 4, [48, 55, 62, 64]) for bar in range(4)], 80), pedal=pedal)
    page = next(engraving.pages(take.told(tempo=80, time_signature="4/4", upbeat=0).musicxml()))
    assert sum("<rect" in group for group in re.findall(r'class="pedal".*?</g>', page, re.DOTALL)) == 3
    assert page.count("add9") == 1


def test_a_trill_is_one_note_with_its_sign():
    trill = [(9 + n / 8, 1 / 8, [(64, 66)[n % 2]]) for n in range(7)]
    piece = [note for note in SCALE if note[0] != 9] + trill
    root = etree.fromstring(played(piece, 90).told(tempo=90, time_signature="4/4").musicxml())
    assert len(root.xpath("//measure[@number=3]/note[staff=1]")) == 4
    assert len(root.xpath("//trill-mark")) == 1


def test_broken_chords_are_named():
    shapes = {"C": (48, 55, 64, 55), "Am": (45, 52, 60, 52), "F": (41, 48, 57, 48), "G7": (43, 50, 59, 53)}
    piece = [(4 * bar + n / 2, 0.5, [keys[n % 4]]) for bar, keys in enumerate([*shapes.values()] * 2) for n in range(8)]
    take = played(piece, 100)
    assert not take.chords
    assert [chord.name for chord in take.harmony] == [*shapes] * 2
    np.testing.assert_allclose([chord.start for chord in take.harmony], 1 + 2.4 * np.arange(8), atol=0.03)
    assert re.findall(r"70 +(\w+)$", str(take), re.MULTILINE) == [*shapes] * 2


@pytest.mark.parametrize(
    ("keys", "name"),
    [([43, 53, 59, 64], "G13"), ([43, 53, 56, 59], "G7b9"), ([40, 56, 62, 67], "E7#9"), ([48, 52, 57, 62, 67], "C6/9")],
)
def test_jazz_voicings_are_named(keys, name):
    take = played([(0, 4, keys), (4, 4, keys)], 80)
    assert (take.chords[0].name, take.harmony[0].name) == (name, name)


@pytest.mark.parametrize("hints", [{"tempo": 0}, {"key": "H"}, {"upbeat": 3, "time_signature": "3/4"}, {"upbeat": 0.4}])
def test_a_hint_that_makes_no_sense_is_refused(hints):
    with pytest.raises(InputError, match=next(iter(hints))):
        played(SCALE, 90).told(**hints)


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.floats(0, 12), st.floats(0.05, 5), st.integers(21, 108)), max_size=25, unique_by=lambda n: n[2]
    ),
    st.sampled_from([None, "2/2", "5/8", "6/8"]),
)
def test_any_notes_are_all_written(tmp_path_factory, notes, metre):
    take = played([(start, length, [key]) for start, length, key in notes], 100)
    score = read_back(take, tmp_path_factory.mktemp("score"), time_signature=metre)
    assert {pitch.midi for n in score["NotRest"] if "Harmony" not in n.classes for pitch in n.pitches} == {
        key for _, _, key in notes
    }
    assert len({part.highestTime for part in score.parts}) == 1
    assert sum(len(track.notes) for track in pretty_midi.PrettyMIDI(BytesIO(take.midi())).instruments) == len(notes)


def test_a_name_stays_text(tmp_path):
    assert read_back(played(SCALE, 90, "<a>&\x01.wav"), tmp_path).metadata.movementName == "<a>&\\x01"


def test_the_command_prints_the_score(examples, tmp_path, capsys):
    outputs = ["--musicxml", str(tmp_path), "--pdf", str(tmp_path)]
    assert main(["recognize", str(examples / "piano.flac"), "--json", "--key", "G", *outputs]) == 0
    printed = json.loads(capsys.readouterr().out)
    musicxml = (tmp_path / "piano.musicxml").read_bytes()
    assert b"<fifths>1</fifths>" in musicxml
    assert next(engraving.pages(musicxml)).count('class="note"') >= len(printed["notes"])
    (page,) = PdfReader(tmp_path / "piano.pdf").pages
    assert {"piano", printed["harmony"][0]["name"]} <= set(page.extract_text().split())
