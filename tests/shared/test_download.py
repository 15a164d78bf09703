from http.server import SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest

from iowa_instruments import cli as iowa_cli
from piano_notes import cli as piano_cli
from shared.data.corpus import Corpus
from shared.data.index import read_index


@pytest.fixture
def site(data, tmp_path, serve):
    """An index whose files a local server holds, and the list of paths asked of it."""
    url, asked = serve(data)
    text = (data / "index.csv").read_text().replace("http://127.0.0.1", url)
    (tmp_path / "mirror.csv").write_text(text.replace(".wav,note", ".ogg,note"))  # as in the real index
    return tmp_path / "mirror.csv", asked


def test_each_file_is_fetched_once_and_loads(site, data, tmp_path):
    index, asked = site
    options = ["download", "--index", str(index), "--data", str(tmp_path / "got")]
    assert piano_cli.main(options) == 0
    assert {entry.label for entry in Corpus(tmp_path / "got", rate=16_000).select("note")} == {"Piano"}
    assert iowa_cli.main(options) == 0
    corpus = Corpus(tmp_path / "got", rate=16_000)
    assert len(asked) == len(corpus.entries) == sum(entry.corpus != "iowa" for entry in read_index(index))
    assert len(corpus.samples(corpus.select("note"))) == 56

    damaged = tmp_path / "got/rooms/hall.wav"
    damaged.write_bytes(b"RIFF")
    assert piano_cli.main(options) == 0
    assert damaged.read_bytes() == (data / "rooms/hall.wav").read_bytes()


def test_a_wrong_checksum_leaves_no_file_and_the_rest_is_indexed(site, tmp_path, capsys):
    index, _ = site
    first = read_index(index)[0]
    index.write_text(index.read_text().replace(first.sha256, "0" * 64))
    assert piano_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 1
    assert f"{first.url} (its checksum is wrong)" in capsys.readouterr().err
    assert len(list((tmp_path / "got/pianos/grand").iterdir())) == 14
    assert len(Corpus(tmp_path / "got", rate=16_000).select("note")) == 29


def test_a_file_that_is_gone_is_named_and_stops_nothing(site, tmp_path, capsys):
    index, _ = site
    index.write_text(index.read_text().replace("/rooms/hall.wav", "/rooms/gone.wav"))
    assert piano_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 0
    assert "gone.wav (it is gone)" in capsys.readouterr().err
    assert {entry.kind for entry in read_index(tmp_path / "got/index.csv")} == {"note", "noise", "midi"}


def test_a_host_that_limits_its_rate_is_asked_again_when_it_says(site, tmp_path, monkeypatch):
    (index, asked), serve_file, waits = site, SimpleHTTPRequestHandler.do_GET, []

    def limited(handler):
        if asked.count(handler.path) >= 2:
            return serve_file(handler)
        handler.send_response(429)
        handler.send_header("Retry-After", "17")
        return handler.end_headers()

    monkeypatch.setattr(SimpleHTTPRequestHandler, "do_GET", limited)
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    assert piano_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 0
    assert waits == [17] * 2 * len(read_index(tmp_path / "got/index.csv"))


@pytest.mark.parametrize(("cli", "folders"), [(piano_cli, {"pianos", "noise"}), (iowa_cli, {"instruments"})])
def test_a_thesis_waits_for_no_more_than_it_needs(site, tmp_path, cli, folders):
    index, asked = site
    assert cli.main(["download", "--thesis", "--index", str(index), "--data", str(tmp_path / "got")]) == 0
    assert {path.split("/")[1] for path in asked} == folders
    assert "/pianos/grand/24.wav" not in asked


def test_iowa_notes_are_not_fetched_from_copies(site, tmp_path):
    index, asked = site
    assert iowa_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 0
    assert asked
    assert not any("iowa" in path for path in asked)
