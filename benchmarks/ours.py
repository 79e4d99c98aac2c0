"""Training attnmt as a user does: in a new project, with `attnmt run`."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from attnmt import Translator, paths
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
        write_lines(project / f"{split}.tsv", ("\t".join(pair[:2]) for pair in bench.splits[split]))
    source, target = map(json.dumps, bench.direction)  # Unquoted, YAML reads `no` as false.
    corpus = {"source": "train.tsv", "dev": "dev.tsv", "test": "test.tsv"}
    corpus |= {"columns": f"[{source}, {target}]", "source_lang": source, "target_lang": target}
    changes = [*(f"corpus.{key}={value}" for key, value in corpus.items()), *settings]
    options = [f"--set={change}" for change in changes]
    bench.seconds([ATTNMT, "run", "--no-run", "--preset", preset, *options], cwd=project)
    return project


def run_pipeline(bench: Bench, project: Path, options: Sequence[str] = ()) -> dict[str, float]:
    """Run `attnmt run`, and return its costs and its model's BLEU, scored as a peer's is."""
    costs = _costs(bench, project, [ATTNMT, "run", *options])
    report = json.loads((project / paths.REPORTS / "train.json").read_bytes())
    translator = Translator(project / paths.MODEL, device="cpu", beam=5)
    return costs | bench.scores(translator.translate) | {"steps": report["steps"]}


def steps_within(bench: Bench, seconds: float, settings: Sequence[str]) -> int:
    """How many steps of the default recipe fit in this time, judged by two short runs."""
    project = new_project(bench, "probe", "default", [*settings, "train.validations=1"])
    few, more = 20, 140
    times = []
    for steps in (few, more):
        bench.seconds([ATTNMT, "run", "--no-run", f"--set=train.steps={steps}"], cwd=project)
        times.append(_costs(bench, project, [*DVC, "repro", "train"])["seconds"])
    per_step = (times[1] - times[0]) / (more - few)
    if per_step <= 0:
        raise UserError("the machine is too busy to time a step: try again, or give --equal-steps")
    # A tenth is held back for the later validations, and for noise.
    return max(1, few + int((0.9 * seconds - times[0]) / per_step))


def _costs(bench: Bench, project: Path, command: Sequence[str]) -> dict[str, float]:
    """Seconds in the stages `train` and `export` and outside them, and the largest process's GB."""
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
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    end = time.perf_counter()
    if process.returncode:
        raise bench.failure(command)
    train = starts.get("evaluate", end) - starts["train"]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": train, "other_seconds": end - begin - train, "gigabytes": peak / 1e9}
