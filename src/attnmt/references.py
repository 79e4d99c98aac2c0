"""From what a user calls a model to a folder on this machine."""

import re
from pathlib import Path

from attnmt import paths
from attnmt.errors import UserError
from attnmt.project.root import project_root

_REGISTERED = re.compile(r"models:/.+|@[\w-]+|\d+")


def locate(ref: str | int | Path) -> Path:
    """A folder, or else a registered version: `@champion`, `3` or a `models:/` URI."""
    folder = Path(str(ref)).expanduser()
    if not isinstance(ref, int) and folder.is_dir():
        return folder
    if not isinstance(ref, Path) and _REGISTERED.fullmatch(str(ref)):
        from attnmt.tracking.registry import fetch

        return fetch(str(ref))
    if folder == paths.MODEL and (project_root() / folder).is_dir():
        return project_root() / folder
    raise UserError(
        f"there is no model at {ref}. Train one with `attnmt run`, or name a model folder, "
        "@champion, a version number or a models:/ URI"
    )
