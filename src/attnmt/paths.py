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
FINGERPRINTS = Path("data/fingerprints")
CLEAN = Path("data/clean")
TOKENIZED = Path("data/tokenized")
TRAINED = Path("models/trained")
MODEL = Path("models/model")
CHECKPOINTS = Path("checkpoints")
REPORTS = Path("reports")


def project_root() -> Path:
    """The real project, even for `dvc exp run --temp`, whose stages run in a throwaway copy."""
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / PIPELINE).is_file()), here)
