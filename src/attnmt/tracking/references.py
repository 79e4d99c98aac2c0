"""From what a user calls a model to a folder on this machine."""

import re
from pathlib import Path

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.errors import UserError
from attnmt.paths import project_root

_REGISTERED = re.compile(r"models:/.+|@[\w-]+|\d+")


def is_registered(ref: str | int | Path) -> bool:
    """Whether `ref` has the form of a registered version, and is not also a folder's name."""
    if isinstance(ref, str):
        return bool(_REGISTERED.fullmatch(ref)) and not Path(ref).is_dir()
    return isinstance(ref, int)


def locate(ref: str | int | Path) -> Path:
    """A folder, or else a registered version: `@champion`, `3` or a `models:/` URI."""
    if is_registered(ref):
        from attnmt.tracking.registry import fetch

        return fetch(str(ref))
    folder = Path(str(ref)).expanduser()
    if folder.is_dir():
        return folder
    if folder == paths.MODEL and (project_root() / folder).is_dir():
        return project_root() / folder
    raise UserError(
        f"there is no model at {redact(str(ref))}. Train one with `attnmt run`, "
        "or name a model folder, @champion, a version number or a models:/ URI"
    )
