"""A trained model's MLflow run, logged while it trains.

Whatever fails to reach the store here is in the model folder, and the register stage logs it
from there.
"""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.git import git
from attnmt.common.pairs import Directions
from attnmt.common.processes import is_alive
from attnmt.common.section import read_yaml
from attnmt.paths import project_root
from attnmt.tracking.naming import DERIVED, base_name, new_names
from attnmt.tracking.store import STATE, Store, open_store

if TYPE_CHECKING:
    from mlflow.entities import Run

    from attnmt.model.bundle import Bundle

Row = Mapping[str, Any]

HEARTBEAT_SECONDS = 60
SILENCE_SECONDS = 15 * 60


def current_study() -> str | None:
    return os.environ.get("ATTNMT_STUDY") or None


def current_experiment() -> str | None:
    """The name of the DVC experiment that this stage is part of, if it is."""
    return os.environ.get("DVC_EXP_NAME") or None


def unregistered_marker(weights_id: str) -> Path:
    """A file that exists from training until registering, to tell a new model from a restored."""
    return project_root() / STATE / "trained" / weights_id


def training_lock(training_key: str) -> FileLock:
    """Held while training, since two experiments that train alike share their checkpoints."""
    return FileLock(project_root() / STATE / f"train-{training_key[:16]}.lock")


def git_tags() -> dict[str, str]:
    """The commit, and whether code or params differ from it. Empty before the first commit."""
    if not (commit := git(Path(), "rev-parse", "--verify", "--quiet", "HEAD", check=False)):
        return {}
    files = map(str, ("src", paths.SCRIPTS, paths.PIPELINE, paths.PARAMS, paths.RECORD))
    changes = git(Path(), "status", "--porcelain", "--", *files, check=False)
    return {"mlflow.source.git.commit": commit, "mlflow.source.git.dirty": str(bool(changes))}


def flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def find_runs(store: Store, tag: str, value: str, deleted: bool = False) -> list[Run]:
    """The runs with this tag, newest first, in the current study or outside all studies."""
    from mlflow.entities import ViewType

    view = ViewType.ALL if deleted else ViewType.ACTIVE_ONLY
    runs = store.client.search_runs([store.experiment_id()], f"tags.`{tag}` = '{value}'", view)
    return [run for run in runs if run.data.tags.get("study") == current_study()]


def rename_runs(store: Store) -> list[Run]:
    """Bring the names of the newest thousand runs up to date, and return those runs."""
    runs = store.client.search_runs([store.experiment_id()], max_results=1000)
    for run_id, name in new_names(runs).items():
        store.client.update_run(run_id, name=name)
    return list(runs)


def study_run(store: Store, study: str) -> str:
    """The run that a study's runs are nested under."""
    experiment = store.experiment_id()
    with store.lock("study"):
        for run in store.client.search_runs([experiment], "tags.study_of LIKE '%'"):
            if run.data.tags["study_of"] == study:
                return run.info.run_id
        run = store.client.create_run(
            experiment, tags={"study_of": study}, run_name=f"study: {study}"
        )
        store.client.set_terminated(run.info.run_id)
        return run.info.run_id


def open_run(store: Store, training_key: str, params: Row, directions: Directions) -> Run:
    """The run of this training if it broke off earlier, or else a new one."""
    for run in find_runs(store, "training_key", training_key):
        if {"weights_id", "model_id"}.isdisjoint(run.data.tags):
            return run
    tags = {"training_key": training_key, "mlflow.source.name": "dvc.yaml", **git_tags()}
    if study := current_study():
        tags |= {"study": study, "mlflow.parentRunId": study_run(store, study)}
    name = base_name(training_key, dict(flatten(params)), directions)
    return store.client.create_run(store.experiment_id(), tags=tags, run_name=name)


def log_params(store: Store, run: Run, params: Row, asked: Row) -> None:
    """Log the params that the run lacks: MLflow lets none change.

    Where params.yaml (`asked`) left a value for attnmt to choose, the param stays as it was asked
    and the choice is a `derived.` tag. So one changed setting is one changed param.
    """
    from mlflow.entities import Param, RunTag

    asked, new, derived = dict(flatten(asked)), [], []
    for key, used in flatten(params):
        wanted = asked.get(key, used)
        if wanted != used and wanted in (None, "auto"):
            derived.append(RunTag(DERIVED + key, redact(str(used))))
        elif used is not None:  # The None of `train.epochs` says that it was turned into steps.
            wanted = used
        if key not in run.data.params:
            new.append(Param(key, redact(str(wanted))))
    if new:
        store.client.log_batch(run.info.run_id, params=new, tags=derived)


def asked_params() -> Row:
    return read_yaml(paths.PARAMS) if paths.PARAMS.exists() else {}


def log_history(store: Store, run_id: str, rows: Sequence[Row]) -> None:
    """Log the rows that the run lacks, so that steps replayed after a resume appear once."""
    from mlflow.entities import Metric

    logged = {metric.step for metric in store.client.get_metric_history(run_id, "train_loss")}
    now = int(time.time() * 1000)
    metrics = [
        Metric(key, float(value), now, int(row["step"]))
        for row in rows
        # MLflow's comparison of runs plots the metric that was logged first.
        for key, value in sorted(row.items(), key=lambda item: item[0] != "dev_bleu")
        if int(row["step"]) not in logged and key != "step" and value is not None
    ]
    store.client.log_batch(run_id, metrics=metrics)


def close_abandoned_runs(store: Store) -> None:
    """Mark as KILLED every run whose process is gone, or has long been silent."""
    if store.is_read_only:
        return
    for run in store.client.search_runs([store.experiment_id()], "attributes.status = 'RUNNING'"):
        tags = run.data.tags
        if "training_key" not in tags and "study_of" not in tags:
            continue
        heard = float(tags.get("heartbeat", run.info.start_time / 1000))
        host, _, pid = tags.get("process", "").rpartition(":")
        gone = host == socket.gethostname() and not is_alive(int(pid))
        if gone or time.time() - heard > SILENCE_SECONDS:
            store.client.set_terminated(run.info.run_id, "KILLED", int(heard * 1000))


class LiveRun(threading.Thread):
    """Copies training's progress to the store from a thread, so that training never waits."""

    def __init__(self, training_key: str, params: Row, directions: Directions) -> None:
        super().__init__(daemon=True)
        self._training_key, self._params, self._directions = training_key, params, directions
        self._rows: list[Row] = []
        self._status = "RUNNING"
        self._run_id = self._weights_id = ""
        self._warned = False
        self._news = threading.Event()

    def log(self, row: Row) -> None:
        self._rows.append(dict(row))
        self._news.set()

    def finish(self, bundle: Bundle) -> None:
        self._rows, self._weights_id = list(bundle.history()), bundle.weights_id
        note = unregistered_marker(bundle.weights_id)
        try:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch()
        except OSError as error:
            self._warn(error)

    def close(self, status: str) -> None:
        self._status = status
        self._news.set()
        self.join(timeout=20 if status == "FINISHED" and not self._warned else 5)
        if self.is_alive():
            self._warn("the MLflow store is slow to answer")

    def run(self) -> None:
        while True:
            self._news.clear()
            status = self._status
            try:
                with open_store(create=True) as store:
                    self._send(store, status)
            except Exception as error:  # Whatever goes wrong with the copy, training goes on.
                self._run_id = ""
                self._warn(error)
            if status != "RUNNING":
                return
            self._news.wait(HEARTBEAT_SECONDS)

    def _send(self, store: Store, status: str) -> None:
        client = store.client
        if not self._run_id:
            close_abandoned_runs(store)
            run = open_run(store, self._training_key, self._params, self._directions)
            self._run_id = run.info.run_id
            client.set_tag(self._run_id, "process", f"{socket.gethostname()}:{os.getpid()}")
            log_params(store, run, self._params, asked_params())
            rename_runs(store)
        client.set_tag(self._run_id, "heartbeat", int(time.time()))
        log_history(store, self._run_id, list(self._rows))
        if status == "RUNNING":
            client.update_run(self._run_id, status)
            return
        client.set_terminated(self._run_id, status)
        if not self._weights_id:
            return
        found = find_runs(store, "weights_id", self._weights_id, deleted=True)
        holders = [run.info.run_id for run in found]
        if not holders:
            client.set_tag(self._run_id, "weights_id", self._weights_id)
        elif self._run_id not in holders:  # Two jobs that train alike at once share a run.
            client.delete_run(self._run_id)  # Trained again, to the same weights: it has a run.

    def _warn(self, cause: object) -> None:
        if not self._warned:
            self._warned = True
            print(
                f"attnmt: {redact(str(cause))}. Training does not need it: "
                "the register stage completes the run once the store is back.",
                file=sys.stderr,
            )


@contextmanager
def live_run(training_key: str, params: Row, directions: Directions) -> Iterator[LiveRun]:
    """Track the training in this block. The same `training_key` reopens a run that broke off."""
    run = LiveRun(training_key, params, directions)
    run.start()
    try:
        yield run
    except BaseException as error:
        run.close("FAILED" if isinstance(error, Exception) else "KILLED")
        raise
    run.close("FINISHED")
