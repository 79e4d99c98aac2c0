"""The process pool, for work that the GIL would keep to one core, and the number of usable cores.

The standard library's pools either fork, which is unsafe beside threads, or import the user's
script again. Loky's workers outlive a killed parent. A worker here is a fresh interpreter that ends
when its pipe closes.
"""

import gc
import logging
import math
import os
import subprocess
import sys
import threading
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from pickle import PicklingError
from typing import Any

log = logging.getLogger(__name__)

_CGROUPS, _MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The last comes once this package is imported anew, as by a notebook's autoreload.
_PIPE_ERRORS = (EOFError, OSError, PicklingError)


def usable_cores() -> int:
    """The cores that this process's affinity and its container's quota allow."""
    return min(os.process_cpu_count() or 1, cpu_quota() or sys.maxsize)


def cpu_quota() -> int | None:
    """The tightest limit of this process's control group and of those above it, in whole cores."""
    limits = []
    for line in _read(_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:
            root, files = _CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):  # Version 1
            root, files = _CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may have its own group mounted as the root, and still see the host's path.
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            match [word for file in files for word in _read(root / folder / file).split()]:
                case [quota, period] if quota.isdecimal():  # No limit is "max" or "-1".
                    limits.append(math.ceil(int(quota) / int(period)))
    return min(limits, default=None)


def _read(path: Path) -> str:
    """The text of one of the kernel's files, or none on a system without it."""
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def limit_threads(processes: int = 1) -> None:
    """Keep torch and NumPy within a container's quota, which `processes` such as this one share.

    Each would start a thread for every core of the host. NumPy is limited only if it is yet to be
    imported. Child processes inherit the limit.
    """
    if not (quota := cpu_quota()) or quota >= (os.process_cpu_count() or 1):
        return
    share = max(1, quota // processes)
    os.environ.setdefault("OMP_NUM_THREADS", str(share))
    if (torch := sys.modules.get("torch")) and torch.get_num_threads() > share:
        torch.set_num_threads(share)


def is_alive(pid: int) -> bool:
    """Whether a process is still running. One that waits to be reaped is not."""
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Pool[S]:
    """Runs functions of a shared `state`, such as a loaded model, on `size` cores.

    Calls run in threads of this process until `start` adds worker processes, each of which makes
    its own state with `build`. A call that a worker fails at is logged, and run here instead.
    Threads may share a pool. A call that runs in this process holds `guard`, such as a lock.
    """

    def __init__(
        self,
        state: S,
        build: Callable[[], S],
        size: int,
        guard: AbstractContextManager[object] | None = None,
    ) -> None:
        self.state, self.size, self._build = state, size, build
        self.guard = guard or nullcontext()
        self._unstarted = size - 1
        self._loading: list[Connection] = []
        self._idle: list[Connection] = []
        self._lock, self._owner = threading.Lock(), os.getpid()

    def start(self, wait: bool = False) -> None:
        """Start the workers, once. Unless told to `wait`, work goes on while they load."""
        if os.getpid() != self._owner:
            return
        with self._lock:
            count, self._unstarted = self._unstarted, 0
        for _ in range(count):
            try:
                self._loading.append(self._launch())
            except _PIPE_ERRORS as error:
                _report(f"did not start: {error}")
        for worker in list(self._loading) if wait else ():
            worker.poll(None)

    def map[T, R](self, function: Callable[[S, T], R], items: Iterable[T]) -> Iterator[R]:
        """Yield `function(state, item)` for each item, in order, reading items only as needed."""
        with ThreadPoolExecutor(self.size) as threads:
            pending: deque[Future[R]] = deque()
            try:
                for item in items:
                    pending.append(threads.submit(self._call, function, item))
                    if len(pending) > self.size + 1:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                threads.shutdown(cancel_futures=True)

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

    def _call[T, R](self, function: Callable[[S, T], R], item: T) -> R:
        if worker := self._take_idle():
            try:
                worker.send((function, item))
                result, failure = worker.recv()
            except _PIPE_ERRORS as error:
                _report(f"was lost ({type(error).__name__})")
            else:
                self._idle.append(worker)
                if not failure:
                    return result
                _report(failure)
        with self.guard:
            return function(self.state, item)

    def _take_idle(self) -> Connection | None:
        if os.getpid() != self._owner:  # A fork would read the answers meant for its parent.
            return None
        with self._lock:
            for worker in [one for one in self._loading if one.poll()]:
                self._loading.remove(worker)
                try:
                    _, failure = worker.recv()
                except _PIPE_ERRORS:
                    failure = "ended while it was loading"
                if failure:
                    _report(failure)
                else:
                    self._idle.append(worker)
            return self._idle.pop() if self._idle else None


def _report(failure: str) -> None:
    log.warning("the main process takes over from a worker process that %s", failure)


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        process.kill()
        process.wait()


def _serve(pipe: Connection) -> None:
    """A worker's life: build the state, then answer each call with (result, failure)."""
    state: Any = None
    try:
        state = pipe.recv()()
    except Exception as error:
        return pipe.send((None, _describe(error)))
    gc.freeze()
    pipe.send((None, ""))
    while True:
        function, item = pipe.recv()
        try:
            pipe.send((function(state, item), ""))
        except Exception as error:
            pipe.send((None, _describe(error)))


def _describe(error: Exception) -> str:
    """The error's type and place. Its message may quote the user's text, which is never logged."""
    return f"raised {type(error).__name__} at\n{''.join(traceback.format_tb(error.__traceback__))}"


if __name__ == "__main__":
    with suppress(EOFError):
        _serve(Connection(sys.stdin.fileno()))
