"""The notebook, run from top to bottom in a real kernel."""

import base64
import io
import json
import os

import nbformat
import pytest
from matplotlib.image import imread
from nbclient import NotebookClient

from attnmt import Translator
from attnmt.project.create import TEMPLATE

NOTEBOOK = TEMPLATE / "notebooks/train.ipynb"


def test_it_is_stored_without_outputs():
    cells = nbformat.read(NOTEBOOK, 4).cells
    assert cells and not [cell for cell in cells if cell.get("outputs")]


@pytest.mark.slow
def test_it_trains_draws_and_translates(tmp_path):
    notebook = nbformat.read(NOTEBOOK, 4)
    client = NotebookClient(notebook, kernel_name="python3", timeout=900)
    environment = os.environ | {"HOME": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    client.execute(cwd=tmp_path, env=environment)
    nbformat.write(notebook, tmp_path / "executed.ipynb")

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [output.data for output in outputs if "data" in output]
    pictures = [
        imread(io.BytesIO(base64.b64decode(x["image/png"]))) for x in shown if "image/png" in x
    ]
    assert len(pictures) == 2 and all(picture.std() > 0.05 for picture in pictures)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Trained on cpu" in printed and "models:/attnmt-demo/1 @champion" in printed
    assert "Warning" not in printed

    project = tmp_path / "attnmt-notebook"
    assert json.loads((project / "reports/scores.json").read_bytes())["bleu"] > 80
    [table] = [x["text/html"] for x in shown if "<th>translation</th>" in x.get("text/html", "")]
    source, translation = (cell.partition("</td>")[0] for cell in table.split("<td>")[1:3])
    assert Translator(project / "models/model").translate(source) == translation
