"""Run the application under uvicorn."""

import logging
import socket

import uvicorn
from fastapi import FastAPI

from attnmt.serving import limits


def create_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            app,
            loop="uvloop",
            http="httptools",
            ws="none",
            access_log=False,  # A query string may hold the user's text and key.
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=limits.MAX_CONNECTIONS,
            timeout_keep_alive=75,  # Longer than proxies keep an idle connection, by default.
            timeout_graceful_shutdown=30,
        )
    )


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def log_to_stderr() -> None:
    """Show what the server and its translator have to say, with the time."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("attnmt")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
