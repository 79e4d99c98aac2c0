"""Translate together whatever requests arrived while the model was busy.

This is dynamic batching with no delay: a lone request starts at once, and batches grow with load.
"""

import asyncio
import logging
import traceback
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from starlette.exceptions import HTTPException

from attnmt.errors import UserError
from attnmt.inference.folder_translator import Format
from attnmt.inference.results import Translation
from attnmt.serving import limits
from attnmt.translator import Translator

log = logging.getLogger(__name__)

# One batch at a time is fastest, since two fight over the GIL and are each half as large. But once
# a batch has run for this long, another may start beside it, for short requests to pass it.
OVERTAKE_SECONDS = 0.05
MAX_RUNNING = 2

Results = list[list[Translation]]


class Search(NamedTuple):
    """Requests share a batch only if they agree on all of this."""

    translator: Translator
    to: str
    nbest: int = 1
    attention: bool = False
    format: Format = "text"


class Queued(NamedTuple):
    search: Search
    texts: list[str]
    characters: int
    reply: asyncio.Future[Results]


class Batcher:
    """Queues requests in the event loop, and translates them in batches in other threads."""

    def __init__(self) -> None:
        self._queue: deque[Queued] = deque()
        self._characters = 0
        self._draining: asyncio.Task[None] | None = None
        self._running: set[asyncio.Task[None]] = set()
        self._threads = ThreadPoolExecutor(MAX_RUNNING, thread_name_prefix="translate")

    async def translate(self, search: Search, texts: list[str]) -> Results:
        characters = sum(map(len, texts))
        if (
            len(self._queue) >= limits.MAX_QUEUED_REQUESTS
            or self._characters + characters > limits.MAX_QUEUED_CHARACTERS
        ):
            raise HTTPException(503, "The queue is full: try again", {"Retry-After": "1"})
        job = Queued(search, texts, characters, asyncio.get_running_loop().create_future())
        self._queue.append(job)
        self._characters += characters
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await job.reply

    async def _drain(self) -> None:
        while self._queue:
            self._running = {task for task in self._running if not task.done()}
            if len(self._running) == MAX_RUNNING:
                await asyncio.wait(self._running, return_when=asyncio.FIRST_COMPLETED)
                continue
            task = asyncio.create_task(self._answer_all(self._take()))
            self._running.add(task)
            await asyncio.wait([task], timeout=OVERTAKE_SECONDS)

    async def _answer_all(self, batches: list[list[Queued]]) -> None:
        for jobs in batches:
            await self._answer(jobs)

    async def _answer(self, jobs: list[Queued]) -> None:
        outcomes = await asyncio.get_running_loop().run_in_executor(self._threads, _translate, jobs)
        for job, outcome in zip(jobs, outcomes, strict=True):
            if job.reply.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.reply.set_exception(outcome)
            else:
                job.reply.set_result(outcome)

    def _take(self) -> list[list[Queued]]:
        """The oldest jobs, in batches: at most as much text as one request may bring."""
        batches: dict[Search, list[Queued]] = {}
        taken = 0
        while self._queue and (
            not batches or taken + self._queue[0].characters <= limits.MAX_CHARACTERS
        ):
            job = self._queue.popleft()
            taken += job.characters
            batches.setdefault(job.search, []).append(job)
        self._characters -= taken
        return list(batches.values())


def _translate(jobs: list[Queued]) -> list[Results | Exception]:
    """Each job's results, or its error. One job's fault never fails its neighbours."""
    translator, to, nbest, attention, format = jobs[0].search
    texts = [text for job in jobs for text in job.texts]
    try:
        results = iter(
            translator.details(texts, to=to, nbest=nbest, attention=attention, format=format)
        )
    except Exception as error:
        if len(jobs) > 1:
            return [outcome for job in jobs for outcome in _translate([job])]
        if isinstance(error, UserError):
            return [error]
        # An exception's message may quote the user's text, so only its place is logged.
        place = "".join(traceback.format_tb(error.__traceback__))
        log.error("translation failed with %s at\n%s", type(error).__name__, place)
        return [HTTPException(500, f"Cannot translate text: {type(error).__name__}")]
    return [list(islice(results, len(job.texts))) for job in jobs]
