"""Chooses the engine that runs a model, by device and precision."""

import threading
from contextlib import AbstractContextManager, nullcontext

from attnmt.common.processes import limit_threads
from attnmt.decoding.accelerators import DEVICES, why_unusable
from attnmt.decoding.engine import Engine
from attnmt.errors import UserError, require_library
from attnmt.model import onnx_format
from attnmt.model.bundle import Bundle

_MPS_LOCK = threading.RLock()


def device_lock(device: str) -> AbstractContextManager[object]:
    """What a thread holds while it uses `device`: two at once on MPS can crash the process."""
    return _MPS_LOCK if device == "mps" else nullcontext()


def choose_engine(bundle: Bundle, device: str, exact: bool) -> Engine:
    """ONNX Runtime in int8 on a CPU; torch on a GPU, or in float32 if `exact`.

    `auto` is the CPU: a GPU takes seconds to start, and its translations differ a little from
    those that `evaluate` scores.
    """
    if device not in DEVICES:
        raise UserError(f"device must be one of {', '.join(DEVICES)}, not {device}")
    device = "cpu" if device == "auto" else device
    needs_torch = device != "cpu" or exact
    if needs_torch:
        require_library("torch", "exact decoding" if device == "cpu" else f"the device {device}")
    if reason := why_unusable(device):
        raise UserError(f"device is {device}, but no GPU can be used: {reason}")
    if needs_torch:
        from attnmt.decoding.torch_engine import TorchEngine
        from attnmt.model.weights import load_network

        limit_threads()
        with device_lock(device):
            network = load_network(bundle).to(device)
        return TorchEngine(network, mixed=device == "cuda" and not exact)
    if not (bundle.folder / onnx_format.STEP).is_file():
        raise UserError(f"{bundle.folder} has not been exported: use models/model, or --exact")
    from attnmt.decoding.onnx_engine import OnnxEngine

    return OnnxEngine(bundle.folder)
