import json
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import psutil
import pytest
from distributed import Client

import iowa_instruments
import piano_notes
from piano_notes import cli
from shared import batch
from shared.audio import folders
from shared.cli import journal


@pytest.fixture
def folder(examples, tmp_path):
    takes = tmp_path / "takes"
    (takes / "more").mkdir(parents=True)
    for name in ("a.flac", "more/a.flac", *(f"more/{i}.FLAC" for i in range(8))):
        shutil.copy(examples / "oboe.flac", takes / name)
    for name in (".DS_Store", "._a.flac", "notes.txt", "cover.webp", "score.sib", "LICENSE", "b.wav"):
        (takes / name).write_text("not audio " * 20)
    return takes


def test_jobs_change_nothing(folder, capsys):
    printed = []
    for jobs in ("1", "2"):
        assert cli.main(["recognize", str(folder), "--json", "--jobs", jobs]) == 1
        printed.append(capsys.readouterr())
    files = [[json.loads(line)["file"] for line in run.out.splitlines()] for run in printed]
    assert files[0] == files[1]
    assert len(files[0]) == 10
    assert printed[0].err == printed[1].err
    assert printed[0].err.count("error:") == 1


def test_a_batch_goes_on_where_it_stopped(folder, examples, tmp_path, capsys):
    out = tmp_path / "out"
    command = ["recognize", str(folder), "--json", "--midi", str(out), "--csv", str(out / "all.csv")]
    assert cli.main(command) == 1
    written = {path: path.stat().st_mtime_ns for path in out.glob("*.mid")}
    assert len(written) == 10
    capsys.readouterr()

    for name in ("a.flac", "b.wav"):
        shutil.copy(examples / "piano.flac", folder / name)
    assert cli.main(command) == 0
    printed = capsys.readouterr()
    assert printed.err == "Resuming: 9 of 11 recordings are done\n"
    assert [path.name for path, time in written.items() if path.stat().st_mtime_ns != time] == ["a.mid"]
    notes = [len(json.loads(line)["notes"]) for line in printed.out.splitlines()]
    assert (len(notes), notes[:2]) == (11, [25, 25])
    assert len((out / "all.csv").read_text().splitlines()) == 1 + sum(notes)
    assert not list(out.glob(f"{journal.PREFIX}*"))


def test_workers_follow_the_current_folder(examples, tmp_path, monkeypatch):
    for name in ("oboe", "cello"):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        shutil.copy(examples / f"{name}.flac", "take.flac")
        results = iowa_instruments.identify_all(["take.flac"] * 2, jobs=2)
        assert [(result.file, result.instrument) for result in results] == [("take.flac", name.title())] * 2


def test_an_empty_folder_and_a_looping_link_stop_nothing(examples, tmp_path, capsys):
    (tmp_path / "empty").mkdir()
    (tmp_path / "loop.wav").symlink_to("loop.wav")
    assert cli.main(["recognize", *map(str, [*tmp_path.iterdir(), examples / "piano.flac"])]) == 1
    out, err = capsys.readouterr()
    assert ("25 notes" in out, err.count("error: ")) == (True, 2)


def test_one_batch_leaves_anothers_progress(folder, tmp_path, capsys):
    failing = ["recognize", str(folder), "--csv", str(tmp_path / "out/a.csv")]
    assert cli.main(failing) == 1
    assert cli.main(["recognize", f"{folder}/more", f"{folder}/a.flac", "--csv", str(tmp_path / "out/b.csv")]) == 0
    capsys.readouterr()
    assert cli.main(failing) == 1
    assert "Resuming: 10 of 11" in capsys.readouterr().err


def test_links_patterns_and_names_without_an_ending(examples, tmp_path):
    (tmp_path / "in [1]").mkdir()
    (tmp_path / "elsewhere").mkdir()
    for name in ("in [1]/a.flac", "in [1]/no ending", "elsewhere/b.flac"):
        shutil.copy(examples / "oboe.flac", tmp_path / name)
    (tmp_path / "in [1]/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in [1]/loop").symlink_to(tmp_path / "in [1]")
    assert [Path(name).name for name in folders.recordings(tmp_path / "in [1]")] == ["a.flac", "b.flac", "no ending"]
    assert folders.recordings(f"{tmp_path}/in [1]/*.flac") == [f"{tmp_path}/in [1]/a.flac"]


def test_an_unreadable_subfolder_stops_nothing(folder, monkeypatch, capsys):
    def iterdir(path, listing=Path.iterdir):
        if path.name == "more":
            raise PermissionError(13, "Permission denied", str(path))
        return listing(path)

    monkeypatch.setattr(Path, "iterdir", iterdir)  # since root may read anything
    assert cli.main(["recognize", str(folder), "--json"]) == 1
    out, err = capsys.readouterr()
    assert (len(out.splitlines()), f"error: {folder / 'more'}: " in err) == (1, True)


@pytest.mark.parametrize("victim", ["command", "worker"])
def test_a_kill_leaves_no_worker_and_no_traceback(examples, victim):
    command = [
        sys.executable,
        "-m",
        "piano_notes",
        "recognize",
        "--json",
        "--jobs",
        "2",
        *["examples/piano.flac"] * 3000,
    ]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=examples.parent) as process:
        process.stdout.readline()
        workers = [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]
        process.terminate() if victim == "command" else workers[0].kill()
        _, err = process.communicate(timeout=60)
    assert (process.returncode, len(workers)) == (143 if victim == "command" else 1, 2)
    assert not psutil.wait_procs(workers, timeout=10)[1]
    assert err.decode().splitlines() == ([] if victim == "command" else [f"error: {batch.KILLED}"])


def test_the_same_calls_run_on_a_dask_cluster(folder):
    cluster = Client(n_workers=2, threads_per_worker=1, dashboard_address=None)
    with cluster, joblib.parallel_config(backend="dask"):
        instruments = list(iowa_instruments.identify_all(folder))
        (take,) = piano_notes.recognize_all([folder / "a.flac"])
        assert sum(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 2
    assert [getattr(result, "instrument", None) for result in instruments] == ["Oboe", None, *["Oboe"] * 9]
    assert "b.wav: not audio" in str(instruments[1])
    assert take.file == str(folder / "a.flac")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux")
@pytest.mark.parametrize("option", ["csv", "midi"])
def test_a_full_disk_and_an_unwritable_path_fail(examples, tmp_path, capsys, option):
    name = f"a.{option}"
    (tmp_path / name).symlink_to("/dev/full")
    (tmp_path / "file").write_text("mine")
    for path in (tmp_path / name, tmp_path / "file" / name):
        assert cli.main(["recognize", str(examples / "piano.flac"), f"--{option}", str(path)]) == 1
        assert capsys.readouterr().err.startswith(f"error: {path}: ")
