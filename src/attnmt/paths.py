"""Where a project keeps things, relative to its root."""

from pathlib import Path

PARAMS = Path("params.yaml")
RAW = Path("data/raw")
CLEAN = Path("data/clean")
TOKENIZED = Path("data/tokenized")
MODEL = Path("models/model")
CHECKPOINTS = Path("checkpoints")
REPORTS = Path("reports")
