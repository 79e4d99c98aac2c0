"""The devices that attnmt runs on, and why a GPU, NVIDIA's or Apple's, cannot be used."""

import os
import warnings
from pathlib import Path
from typing import Literal, get_args

Device = Literal["auto", "cpu", "cuda", "mps"]
DEVICES = get_args(Device)

# Linux's driver, and WSL's. The Makefile looks for the same.
_DRIVERS = (Path("/dev/nvidiactl"), Path("/usr/lib/wsl/lib/libcuda.so.1"))


def gpu_is_present() -> bool:
    """Whether this machine has NVIDIA's driver, and the user has not hidden the GPUs."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(driver.exists() for driver in _DRIVERS)


def why_no_cuda() -> str | None:
    """The reason why torch cannot compute on a GPU, or None if it can.

    It runs a kernel, since torch calls a card available even if it is too old for this build.
    """
    import torch

    if torch.__version__.endswith("+cpu"):
        return (
            "torch is the build for CPUs only. `make TORCH=cuda` in a clone replaces it, as does "
            "`pip install --force-reinstall torch`"
        )
    rank = os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or 0
    try:
        with warnings.catch_warnings(action="ignore"):
            own = int(rank) % max(torch.cuda.device_count(), 1)
            torch.ones(1, device=f"cuda:{own}").sum().item()
    except (AssertionError, RuntimeError) as error:  # The first is from a build without CUDA.
        return str(error).strip().partition("\n")[0]
    return None


def why_no_mps() -> str | None:
    """The reason why torch cannot compute on Apple's GPU, or None if it can."""
    import torch

    if not torch.backends.mps.is_built():
        return "MPS needs a Mac with Apple silicon, and torch's build for it"
    if not torch.backends.mps.is_available():
        return "macOS offers no Metal device here, as in most virtual machines"
    return None


def why_unusable(device: str) -> str | None:
    """The reason why `device` cannot be used, or None if it can."""
    return why_no_cuda() if device == "cuda" else why_no_mps() if device == "mps" else None
