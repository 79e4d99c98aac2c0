"""From what a user calls a model to a folder on this machine."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.dvc_lock import model_has_hash, recorded_hash
from attnmt.errors import UserError, require_library

_REGISTERED = re.compile(r"models:/.+|@[\w-]+|\d+")


def is_registered(ref: str | int | Path) -> bool:
    """Whether `ref` has the form of a registered version, and is not also a folder's name."""
    if isinstance(ref, str):
        return bool(_REGISTERED.fullmatch(ref)) and not Path(ref).is_dir()
    return isinstance(ref, int)


def require_registry(ref: str | int | Path) -> None:
    require_library("mlflow", f"{redact(str(ref))} is not a folder but a registered version, so it")


def locate(ref: str | int | Path) -> Path:
    """A folder, or else a registered version: `@champion`, `3` or a `models:/` URI."""
    if is_registered(ref):
        require_registry(ref)
        from attnmt.tracking.registry import fetch

        return fetch(str(ref))
    folder = Path(str(ref)).expanduser()
    if folder == paths.MODEL:
        root = Path() if folder.is_dir() else paths.project_root()
        _check_against_lock(root)
        folder = root / folder
    if folder.is_dir():
        return folder
    remedy = (
        "Train one with `attnmt run`, or name a model folder, @champion, a version number or a "
        "models:/ URI"
        if find_spec("mlflow")
        else "Name a model folder, as with --model: the light install trains none"
    )
    raise UserError(f"there is no model at {redact(str(ref))}. {remedy}")


def _check_against_lock(root: Path) -> None:
    """Refuse a project's model that is not the one in its dvc.lock, which git may have changed."""
    folder = root / paths.MODEL
    if not (recorded := recorded_hash(root, paths.MODEL)):
        if folder.is_dir() and (root / ".dvc").is_dir():
            print(
                f"attnmt: dvc.lock records no model, so {paths.MODEL} is another branch's or was "
                "made outside DVC. `attnmt run` or `dvc checkout` brings it up to date",
                file=sys.stderr,
            )
        return
    if not (folder / "config.json").is_file():
        raise UserError(
            f"{paths.MODEL} is missing, though dvc.lock records one: a run was interrupted, or "
            "this copy of the project never had it. `dvc checkout` brings it back from the cache "
            "(`dvc pull` from a remote), and `attnmt run` makes it"
        )
    if not model_has_hash(root, recorded):
        raise UserError(
            f"{paths.MODEL} is not the model that dvc.lock records, as after a change of branch. "
            f"`dvc checkout` brings the recorded one. For this one, name it as {folder.resolve()}"
        )
    began = (root / paths.TOKENIZED).exists() and not (root / paths.TRAINED).exists()
    if began and recorded_hash(root, paths.TRAINED):
        print(
            "attnmt: a training is unfinished, so this is the model from before it. `attnmt run` "
            "resumes the training; `dvc checkout` restores the other files of this model",
            file=sys.stderr,
        )
