"""Running DVC experiments in throwaway copies of the project, a few at a time."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attnmt.common.processes import usable_cores
from attnmt.errors import UserError
from attnmt.project.launch import DVC, dvc_environment
from attnmt.project.layout import STAND_IN_IDENTITY

POLL_SECONDS = 0.2


@dataclass(frozen=True)
class _Job:
    name: str
    log: Path
    process: subprocess.Popen[bytes]

    def is_running(self) -> bool:
        if self.process.poll():
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
            raise UserError(f"experiment {self.name} failed. The end of {self.log}:\n{tail}")
        return self.process.returncode is None

    def has_its_corpus(self) -> bool:
        return b"'clean'" in self.log.read_bytes()


def run_experiments(
    root: Path, study: str, experiments: Mapping[str, Sequence[str]], logs: Path, jobs: int
) -> None:
    """Run each named experiment with its overrides. MLflow groups their runs under `study`."""
    environment = _identity(root) | dvc_environment() | {"ATTNMT_STUDY": study}
    if jobs > 1:  # Jobs whose threads fight for the cores take many times longer.
        environment.setdefault("OMP_NUM_THREADS", str(max(1, usable_cores() // jobs)))
    logs.mkdir(parents=True, exist_ok=True)
    started: list[_Job] = []
    try:
        for name, overrides in experiments.items():
            while sum(job.is_running() for job in started) >= jobs:
                time.sleep(POLL_SECONDS)
            started.append(job := _start(root, name, overrides, logs, environment))
            print(f"{len(started)} of {len(experiments)}: {name} ({job.log})", file=sys.stderr)
            # DVC stashes the workspace's edits while it starts an experiment. Meanwhile no
            # other may be reading the user's corpus.
            while job.is_running() and not job.has_its_corpus():
                time.sleep(POLL_SECONDS)
        while sum(job.is_running() for job in started):
            time.sleep(POLL_SECONDS)
    finally:
        for job in started:  # What they finish is cached for the next try.
            job.process.wait()


def _start(
    root: Path, name: str, overrides: Sequence[str], logs: Path, environment: Mapping[str, str]
) -> _Job:
    command = [*DVC, "--wait-for-lock", "exp", "run", "--temp", "--name", name]
    command += [f"--set-param={override}" for override in overrides]
    log = logs / f"{name}.log"
    with log.open("wb") as file:
        process = subprocess.Popen(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    return _Job(name, log, process)


def _identity(root: Path) -> dict[str, str]:
    """An experiment is a git commit, which needs an author even if the user has set none."""
    return {
        f"GIT_{role}_{key.removeprefix('user.').upper()}": value
        for key, value in STAND_IN_IDENTITY.items()
        if subprocess.run(["git", "config", key], cwd=root, capture_output=True).returncode
        for role in ("AUTHOR", "COMMITTER")
    }
