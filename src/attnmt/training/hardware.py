"""Where training runs, and in which precision."""

import ctypes
import os
import platform
import sys
from typing import NamedTuple

import torch
from pytorch_lightning.plugins.environments import SLURMEnvironment

from attnmt.common.processes import limit_threads
from attnmt.decoding.accelerators import gpu_is_present, why_unusable
from attnmt.errors import UserError
from attnmt.training.config import TrainConfig


class Hardware(NamedTuple):
    device: str
    precision: str
    devices: int
    nodes: int

    def as_params(self) -> dict[str, str | int]:
        return self._asdict()

    def gpu_gigabytes(self) -> float:
        """The memory of a CUDA device, or 0 for any other."""
        if self.device != "cuda":
            return 0
        return torch.cuda.get_device_properties(0).total_memory / 2**30


def choose_hardware(config: TrainConfig) -> Hardware:
    """Resolve each `auto`. Under torchrun, its process counts replace `devices` and `nodes`."""
    device = _choose_device(config)
    devices, nodes = config.devices, config.nodes
    if "TORCHELASTIC_RUN_ID" in os.environ:
        devices = int(os.environ["LOCAL_WORLD_SIZE"])
        nodes = int(os.environ["WORLD_SIZE"]) // devices
    elif SLURMEnvironment.detect():
        _check_slurm_layout(devices, nodes)
    elif nodes > (job_nodes := int(os.environ.get("SLURM_NNODES", nodes))):  # No --ntasks.
        raise UserError(f"train.nodes is {nodes}, but this SLURM job has --nodes={job_nodes}")
    if device == "cuda" and devices > torch.cuda.device_count():
        raise UserError(
            f"train.devices is {devices}, but there are {torch.cuda.device_count()} GPUs"
        )
    if device == "mps" and devices * nodes > 1:
        raise UserError("MPS trains in one process: set train.devices and train.nodes to 1")
    return Hardware(device, _choose_precision(config, device), devices, nodes)


def _choose_device(config: TrainConfig) -> str:
    """`auto` takes NVIDIA's GPU if it works, and never Apple's, on which nothing is measured."""
    device: str = config.device
    if device == "auto":
        device = "cuda" if gpu_is_present() else "cpu"
    if not (reason := why_unusable(device)):
        return device
    if config.device != "auto":
        raise UserError(f"train.device is {device}, but no GPU can be used: {reason}")
    print(f"Training on the CPU, as the GPU cannot be used: {reason}", file=sys.stderr)
    return "cpu"


def _choose_precision(config: TrainConfig, device: str) -> str:
    """`auto` is bfloat16 where the device has it, or else float16 on CUDA and float32 elsewhere."""
    if config.precision == "float16" and device != "cuda":
        raise UserError(f"train.precision is float16, which needs CUDA, not {device}")
    if config.precision != "auto":
        return config.precision
    if _has_bfloat16(device):
        return "bfloat16"
    return "float16" if device == "cuda" else "float32"


def _has_bfloat16(device: str) -> bool:
    """Whether the device has bfloat16 instructions. Emulated, it is slower than float32."""
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return (
        device == "cpu"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()  # ONEDNN_MAX_CPU_ISA may rule them out.
    )


def _check_slurm_layout(devices: int, nodes: int) -> None:
    """Refuse a job whose tasks are not one for each device.

    Under SLURM, Lightning starts no process itself. It would train on fewer devices than the model
    records, or wait for ever for the others.
    """
    tasks, per_node = int(os.environ["SLURM_NTASKS"]), os.environ.get("SLURM_NTASKS_PER_NODE")
    job_nodes = int(os.environ.get("SLURM_NNODES", 1))
    if tasks == devices * nodes == 1:
        return
    if (tasks, per_node, job_nodes) != (devices * nodes, str(devices), nodes):
        job = f"--ntasks={tasks}" + (f" --ntasks-per-node={per_node}" if per_node else "")
        raise UserError(
            f"train.devices is {devices} and train.nodes is {nodes}, which needs a SLURM job with "
            f"--nodes={nodes} --ntasks-per-node={devices}, but this one has --nodes={job_nodes} "
            f"{job}. Change one to match the other; for more cores, use --cpus-per-task"
        )
    if "SLURM_STEP_ID" not in os.environ:
        raise UserError(
            f"this SLURM job has {tasks} tasks, but only one was started. Start the stage with "
            "`srun python -m pipeline.train`, then run `dvc commit --force train && dvc repro`"
        )


def tune_process(hardware: Hardware) -> None:
    """Settings of the whole process that make a step faster."""
    limit_threads(hardware.devices)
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
