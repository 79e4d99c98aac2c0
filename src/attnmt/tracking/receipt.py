"""What the register stage last said, kept for as long as nothing has changed.

Importing MLflow would be most of the time of a `dvc repro` that has nothing to do. Only the
project's own store can be seen to be unchanged without it.
"""

import os
from hashlib import sha256
from pathlib import Path

from attnmt.paths import project_root
from attnmt.tracking.outputs import Outputs
from attnmt.tracking.runs import current_study, training_note
from attnmt.tracking.store import ARTIFACTS, DATABASE, EXPERIMENT, STATE


def read_receipt(outputs: Outputs) -> str | None:
    path = _path(outputs)
    return path.read_text(encoding="utf-8") if path and path.exists() else None


def write_receipt(outputs: Outputs, text: str) -> None:
    if path := _path(outputs):
        path.parent.mkdir(parents=True, exist_ok=True)
        for old in path.parent.iterdir():
            old.unlink(missing_ok=True)
        draft = path.parent.with_name(f"receipt-{os.getpid()}")
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


def _path(outputs: Outputs) -> Path | None:
    """Named by a hash of all that the stage reads, so that any change finds no receipt."""
    root = project_root()
    if os.environ.get("MLFLOW_TRACKING_URI") or current_study() or not (root / DATABASE).exists():
        return None
    database = (root / DATABASE).stat()
    facts = [
        (str(root), database.st_ino, database.st_size, database.st_ctime_ns),
        sorted(map(str, (root / ARTIFACTS / EXPERIMENT).glob("*/artifacts/*"))),
        (outputs.version_key, outputs.reports_digest, outputs.card_digest, outputs.params.registry),
        training_note(outputs.bundle.id).exists(),
    ]
    return root / STATE / "receipts" / sha256(ascii(facts).encode()).hexdigest()
