"""Copies of a worker in other processes, since threads take turns at what is done in Python.

The standard library's pools would either fork, which is unsafe beside threads, or import the user's
script again. A helper is a fresh interpreter, and ends when its pipe closes, however we end.
"""

import gc
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from pickle import PicklingError
from typing import Any

# The last comes once this package is imported anew, as by a notebook's autoreload.
_FAULTS = (EOFError, OSError, PicklingError)


class Helpers[W]:
    """`build` makes the equal of `worker`, and can be pickled. Threads may share this."""

    def __init__(self, worker: W, build: Callable[[], W], count: int) -> None:
        self._worker, self._build, self._unstarted = worker, build, count
        self._loading: list[Connection] = []
        self._idle: list[Connection] = []
        self._lock, self._owner = threading.Lock(), os.getpid()

    def start(self) -> None:
        """Start the processes, once. They load while the work goes on without them."""
        if self._forked():
            return
        with self._lock:
            count, self._unstarted = self._unstarted, 0
        for _ in range(count):
            with suppress(*_FAULTS):
                self._loading.append(self._launch())

    def _launch(self) -> Connection:
        # A registered version brings its own copy of this package, so that one goes first.
        path = os.pathsep.join(map(str, [Path(__file__).parents[2], *sys.path]))
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        weakref.finalize(self, _stop, process, os.getpid())
        ours.send(self._build)
        return ours

    def call[T](self, method: Callable[..., T], *arguments: Any) -> T:
        """Run `method` in a helper if one is free. If none is, or if it fails, run it here."""
        if helper := self._take():
            with suppress(*_FAULTS):
                helper.send((method, arguments))
                result: T = helper.recv()
                self._idle.append(helper)
                return result
        return method(self._worker, *arguments)

    def _forked(self) -> bool:
        """A fork gets no helpers: it would read its parent's answers."""
        return os.getpid() != self._owner

    def _take(self) -> Connection | None:
        if self._forked():
            return None
        with self._lock:
            for helper in [one for one in self._loading if one.poll()]:
                self._loading.remove(helper)
                with suppress(*_FAULTS):
                    helper.recv()
                    self._idle.append(helper)
            return self._idle.pop() if self._idle else None


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        process.kill()
        process.wait()


def _serve() -> None:
    pipe = Connection(sys.stdin.fileno())
    worker = pipe.recv()()
    gc.freeze()
    pipe.send(None)
    while True:
        method, arguments = pipe.recv()
        pipe.send(method(worker, *arguments))


if __name__ == "__main__":
    _serve()
