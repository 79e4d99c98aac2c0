"""Chooses the engine that runs a model, by device and precision."""

from importlib.util import find_spec
from pathlib import Path

from attnmt.decoding.engine import Engine
from attnmt.errors import UserError
from attnmt.model import onnx_format
from attnmt.model.bundle import Bundle

# Importing torch to ask for a GPU takes longer than a whole cold start, so look for a driver first.
_DRIVERS = (Path("/dev/nvidiactl"), Path("/dev/dxg"))


def choose_engine(bundle: Bundle, device: str, exact: bool) -> Engine:
    """CUDA if there is one; else ONNX Runtime in int8, or torch in float32 if `exact`."""
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"device must be auto, cpu or cuda, not {device}")
    cuda = device != "cpu" and any(driver.exists() for driver in _DRIVERS) and _has_cuda()
    if device == "cuda" and not cuda:
        raise UserError("device is cuda, but torch finds no GPU")
    if cuda or exact:
        from attnmt.decoding.torch_engine import TorchEngine
        from attnmt.model.weights import load_network

        return TorchEngine(
            load_network(bundle).to("cuda" if cuda else "cpu"), mixed=cuda and not exact
        )
    if not (bundle.folder / onnx_format.STEP).is_file():
        raise UserError(f"{bundle.folder} has not been exported: use models/model, or --exact")
    from attnmt.decoding.onnx_engine import OnnxEngine

    return OnnxEngine(bundle.folder)


def _has_cuda() -> bool:
    if not find_spec("torch"):  # A registered model's own environment has none.
        return False
    import torch

    return torch.cuda.is_available()
