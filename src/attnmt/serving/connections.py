"""The uvicorn server, and what it does about clients that fall silent or leave."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from attnmt.serving import limits


class _Connection(HttpToolsProtocol):
    """Has a deadline whenever the server waits for its client, and not for the model.

    uvicorn's own keep-alive timer starts only after a first reply, and any byte stops it.
    """

    _timer: asyncio.TimerHandle | None = None
    _idle_since = 0.0
    _head_bytes: int | None = None  # None but between a request's first byte and its body.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        if len(self.connections) >= limits.MAX_CONNECTIONS:
            idle = [x for x in self.connections if isinstance(x, _Connection) and x._timer]
            if idle:
                min(idle, key=lambda connection: connection._idle_since)._drop()
        self._start_timer(limits.HEAD_SECONDS)

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > limits.MAX_HEAD_BYTES:
                self.send_400_response(f"The headers exceed {limits.MAX_HEAD_BYTES} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = 0

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        self._stop_timer()
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:  # Or else a pipelined request has just been started.
            self._start_timer(limits.IDLE_SECONDS)

    def pause_writing(self) -> None:
        super().pause_writing()
        self._start_timer(limits.IDLE_SECONDS)  # The client is not reading its reply.

    def resume_writing(self) -> None:
        super().resume_writing()
        if not self.cycle.response_complete:
            self._stop_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        super().connection_lost(exc)

    def _start_timer(self, seconds: float) -> None:
        self._stop_timer()
        self._idle_since = time.monotonic()
        self._timer = self.loop.call_later(seconds, self._drop)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _drop(self) -> None:
        self._stop_timer()
        self.connections.discard(self)
        self.transport.abort()  # `close` would wait for a client that does not read its reply.


@asynccontextmanager
async def while_connected(request: Request) -> AsyncIterator[None]:
    """Cancel the block if the client disconnects. The request's body must have been read."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        scope.reschedule(0)

    try:
        async with asyncio.timeout(None) as scope:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        raise HTTPException(408, "The client has left") from None


def create_server(app: ASGIApp) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            loop="uvloop",
            http=_Connection,
            ws="none",
            access_log=False,  # A query string may hold the user's text and key.
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=limits.MAX_CONNECTIONS,
            timeout_keep_alive=limits.IDLE_SECONDS,
            timeout_graceful_shutdown=30,
        )
    )


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
