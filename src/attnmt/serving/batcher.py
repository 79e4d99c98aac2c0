"""Queues the work of requests by size, and runs together whatever arrived meanwhile.

This is dynamic batching with no delay: a lone request starts at once, and batches grow with load.
Each class of size has its own queue and thread, so a short request never waits for a long one, and
no stream of short ones can starve a long one.
"""

import asyncio
import logging
import traceback
from bisect import bisect_left
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any

from starlette.exceptions import HTTPException

from attnmt.errors import UserError
from attnmt.serving import limits

log = logging.getLogger(__name__)

# The most characters of a request in each queue. A batch holds at most ten such requests' worth.
SIZE_CLASSES = (1_000, 10_000, limits.MAX_CHARACTERS)

# Gives one result for each text. Requests share a batch only if their functions are equal.
type Function[T] = Callable[[list[str]], list[T]]


class Busy(HTTPException):
    """A refusal that the client may retry."""

    def __init__(self, reason: str, seconds: int = 1) -> None:
        super().__init__(503, f"{reason}: try again", {"Retry-After": str(seconds)})


@dataclass(eq=False, slots=True)
class _Job:
    function: Function[Any]
    texts: list[str]
    characters: int
    reply: asyncio.Future[list[Any]]


class Batcher:
    """Is called in the event loop, and does the work in other threads."""

    def __init__(self) -> None:
        self._queues = [_Queue(min(10 * size, limits.MAX_CHARACTERS)) for size in SIZE_CLASSES]

    async def run[T](self, function: Function[T], texts: list[str]) -> list[T]:
        """`function(texts)`. If the caller is cancelled before its turn, the work is dropped."""
        characters = sum(map(len, texts))
        queue = self._queues[bisect_left(SIZE_CLASSES[:-1], characters + len(texts))]
        job = _Job(function, texts, characters, asyncio.get_running_loop().create_future())
        queue.add(job)
        try:
            return await job.reply
        finally:
            queue.discard(job)


class _Queue:
    """First in, first out, one batch at a time: two would fight over the GIL at half the size."""

    def __init__(self, batch_characters: int) -> None:
        self._batch_characters = batch_characters
        self._jobs: dict[_Job, None] = {}  # An ordered set.
        self._characters = 0
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="translate")

    def add(self, job: _Job) -> None:
        if (
            len(self._jobs) >= limits.MAX_QUEUED_REQUESTS
            or self._characters + job.characters > limits.MAX_QUEUED_CHARACTERS
        ):
            raise Busy("The queue is full")
        self._jobs[job] = None
        self._characters += job.characters
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())

    def discard(self, job: _Job) -> None:
        if job in self._jobs:
            del self._jobs[job]
            self._characters -= job.characters

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._jobs:
            jobs = self._take()
            outcomes = await loop.run_in_executor(self._thread, _run_batch, jobs)
            for job, outcome in zip(jobs, outcomes, strict=True):
                if job.reply.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    job.reply.set_exception(outcome)
                else:
                    job.reply.set_result(outcome)

    def _take(self) -> list[_Job]:
        """The oldest job, and the later ones with the same function that fit into its batch."""
        oldest, *later = self._jobs
        batch, room = [oldest], self._batch_characters - oldest.characters
        for job in later:
            if job.characters <= room and job.function == oldest.function:
                batch.append(job)
                room -= job.characters
        for job in batch:
            self.discard(job)
        return batch


def _run_batch(jobs: list[_Job]) -> list[list[Any] | Exception]:
    """Each job's results, or its error. One job's fault never fails its neighbours."""
    try:
        results = iter(jobs[0].function([text for job in jobs for text in job.texts]))
    except Exception as error:
        if len(jobs) > 1:
            return [outcome for job in jobs for outcome in _run_batch([job])]
        return [for_the_client(error)]
    return [list(islice(results, len(job.texts))) for job in jobs]


def for_the_client(error: Exception) -> Exception:
    """A refusal as it is, and any other error as status 500, once it has been logged."""
    if isinstance(error, UserError | HTTPException):
        return error
    # An exception's message may quote the user's text, so only its place is logged.
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("translation failed with %s at\n%s", type(error).__name__, place)
    return HTTPException(500, f"Cannot translate text: {type(error).__name__}")
