"""Ten times the corpus goes through in bounded memory. Run with -s to see the times."""

import os
import subprocess
import sys
import time

import pytest

from attnmt.corpus.synthetic import generate
from tests.project.conftest import Project

pytestmark = pytest.mark.slow
STAGES = (
    "download",
    "clean",
    "reverse",
    "synthesize",
    "tokenize",
    "train",
    "export",
    "evaluate",
    "register",
)


def project_of(folder, pairs, times):
    """Each copy of the corpus is made distinct by an invented name in front."""
    project = Project.create(folder, "corpus.source=pairs.tsv")
    with (folder / "pairs.tsv").open("w") as file:
        for name in (f"Zo{letter}a" for letter in "bdfgklmnpr"[:times]):
            file.writelines(f"{name}: {en}\t{name}: {es}\n" for en, es in pairs)
    return project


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
    pairs = list(generate(120_000, seed=1))
    small, big = (project_of(tmp_path / f"times {times}", pairs, times) for times in (1, 10))
    for stage in STAGES:
        (before, _), (after, peak) = measure(small, stage), measure(big, stage)
        assert after < 15 * before
        assert peak < 3e9
    assert big.json("models/model/config.json")["data"]["train"]["pairs"] > 1_000_000
