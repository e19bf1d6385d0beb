"""The example notebook runs from top to bottom in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "docs" / "first-half-hour.ipynb"


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_it_is_stored_without_outputs():
    cells = code_cells(nbformat.read(NOTEBOOK, as_version=4))
    assert {(cell.execution_count, len(cell.outputs)) for cell in cells} == {(None, 0)}


@pytest.mark.full
def test_it_runs_without_warnings_and_draws_its_results(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = NotebookClient(nbformat.read(NOTEBOOK, as_version=4), timeout=120).execute(cwd=str(tmp_path))
    shown = {cell.source.splitlines()[-1]: cell.outputs for cell in code_cells(notebook)}
    assert not [output.text for outputs in shown.values() for output in outputs if output.output_type == "stream"]
    for last_line in ("model.card", "explained", "voted", "report"):
        (output,) = shown[last_line]
        assert "text/html" in output.data, last_line
    assert (tmp_path / "models" / "tumours" / "1").is_dir()
