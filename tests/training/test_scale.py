"""Ten times the corpus goes through in bounded memory. Run with -s to see the times."""

import os
import subprocess
import sys
import time

import pytest

from tests.project.conftest import Project

pytestmark = pytest.mark.slow
STAGES = ("download", "clean", "tokenize", "train", "evaluate", "register")


def measure(project, stage):
    """The stage's CPU seconds, which other work on the machine hardly changes, and peak bytes."""
    started = time.monotonic()
    process = project.start(sys.executable, "-m", f"pipeline.{stage}", stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{project.folder.name}, {stage}: {time.monotonic() - started:.0f} s, {peak / 1e9:.2f} GB"
    )
    return usage.ru_utime + usage.ru_stime, peak


def test_work_grows_no_faster_than_the_corpus_and_no_stage_passes_3_gb(tmp_path):
    small, big = (
        Project.create(tmp_path / str(pairs), f"corpus.synthetic_pairs={pairs}")
        for pairs in (120_000, 1_200_000)
    )
    for stage in STAGES:
        (before, _), (after, peak) = measure(small, stage), measure(big, stage)
        assert after < 15 * before
        assert peak < 3e9
    assert big.json("models/model/config.json")["data"]["train"]["pairs"] > 1_000_000
