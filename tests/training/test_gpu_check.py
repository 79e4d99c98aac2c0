"""The script of `make gpu-check`, in its short form for a CPU."""

import subprocess
import sys

import pytest

from attnmt.corpus.synthetic import generate
from attnmt.project.create import TEMPLATE
from tests.model.variants import VARIANTS

START = (
    "import runpy, sys; sys.modules.update(dvc=None, mlflow=None);"
    "runpy.run_module('benchmarks.gpu', run_name='__main__')"
)


@pytest.mark.slow
def test_it_passes_on_a_cpu_without_dvc_or_mlflow(tmp_path):
    rows = ["\t".join(pair) + "\n" for pair in generate(8000, seed=2)]
    (tmp_path / "spa-eng").mkdir()
    for split, part in {"dev": rows[:400], "test": rows[400:800], "train": rows[800:]}.items():
        (tmp_path / f"spa-eng/{split}.tsv").write_text("".join(part), encoding="utf-8")
    command = [sys.executable, "-c", START, tmp_path, "--device=cpu"]
    done = subprocess.run(command, cwd=TEMPLATE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    passed = {line[7:].partition(":")[0] for line in done.stdout.splitlines() if line[:2] == "ok"}
    assert passed == {*VARIANTS, "resuming, precision auto", "spa-eng translated on cpu"}
