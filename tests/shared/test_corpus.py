from pathlib import Path

import numpy as np
import pytest

from shared.data import soundfont
from shared.data.corpus import HELD_OUT_NOISE, Corpus, trim_note
from shared.data.index import PACKAGED_INDEX, Entry, read_index, without
from shared.errors import InputError

SOUNDFONT = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")


def test_a_fifth_of_the_noise_is_held_out():
    noise = {entry.path.removesuffix(".ogg") for entry in read_index(PACKAGED_INDEX) if entry.kind == "noise"}
    assert noise > HELD_OUT_NOISE
    assert len(HELD_OUT_NOISE) == 45 == -(-len(noise) // 5)


def test_training_never_gets_held_out_noise(data):
    corpus = Corpus(data, rate=16_000)
    training, (held_out,) = corpus.noises(held_out=False), corpus.noises(held_out=True)
    assert len(training) == 3
    assert not any(np.array_equal(noise, held_out) for noise in training)


def test_holding_out(data):
    pianos = Corpus(data, rate=16_000).select("note", label="Piano")
    assert {entry.corpus for entry in without(pianos, ["upright"])} == {"grand", "iowa"}
    with pytest.raises(InputError, match="uprigth"):
        without(pianos, ["uprigth"])


def test_an_upstream_note_and_a_prepared_one_load_alike():
    note = np.cos(np.arange(8 * 8000) * 0.3, dtype=np.float32)
    prepared = trim_note(np.concatenate([np.zeros(40, np.float32), 0.7 * note]), rate=8000)
    upstream = trim_note(np.concatenate([np.zeros(9000, np.float32), 0.02 * note]), rate=8000)
    assert len(upstream) == 6 * 8000
    assert np.abs(upstream).max() == pytest.approx(0.7)
    np.testing.assert_allclose(upstream, prepared, atol=1e-5)


@pytest.mark.skipif(not SOUNDFONT.exists(), reason="needs fluidsynth and fluid-soundfont-gm")
def test_soundfont_notes_have_their_pitch(tmp_path):
    options = {"label": "Flute", "program": 73, "keys": [69, 81], "seconds": 1, "rate": 16_000}
    samples = soundfont.samples(SOUNDFONT, **options)
    pitches = [
        np.abs(np.fft.rfft(sample.sound[:16_000]))[: 600 if sample.midi == 69 else 1200].argmax() for sample in samples
    ]
    assert pitches == pytest.approx([440] * 3 + [880] * 3, rel=0.01)
    (tmp_path / "letter.sf2").write_text("not a soundfont")
    with pytest.raises(InputError, match="letter"):
        soundfont.samples(tmp_path / "letter.sf2", **options)


HEADER = "Path, Kind, corpus, label, midi, dynamic, license, url, sha256,\r\n"


def test_an_index_as_a_spreadsheet_saves_it(tmp_path):
    (tmp_path / "index.csv").write_text(f"{HEADER}a.wav, note ,mine,Piano,60\r\n,,,,\r\n", encoding="utf-8-sig")
    assert read_index(tmp_path / "index.csv") == [Entry("a.wav", "note", "mine", "Piano", "60", "", "", "", "")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ";\t")
def test_an_index_with_another_delimiter_an_extra_column_and_decimals(tmp_path, delimiter, encoding):
    text = f"My notes\nremark,{HEADER}loud,Étude.wav,note,mine,Piano,21.0\n".replace(",", delimiter)
    (tmp_path / "index.csv").write_text(text, encoding=encoding)
    assert read_index(tmp_path / "index.csv") == [Entry("Étude.wav", "note", "mine", "Piano", "21", "", "", "", "")]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("Note,a,Piano,60", "kind"), ("note,a,piano,60", "label"), ("note,a,Piano,C4", "midi"), ("noise,a,cafe", "label")],
)
def test_a_row_that_cannot_be_used_is_named(tmp_path, row, cause):
    (tmp_path / "index.csv").write_text(f"{HEADER}a.wav,{row}")
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        read_index(tmp_path / "index.csv")
