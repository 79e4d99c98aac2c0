"""Translates uploaded documents: each is parsed in a thread, and its texts join the queues."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import PureWindowsPath
from typing import NamedTuple

import regex

from attnmt.common.pairs import Direction
from attnmt.corpus.identify import sample
from attnmt.documents import translate_document
from attnmt.documents.files import output_suffix
from attnmt.errors import UserError
from attnmt.inference.parts import Format
from attnmt.serving import limits
from attnmt.serving.batcher import Busy, for_the_client
from attnmt.serving.catalogue import Route
from attnmt.serving.schema import AUTO, Detected, File, FileRequest
from attnmt.serving.service import Service

type Translate = Callable[[list[str], Format], Coroutine[None, None, list[str]]]

_LONGEST_NAME = 100


class TranslatedUpload(NamedTuple):
    """`doubts` counts the file's texts that have each doubt."""

    file: File
    route: Route
    detected: Detected | None
    doubts: Counter[str]


class Uploads:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._threads = ThreadPoolExecutor(limits.MAX_FILES_UNDER_WAY, "document")
        self._under_way = 0

    async def translate(self, asked: FileRequest) -> TranslatedUpload:
        """The translation of `notes.md` into English is called `notes.en.md`."""
        if self._under_way >= limits.MAX_FILES_UNDER_WAY:
            raise Busy(f"{self._under_way} files are being translated", 5)
        self._under_way += 1
        try:
            return await self._translate(asked)
        finally:
            self._under_way -= 1

    async def _translate(self, asked: FileRequest) -> TranslatedUpload:
        # The name goes into a URL and a header, and a client may save a file under it.
        name = regex.sub(r"[^\w .,()+-]", "_", PureWindowsPath(asked.file.name).name)
        file = File(name[-_LONGEST_NAME:], asked.file.data)
        text, format = await self._sample(file, asked) if asked.source == AUTO else ("", "text")
        route, detected = await self._service.one_route(text, asked.source, asked.target, format)
        doubts, characters = Counter[str](), 0

        async def translate(texts: list[str], format: Format) -> list[str]:
            nonlocal characters
            characters += sum(map(len, texts))
            if characters > limits.MAX_FILE_CHARACTERS:
                raise UserError(
                    f"{file.name} has over {limits.MAX_FILE_CHARACTERS} characters to translate: "
                    "split it, or use `attnmt translate`"
                )
            translations = []
            for some in _within_a_requests_limits(texts):
                found = await self._service.translate(some, [route] * len(some), format=format)
                translations += [best.text for (best,) in found]
                doubts.update(doubt for (best,) in found for doubt in best.doubts)
            return translations

        data = await self._rewrite(file, asked.encoding, [(route.source, route.target)], translate)
        path = PureWindowsPath(file.name)
        translated = File(f"{path.stem}.{route.target}{output_suffix(path.suffix)}", data)
        return TranslatedUpload(translated, route, detected, doubts)

    async def _sample(self, file: File, asked: FileRequest) -> tuple[str, Format]:
        """Some of the file's prose, to detect its language by."""
        catalogue, found = self._service.catalogue, []
        if not (routes := catalogue.routes_into(asked.target)):
            raise catalogue.unsupported(AUTO, asked.target)

        async def keep(texts: list[str], format: Format) -> list[str]:
            found.append(("\n\n".join(sample(texts))[: limits.MAX_CHARACTERS], format))
            return texts

        await self._rewrite(file, asked.encoding, [(x.source, x.target) for x in routes], keep)
        return max(found, key=lambda each: len(each[0]), default=("", "text"))

    async def _rewrite(
        self, file: File, encoding: str, directions: list[Direction], translate: Translate
    ) -> bytes:
        """Run `translate_document` in a thread, and `translate` for it in the event loop."""
        loop, is_over = asyncio.get_running_loop(), threading.Event()
        calls: list[Future[list[str]]] = []

        def from_thread(texts: list[str], format: Format) -> list[str]:
            calls.append(asyncio.run_coroutine_threadsafe(translate(texts, format), loop))
            if is_over.is_set():
                calls[-1].cancel()
            return calls[-1].result()

        work = partial(translate_document, file.data, file.name, from_thread, directions, encoding)
        try:
            return await loop.run_in_executor(self._threads, work)
        except UserError as error:
            raise UserError(str(error).replace("--encoding", "the encoding parameter")) from None
        except Exception as error:
            raise for_the_client(error) from None
        finally:
            # If the client has left, this drops the queued texts and ends the thread.
            is_over.set()
            for call in calls:
                call.cancel()


def _within_a_requests_limits(texts: list[str]) -> Iterator[list[str]]:
    """Cut a list into runs, between which other requests get their turn."""
    start = size = 0
    for end, text in enumerate(texts):
        size += len(text)
        if end > start and (size > limits.MAX_CHARACTERS or end - start == limits.MAX_TEXTS):
            yield texts[start:end]
            start, size = end, len(text)
    yield texts[start:]
