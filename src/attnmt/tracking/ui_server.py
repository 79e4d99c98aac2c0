"""MLflow's own server, on the project's store and on loopback, with two additions.

Its page opens on training runs, not on the GenAI views, and without the chat panel that would hide
a quarter of it. And a change made in the page, such as a moved alias, reaches the overview and the
database's backup at once.
"""

import logging
import os
import socket
import warnings
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from attnmt.errors import UserError
from attnmt.paths import project_root
from attnmt.tracking.overview import refresh_overview
from attnmt.tracking.store import ARTIFACTS, Store, is_remote, open_store
from attnmt.tracking.ui import HOST

# The page keeps these in the browser. What the user has chosen is left alone.
_PREFERENCES = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""
# On the page that compares runs, the previews leave the list of files no width at all.
_STYLE = """<style>
.CompareRunView div:has(> ul [data-testid=artifact-tree-node]) {
  flex: none;
  & + div { flex: 1; & > div > div { flex: 1 1 0 !important; min-width: 300px !important } }
}
</style>"""
_CHANGES = ("/registered-models/alias", "/model-versions/create", "/model-versions/delete")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise UserError(
            f"cannot listen on port {port}; choose another with --port: {error}"
        ) from None


def serve(store: Store, listener: socket.socket) -> None:
    """Serve until a signal stops it."""
    warnings.filterwarnings("ignore", "starlette.middleware.wsgi is deprecated")
    logging.getLogger("mlflow.server.handlers").addFilter(_is_a_real_error)
    from mlflow.server import constants

    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = store.uri
    if store.registry_uri and not is_remote(store.registry_uri):
        os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = store.registry_uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = (project_root() / ARTIFACTS).as_uri()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    from mlflow.server import app as flask_app
    from mlflow.server.fastapi_app import create_fastapi_app

    page = Path(str(flask_app.static_folder), "index.html").read_text(encoding="utf-8")
    page = page.replace("<head>", f"<head>{_PREFERENCES}{_STYLE}", 1)
    app = create_fastapi_app()
    app.router.routes.insert(0, Route("/", lambda request: HTMLResponse(page)))

    @app.middleware("http")
    async def follow(
        request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await answer(request)
        if request.method != "GET" and response.status_code == 200:
            changed = request.url.path.endswith(_CHANGES)
            await run_in_threadpool(_refresh if changed else store.back_up)
        return response

    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def _is_a_real_error(record: logging.LogRecord) -> bool:
    """A log filter: the page asks for a cloud link to each file before it asks for the file."""
    return "Presigned download is not supported" not in record.getMessage()


def _refresh() -> None:
    with open_store() as store:
        refresh_overview(store)
