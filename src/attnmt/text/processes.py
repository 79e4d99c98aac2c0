"""Maps a function over a stream in other processes, none of which outlives a fault."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from multiprocessing import parent_process
from typing import Any

from attnmt.errors import UserError

_function: Callable[[Any], Any]


def map_in_processes[T](
    function: Callable[..., T], items: Iterable[Any], count: int
) -> Iterator[T]:
    """In order. `function` is sent once, and items are read only as they are needed."""
    waiting: deque[Future[T]] = deque()
    try:
        with ProcessPoolExecutor(count, initializer=_start, initargs=(function,)) as pool:
            for item in items:
                waiting.append(pool.submit(_call, item))
                if len(waiting) > count:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)
    except BrokenExecutor:
        raise UserError("a worker process was killed, perhaps for lack of memory") from None


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # End quietly: the parent answers Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _call(item: Any) -> Any:
    return _function(item)
