"""Chooses the engine that runs a model, by device and precision."""

from attnmt.decoding.cuda import why_no_cuda
from attnmt.decoding.engine import Engine
from attnmt.errors import UserError
from attnmt.model import onnx_format
from attnmt.model.bundle import Bundle


def choose_engine(bundle: Bundle, device: str, exact: bool) -> Engine:
    """ONNX Runtime in int8 on a CPU; torch on a GPU, or in float32 if `exact`.

    `auto` is the CPU: a GPU takes seconds to start, and its translations differ a little from
    those that `evaluate` scores.
    """
    if device not in ("auto", "cpu", "cuda"):
        raise UserError(f"device must be auto, cpu or cuda, not {device}")
    cuda = device == "cuda"
    if cuda and (reason := why_no_cuda()):
        raise UserError(f"device is cuda, but no GPU can be used: {reason}")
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
