from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.cli import outputs, tables
from shared.cli.receipts import Output
from shared.errors import InputError
from shared.files import replacing


@given(st.lists(st.sampled_from(["a.wav", "A.mp3", "x/a.wav", "a-2.wav", "b.wav"]), min_size=1, max_size=8))
def test_inputs_never_share_an_output(inputs):
    assert len({str(path).casefold() for path in outputs.per_input(inputs, "out", outputs.MIDI)}) == len(inputs)


def test_output_names():
    assert outputs.per_input(["a.wav"], "b.mid", outputs.MIDI) == [Path("b.mid")]
    assert outputs.per_input(["a.wav", "x/a.wav"], "out", outputs.MIDI) == [Path("out/a.mid"), Path("out/a-2.mid")]
    with pytest.raises(InputError, match="folder"):
        outputs.per_input(["a.wav", "b.wav"], "b.mid", outputs.MIDI)


def test_an_output_never_replaces_a_recording():
    with pytest.raises(InputError, match="take the place"):
        outputs.check(["take.csv"], [Output(Path("x/../take.csv"), "recognize --csv", None, force=True)])
    with pytest.raises(InputError, match="ending"):
        outputs.single("first.webm", outputs.CSV)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "notes.csv").write_text("old")
    with pytest.raises(OSError, match="full"), replacing(tmp_path / "notes.csv") as partial:
        partial.write_text("ne")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_names_stay_text():
    assert tables.path_cell("=1+1.wav") == "./=1+1.wav"
    assert tables.printable("é\x1b[2J\n.wav") == "é\\x1b[2J\\n.wav"
    assert "<b>" not in tables.html(["<b>"], [["<b>"]], caption="<b>")
