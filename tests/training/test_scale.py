"""A corpus of over a million pairs goes through in bounded memory. Run with -s to see the times."""

import os
import sys
import time

import pytest

from tests.project.conftest import Project

pytestmark = pytest.mark.slow


def test_no_stage_passes_3_gb(tmp_path):
    project = Project.create(tmp_path / "big", "corpus.synthetic_pairs=1200000")
    for stage in ("download", "clean", "tokenize", "train"):
        started, process = (
            time.monotonic(),
            project.start(sys.executable, "-m", f"pipeline.{stage}"),
        )
        _, status, usage = os.wait4(process.pid, 0)
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{stage}: {time.monotonic() - started:.0f} s, {peak / 1e9:.2f} GB")
        assert status == 0
        assert peak < 3e9
    assert project.json("models/model/config.json")["data"]["train"]["pairs"] > 1_000_000
