"""Turns what depends on nothing but a token into a table, with a row for each token."""

from onnx import GraphProto, NodeProto
from onnx.helper import make_node

# Each of these treats the rows of its first input apart.
_ROW_BY_ROW = ("Mul", "LayerNormalization", "Gemm")


def tabulate(graph: GraphProto) -> set[str]:
    """Such nodes go before the embedding's lookup, so that loading the graph computes them.

    Returns the names of the tables.
    """
    constants = {tensor.name for tensor in graph.initializer}
    constants |= {node.output[0] for node in graph.node if node.op_type == "Constant"}
    tables: dict[str, str] = {}
    nodes: list[NodeProto] = []
    for node in graph.node:
        inputs, output = list(node.input), node.output[0]
        if node.op_type == "Gather" and inputs[0] in constants and inputs[1] == "tokens":
            tables[output] = inputs[0]
        elif node.op_type in _ROW_BY_ROW and inputs[0] in tables and constants >= {*inputs[1:]}:
            tables[output] = f"{output}.table"
            node.input[0], node.output[0] = tables[inputs[0]], tables[output]
            nodes.append(node)
            node = make_node("Gather", [tables[output], "tokens"], [output])
        nodes.append(node)

    needed, kept = {output.name for output in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    graph.ClearField("node")
    graph.node.extend(reversed(kept))
    return set(tables.values())
