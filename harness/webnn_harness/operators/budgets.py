"""The tolerance of a graph, from the budgets of its operators."""

from collections.abc import Iterable, Sequence

from webnn_harness.model.errors import CaseError
from webnn_harness.model.graph import Graph, Node
from webnn_harness.model.tolerance import EXACT, Tolerance
from webnn_harness.operators.binding import node_arguments
from webnn_harness.operators.registry import OPERATORS


def node_tolerance(graph: Graph, node: Node) -> Tolerance:
    arguments = node_arguments(node, graph.descriptors, graph.descriptors[node.outputs[0]])
    return OPERATORS[node.operator].budget.compute(arguments)


def counted_nodes(graph: Graph, output: str) -> Sequence[Node]:
    """The nodes whose budgets add up to the tolerance of an output.

    For a float output that is all of them. For an integer output it is those that made the
    integers, since a float's ULP would be whole units there.
    """
    data_type = graph.descriptors[output].data_type
    if data_type.is_float:
        return graph.nodes
    sources = {output}
    nodes = []
    for node in reversed(graph.nodes):
        if not sources.isdisjoint(node.outputs):
            nodes.append(node)
            operands = node.operands.values()
            sources.update(o for o in operands if graph.descriptors[o].data_type is data_type)
    return nodes[::-1]


def graph_tolerances(graph: Graph) -> dict[str, Tolerance]:
    """The tolerance of each output."""
    tolerances = {}
    of_floats = None
    for output in graph.outputs:
        if graph.descriptors[output].data_type.is_float:
            tolerances[output] = of_floats = of_floats or _total(graph, graph.nodes)
        else:
            tolerances[output] = _total(graph, counted_nodes(graph, output))
    return tolerances


def _total(graph: Graph, nodes: Iterable[Node]) -> Tolerance:
    total = EXACT
    for node in nodes:
        part = node_tolerance(graph, node)
        if not part.value:
            continue
        if total.value and part.metric != total.metric:
            raise CaseError(
                "its operators have both ULP and ATOL budgets, which do not add up;"
                ' give the case a "tolerance"'
            )
        total = Tolerance(part.metric, total.value + part.value)
    return total
