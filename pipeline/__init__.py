"""The stages of dvc.yaml, one module each."""

import os
import signal
import sys
import threading
import time
from pathlib import Path


def _stop_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGTERM)


# DVC hashes the code under src/, so that copy must be the one that runs: not an installed one,
# and for an experiment in a temporary folder, not the workspace's.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

# A killed DVC leaves its stage running, which would race with the next `dvc repro`.
if "DVC_STAGE" in os.environ:
    threading.Thread(target=_stop_with, args=[os.getppid()], daemon=True).start()
