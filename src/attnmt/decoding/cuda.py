"""Whether a GPU can be used and, if not, why."""

import os
import warnings
from importlib.util import find_spec
from pathlib import Path

# Linux's driver, and WSL's.
_DRIVERS = (Path("/dev/nvidiactl"), Path("/dev/dxg"))


def gpu_is_present() -> bool:
    """Whether this machine has a GPU's driver, and the user has not hidden the GPUs."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(driver.exists() for driver in _DRIVERS)


def why_no_cuda() -> str | None:
    """The reason why torch cannot compute on a GPU, or None if it can.

    It runs a kernel, since torch calls a card available even if it is too old for this build.
    """
    if not find_spec("torch"):  # A registered model's own environment has none.
        return "torch is not installed"
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            own = int(os.environ.get("LOCAL_RANK", 0)) % max(torch.cuda.device_count(), 1)
            torch.ones(1, device=f"cuda:{own}").sum().item()
    except (AssertionError, RuntimeError) as error:  # The first is from a build without CUDA.
        return str(error).strip().partition("\n")[0]
    return None
