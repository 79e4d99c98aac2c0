"""Rewrites an ONNX graph's products with weights to run in int8.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, so a sentence's result
would depend on its neighbours. Here each row of activations has its own scale.
"""

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, numpy_helper
from onnx.helper import make_node

# Weights keep to 7 bits: x86 CPUs without VNNI add pairs of products in 16 bits, and would clip.
_WEIGHT_RANGE = 63
_CONSTANTS = {
    "int8.step": np.float32(1 / 127),
    "int8.tiny": np.float32(1e-12),
    "int8.one": np.float32(1),
    "int8.zero_point": np.uint8(128),
}


def quantise(graph: GraphProto) -> None:
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    weights |= {name: np.asarray(value) for name, value in _CONSTANTS.items()}
    nodes: list[NodeProto] = []
    done: set[str] = set()
    for node in graph.node:
        if node.op_type not in ("MatMul", "Gemm") or node.input[1] not in weights:
            nodes.append(node)
            continue
        x, weight, *bias = node.input
        y = node.output[0]
        transposed = any(item.name == "transB" and item.i for item in node.attribute)
        matrix = weights[weight].T if transposed else weights[weight]
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _WEIGHT_RANGE
        weights[f"{y}.weight"] = np.round(matrix / scales).astype(np.int8)
        weights[f"{y}.scales"] = scales.astype(np.float32)
        if x not in done:
            done.add(x)
            nodes += _quantise_rows(x)
        nodes += [
            make_node("MatMulInteger", [f"{x}.int8", f"{y}.weight", "int8.zero_point"], [f"{y}.1"]),
            make_node("Cast", [f"{y}.1"], [f"{y}.2"], to=TensorProto.FLOAT),
            make_node("Mul", [f"{y}.2", f"{y}.scales"], [f"{y}.3"]),
            make_node("Mul", [f"{y}.3", f"{x}.scale"], [f"{y}.4" if bias else y]),
        ]
        if bias:
            nodes.append(make_node("Add", [f"{y}.4", *bias], [y]))

    used = sorted({name for node in nodes for name in node.input} & weights.keys())
    graph.ClearField("node")
    graph.ClearField("initializer")
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(weights[name], name) for name in used)


def _quantise_rows(x: str) -> list[NodeProto]:
    """Nodes that make `x.int8` and `x.scale`, one scale for each row."""
    return [
        make_node("Abs", [x], [f"{x}.size"]),
        make_node("ReduceMax", [f"{x}.size"], [f"{x}.largest"], axes=[-1]),
        make_node("Max", [f"{x}.largest", "int8.tiny"], [f"{x}.positive"]),
        make_node("Mul", [f"{x}.positive", "int8.step"], [f"{x}.scale"]),
        make_node("Div", [x, f"{x}.scale"], [f"{x}.scaled"]),
        make_node("QuantizeLinear", [f"{x}.scaled", "int8.one", "int8.zero_point"], [f"{x}.int8"]),
    ]
