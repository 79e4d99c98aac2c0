"""Registering again the versions whose files are in mlruns/, but which the database does not know.

That is the case when the database is lost together with its backup, or replaced by an older one.
A version's files hold its model, card, params and scores, but not its aliases or decisions.
"""

import json
import os
import re
import sqlite3
import sys
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from attnmt import paths
from attnmt.common.section import parse_yaml, read_yaml
from attnmt.errors import UserError
from attnmt.model.bundle import DECODING, Bundle
from attnmt.tracking import runs
from attnmt.tracking.card import CARD, headline
from attnmt.tracking.config import RegisterConfig
from attnmt.tracking.lineage import ARCHIVE
from attnmt.tracking.naming import base_name
from attnmt.tracking.results import log_datasets, log_scores
from attnmt.tracking.store import ARTIFACTS, DATABASE, EXPERIMENT, Store, open_store
from attnmt.tracking.versions import (
    FOLDER_PREFIX,
    HISTORY,
    MADE_BY,
    MAX_DESCRIPTION,
    MODEL_FOLDER,
    UNKNOWN,
    score_tags,
)

# The status of a run until all of it is recovered.
_UNFINISHED = "SCHEDULED"
_DAMAGED = (UserError, OSError, KeyError, ValueError, EOFError, tarfile.TarError)


@contextmanager
def open_registry(create: bool = False) -> Iterator[Store]:
    """Open the store as `open_store` does, with every version that mlruns/ holds."""
    is_default = not os.environ.get("MLFLOW_TRACKING_URI")
    with open_store(
        create or (is_default and any(_version_folders(paths.project_root())))
    ) as store:
        if store.database and store.database.name == DATABASE and not store.is_read_only:
            with store.lock("recovery"):
                _recover(store, store.database)
        yield store


def _version_folders(home: Path) -> list[Path]:
    """The folders of whole versions: the card is written last."""
    pattern = f"{ARTIFACTS}/{EXPERIMENT}/*/artifacts/{FOLDER_PREFIX}*/{CARD}"
    return [card.parent for card in home.glob(pattern)]


def _recover(store: Store, database: Path) -> None:
    with closing(sqlite3.connect(database, timeout=20)) as connection:
        rows = connection.execute("SELECT run_uuid FROM runs WHERE status != ?", [_UNFINISHED])
        known = {run_id for (run_id,) in rows}
    found = []
    for folder in _version_folders(database.parent):
        if folder.parents[1].name not in known:
            try:
                found.append(_LostVersion(folder))
            except _DAMAGED as error:
                _say_once(f"attnmt: cannot recover the version in {folder}: {error}")
    found.sort(key=lambda version: version.time)

    for version in found:
        _insert_run(store, database, version)
        _log_run(store, version)
    for name in sorted({version.name for version in found}):
        _register(store, name, [version for version in found if version.name == name])
    for version in found:
        store.client.set_terminated(version.run_id, end_time=version.time)


@cache
def _say_once(message: str) -> None:
    """A server opens the registry every few seconds."""
    print(message, file=sys.stderr)


class _LostVersion:
    """What a version's folder says of it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.run_id = folder, folder.parents[1].name
        self.bundle = Bundle.open(folder / MODEL_FOLDER)
        self.decoding = (self.bundle.folder / DECODING).read_text(encoding="utf-8")
        self.card = (folder / CARD).read_text(encoding="utf-8")
        made = datetime.fromisoformat(read_yaml(folder / "MLmodel")["utc_time_created"])
        self.time = int(made.replace(tzinfo=UTC).timestamp() * 1000)
        with tarfile.open(folder / ARCHIVE) as archive:

            def read(path: Path) -> dict[str, Any]:
                file = archive.extractfile(path.as_posix())
                return parse_yaml(file.read() if file else b"", str(path))

            self.params = read(paths.PARAMS)
            self.scores = read(paths.REPORTS / "scores.json")
            self.training = read(paths.REPORTS / "train.json")
        config = RegisterConfig(name=self.params.get("register", {}).get("name"))
        self.name = config.model_name(self.bundle.directions)

    def tags(self) -> dict[str, str]:
        tags = {"model_id": self.bundle.id, "origin": "restored", **score_tags(self.scores)}
        for key, reason in re.findall(r"^\*\*(Broken|Toy):\*\* `(.*)`$", self.card, re.MULTILINE):
            tags[key.lower()] = reason
        if commit := re.search(r"^- Git commit: `(\w+)`(.*)", self.card, re.MULTILINE):
            tags |= {"git.commit": commit[1], "git.dirty": str(bool(commit[2]))}
        return tags

    def description(self) -> str:
        line = headline(self.bundle.directions, self.scores, json.loads(self.decoding))
        card = f"{line}\n\n{self.card}" if self.card.startswith("#") else self.card
        return card[:MAX_DESCRIPTION]


def _insert_run(store: Store, database: Path, version: _LostVersion) -> None:
    """Add the run under its old id, which its folder is named by. MLflow has no API for that."""
    row = {
        "run_uuid": version.run_id,
        "experiment_id": store.experiment_id(),
        "artifact_uri": version.folder.parent.as_uri(),
        "start_time": version.time,
        "status": _UNFINISHED,
        "lifecycle_stage": "active",
        "source_type": "UNKNOWN",
        "user_id": "unknown",
    }
    values = ", ".join(f":{column}" for column in row)
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        connection.execute(f"INSERT OR IGNORE INTO runs ({', '.join(row)}) VALUES ({values})", row)


def _log_run(store: Store, version: _LostVersion) -> None:
    """Log the run. Of versions that shared one, the last has its scores, as it has its reports."""
    bundle, run_id, client = version.bundle, version.run_id, store.client
    sections = {name: version.params.get(name, {}) for name in ("corpus", "clean")}
    sections["decode"] = json.loads(version.decoding)
    runs.log_params(store, client.get_run(run_id), sections | bundle.params, version.params)
    runs.log_history(store, run_id, bundle.history())
    log_datasets(store, run_id, bundle.data)
    log_scores(store, run_id, bundle, version.scores, version.training)
    name = base_name(bundle.training_key, dict(runs.flatten(bundle.params)), bundle.directions)
    client.update_run(run_id, name=name)
    for key, value in {
        "training_key": bundle.training_key,
        "weights_id": bundle.weights_id,
        "model_id": bundle.id,
        "decode": version.decoding,
        "system": version.folder.name.removeprefix(FOLDER_PREFIX),
    }.items():
        client.set_tag(run_id, key, value)


def _register(store: Store, name: str, versions: list[_LostVersion]) -> None:
    """Register the versions, oldest first, and give them the aliases that are on record."""
    client = store.client
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name, tags=MADE_BY)
    numbers = {e.source: str(e.version) for e in client.search_model_versions(f"name = '{name}'")}
    for version in versions:
        if (source := version.folder.as_uri()) not in numbers:
            tags = version.tags() | {"decode": version.decoding}
            entry = client.create_model_version(
                name, source, version.run_id, tags, description=version.description()
            )
            numbers[source] = str(entry.version)

    for alias, number, run_id in _last_registered(store, name):
        is_same = any((numbers[v.folder.as_uri()], v.run_id) == (number, run_id) for v in versions)
        # Where there are other versions, a rollback may have moved @champion since.
        if is_same and (alias != "champion" or len(numbers) == 1):
            client.set_registered_model_alias(name, alias, number)
            if alias == "champion":
                client.set_registered_model_tag(name, HISTORY, f"version {number}")
    message = f"attnmt: recovered {len(versions)} version(s) of {name} from {ARTIFACTS}/."
    if "champion" not in client.get_registered_model(name).aliases:
        client.set_registered_model_tag(name, HISTORY, UNKNOWN)
        message += (
            " It does not record which was the champion: find it with `attnmt models`, then run "
            "`attnmt promote VERSION --force --reason TEXT`."
        )
    print(message, file=sys.stderr)


def _last_registered(store: Store, name: str) -> list[tuple[str, str, str]]:
    """The alias, version and run in what the register stage last printed, which it keeps."""
    pattern = rf"models:/{re.escape(name)}/(\d+) @(\w+).*?/runs/(\w+)"
    return [
        (alias, number, run_id)
        for file in [*store.state.glob("receipts/*"), *store.state.glob("registered.json")]
        for number, alias, run_id in re.findall(pattern, file.read_text("utf-8"), re.DOTALL)
    ]
