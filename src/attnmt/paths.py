"""Where a project keeps things, relative to its root, and where that root is."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
SCRIPTS = Path("pipeline")
RECORD = Path("attnmt.json")
PACKAGE = Path("src/attnmt")
RAW = Path("data/raw")
VECTORS = Path("data/vectors.json")
PARENT = Path("data/parent")
TEACHERS = Path("data/teachers")
FINGERPRINTS = Path("data/fingerprints")
CLEAN = Path("data/clean")
REVERSE = Path("models/reverse")
SYNTHETIC = Path("data/synthetic")
TOKENIZED = Path("data/tokenized")
TRAINED = Path("models/trained")
MODEL = Path("models/model")
CHECKPOINTS = Path("checkpoints")
REPORTS = Path("reports")

# In PARENT, REVERSE and each folder of TEACHERS: a model, and a note of which one it is.
COPY_MODEL, COPY_NOTE = "model", "parent.json"
# In SYNTHETIC and TOKENIZED: what the folder was made from.
FACTS = "facts.json"


def replay_file(parent_id: str) -> Path:
    """The sample of a parent's training pairs that fine-tuning replays."""
    return PARENT / f"replay-{parent_id[:16]}.tsv"


def project_root() -> Path:
    """The real project, even for `dvc exp run --temp`, whose stages run in a throwaway copy."""
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / PIPELINE).is_file()), here)
