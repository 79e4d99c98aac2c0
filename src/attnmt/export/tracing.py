"""Traces functions over a network into float32 ONNX graphs, with torch.export."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import onnx
import torch
from onnx import GraphProto, ModelProto, NodeProto, helper
from torch import Tensor, nn

from attnmt.export.recurrent import recurrent_operators

# The exporter's own operator set, which needs no conversion, and its file version.
_OPSET, _IR_VERSION = 18, 8


class Function(NamedTuple):
    """What becomes one graph: `run(*inputs.values())` gives the tensors that `outputs` names.

    `inputs` is an example, and `dynamic_axes` lists the axes of each input that may differ from it.
    """

    run: Callable[..., tuple[Tensor, ...]]
    inputs: dict[str, Tensor]
    dynamic_axes: list[list[int]]
    outputs: list[str]


def trace(network: nn.Module, functions: Sequence[Function]) -> list[ModelProto]:
    """A graph for each function, holding the weights of `network` that it uses.

    Much of the exporter's time is a fixed cost per call, so the functions are traced side by side
    as one graph, which is then cut apart.
    """
    dynamic = [
        [dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in function.dynamic_axes]
        for function in functions
    ]
    with _quiet(), recurrent_operators(network):
        program = torch.onnx.export(
            _SideBySide(network, functions).eval(),
            ([list(function.inputs.values()) for function in functions],),
            dynamic_shapes=(dynamic,),
            opset_version=_OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program
    whole = program.model_proto.graph
    inputs, outputs = iter(whole.input), iter(whole.output)
    return [
        _extract(
            whole, one, [*islice(inputs, len(one.inputs))], [*islice(outputs, len(one.outputs))]
        )
        for one in functions
    ]


def model_of(graph: GraphProto) -> ModelProto:
    opsets = [helper.make_opsetid("", _OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def needed_nodes(nodes: Sequence[NodeProto], outputs: Iterable[str]) -> list[NodeProto]:
    """The nodes that `outputs` depend on, in their order."""
    needed, kept = set(outputs), []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    return kept[::-1]


class _SideBySide(nn.Module):
    """The exporter traces a module's `forward`, so the functions pose as one."""

    def __init__(self, network: nn.Module, functions: Sequence[Function]) -> None:
        super().__init__()
        self.network, self.runs = network, [function.run for function in functions]

    def forward(self, inputs: list[list[Tensor]]) -> list[tuple[Tensor, ...]]:
        return [run(*tensors) for run, tensors in zip(self.runs, inputs, strict=True)]


def _extract(
    whole: GraphProto,
    function: Function,
    inputs: list[onnx.ValueInfoProto],
    outputs: list[onnx.ValueInfoProto],
) -> ModelProto:
    """The part of `whole` between these inputs and outputs, under `function`'s names for them.

    Only operators, weights and types are copied. The exporter's notes hold stack traces and paths.
    """
    names = [*function.inputs, *function.outputs]
    renamed = {value.name: name for value, name in zip(inputs + outputs, names, strict=True)}
    graph = GraphProto(name="graph")
    for node in needed_nodes(whole.node, (value.name for value in outputs)):
        for name in (*node.input, *node.output):
            renamed.setdefault(name, name and f"v{len(renamed)}")
        graph.node.add(
            op_type=node.op_type,
            input=[renamed[name] for name in node.input],
            output=[renamed[name] for name in node.output],
            attribute=node.attribute,
        )
    for weight in whole.initializer:
        if weight.name in renamed:
            array = onnx.numpy_helper.to_array(weight)
            graph.initializer.append(onnx.numpy_helper.from_array(array, renamed[weight.name]))
    used = {name for node in graph.node for name in node.input}
    for value, (name, x), axes in zip(
        inputs, function.inputs.items(), function.dynamic_axes, strict=True
    ):
        if name in used:
            shape = [f"{name}_{axis}" if axis in axes else n for axis, n in enumerate(x.shape)]
            kind = value.type.tensor_type.elem_type
            graph.input.append(helper.make_tensor_value_info(name, kind, shape))
    for value, name in zip(outputs, function.outputs, strict=True):
        kind = value.type.tensor_type.elem_type
        graph.output.append(helper.make_tensor_value_info(name, kind, None))
    return model_of(graph)


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own workings, such as that torchvision is missing."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
