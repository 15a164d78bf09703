import json
import zipfile
from io import BytesIO

import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from pypdf import PdfReader

from piano_notes import InputError, Mistake, Note, Transcription, compare, recognize
from piano_notes.cli import main
from shared.pitch import note_name

WHITE = [key for key in range(36, 90) if len(note_name(key)) == 2]
BARS = 12
_rng = np.random.default_rng(3)
TUNE = [[int(key) for key in _rng.permutation(WHITE[16:28])[:4]] for _ in range(BARS)]  # quarters
BASS = [[int(key) for key in _rng.permutation(WHITE[2:12])[:2]] for _ in range(BARS)]  # halves


def note_xml(key, quarters, staff, extra=""):
    step, octave = note_name(key)
    pitch = f"<pitch><step>{step}</step><octave>{octave}</octave></pitch>"
    shape = f"<type>{'quarter' if quarters == 1 else 'half'}</type>"
    return (
        f"<note>{pitch}<duration>{quarters}</duration><voice>{staff}</voice>{shape}<staff>{staff}</staff>{extra}</note>"
    )


def score_xml(first_number=1, signs=None, on_first_note=None):
    """``signs`` and ``on_first_note`` are XML, by bar from 0."""
    text = "<attributes><divisions>1</divisions><time><beats>4</beats><beat-type>4</beat-type></time><staves>2</staves>"
    text += '<clef number="1"><sign>G</sign><line>2</line></clef><clef number="2"><sign>F</sign><line>4</line></clef>'
    bars = []
    for bar in range(BARS):
        extras = [(on_first_note or {}).get(bar, ""), "", "", ""]
        right = "".join(note_xml(key, 1, 1, extra) for key, extra in zip(TUNE[bar], extras, strict=True))
        left = "".join(note_xml(key, 2, 2) for key in BASS[bar])
        body = f"{right}<backup><duration>4</duration></backup>{left}{(signs or {}).get(bar, '')}"
        bars.append(f'<measure number="{first_number + bar}">{"" if bar else text + "</attributes>"}{body}</measure>')
    parts = '<part-list><score-part id="P1"><part-name>Piano</part-name></score-part></part-list>'
    return f'<score-partwise version="3.1">{parts}<part id="P1">{"".join(bars)}</part></score-partwise>'.encode()


def playing(bars=range(BARS), *, hands=(TUNE, BASS), beat=0.5):
    """[start, key] rows. A float among the bars is a pause."""
    rows, now = [], 1.0
    for bar in bars:
        if isinstance(bar, int):
            rows += [[now + 4 * beat * n / len(hand[bar]), key] for hand in hands for n, key in enumerate(hand[bar])]
        now += 4 * beat if isinstance(bar, int) else bar
    return sorted(rows)


def take_of(rows):
    notes = [Note(round(start, 3), round(start + 0.2, 3), key, 70) for start, key in sorted(rows)]
    return Transcription("take.wav", notes[-1].end, tuple(notes))


def faulty():
    rows = playing()
    rows[rows.index([5.5, TUNE[2][1]])][1] += 1
    rows.remove([10.0, BASS[4][1]])
    return take_of([*rows, [15.25, 94]])


MISTAKES = (
    Mistake("wrong", 3, 5.5, TUNE[2][1] + 1, TUNE[2][1]),
    Mistake("missed", 5, 10.0, None, BASS[4][1]),
    Mistake("extra", 8, 15.25, 94, None),
)


def test_each_kind_of_mistake_is_named_with_its_bar():
    result = compare(faulty(), score_xml())
    assert (result.mistakes, result.correct, result.bars) == (MISTAKES, 6 * BARS - 2, (1, BARS))
    assert [passage.bars for passage in result.passages] == [(3, 5), (8, 8)]
    assert {bar.tempo for bar in result.tempo} == {120}
    assert "Bars 3 to 5: 2 mistakes" in str(result)
    assert [mistake.bar for mistake in compare(faulty(), score_xml(first_number=40)).mistakes] == [42, 44, 47]


@settings(max_examples=15)
@given(st.floats(0.2, 2), st.integers(0, 1000), st.integers(0, 6 * BARS - 1), st.sampled_from([-1, 1]))
def test_one_slip_is_found_at_any_tempo_with_rubato(beat, seed, row, slip):
    rng = np.random.default_rng(seed)
    rows = playing(beat=1)
    clock = np.cumsum(beat * rng.uniform(0.8, 1.25, 4 * BARS + 2))
    rows = [[clock[int(start)] + rng.normal(0, 0.01), key] for start, key in rows]
    rows[row][1] += slip
    (mistake,) = compare(take_of(rows), score_xml()).mistakes
    assert (mistake.kind, mistake.midi, mistake.expected) == ("wrong", rows[row][1], rows[row][1] - slip)


@pytest.mark.parametrize(
    ("rows", "bars", "stops"),
    [
        (playing(range(4, 9)), (5, 9), []),
        (playing([0, 1, 2, 3, 1.5, 2, 3, 4, 5]), (1, 6), [("restart", 4)]),
        (playing([0, 1, 2, 6, 7, 8]), (1, 9), []),
        (playing([0, 1, 2, 2.0, 3, 4, 5]), (1, 6), [("pause", 4)]),
        (playing(hands=[TUNE]), (1, BARS), []),
        (playing(hands=[BASS]), (1, BARS), []),
    ],
    ids=["the middle", "a restart", "skipped bars", "a pause", "right hand", "left hand"],
)
def test_what_learners_do_is_no_mistake(rows, bars, stops):
    result = compare(take_of(rows), score_xml())
    assert (result.mistakes, result.correct, result.bars) == ((), len(rows), bars)
    assert [(stop.kind, stop.bar) for stop in result.hesitations] == stops
    assert {bar.tempo for bar in result.tempo} == {120}


@pytest.mark.parametrize("bars", [[0, 1, 2, 3, 0, 1, 2, 4, 5, 6], [0, 1, 2, 4, 5, 6]], ids=["taken", "skipped"])
def test_repeats_and_endings(bars):
    ending = '<barline><ending number="{}" type="start"/></barline>'.format
    signs = {3: ending(1) + '<barline><repeat direction="backward"/></barline>', 4: ending(2)}
    result = compare(take_of(playing(bars)), score_xml(signs=signs))
    assert (result.mistakes, result.hesitations, result.correct) == ((), (), 6 * len(bars))


def test_a_trill_and_a_spread_chord_are_no_mistakes():
    rows = playing() + [[3 + 0.07 * n, TUNE[1][0] + 2 * (n % 2)] for n in range(1, 7)]
    rows[rows.index([9.0, BASS[4][0]])][0] -= 0.2
    trill = "<notations><ornaments><trill-mark/></ornaments></notations>"
    assert not compare(take_of(rows), score_xml(on_first_note={1: trill})).mistakes
    assert compare(take_of(rows), score_xml()).mistakes


@pytest.mark.parametrize(("shift", "lowest", "count"), [(1, 0, 18), (12, 60, 12)], ids=["both hands", "an octave"])
def test_a_passage_that_is_all_wrong_is_marked(shift, lowest, count):
    result = compare(take_of([[s, key + shift * (9 <= s < 15 and key >= lowest)] for s, key in playing()]), score_xml())
    assert (result.passages[0].bars, len(result.mistakes)) == ((5, 7), count)


def test_what_is_nowhere_in_the_score_is_named():
    warming_up = [[n / 8, 90 + n % 7] for n in range(20)]
    result = compare(take_of(warming_up + playing([3.0, *range(BARS)])), score_xml())
    assert (result.mistakes, [stretch.notes for stretch in result.unplaced]) == ((), [20])
    assert "20 not placed" in str(result)


@pytest.mark.parametrize("last_before", [9.0, 9.5])
def test_a_wrong_note_beside_a_pause_is_one_mistake(last_before):
    result = compare(take_of([[s + 3 * (s > last_before), key + (s == 9.5)] for s, key in playing()]), score_xml())
    assert ([mistake.kind for mistake in result.mistakes], len(result.hesitations)) == (["wrong"], 1)


def test_one_note_is_a_take():
    assert compare(take_of([[1.0, TUNE[0][0]]]), score_xml()).bars == (1, 1)


def test_keys_are_named_as_the_score_spells_them():
    step, octave = note_name(TUNE[0][0])
    pitch = f"<step>{step}</step>"
    sharpened = score_xml().replace(pitch.encode(), f"{pitch}<alter>1</alter>".encode(), 1)
    assert compare(take_of(playing()), sharpened).descriptions == (f"{step}{octave} for {step}#{octave}",)


def test_another_piece_gets_one_message():
    keys = np.random.default_rng(0).choice(WHITE[5:28], 120).tolist()
    with pytest.raises(InputError, match="another piece"):
        compare(take_of([[n / 3, key] for n, key in enumerate(keys)]), score_xml())


def test_a_note_that_the_model_let_go_gets_a_second_look(examples):
    heard = recognize(examples / "piano.flac")
    doubted = Transcription("a", heard.duration, heard.notes[:9] + heard.notes[10:], onsets=heard.onsets)
    assert not compare(doubted, examples / "piano.mid").mistakes
    absent = Transcription("a", heard.duration, doubted.notes)
    assert [m.expected for m in compare(absent, examples / "piano.mid").mistakes] == [heard.notes[9].midi]


def zipped(content):
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(
            "META-INF/container.xml", '<container><rootfiles><rootfile full-path="a.xml"/></rootfiles></container>'
        )
        file.writestr("a.xml", content)
    return archive.getvalue()


def score_midi():
    file = mido.MidiFile(ticks_per_beat=480)
    for hand in (TUNE, BASS):
        track = file.add_track()
        for key in np.ravel(hand).tolist():
            track += [mido.Message("note_on", note=key), mido.Message("note_off", note=key, time=1920 // len(hand[0]))]
    content = BytesIO()
    file.save(file=content)
    return content.getvalue()


UTF_16 = ('<?xml version="1.0" encoding="UTF-16"?>' + score_xml().decode()).encode("utf-16")


@pytest.mark.parametrize("content", [zipped(score_xml()), UTF_16, score_midi()], ids=["mxl", "UTF-16", "MIDI"])
def test_every_form_of_a_score_gives_the_same_marks(content):
    result = compare(faulty(), content)
    assert result.mistakes == MISTAKES
    root = etree.fromstring(result.musicxml())
    assert root.xpath("//note[notehead='diamond']/pitch/step/text()") == [note_name(TUNE[2][1])[0]]
    assert root.xpath("//note[notehead='x'][@color]/../@number") == ["5"]
    assert root.xpath("//measure[@number=8]//words/text()") == ["+Bb"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'<!DOCTYPE a [<!ENTITY e "x">]>' + score_xml().replace(b"Piano", b"&e;"), "declares XML entities"),
        (zipped(bytes(21 * 10**6)), "more than 20 MB"),
        (zipped(score_xml())[:300], "cannot be unzipped"),
        (score_xml()[:900], "neither MIDI nor whole MusicXML"),
        (score_xml().replace(b"<duration>2", b"<duration>nan"), "cannot be read"),
        (b"<html/>", "not MusicXML"),
        (b"<score-partwise/>", "no notes"),
    ],
    ids=["entity", "zip bomb", "cut zip", "cut", "length", "other XML", "empty"],
)
def test_a_bad_score_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        compare(faulty(), content)


def test_the_command(tmp_path, capsys):
    take, score, out = tmp_path / "take.mid", tmp_path / "piece.musicxml", str(tmp_path / "out")
    take.write_bytes(faulty().midi())
    score.write_bytes(score_xml())
    assert main(["compare", str(take), str(score), "--json", "--pdf", out, "--musicxml", out, "--plot", out]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["file"], printed["score"], printed["bars"]) == (str(take), str(score), [1, BARS])
    assert printed["mistakes"][1] == {"kind": "missed", "bar": 5, "time": 10.0, "midi": None, "expected": BASS[4][1]}
    assert "+Bb" in PdfReader(tmp_path / "out/take.pdf").pages[0].extract_text()
    assert (tmp_path / "out/take.png").read_bytes().startswith(b"\x89PNG")

    assert main(["compare", str(take), str(score), "--musicxml", str(score), "--force"]) == 1
    assert score.read_bytes() == score_xml()
