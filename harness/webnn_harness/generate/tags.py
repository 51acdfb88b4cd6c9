"""The tags that say what a failure means."""

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.graph import Graph, Node
from webnn_harness.operators.registry import OPERATORS

REQUIRED = "required"
OPTIONAL = "optional"
EDGE = "edge"
SUBNORMAL = "subnormal"
OUT_OF_RANGE_INDEX = "out-of-range-index"

_GREATEST_REQUIRED_RANK = 5


def support_tag(graph: Graph) -> str:
    """Whether the specification requires every back end to run this graph."""
    return REQUIRED if all(_is_required(graph, node) for node in graph.nodes) else OPTIONAL


def _is_required(graph: Graph, node: Node) -> bool:
    operator = OPERATORS[node.operator]
    operands = {operand.name: operand for operand in operator.operands}
    for parameter, name in node.operands.items():
        operand = operands[parameter.partition("[")[0]]
        given = graph.descriptors[name]
        least, most = operand.required_ranks
        if given.data_type not in operand.required or not least <= len(given.shape) <= most:
            return False
    output_types = (value for value in node.attributes.values() if isinstance(value, DataType))
    if any(data_type not in operator.operands[0].required for data_type in output_types):
        return False
    # Of all the operators that can give a scalar, gather alone need not.
    least = int(node.operator == "gather")
    ranks = (len(graph.descriptors[output].shape) for output in node.outputs)
    return all(least <= rank <= _GREATEST_REQUIRED_RANK for rank in ranks)
