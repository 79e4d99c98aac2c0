"""Traces `Network.start` and `Network.step` into two ONNX graphs."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from attnmt.model.decoder import Seating
from attnmt.model.network import Network
from attnmt.runtime.quantise import quantise
from attnmt.text.symbols import END, PAD


def export(network: Network, folder: Path) -> None:
    """Write start.onnx and step.onnx. `network` must be on the CPU, in evaluation mode."""
    source, padding = torch.full((2, 3), END), torch.full((2, 2), PAD)
    with torch.no_grad():
        memory, state = network.start(source, padding)
    memories = [f"memory{number}" for number in range(len(memory))]
    states = [f"state{number}" for number in range(len(state))]

    def start(source: Tensor, padding: Tensor) -> tuple[Tensor, ...]:
        memory, state = network.start(source, padding)
        return *memory, *(part.clone() for part in state)

    def step(tokens: Tensor, grid: Tensor, seats: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        log_probs, after, weights = network.step(
            tokens, rest[: len(memory)], rest[len(memory) :], Seating(grid, seats)
        )
        return log_probs, *after, *([] if weights is None else [weights])

    inputs = {"source": source, "padding": padding}
    _write(_Method(network, start), inputs, memories + states, folder / "start.onnx")
    inputs = {
        "tokens": torch.full((2,), END),
        "grid": torch.tensor([[0, 0, 0], [1, 1, 1]]),
        "seats": torch.tensor([0, 3]),
    }
    inputs |= {name: x.clone() for name, x in zip(memories + states, memory + state, strict=True)}
    outputs = ["log_probs", *(f"next_{name}" for name in states)]
    outputs += ["attention"] * network.config.attends
    _write(_Method(network, step), inputs, outputs, folder / "step.onnx")


class _Method(nn.Module):
    """The exporter traces `forward`, so a function over the network poses as one."""

    def __init__(self, network: Network, function: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return self.function(*inputs)


def _write(method: _Method, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    file = io.BytesIO()
    # The tracing exporter takes a fraction of a second, and writes recurrent layers as single ONNX
    # operators. It warns of what it cannot prove about other shapes; the tests try them.
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            method.eval(),
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: list(range(x.dim())) for name, x in inputs.items()},
            opset_version=17,
            dynamo=False,
        )
    graph = onnx.load_from_string(file.getvalue())
    quantise(graph.graph)
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    path.write_bytes(graph.SerializeToString())
