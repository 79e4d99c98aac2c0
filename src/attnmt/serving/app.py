"""The FastAPI application, with its OpenAPI docs and page, and the uvicorn server that runs it."""

import logging
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from attnmt.errors import UserError
from attnmt.serving import limits, schema
from attnmt.serving.body import FORM, JSON, MULTIPART
from attnmt.serving.follower import Follower
from attnmt.serving.routes import Routes

PAGE = Path(__file__).with_name("page")
PAGE_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"

_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": schema.Failure, "description": meaning}
    for status, meaning in {
        400: "Invalid request, unsupported languages, or too much text",
        403: "The API key is missing or wrong",
        413: "The body is too large",
        503: "The queue is full",
    }.items()
}


class _DirectRoute(APIRoute):
    """Skips FastAPI's search for dependencies, which is half a request's cost outside the model."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def create_app(follower: Follower, key: str | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="attnmt",
        summary="Machine translation, with LibreTranslate's API",
        redoc_url=None,
        exception_handlers={HTTPException: _failure, UserError: _failure},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    routes = Routes(follower, key)
    app.router.add_api_route(
        "/translate",
        routes.translate,
        methods=["POST"],
        response_model=schema.Translated,
        responses=_FAILURES,
        openapi_extra=_request_body(schema.TranslateRequest),
        route_class_override=_DirectRoute,
    )
    app.post("/explain", responses=_FAILURES, openapi_extra=_request_body(schema.ExplainRequest))(
        routes.explain
    )
    app.get("/languages")(routes.languages)
    app.get("/health")(routes.health)
    app.get("/", include_in_schema=False)(_page)
    app.mount("/page", StaticFiles(directory=PAGE))
    if key:
        # Other sites' pages may call a server that has a key, as they cannot use it without.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=["*"],
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["X-Model"],
        )
    return app


def _request_body(asked: type[schema.BaseRequest]) -> dict[str, Any]:
    """FastAPI reads a route's body in one format only, so we read it and describe it here."""
    content = {kind: {"schema": asked.model_json_schema()} for kind in (JSON, FORM, MULTIPART)}
    return {"requestBody": {"required": True, "content": content}}


async def _failure(request: Request, error: Exception) -> JSONResponse:
    """Every refusal has LibreTranslate's shape."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)


async def _page() -> FileResponse:
    return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})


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
