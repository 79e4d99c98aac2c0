"""A process that outlives a `dvc repro`, and repairs what DVC was writing if it was killed.

DVC empties dvc.lock after every stage, and takes some hundredths of a second to fill it again. It
refuses to run with a half-written one. With the lock from before, it finds in its run cache the
stages that finished since.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

_LOCK, _RWLOCK = Path("dvc.lock"), Path(".dvc/tmp/rwlock")


def guard_lock() -> None:
    """Start the guard, from the first stage: DVC is its parent, and just found the lock whole."""
    if "DVC_STAGE" not in os.environ:
        return
    before = _LOCK.read_bytes() if _LOCK.is_file() else b""
    guard = subprocess.Popen(
        [sys.executable, "-P", __file__, str(os.getppid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert guard.stdin
    with guard.stdin:
        guard.stdin.write(before)


def _watch(dvc: int, before: bytes) -> None:
    from dvc.schema import COMPILED_LOCKFILE_SCHEMA
    from ruamel.yaml import YAML, YAMLError
    from voluptuous import Invalid

    from attnmt.common.processes import is_alive

    while is_alive(dvc):
        time.sleep(0.05)
    if _RWLOCK.is_file() and not _RWLOCK.stat().st_size:
        _RWLOCK.unlink()
    try:
        if _LOCK.is_file():
            COMPILED_LOCKFILE_SCHEMA(YAML(typ="safe").load(_LOCK) or {})
    except YAMLError, Invalid:
        if before:
            _LOCK.write_bytes(before)
        else:
            _LOCK.unlink()


if __name__ == "__main__":
    _watch(int(sys.argv[1]), sys.stdin.buffer.read())
