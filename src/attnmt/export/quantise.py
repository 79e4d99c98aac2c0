"""Rewrites an ONNX graph's products with weights to run in int8 (static quantisation).

Each activation's range is calibrated once, on a sample, and fixed. Ranges taken from the batch in
hand would make a sentence's result depend on its neighbours, and taking them costs as much as the
products do.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, numpy_helper
from onnx.helper import make_node, make_opsetid

from attnmt.export.calibration import Inputs, activation_ranges

# Weights keep to 7 bits: x86 CPUs without VNNI add pairs of products in 16 bits, and would clip.
_WEIGHT_RANGE = 63
_RUNTIME_OPERATORS = "com.microsoft"
# A gate or a cell with this value is saturated.
_SATURATED = 100.0


def quantise(model: ModelProto, feeds: Iterable[Inputs], tables: set[str]) -> None:
    """Quantise `model` in place, with the ranges that its activations take on `feeds`.

    Products with `tables` are computed only once, so they stay in float32.
    """
    graph = model.graph
    writer = _Writer({tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer})
    for node in graph.node:  # The exporter leaves the transpose of a large, shared matrix undone.
        if node.op_type == "Transpose" and node.input[0] in writer.constants:
            order = node.attribute[0].ints if node.attribute else None
            writer.constants[node.output[0]] = writer.constants[node.input[0]].transpose(order)
    rewrites = {"MatMul": writer.product, "Gemm": writer.product, "LSTM": writer.lstm}

    def has_weights(node: NodeProto) -> bool:
        known = node.op_type in rewrites and node.input[1] in writer.constants
        return known and node.input[0] not in tables

    inputs = sorted({node.input[0] for node in graph.node if has_weights(node)})
    ranges = activation_ranges(model, inputs, feeds)
    for node in graph.node:
        if has_weights(node):
            rewrites[node.op_type](node, *ranges[node.input[0]])
        elif node.output[0] not in writer.constants:
            writer.nodes.append(node)

    model.opset_import.append(make_opsetid(_RUNTIME_OPERATORS, 1))
    nodes, constants = writer.nodes, writer.constants
    used = sorted({name for node in nodes for name in node.input} & constants.keys())
    graph.ClearField("node")
    graph.ClearField("initializer")
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(constants[name], name) for name in used)


class _Writer:
    """The new graph's nodes and constants. `low` and `high` bound a node's first input."""

    def __init__(self, constants: dict[str, np.ndarray]) -> None:
        self.constants = constants
        self.nodes: list[NodeProto] = []

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node, and name its output. An input that is not a name is a constant."""
        output = output or f"int8.{len(self.nodes)}"
        names = [x if isinstance(x, str) else f"{output}.{at}" for at, x in enumerate(inputs)]
        for name, x in zip(names, inputs, strict=True):
            if not isinstance(x, str):
                self.constants[name] = np.asarray(x)
        self.nodes.append(make_node(operator, names, [output], **attributes))
        return output

    def product(self, node: NodeProto, low: float, high: float) -> None:
        """Write a product as ONNX Runtime's fused kernel, which also scales and adds the bias."""
        x, weight, *bias = node.input
        transposed = any(item.name == "transB" and item.i for item in node.attribute)
        matrix, scales = _int8(self.constants[weight].T if transposed else self.constants[weight])
        scale = np.float32(max(high - low, 1e-6) / 255)
        zero = np.uint8(round(-low / scale))
        x = self.add("QuantizeLinear", x, scale, zero)
        operands = x, matrix, scale, scales, zero, *(["", *bias] if bias else [])
        self.add(
            "MatMulIntegerToFloat", *operands, output=node.output[0], domain=_RUNTIME_OPERATORS
        )

    def lstm(self, node: NodeProto, low: float, high: float) -> None:
        """Write an LSTM, in one direction and from a zero state, as ONNX Runtime's int8 kernel.

        That kernel takes each range from the batch, so the ranges are pinned: two more inputs hold
        the input's bounds, and two more units, always saturated, hold -1 and 1. None has weights.
        """
        x, *weights, bias = node.input
        size = self.constants[weights[1]].shape[2]

        def widened(name: str) -> tuple[np.ndarray, np.ndarray]:
            gates = np.pad(self.constants[name].reshape(4, size, -1), ((0, 0), (0, 2), (0, 2)))
            matrix, scales = _int8(gates.reshape(4 * (size + 2), -1).T)
            return matrix[None], scales[None]

        (from_input, input_scales), (from_state, state_scales) = map(widened, weights)
        biases = np.pad(self.constants[bias].reshape(8, size), ((0, 0), (0, 2)))
        biases[:3, size:] = _SATURATED  # The input, output and forget gates.
        zeros = np.zeros_like(input_scales, np.int8)
        clipped = self.add("Clip", x, np.float32(low), np.float32(high))
        x = self.add("Concat", clipped, self._repeat([low, high], x, 0), axis=2)
        first = [self._repeat([0] * size + [-bound, bound], x, 1) for bound in (1, _SATURATED)]
        y = self.add(
            "DynamicQuantizeLSTM",
            *(x, from_input, from_state, biases.reshape(1, -1), "", *first, ""),
            *(input_scales, zeros, state_scales, zeros),
            hidden_size=size + 2,
            domain=_RUNTIME_OPERATORS,
        )
        self.add("Slice", y, [0], [size], [3], output=node.output[0])

    def _repeat(self, values: list[float], x: str, start: int) -> str:
        """Repeat `values` [V] to suit x [T, B, D]: to [T, B, V] from axis 0, [1, B, V] from 1."""
        shape = self.add("Concat", self.add("Shape", x, start=start, end=2), [1], axis=0)
        return self.add("Expand", np.array([[values]], np.float32), shape)


def _int8(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights [in, out] to whole numbers, and a scale for each output."""
    scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _WEIGHT_RANGE
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)
