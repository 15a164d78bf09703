from pathlib import Path

import nbclient
import nbformat
import pytest

NOTEBOOKS = Path(__file__).parent.parent / "notebooks"


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_at_its_quick_size(path, data, monkeypatch):
    monkeypatch.setenv("TONESENSE_DATA", str(data))
    notebook = nbclient.execute(nbformat.read(path, as_version=4), cwd=NOTEBOOKS, timeout=600)
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", []) if "data" in output]
    assert sum("image/png" in item for item in shown) >= (2 if path.stem == "quick_start" else 5)
    assert any("<audio" in item.get("text/html", "") for item in shown)
