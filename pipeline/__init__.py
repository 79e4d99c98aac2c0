"""The stages of dvc.yaml, one script each."""

import os
import sys
from pathlib import Path

# An experiment may run in a temporary copy of the project. If that has its own src/attnmt, as a
# clone of attnmt does, the experiment must run that code and not the workspace's.
if Path(os.environ.get("DVC_ROOT", ".")).resolve() != Path.cwd() and Path("src/attnmt").is_dir():
    sys.path.insert(0, str(Path("src").resolve()))
else:
    sys.path.append(str(Path("src").resolve()))  # For any packages of your own.
