from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"
each_notebook = pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def assert_shows_its_work(notebook, path):
    shown = [output["data"] for output in outputs(notebook) if "data" in output]
    assert sum("image/png" in item for item in shown) >= (2 if path.stem == "quick_start" else 5)
    assert any("<audio" in item.get("text/html", "") for item in shown)


def run(path, data, monkeypatch):
    monkeypatch.setenv("TONESENSE_DATA", str(data))
    monkeypatch.delenv("TONESENSE_FULL_SIZE", raising=False)
    return nbclient.execute(nbformat.read(path, as_version=4), cwd=NOTEBOOKS, timeout=600)


@each_notebook
def test_a_notebook_runs_at_its_quick_size(path, data, monkeypatch):
    assert_shows_its_work(run(path, data, monkeypatch), path)


@each_notebook
def test_a_notebook_is_saved_with_its_figures(path):
    notebook = nbformat.read(path, as_version=4)
    assert_shows_its_work(notebook, path)
    assert not [output for output in outputs(notebook) if output.get("name") == "stderr" or "traceback" in output]
    assert path.stat().st_size < 3e6


@pytest.mark.parametrize("name", ["piano_thesis", "iowa_3_cnn3"])
def test_without_data_the_first_cell_offers_it_and_the_rest_point_there(name, tmp_path, monkeypatch):
    first, *later = (output["text"] for output in outputs(run(NOTEBOOKS / f"{name}.ipynb", tmp_path, monkeypatch)))
    assert "roughly" in first
    assert "download --thesis" in first
    assert set(later) == {"This cell needs the data. See the first cell.\n"}
