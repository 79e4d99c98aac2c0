"""Turns what depends on nothing but a token into a table, with a row for each token."""

from onnx import GraphProto, NodeProto
from onnx.helper import make_node

from attnmt.export.tracing import needed_nodes
from attnmt.model.onnx_format import TOKENS

# Each of these treats the rows of its first input apart.
_ROW_BY_ROW = ("Mul", "LayerNormalization", "Gemm")


def tabulate(graph: GraphProto) -> set[str]:
    """Move row-by-row nodes from after the embedding's lookup to before it, and name the tables.

    There they have constant inputs, so ONNX Runtime computes them once, as it loads the graph.
    """
    constants = {tensor.name for tensor in graph.initializer}
    constants |= {node.output[0] for node in graph.node if node.op_type == "Constant"}
    tables: dict[str, str] = {}
    nodes: list[NodeProto] = []
    for node in graph.node:
        inputs, output = list(node.input), node.output[0]
        if node.op_type == "Gather" and inputs[0] in constants and inputs[1] == TOKENS:
            tables[output] = inputs[0]
        elif node.op_type in _ROW_BY_ROW and inputs[0] in tables and constants >= {*inputs[1:]}:
            tables[output] = f"{output}.table"
            node.input[0], node.output[0] = tables[inputs[0]], tables[output]
            nodes.append(node)
            node = make_node("Gather", [tables[output], TOKENS], [output])
        nodes.append(node)

    graph.ClearField("node")
    graph.node.extend(needed_nodes(nodes, (output.name for output in graph.output)))
    return set(tables.values())
