"""The stages of dvc.yaml, one module each."""

import sys
from pathlib import Path

# DVC hashes the code under src/, so that copy must be the one that runs: not an installed one,
# and for an experiment in a temporary folder, not the workspace's.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))
