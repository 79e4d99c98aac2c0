"""Links into MLflow's UI."""

from attnmt.common.credentials import redact
from attnmt.tracking.overview import VIEW
from attnmt.tracking.store import Store, is_http, is_remote

HOST = "127.0.0.1"
PORT = 5000
# Without it the UI opens on its GenAI views, which show no training runs.
_MODE = "workflowType=machine_learning"


def runs_link(store: Store, port: int = PORT, run_id: str | None = None) -> str:
    """The link to a run, or else to all runs in the view that `overview` saves."""
    if not _has_links(store.uri):
        what = f"run {run_id}" if run_id else f"the experiment {store.experiment}"
        return f"{what} in the UI of {redact(store.uri)}"
    page = f"runs/{run_id}?" if run_id else f"runs?viewStateShareKey={VIEW}&"
    return f"{_base(store.uri, port)}/#/experiments/{store.experiment_id()}/{page}{_MODE}"


def model_link(store: Store, port: int, name: str) -> str:
    uri = store.registry_uri or store.uri
    if not _has_links(uri):
        return f"{name} in the UI of {redact(uri)}"
    return f"{_base(uri, port)}/#/models/{name}?{_MODE}"


def _has_links(uri: str) -> bool:
    """A hosted service's URI does not tell where its UI is."""
    return is_http(uri) or not is_remote(uri)


def _base(uri: str, port: int) -> str:
    return redact(uri).rstrip("/") if is_http(uri) else f"http://{HOST}:{port}"
