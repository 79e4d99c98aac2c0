"""The FastAPI application: its routes, its OpenAPI docs and its page."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from attnmt.errors import UserError
from attnmt.serving import schema
from attnmt.serving.access import KEY_VARIABLE
from attnmt.serving.body import FORM, JSON, MULTIPART
from attnmt.serving.routes import Routes
from attnmt.serving.service import Service

PAGE = Path(__file__).with_name("page")
PAGE_POLICY = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"

_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": schema.Failure, "description": meaning}
    for status, meaning in {
        400: "Invalid request, unsupported languages, or too much text",
        403: "The API key is missing or wrong",
        413: "The body is too large",
        503: "The server is busy: see Retry-After",
    }.items()
}


class _DirectRoute(APIRoute):
    """Skips FastAPI's search for dependencies, which is half a request's cost outside the model."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def create_app(service: Service, key: str | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="attnmt",
        summary="Machine translation, with LibreTranslate's API",
        redoc_url=None,
        exception_handlers={HTTPException: _failure, UserError: _failure},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    routes = Routes(service, key)
    # Only for the docs, where it gives the Authorize button. The routes check the key.
    bearer = Security(HTTPBearer(scheme_name="API key", description=f"The server's {KEY_VARIABLE}"))
    for endpoint, asked, reply in (
        (routes.translate, schema.TranslateRequest, schema.Translated),
        (routes.translate_file, schema.FileRequest, schema.TranslatedFile),
        (routes.detect, schema.TextsRequest, list[schema.Detected]),
        (routes.sentences, schema.SentencesRequest, schema.Sentences),
        (routes.explain, schema.ExplainRequest, schema.Explained),
    ):
        app.router.add_api_route(
            f"/{endpoint.__name__}",
            endpoint,
            methods=["POST"],
            response_model=reply,
            responses=_FAILURES,
            dependencies=[bearer],
            openapi_extra=_request_body(asked),
            route_class_override=_DirectRoute,
        )
    app.get("/download_file/{token}/{name}", response_class=Response)(routes.download_file)
    app.get("/frontend/settings")(routes.settings)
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
    kinds = [MULTIPART] if asked is schema.FileRequest else [JSON, FORM, MULTIPART]
    content = {kind: {"schema": asked.model_json_schema()} for kind in kinds}
    return {"requestBody": {"required": True, "content": content}}


async def _failure(request: Request, error: Exception) -> JSONResponse:
    """Every refusal has LibreTranslate's shape."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)


async def _page() -> FileResponse:
    return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})


def log_to_stderr() -> None:
    """Show what the server and its translator have to say, with the time."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log = logging.getLogger("attnmt")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
