"""Where training runs, and in which precision."""

import ctypes
import os
import platform
import sys
from typing import NamedTuple

import torch

from attnmt.decoding.cuda import gpu_is_present, why_no_cuda
from attnmt.errors import UserError
from attnmt.training.config import TrainConfig


class Hardware(NamedTuple):
    device: str
    bfloat16: bool
    devices: int
    nodes: int

    def as_params(self) -> dict[str, str | int]:
        precision = "bfloat16" if self.bfloat16 else "float32"
        return {
            "device": self.device,
            "precision": precision,
            "devices": self.devices,
            "nodes": self.nodes,
        }


def choose_hardware(config: TrainConfig) -> Hardware:
    """Resolve each `auto`. Under torchrun, its process counts replace `devices` and `nodes`."""
    cuda = config.device == "cuda" or (config.device == "auto" and gpu_is_present())
    if cuda and (reason := why_no_cuda()):
        if config.device == "cuda":
            raise UserError(f"train.device is cuda, but no GPU can be used: {reason}")
        print(f"Training on the CPU, as the GPU cannot be used: {reason}", file=sys.stderr)
        cuda = False
    devices, nodes = config.devices, config.nodes
    if "TORCHELASTIC_RUN_ID" in os.environ:
        devices = int(os.environ["LOCAL_WORLD_SIZE"])
        nodes = int(os.environ["WORLD_SIZE"]) // devices
    if cuda and devices > torch.cuda.device_count():
        raise UserError(
            f"train.devices is {devices}, but there are {torch.cuda.device_count()} GPUs"
        )
    if config.precision != "auto":
        bfloat16 = config.precision == "bfloat16"
    elif cuda:
        bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # With these instructions bfloat16 products are several times faster; without, slower.
        bfloat16 = torch.cpu._is_avx512_bf16_supported()
    return Hardware("cuda" if cuda else "cpu", bfloat16, devices, nodes)


def tune_process(hardware: Hardware) -> None:
    """Settings of the whole process that make a step faster."""
    torch.set_flush_denormal(True)
    # oneDNN compiles a kernel for each batch shape, and this many cover the usual ones in half a
    # gigabyte. The cache that torch puts in front of it also keeps their buffers, so is kept small.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "1024")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "16")
    if hardware.device == "cuda":
        torch.set_float32_matmul_precision("high")
    if platform.libc_ver()[0] == "glibc":
        # By default each step's large buffers go back to the system, and are paged in again.
        mallopt, trim_threshold, mmap_threshold = ctypes.CDLL(None).mallopt, -1, -3
        mallopt(trim_threshold, 1 << 29)
        mallopt(mmap_threshold, 1 << 25)
