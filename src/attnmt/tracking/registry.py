"""From a reference such as @champion, 3 or models:/NAME/3 to a version, and to its model folder."""

import re
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import replacing
from attnmt.common.pairs import named_sets
from attnmt.common.section import Section, read_section
from attnmt.corpus.config import CorpusConfig
from attnmt.errors import UserError
from attnmt.model.bundle import Bundle
from attnmt.paths import project_root
from attnmt.tracking.config import NAME_PATTERN, RegisterConfig
from attnmt.tracking.recovery import open_registry
from attnmt.tracking.store import ARTIFACTS, Store, open_store
from attnmt.tracking.versions import DATA_FOLDER, MODEL_FOLDER

if TYPE_CHECKING:
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion, RegisteredModel

CHAMPION = "champion"
CHALLENGER = "challenger"

_REFERENCE = re.compile(
    rf"(?:models:/(?P<name>{NAME_PATTERN})(?:/|(?=@)))?"
    r"(?:@(?P<alias>[\w-]+)|(?P<number>[0-9]{1,9}|(?<=/)latest))"
)


@dataclass(frozen=True)
class Version:
    name: str
    version: int

    def __str__(self) -> str:
        return f"models:/{self.name}/{self.version}"


def resolve(ref: str | int | Version) -> Version:
    """The version that `ref` names now. Without a name, it is of this project's model."""
    match = _REFERENCE.fullmatch(str(ref))
    if not match:
        raise UserError(
            f"no model at {redact(str(ref))}: give a model folder, an alias such as @champion, "
            "a version number, models:/NAME@ALIAS or models:/NAME/VERSION"
        )
    with open_registry() as store:
        name = model_name(store, match["name"])
        known = aliases(store, name)
        if alias := match["alias"]:
            if alias not in known:
                way_on = "promote" if alias == CHAMPION else "models"
                raise UserError(f"{name} has no @{alias} (see `attnmt {way_on}`)")
            return Version(name, known[alias])
        numbers = list(versions(store, name))
        number = max(numbers, default=0) if match["number"] == "latest" else int(match["number"])
        if number not in numbers:
            raise UserError(f"{name} has no version {match['number']} (see `attnmt models`)")
        return Version(name, number)


def fetch(ref: str | int | Version) -> Path:
    """The version's model folder on this machine. One on a server is downloaded once."""
    version = ref if isinstance(ref, Version) else resolve(ref)
    with open_store() as store:
        source = f"{_files(store, version)}/{MODEL_FOLDER}"
        if folder := _local_path(store, source):
            if not folder.is_dir():
                raise UserError(f"the files of {version} are missing from {folder}")
            return folder
        # The source holds the run's id and a hash of the content, so a copy never goes stale.
        return _download(store, source, Bundle.open)


def named_dev_sets(version: Version) -> dict[str, Path]:
    """The named dev sets that were stored with the version, as files on this machine."""
    with open_store() as store:
        from mlflow.artifacts import list_artifacts

        files = _files(store, version)
        source = f"{files}/{DATA_FOLDER}"
        if not (folder := _local_path(store, source)):
            listed = list_artifacts(files, tracking_uri=store.uri)
            if DATA_FOLDER not in [Path(file.path).name for file in listed]:
                return {}
            changed = store.client.get_model_version(version.name, str(version.version))
            folder = _download(store, source, edition=changed.last_updated_timestamp)
        return named_sets(folder, "dev")


def _files(store: Store, version: Version) -> str:
    """The URI of the version's files, which for a copy are those of the original."""
    number = str(version.version)
    if "model_id" not in store.client.get_model_version(version.name, number).tags:
        raise UserError(f"{version} was not registered by attnmt")
    return store.client.get_model_version_download_uri(version.name, number)


def _local_path(store: Store, uri: str) -> Path | None:
    if not uri.startswith("file:"):
        return None
    path = Path.from_uri(uri)
    if store.database and store.is_read_only:  # Its paths may be those from before a move.
        return store.database.parent / ARTIFACTS / str(path).rpartition(f"/{ARTIFACTS}/")[2]
    return path


def _download(
    store: Store, uri: str, check: Callable[[str], object] = str, edition: object = ""
) -> Path:
    """A folder's copy in the cache, made once for each `edition`, and only if it passes `check`."""
    from mlflow.artifacts import download_artifacts

    folder = store.state / "models" / sha256(f"{uri}{edition}".encode()).hexdigest()[:32]
    with store.lock(folder.name):
        if not folder.exists():
            with replacing(folder) as draft, tempfile.TemporaryDirectory() as scratch:
                copy = download_artifacts(uri, dst_path=scratch, tracking_uri=store.uri)
                check(copy)
                shutil.move(copy, draft)
    return folder


def project_section[S: Section](kind: type[S], name: str) -> S:
    """A section of the project's params or, outside a project, its defaults."""
    path = project_root() / paths.PARAMS
    return read_section(kind, name, path) if path.exists() else kind()


def model_name(store: Store, given: str | None = None) -> str:
    """The name given, or the project's, or outside a project that of the store's only model."""
    if given:
        if not re.fullmatch(NAME_PATTERN, given):
            raise UserError(f"{given!r} is not the name of a registered model")
        return given
    if (project_root() / paths.PARAMS).exists():
        directions = project_section(CorpusConfig, "corpus").directions
        return project_section(RegisterConfig, "register").model_name(directions)
    names = [model.name for model in registered_models(store)]
    if len(names) != 1:
        raise UserError(
            "outside a project, name the model, as in models:/NAME@champion; "
            f"the store holds: {', '.join(names) or 'none'}"
        )
    return names[0]


def registered_models(store: Store) -> list[RegisteredModel]:
    return store.client.search_registered_models("tags.made_by = 'attnmt'", max_results=1000)


def find_model(store: Store, name: str) -> RegisteredModel | None:
    return _unless_missing(store.client.get_registered_model, name)


def source_run(store: Store, entry: ModelVersion) -> Run | None:
    return _unless_missing(store.client.get_run, entry.run_id) if entry.run_id else None


def _unless_missing[T](get: Callable[[str], T], key: str) -> T | None:
    from mlflow import MlflowException

    try:
        return get(key)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def aliases(store: Store, name: str) -> dict[str, int]:
    if not (model := find_model(store, name)):
        raise UserError(f"no model named {name} is registered: `attnmt run` registers one")
    return {alias: int(number) for alias, number in model.aliases.items()}


def versions(store: Store, name: str) -> dict[int, ModelVersion]:
    found = store.client.search_model_versions(f"name = '{name}'")
    return {int(entry.version): entry for entry in found}
