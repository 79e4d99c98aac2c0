"""Running DVC experiments in throwaway copies of the project, a few at a time."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

from attnmt.common.git import git
from attnmt.common.processes import usable_cores
from attnmt.errors import UserError
from attnmt.params import Params
from attnmt.project.create import FALLBACK_IDENTITY
from attnmt.project.dvc import DVC, dvc_environment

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


def run_experiments(
    root: Path, study: str, experiments: Mapping[str, Sequence[str]], logs: Path, jobs: int
) -> None:
    """Run each named experiment with its overrides. MLflow groups their runs under `study`."""
    environment = _identity(root) | dvc_environment() | {"ATTNMT_STUDY": study}
    if jobs > 1:  # Jobs whose threads fight for the cores take many times longer.
        share = str(max(1, usable_cores() // jobs))
        if environment.get("OMP_NUM_THREADS") in (None, str(usable_cores())):
            environment["OMP_NUM_THREADS"] = share
    logs.mkdir(parents=True, exist_ok=True)
    started: list[_Job] = []
    try:
        for name, overrides in experiments.items():
            while sum(job.is_running() for job in started) >= jobs:
                time.sleep(POLL_SECONDS)
            started.append(job := _start(root, name, overrides, logs, environment))
            print(f"{len(started)} of {len(experiments)}: {name} ({job.log})", file=sys.stderr)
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
        for key, value in FALLBACK_IDENTITY.items()
        if not git(root, "config", key, check=False)
        for role in ("AUTHOR", "COMMITTER")
    }


def overrides(current: Mapping[str, Any], wanted: Params) -> Iterator[str]:
    """What turns the `current` params.yaml into `wanted`."""
    for section, values in wanted.model_dump(mode="json", by_alias=True).items():
        before = current.get(section) or {}
        for key, value in values.items():
            if key in before and before[key] == value:
                continue
            if isinstance(before.get(key), dict):
                yield f"~{section}.{key}"  # Or the old mapping and the new would be merged.
            yield f"++{section}.{key}={_spell(value)}"


def _spell(value: Any) -> str:
    if isinstance(value, str):
        return QuotedString(value, Quote.double).with_quotes()
    if isinstance(value, list):
        return f"[{','.join(map(_spell, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{_spell(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)
