import pytest

from iowa_instruments import cli as iowa_cli
from piano_notes import cli as piano_cli
from shared.corpus import Corpus, read_index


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


def test_a_wrong_checksum_leaves_no_file_and_no_index(site, tmp_path, capsys):
    index, _ = site
    first = read_index(index)[0]
    index.write_text(index.read_text().replace(first.sha256, "0" * 64))
    assert piano_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 1
    assert f"{first.url} (its checksum is wrong)" in capsys.readouterr().err
    assert len(list((tmp_path / "got/pianos/grand").iterdir())) == 14
    assert not (tmp_path / "got/index.csv").exists()


def test_iowa_notes_are_not_fetched_from_copies(site, tmp_path):
    index, asked = site
    assert iowa_cli.main(["download", "--index", str(index), "--data", str(tmp_path / "got")]) == 0
    assert asked
    assert not any("iowa" in path for path in asked)
