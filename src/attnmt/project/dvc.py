"""Starting DVC in a project, and telling whether it is running there already."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from attnmt import paths
from attnmt.errors import UserError, require_library

DVC = (sys.executable, "-m", "dvc")
_LOCKS = Path(".dvc/tmp")


def dvc_environment() -> dict[str, str]:
    """The environment in which a stage's `python` is this one, whether or not it is active."""
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def require_project() -> Path:
    require_library("dvc", "the pipeline")
    root = paths.project_root()
    if not (root / paths.PIPELINE).is_file():
        raise UserError(f"{root} is not in a project: `attnmt init DIR` lays one out")
    return root


@contextmanager
def reserve(root: Path) -> Iterator[None]:
    """Refuse if a pipeline is running in the project, and keep others out during the block.

    The reservation passes to a program that replaces this process.
    """
    locks = root / _LOCKS
    locks.mkdir(parents=True, exist_ok=True)
    with (locks / "attnmt.lock").open("a") as ours:
        os.set_inheritable(ours.fileno(), True)
        # DVC holds its `lock` between stages. During one, it lists itself in `rwlock` instead.
        with (locks / "lock").open("a") as theirs:
            busy = not _try_lock(ours) or not _try_lock(theirs) or _has_holder(locks / "rwlock")
        if busy:
            raise UserError(
                f"a pipeline is already running in {root}: wait for it, or stop it. "
                "Nothing was changed"
            )
        yield


def _try_lock(file: IO[Any]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _has_holder(rwlock: Path) -> bool:
    """Whether a live process is listed as reading or writing a stage's files."""
    listed = json.loads(rwlock.read_bytes() or "{}") if rwlock.is_file() else {}
    readers = [holder for holders in listed.get("read", {}).values() for holder in holders]
    if not (holders := [*readers, *listed.get("write", {}).values()]):
        return False
    from attnmt.common.processes import is_alive

    return any(is_alive(holder["pid"]) for holder in holders)
