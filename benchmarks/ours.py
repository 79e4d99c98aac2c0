"""Training attnmt as a user does: in a new project, with `attnmt run`."""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from attnmt import paths
from attnmt.corpus.config import SPLITS
from attnmt.errors import UserError
from attnmt.project.dvc import DVC
from benchmarks.bench import Bench, write_lines

ATTNMT = str(Path(sys.executable).with_name("attnmt"))
_STAGE = re.compile(r"Running stage '(\w+)'")


def new_project(bench: Bench, name: str, preset: str, settings: Sequence[str]) -> Path:
    """A project with nothing cached, set to the benchmark's own split."""
    project = bench.work / "ours" / name
    shutil.rmtree(project, ignore_errors=True)
    bench.seconds([ATTNMT, "init", project])
    for split in SPLITS:
        lines = (f"{pair.target}\t{pair.source}" for pair in bench.splits[split])
        write_lines(project / f"{split}.tsv", lines)
    corpus = ["corpus.source=train.tsv", "corpus.dev=dev.tsv", "corpus.test=test.tsv"]
    options = [f"--set={setting}" for setting in [*corpus, *settings]]
    bench.seconds([ATTNMT, "run", "--no-run", "--preset", preset, *options], cwd=project)
    return project


def run_pipeline(bench: Bench, project: Path) -> dict[str, float]:
    """Seconds inside and outside the train stage, and the test score."""
    total, train = _stage_seconds(bench, project, [ATTNMT, "run"])
    scores = json.loads((project / paths.REPORTS / "scores.json").read_bytes())
    report = json.loads((project / paths.REPORTS / "train.json").read_bytes())
    return {
        "seconds": train,
        "other_seconds": total - train,
        "bleu": scores["bleu_one_reference"],
        "steps": report["steps"],
    }


def steps_within(bench: Bench, seconds: float, settings: Sequence[str]) -> int:
    """How many steps of the default recipe fit in this time, judged by two short runs."""
    project = new_project(bench, "probe", "default", [*settings, "train.validations=1"])
    few, more = 20, 140
    times = []
    for steps in (few, more):
        bench.seconds([ATTNMT, "run", "--no-run", f"--set=train.steps={steps}"], cwd=project)
        times.append(_stage_seconds(bench, project, [*DVC, "repro", "train"])[1])
    per_step = (times[1] - times[0]) / (more - few)
    if per_step <= 0:
        raise UserError("the machine is too busy to time a step: try again, or give --equal-steps")
    # A tenth is held back for the later validations, and for noise.
    return max(1, few + int((0.9 * seconds - times[0]) / per_step))


def _stage_seconds(bench: Bench, project: Path, command: Sequence[str]) -> tuple[float, float]:
    """The whole command's time, and that of the stages `train` and `export`."""
    starts = {}
    begin = time.perf_counter()
    pipe, merged = subprocess.PIPE, subprocess.STDOUT
    with (
        bench.log.open("wb", buffering=0) as log,
        subprocess.Popen(command, cwd=project, stdout=pipe, stderr=merged) as process,
    ):
        for line in process.stdout or ():
            log.write(line)
            if stage := _STAGE.search(line.decode(errors="replace")):
                starts[stage[1]] = time.perf_counter()
    end = time.perf_counter()
    if process.returncode:
        raise bench.failure(command)
    return end - begin, starts.get("evaluate", end) - starts["train"]
