"""Without --force, a file is replaced only if it is an unchanged output of the same command for the same recording."""

import os
import shutil
import stat
from pathlib import Path

import pytest
import soundfile

import iowa_instruments
import piano_notes
from iowa_instruments.cli import main as instruments
from piano_notes import InputError
from piano_notes.cli import main as piano

OUTPUTS = [
    (piano, "recognize", "--midi", "out.mid"),
    (piano, "recognize", "--musicxml", "out.musicxml"),
    (piano, "recognize", "--csv", "out.csv"),
    (piano, "recognize", "--plot", "out.pdf"),
    (instruments, "identify", "--midi", "out.mid"),
    (instruments, "identify", "--csv", "out.csv"),
    (instruments, "identify", "--notes-csv", "out.csv"),
    (instruments, "identify", "--plot", "out.png"),
]


@pytest.fixture(autouse=True)
def takes(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, name in (("a", "oboe"), ("b", "cello")):
        Path(folder).mkdir()
        shutil.copy(examples / f"{name}.flac", f"{folder}/take.flac")


@pytest.mark.parametrize(("main", "command", "option", "name"), OUTPUTS, ids=[" ".join(row[1:3]) for row in OUTPUTS])
def test_the_rule(main, command, option, name, capsys):
    def refused(recording):
        before = Path(name).read_bytes()
        capsys.readouterr()
        status = main([command, recording, option, name])
        out, err = capsys.readouterr()
        return (status, out, "--force" in err, Path(name).read_bytes()) == (1, "", True, before)

    Path(name).write_text("file,start,end,label\n")
    assert refused("a/take.flac")
    assert main([command, "a/take.flac", option, name, "--force"]) == 0
    assert main([command, "./a/../a/take.flac", option, name]) == 0
    assert refused("b/take.flac")
    Path(name).write_bytes(Path(name).read_bytes() + b"\n")
    assert refused("a/take.flac")


def test_one_command_keeps_the_others_output(capsys):
    assert piano(["recognize", "a/take.flac", "--midi", "out"]) == 0
    assert instruments(["identify", "a/take.flac", "--midi", "out"]) == 1
    assert "was written by recognize" in capsys.readouterr().err


def test_a_new_recording_takes_over_no_numbered_output():
    assert piano(["recognize", "a", "b", "--midi", "out"]) == 0
    before = Path("out/take-2.mid").read_bytes()
    shutil.copy("a/take.flac", "a/take.wav")
    assert piano(["recognize", "a", "b", "--midi", "out"]) == 1
    assert Path("out/take-2.mid").read_bytes() == before


def test_a_table_of_many_need_only_be_unchanged():
    assert instruments(["identify", "a", "b", "--csv", "all.csv"]) == 0
    shutil.copy("a/take.flac", "a/another.flac")
    assert instruments(["identify", "a", "--csv", "all.csv"]) == 0
    assert "another.flac" in Path("all.csv").read_text()


def test_modes_are_kept(capsys):
    command = ["recognize", "a/take.flac", "--midi", "out.mid"]
    assert piano(command) == 0
    Path("out.mid").chmod(0o600)
    assert piano(command) == 0
    assert stat.S_IMODE(Path("out.mid").stat().st_mode) == 0o600
    Path("out.mid").chmod(0o444)
    assert piano(command) == 1
    assert "read-only" in capsys.readouterr().err


def test_a_damaged_recording_does_not_replace_what_the_whole_one_gave(capsys):
    command = ["identify", "a/take.flac", "--midi", "out.mid", "--notes-csv", "out.csv"]
    assert instruments(command) == 0
    before = [Path(name).read_bytes() for name in ("out.mid", "out.csv")]
    os.truncate("a/take.flac", 12_345)
    assert instruments(command) == 1
    assert capsys.readouterr().err.count("when the recording was whole") == 2
    assert [Path(name).read_bytes() for name in ("out.mid", "out.csv")] == before


def test_a_name_may_start_with_a_tilde():
    Path("a/take.flac").rename("~take.flac")
    assert piano(["recognize", ".", "--midi", "~out"]) == 0
    assert Path("~out/~take.mid").is_file()


def test_a_project_can_be_moved():
    assert piano(["recognize", "a/take.flac", "--midi", "a/out"]) == 0
    Path("a").rename("moved")
    assert piano(["recognize", "moved/take.flac", "--midi", "moved/out"]) == 0


@pytest.mark.parametrize("folder", ["Op. 10", "out.v2", "J.S.Bach"])
def test_a_folder_may_have_a_dot(folder):
    assert piano(["recognize", "a/take.flac", "--midi", folder]) == 0
    assert (Path(folder) / "take.mid").is_file()


@pytest.mark.parametrize("analyse", [piano_notes.recognize, iowa_instruments.identify])
def test_python_keeps_the_same_rule(analyse, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    analyse("~/a/take.flac").write_midi("~/out.mid")
    analyse("a/take.flac").write_midi("out.mid")
    (first, rate), (second, _) = soundfile.read("a/take.flac"), soundfile.read("b/take.flac")
    with pytest.raises(InputError, match="another recording"):
        analyse(first, sample_rate=rate).write_midi("out.mid")
    analyse(first, sample_rate=rate).write_midi("out.mid", force=True)
    analyse(first, sample_rate=rate).write_midi("out.mid")
    with pytest.raises(InputError, match="another recording"):
        analyse(second, sample_rate=rate).write_midi("out.mid")
    with Path("a/take.flac").open("rb") as file, pytest.raises(InputError, match="its recording"):
        analyse(file).write_midi("a/take.flac", force=True)
