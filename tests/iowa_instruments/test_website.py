import shutil

import numpy as np
import pytest
import soundfile

from iowa_instruments import INSTRUMENTS
from iowa_instruments.cli import main
from iowa_instruments.thesis.selection import iowa_notes
from shared.data.corpus import Corpus

STEMS = {"Flute": "Flute.nonvib.ff", "BbTrumpet": "Trumpet.novib.ff", "Violin": "Violin.arco.ff.sulG"}


@pytest.fixture
def site(tmp_path, serve, data):
    """A copy of the Iowa site's layout, and the command that downloads from it."""
    root, sound = tmp_path / "site", np.pad(0.2 * np.sin(np.arange(8_820) / 9), (4_410, 0))
    for name in INSTRUMENTS:
        if name == "Piano":
            page, files = "MISpiano.html", "sound files/MIS/Piano_Other/piano/Piano.ff.{}.aiff"
        else:
            page = f"MIS-Pitches-2012/MIS{name}2012.html"
            files = f"sound files/MIS Pitches - 2014/Family/{name}/{STEMS.get(name, name + '.ff')}.{{}}.stereo.aif"
        links = [files.format(note) for note in ("Bb3", "C4", "Db4")]
        for link in links:
            (root / link).parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(root / link, np.column_stack([sound, sound]), 44_100, "PCM_24", format="AIFF")
        unwanted = ["Tuba.mf.C1B1.aiff", "Oboe.ff.stereo.zip", "Viola.pizz.ff.sulC.C3.stereo.aif", "index.html"]
        (root / page).parent.mkdir(exist_ok=True)
        up = "../" * page.count("/")
        (root / page).write_text("".join(f'<A HREF="{up}{link}">note</A>' for link in links + unwanted))
    url, asked = serve(root)
    (tmp_path / "none.csv").write_text((data / "index.csv").read_text().splitlines()[0])
    return (
        root,
        asked,
        ["download", "--index", str(tmp_path / "none.csv"), "--site", url, "--data", str(tmp_path / "got")],
    )


def test_the_single_notes_arrive_once_and_serve_the_thesis(site, tmp_path, capsys):
    _, asked, command = site
    assert main(command) == main(command) == 0
    assert capsys.readouterr().out.startswith("42 files")
    assert len([path for path in asked if not path.endswith(".html")]) == 42
    corpus = Corpus(tmp_path / "got", rate=44_100)
    notes = iowa_notes(corpus.entries)
    assert [[entry.midi for entry in entries] for entries in notes.values()] == [["58", "60", "61"]] * 14
    assert len(corpus.note(notes["Violin"][0])) == pytest.approx(8_820 + 220, abs=5)  # without the leading silence


@pytest.mark.parametrize("damage", [lambda _: b"<html>Too many requests</html>", lambda whole: whole[:-600]])
def test_a_damaged_file_is_not_kept_and_comes_with_the_next_try(site, tmp_path, capsys, damage):
    root, asked, command = site
    file = next(root.rglob("Oboe.ff.C4*"))
    whole = file.read_bytes()
    file.write_bytes(damage(whole))
    assert main(command) == 1
    assert "Oboe.ff.C4.stereo.aif (" in capsys.readouterr().err
    assert sorted(path.name for path in (tmp_path / "got/iowa/Oboe").iterdir()) == [
        "Oboe.ff.Bb3.aif",
        "Oboe.ff.Db4.aif",
    ]
    assert len(Corpus(tmp_path / "got", rate=8_000).entries) == 41
    file.write_bytes(whole)
    asked.clear()
    assert main(command) == 0
    assert len([path for path in asked if not path.endswith(".html")]) == 1
    assert (tmp_path / "got/iowa/Oboe/Oboe.ff.C4.aif").read_bytes() == whole


def test_a_dead_link_is_named_and_left_out(site, tmp_path, capsys):
    root, _, command = site
    next(root.rglob("Horn.ff.C4*")).unlink()
    assert main(command) == 0
    assert "Horn.ff.C4" in capsys.readouterr().err
    assert len(Corpus(tmp_path / "got", rate=8_000).entries) == 41


def test_a_site_of_dead_links_is_an_error(site, capsys):
    root, _, command = site
    shutil.rmtree(root / "sound files/MIS Pitches - 2014")
    assert main(command) == 1
    assert "39 of the 42 links are dead" in capsys.readouterr().err


def test_a_changed_page_is_reported(site, capsys):
    root, _, command = site
    (root / "MISpiano.html").write_text("We have moved")
    assert main(command) == 1
    assert "MISpiano.html: links to no single notes" in capsys.readouterr().err
