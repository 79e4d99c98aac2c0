"""The MLflow store: SQLite in the project, unless MLFLOW_TRACKING_URI names another.

The registry is in the same store, unless MLFLOW_REGISTRY_URI names another.

MLflow reads its settings on import and takes over a second to import, so this package imports it
only inside functions, after `open_store`.
"""

import logging
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from attnmt.common.credentials import redact
from attnmt.common.files import replacing
from attnmt.errors import UserError
from attnmt.paths import project_root

if TYPE_CHECKING:
    from mlflow import MlflowClient

EXPERIMENT = "attnmt"
DATABASE = "mlflow.db"
ARTIFACTS = "mlruns"
# Locks and notes of our own live among the artifacts, which git ignores.
STATE = Path(ARTIFACTS, ".attnmt")

MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",
    # MLflow's own retries take four minutes to report a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    # A pooled connection would go on reading a database file that has been replaced.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
}

# Where MLflow's schema holds absolute paths. It has no API to change them.
_PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    database: Path | None
    registry_uri: str | None = None

    @property
    def is_server(self) -> bool:
        """Whether a server or a hosted service keeps the runs, and so places their files itself."""
        return is_remote(self.uri)

    @property
    def experiment(self) -> str:
        """The experiment's name. A hosted service may want its own form, such as a path."""
        is_hosted = self.is_server and not is_http(self.uri)
        return (is_hosted and os.environ.get("MLFLOW_EXPERIMENT_NAME")) or EXPERIMENT

    @property
    def is_read_only(self) -> bool:
        return self.database is not None and not _is_writable(self.database)

    @property
    def state(self) -> Path:
        """This machine's folder for the store, the same from every project that uses it."""
        if self.database:
            return self.database.parent / STATE
        return user_cache_path("attnmt") / sha256(redact(self.uri).encode()).hexdigest()[:16]

    def lock(self, name: str) -> FileLock:
        return FileLock(self.state / f"{name}.lock")

    def back_up(self) -> None:
        """Copy a local database into mlruns/, if it has changed since the last copy."""
        if not self.database or not _exists(self.database) or self.is_read_only:
            return
        backup = _backup(self.database)
        try:
            with self.lock("database"):
                changed = self.database.stat().st_mtime_ns
                is_current = backup.exists() and backup.stat().st_mtime_ns == changed
                if not is_current and _has_experiment(self.database):
                    _copy(self.database, backup)
                    os.utime(backup, ns=(changed, changed))
        except (OSError, sqlite3.Error) as error:
            print(f"attnmt: could not copy {self.database} to {backup}: {error}", file=sys.stderr)

    def experiment_id(self) -> str:
        """The experiment that holds our runs, made on first use."""
        name = self.experiment
        if (experiment := self.client.get_experiment_by_name(name)) is None:
            with self.lock("experiment"):
                if (experiment := self.client.get_experiment_by_name(name)) is None:
                    home = self.database.parent if self.database else project_root()
                    return self.client.create_experiment(
                        name,
                        artifact_location=None if self.is_server else _artifact_location(home),
                        tags={"mlflow.experimentKind": "custom_model_development"},
                    )
        if experiment.lifecycle_stage == "deleted":
            raise UserError(
                f"the MLflow experiment {name!r} was deleted; bring it back with "
                f"`mlflow experiments restore -x {experiment.experiment_id}`"
            )
        return experiment.experiment_id


def is_http(uri: str) -> bool:
    return uri.lower().startswith(("http://", "https://"))


def is_remote(uri: str) -> bool:
    """Whether `uri` names a server or a hosted service, and not a database or a folder."""
    from mlflow.store.db.db_types import DATABASE_ENGINES
    from mlflow.utils.uri import get_uri_scheme

    is_bare_name = uri in ("databricks", "databricks-uc", "uc")
    return is_bare_name or get_uri_scheme(uri) not in ("", "file", *DATABASE_ENGINES)


@contextmanager
def open_store(create: bool = False) -> Iterator[Store]:
    """Connect. A failure of the store, here or in the block, becomes a UserError."""
    for key, value in MLFLOW_DEFAULTS.items():
        os.environ.setdefault(key, value)
    from mlflow import MlflowClient, MlflowException
    from mlflow.tracking.registry import UnsupportedModelRegistryStoreURIException
    from requests import RequestException
    from sqlalchemy.exc import SQLAlchemyError

    logging.getLogger("mlflow.store.db.utils").addFilter(_has_no_traceback)
    registry = os.environ.get("MLFLOW_REGISTRY_URI") or None
    uri = os.environ.get("MLFLOW_TRACKING_URI") or _default_uri(None if create else registry)

    def failure(what: str) -> UserError:
        apart = f", with its registry at {registry}," if registry not in (None, uri) else ""
        return UserError(redact(f"the MLflow store at {uri}{apart} {what}"))

    try:
        database = None
        if registry and registry.startswith("sqlite:"):
            registry = _sqlite_uri(_database_of(registry))
        if uri.startswith("sqlite:"):
            database = _database_of(uri)
            _restore_if_lost(database)
            if not _exists(database):
                if not create:
                    raise UserError(f"no MLflow store at {database}: `attnmt run` makes it")
                _create(database)
            if _is_writable(database):
                _follow_move(database)
            uri = _sqlite_uri(database)
        store = Store(MlflowClient(uri, registry), uri, database, registry)
        try:
            yield store
        finally:
            store.back_up()
    except (MlflowException, RequestException, SQLAlchemyError, sqlite3.Error) as error:
        if any(isinstance(x, UnsupportedModelRegistryStoreURIException) for x in _chain(error)):
            raise failure(
                "has a URI that MLflow does not know. Correct it, or install the service's "
                "plug-in, such as azureml-mlflow or sagemaker-mlflow"
            ) from None
        raise failure(f"failed: {_cause(error)}") from None
    except ModuleNotFoundError as error:
        raise failure(f"needs {error.name}") from None


def _default_uri(registry: str | None) -> str:
    """The project's database or, to read where there is none, the registry that was named."""
    has_own = any((project_root() / name).exists() for name in (DATABASE, ARTIFACTS))
    return registry if registry and not has_own else f"sqlite:///{DATABASE}"


def _database_of(uri: str) -> Path:
    """The file of a SQLite URI. A relative path starts from the project's root."""
    from sqlalchemy import make_url

    return (project_root() / (make_url(uri).database or "")).resolve()


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """A log filter: MLflow logs a database error in full before it raises it."""
    return not record.exc_info


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _cause(error: BaseException) -> str:
    """The innermost error, such as "Connection refused", without the layers around it."""
    *_, error = _chain(error)
    return str(error).partition("\n")[0][:500] or type(error).__name__


def _sqlite_uri(database: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(database)).render_as_string()


def _artifact_location(home: Path) -> str:
    return (home / ARTIFACTS / EXPERIMENT).as_uri()


def _exists(database: Path) -> bool:
    """Whether it is there and not empty, as SQLite leaves one that it found missing."""
    return database.exists() and database.stat().st_size > 0


def _is_writable(database: Path) -> bool:
    """Whether the file can be written, and its folder, where SQLite keeps a journal."""
    return all(os.access(path, os.W_OK) for path in (database, database.parent))


def _create(database: Path) -> None:
    """Build the tables aside, so that neither a second job nor a kill leaves half a database."""
    from mlflow import MlflowClient

    with FileLock(database.parent / STATE / "database.lock"):
        if not _exists(database):
            with replacing(database) as draft:
                MlflowClient(_sqlite_uri(draft)).search_experiments()


def _backup(database: Path) -> Path:
    return database.parent / STATE / f"{database.name}.backup"


def _copy(source: Path, target: Path) -> None:
    """Copy a database, even one that is in use."""
    with (
        replacing(target) as draft,
        closing(sqlite3.connect(source, timeout=20)) as old,
        closing(sqlite3.connect(draft)) as new,
    ):
        old.backup(new)


def _has_rows(database: Path, query: str) -> bool:
    with closing(sqlite3.connect(database, timeout=20)) as connection:
        return connection.execute(query).fetchone() is not None


def _has_experiment(database: Path) -> bool:
    query = f"SELECT 1 FROM experiments WHERE name = '{EXPERIMENT}'"
    return _exists(database) and _has_rows(database, query)


def _restore_if_lost(database: Path) -> None:
    """Put the backup in the place of a database that is gone, or that MLflow has made anew."""
    backup = _backup(database)
    if not backup.exists() or _has_experiment(database):
        return
    if not any((database.parent / ARTIFACTS / EXPERIMENT).glob("*/artifacts/*")):
        return  # Its runs were deleted too.
    with FileLock(database.parent / STATE / "database.lock"):
        if _has_experiment(database):
            return
        in_use = "SELECT 1 FROM runs UNION SELECT 1 FROM registered_models"
        if _exists(database) and _has_rows(database, in_use):
            raise UserError(
                f"{database} is not the database that {ARTIFACTS}/ belongs to, and has runs or "
                f"models of its own. Rename it, and attnmt's is restored from {backup}"
            )
        _copy(backup, database)
    print(f"attnmt: {database} was lost, and is restored from {backup}", file=sys.stderr)


def _follow_move(database: Path) -> None:
    """If the folder was moved or copied, point the stored paths at where it is now."""
    new = _artifact_location(database.parent)
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = "SELECT artifact_location FROM experiments WHERE name = ?"
        (old,) = connection.execute(query, [EXPERIMENT]).fetchone() or [new]
        # A server that was given this file keeps its artifacts elsewhere, under its own scheme.
        moved = old != new and old.startswith("file:")
        if not moved or not Path(database.parent, ARTIFACTS).is_dir():
            return
        for table, column in _PATH_COLUMNS:
            connection.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1",
                {"old": old, "new": new},
            )
