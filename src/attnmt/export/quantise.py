"""Rewrites an ONNX graph's products with weights to run in int8.

Each activation's range is measured once, on a sample, and fixed. Ranges taken from the batch in
hand would make a sentence's result depend on its neighbours, and taking them costs as much as the
products do.
"""

from typing import Any

import numpy as np
import onnxruntime
from onnx import ModelProto, NodeProto, numpy_helper
from onnx.helper import make_empty_tensor_value_info, make_node, make_opsetid

# Weights keep to 7 bits: x86 CPUs without VNNI add pairs of products in 16 bits, and would clip.
_WEIGHT_RANGE = 63
_RUNTIME_OPERATORS = "com.microsoft"
# A gate or a cell with this value is saturated.
_SATURATED = 100.0


def quantise(model: ModelProto, sample: dict[str, np.ndarray], tables: set[str]) -> None:
    """Products with `tables` are computed only once, so they stay in float32."""
    graph = model.graph
    writer = _Writer({tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer})
    rewrites = {"MatMul": writer.product, "Gemm": writer.product, "LSTM": writer.lstm}

    def has_weights(node: NodeProto) -> bool:
        known = node.op_type in rewrites and node.input[1] in writer.constants
        return known and node.input[0] not in tables

    inputs = sorted({node.input[0] for node in graph.node if has_weights(node)})
    ranges = _ranges(model, inputs, sample)
    for node in graph.node:
        if has_weights(node):
            rewrites[node.op_type](node, *ranges[node.input[0]])
        else:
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
        """ONNX Runtime's fused kernel, which also scales and adds the bias."""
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
        """ONNX Runtime's int8 LSTM, for one direction and its sequence of outputs alone.

        That kernel takes each range from the batch, so the ranges are pinned: two more inputs hold
        the input's bounds, and two more units, always saturated, hold -1 and 1. None has weights.
        """
        x, *weights, bias, _, state, cell = node.input
        size = self.constants[weights[1]].shape[2]

        def widened(name: str) -> tuple[np.ndarray, np.ndarray]:
            gates = np.pad(self.constants[name].reshape(4, size, -1), ((0, 0), (0, 2), (0, 2)))
            matrix, scales = _int8(gates.reshape(4 * (size + 2), -1).T)
            return matrix[None], scales[None]

        (from_input, input_scales), (from_state, state_scales) = map(widened, weights)
        biases = np.pad(self.constants[bias].reshape(8, size), ((0, 0), (0, 2)))
        biases[:3, size:] = _SATURATED  # The input, output and forget gates.
        zeros = np.zeros_like(input_scales, np.int8)
        x = self._with_bounds(self.add("Clip", x, np.float32(low), np.float32(high)), low, high)
        first = self._with_bounds(state, -1, 1), self._with_bounds(cell, -_SATURATED, _SATURATED)
        y = self.add(
            "DynamicQuantizeLSTM",
            *(x, from_input, from_state, biases.reshape(1, -1), "", *first, ""),
            *(input_scales, zeros, state_scales, zeros),
            hidden_size=size + 2,
            domain=_RUNTIME_OPERATORS,
        )
        self.add("Slice", y, [0], [size], [3], output=node.output[0])

    def _with_bounds(self, x: str, low: float, high: float) -> str:
        """[L, B, D] to [L, B, D + 2]."""
        shape = self.add("Concat", self.add("Shape", x, end=2), [2], axis=0)
        bounds = self.add("Expand", np.array([low, high], np.float32), shape)
        return self.add("Concat", x, bounds, axis=2)


def _int8(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights [in, out] to whole numbers, and a scale for each output."""
    scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _WEIGHT_RANGE
    return np.round(matrix / scales).astype(np.int8), scales.astype(np.float32)


def _ranges(
    model: ModelProto, names: list[str], sample: dict[str, np.ndarray]
) -> dict[str, tuple[float, float]]:
    """The range of each named tensor on the sample, zero included."""
    if not names:
        return {}
    probe = ModelProto()
    probe.CopyFrom(model)
    probe.graph.ClearField("output")
    probe.graph.output.extend(map(make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(probe.SerializeToString(), options)
    values = session.run(names, {item.name: sample[item.name] for item in session.get_inputs()})
    return {
        name: (float(x.min(initial=0)), float(x.max(initial=0)))
        for name, x in zip(names, values, strict=True)
    }
