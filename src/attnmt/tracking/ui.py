"""Links into MLflow's UI."""

from attnmt.common.credentials import redact
from attnmt.tracking.overview import VIEW
from attnmt.tracking.store import Store

HOST = "127.0.0.1"
PORT = 5000
# Without it the UI opens on its GenAI views, which show no training runs.
_MODE = "workflowType=machine_learning"


def runs_link(store: Store, port: int = PORT, run_id: str | None = None) -> str:
    """The link to a run, or else to all runs in the view that `overview` saves."""
    page = f"runs/{run_id}?" if run_id else f"runs?viewStateShareKey={VIEW}&"
    return f"{_base(store, port)}/#/experiments/{store.experiment_id()}/{page}{_MODE}"


def model_link(store: Store, port: int, name: str) -> str:
    return f"{_base(store, port)}/#/models/{name}?{_MODE}"


def _base(store: Store, port: int) -> str:
    return redact(store.uri).rstrip("/") if store.is_server else f"http://{HOST}:{port}"
