"""Finding the project that a command or stage belongs to."""

import os
from pathlib import Path


def project_root() -> Path:
    """The real project, even for `dvc exp run --temp`, whose stages run in a throwaway copy."""
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / "dvc.yaml").is_file()), here)
