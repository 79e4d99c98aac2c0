"""Traces `Network.start`, `step` and `normalise` into an ONNX graph each."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from attnmt.export.quantise import quantise
from attnmt.export.tabulate import tabulate
from attnmt.model.decoder import Seating
from attnmt.model.network import Network
from attnmt.text.symbols import PAD


@torch.no_grad()
def export(network: Network, folder: Path, source: Tensor, previous: Tensor) -> None:
    """`network` must be on the CPU, in evaluation mode.

    `source` [B, S] and `previous` [B, T] are a sample of real pairs, to fit the int8 ranges to.
    """
    padding = torch.full((len(source), 2), PAD)
    memory, first = network.start(source, padding)
    # One step that holds every position of the sample, each as a hypothesis of its sentence.
    rows, trail = torch.arange(len(source)), [first]
    for tokens in previous.T[:-1]:
        trail.append(network.step(tokens, memory, trail[-1], Seating(rows[:, None], rows))[1])
    real = previous != PAD
    state = tuple(torch.stack(parts, dim=1)[real] for parts in zip(*trail, strict=True))
    seats = real.flatten().nonzero()[:, 0]
    grid = real.flatten().cumsum(0).view_as(real) - 1
    memories = [f"memory{number}" for number in range(len(memory))]
    states = [f"state{number}" for number in range(len(state))]

    def start(source: Tensor, padding: Tensor) -> tuple[Tensor, ...]:
        memory, state = network.start(source, padding)
        return *memory, *(part.clone() for part in state)

    def step(tokens: Tensor, grid: Tensor, seats: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        logits, after, weights = network.step(
            tokens, rest[: len(memory)], rest[len(memory) :], Seating(grid, seats)
        )
        return logits, *after, *([] if weights is None else [weights])

    inputs = {"source": source, "padding": padding}
    _write(_Method(network, start), inputs, memories + states, folder / "start.onnx")
    inputs = {"tokens": previous[real], "grid": grid, "seats": seats}
    inputs |= {name: x.clone() for name, x in zip(memories + states, memory + state, strict=True)}
    outputs = ["logits", *(f"next_{name}" for name in states)]
    outputs += ["attention"] * network.config.attends
    _write(_Method(network, step), inputs, outputs, folder / "step.onnx")
    normalise = _Method(network, lambda logits: (network.normalise(logits),))
    inputs = {"logits": network.logits(first[0])}
    _write(normalise, inputs, ["log_probs"], folder / "normalise.onnx")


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
    with warnings.catch_warnings(action="ignore"):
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
    tables = tabulate(graph.graph)
    quantise(graph, {name: x.numpy() for name, x in inputs.items()}, tables)
    for output in graph.graph.output:
        output.type.tensor_type.ClearField("shape")
    path.write_bytes(graph.SerializeToString())
