"""Rewrites an ONNX graph's products with weights to run in int8.

Each activation's range is measured once, on a sample, and fixed. Ranges taken from the batch in
hand would make a sentence's result depend on its neighbours, and taking them costs as much as the
products do.
"""

import numpy as np
import onnxruntime
from onnx import ModelProto, NodeProto, numpy_helper
from onnx.helper import make_empty_tensor_value_info, make_node, make_opsetid

# Weights keep to 7 bits: x86 CPUs without VNNI add pairs of products in 16 bits, and would clip.
_WEIGHT_RANGE = 63
_RUNTIME_OPERATORS = "com.microsoft"


def quantise(model: ModelProto, sample: dict[str, np.ndarray]) -> None:
    """Each product becomes ONNX Runtime's fused kernel, which also scales and adds the bias."""
    graph = model.graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def has_weights(node: NodeProto) -> bool:
        return node.op_type in ("MatMul", "Gemm") and node.input[1] in constants

    inputs = sorted({node.input[0] for node in graph.node if has_weights(node)})
    ranges = _ranges(model, inputs, sample)
    nodes: list[NodeProto] = []
    for node in graph.node:
        if not has_weights(node):
            nodes.append(node)
            continue
        (x, weight, *bias), y = node.input, node.output[0]
        transposed = any(item.name == "transB" and item.i for item in node.attribute)
        matrix = constants[weight].T if transposed else constants[weight]
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / _WEIGHT_RANGE
        low, high = ranges[x]
        scale = max(high - low, 1e-6) / 255
        own = {
            f"{y}.w": np.round(matrix / scales).astype(np.int8),
            f"{y}.x_scale": np.array(scale, np.float32),
            f"{y}.w_scale": scales.astype(np.float32),
            f"{y}.x_zero": np.array(round(-low / scale), np.uint8),
        }
        constants |= own
        operands = [f"{y}.x", *own, *(["", *bias] if bias else [])]
        nodes += [
            make_node("QuantizeLinear", [x, f"{y}.x_scale", f"{y}.x_zero"], [f"{y}.x"]),
            make_node("MatMulIntegerToFloat", operands, [y], domain=_RUNTIME_OPERATORS),
        ]

    model.opset_import.append(make_opsetid(_RUNTIME_OPERATORS, 1))
    used = sorted({name for node in nodes for name in node.input} & constants.keys())
    graph.ClearField("node")
    graph.ClearField("initializer")
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(constants[name], name) for name in used)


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
