"""MLflow's UI on the project's store."""

import os
import socket
import sys
from typing import NoReturn

from attnmt.common.credentials import redact
from attnmt.errors import UserError
from attnmt.tracking.store import Store

HOST = "127.0.0.1"
PORT = 5000


def runs_link(store: Store, port: int = PORT, run_id: str | None = None) -> str:
    """Without `workflowType` the UI opens on its GenAI views, which show no training runs."""
    base = redact(store.uri).rstrip("/") if store.is_server else f"http://{HOST}:{port}"
    page = f"runs/{run_id}" if run_id else "runs"
    return f"{base}/#/experiments/{store.experiment_id()}/{page}?workflowType=machine_learning"


def check_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise UserError(
            f"cannot listen on port {port}; choose another with --port: {error}"
        ) from None


def exec_ui(store: Store, port: int) -> NoReturn:
    """Replace this process, so that signals reach MLflow itself."""
    environment = os.environ | {
        # Not an argument: other users can read those, and the URI may hold a password.
        "MLFLOW_BACKEND_STORE_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    options = ["--host", HOST, "--port", str(port), "--workers", "1", "--no-serve-artifacts"]
    options += ["--uvicorn-opts", "--log-level warning"]
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options], environment)
