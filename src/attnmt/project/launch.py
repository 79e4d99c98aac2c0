"""Starting DVC so that its stages use this Python, whether or not its environment is active."""

import os
import sys
from pathlib import Path

from attnmt.errors import UserError
from attnmt.paths import project_root

DVC = (sys.executable, "-m", "dvc")


def dvc_environment() -> dict[str, str]:
    """Stage commands say `python`, and DVC leaves finding it to the shell."""
    folders = [str(Path(sys.executable).parent), *os.get_exec_path()]
    return {**os.environ, "PATH": os.pathsep.join(folders)}


def require_project() -> Path:
    root = project_root()
    if not (root / "dvc.yaml").is_file():
        raise UserError(f"{root} is not in a project: `attnmt init DIR` lays one out")
    return root
