"""The FastAPI application: the routes, their OpenAPI docs, the error shape and the page."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from attnmt.errors import UserError
from attnmt.serving import schema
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


def create_app(follower: Follower, key: str | None = None) -> FastAPI:
    app = FastAPIOffline(
        title="attnmt",
        summary="Machine translation, with LibreTranslate's API",
        redoc_url=None,
        exception_handlers={HTTPException: _failure, UserError: _failure},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    routes = Routes(follower, key)
    # Requests take this plain route, which skips FastAPI's search for dependencies, half of a
    # request's cost outside the model. The next one, with the same handler, describes it.
    app.add_route("/translate", routes.translate, ["POST"], include_in_schema=False)
    app.post(
        "/translate",
        response_model=schema.Translated,
        responses=_FAILURES,
        openapi_extra=_request_body(schema.TranslateQuestion),
    )(routes.translate)
    app.post("/explain", responses=_FAILURES, openapi_extra=_request_body(schema.ExplainQuestion))(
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


def _request_body(question: type[schema.Question]) -> dict[str, Any]:
    """FastAPI reads a route's body in one format only, so we read it and describe it here."""
    content = {kind: {"schema": question.model_json_schema()} for kind in (JSON, FORM, MULTIPART)}
    return {"requestBody": {"required": True, "content": content}}


async def _failure(request: Request, error: Exception) -> JSONResponse:
    """Every refusal has LibreTranslate's shape."""
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    return JSONResponse({"error": str(error)}, 400)


async def _page() -> FileResponse:
    return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})
