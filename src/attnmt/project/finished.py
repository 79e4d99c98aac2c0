"""Keeps a finished training's checkpoints until DVC has recorded its model.

DVC records a stage a moment after it ends, and deletes what it has not recorded. A kill in that
moment would otherwise lose the whole training.
"""

import json
import shutil
from hashlib import sha256
from pathlib import Path

from attnmt.params import read_yaml
from attnmt.paths import project_root
from attnmt.tracking.store import STATE

_LOCK = Path("dvc.lock")


class Finished:
    """They are kept under the hash of what dvc.lock says of the last recorded training."""

    def __init__(self, training_key: str) -> None:
        self._folder = project_root() / STATE / "finished" / training_key[:16]
        stages = read_yaml(_LOCK).get("stages", {}) if _LOCK.is_file() else {}
        self._unrecorded = (
            self._folder / sha256(json.dumps(stages.get("train")).encode()).hexdigest()
        )

    def keep(self, checkpoints: Path) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        shutil.move(checkpoints, self._unrecorded)

    def restore(self, checkpoints: Path) -> None:
        """Put them back, unless DVC recorded the model: then training again is what was asked."""
        if self._unrecorded.is_dir() and not checkpoints.exists():
            checkpoints.parent.mkdir(exist_ok=True)
            shutil.move(self._unrecorded, checkpoints)
        self.discard()

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
