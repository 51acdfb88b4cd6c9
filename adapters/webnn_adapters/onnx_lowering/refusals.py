"""What a runtime of ONNX models refuses, as opposed to what goes wrong in it."""

import re
from collections.abc import Mapping

from webnn_harness.adapter import Graph, Unsupported


class Recognising:
    """A context that turns an error that matches a pattern into `Unsupported`, and no other.

    Each pattern has its own words, since a runtime's hold paths, lines and names that change.
    """

    def __init__(self, refusals: Mapping[str, str]) -> None:
        self._refusals = refusals

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if isinstance(error, Exception):
            for pattern, words in self._refusals.items():
                if found := re.search(pattern, str(error)):
                    raise Unsupported(found.expand(words)) from None


def refuse_constant_outputs(graph: Graph) -> None:
    """For a compiler that would compute such an output on the host, and never on its device."""
    variable = set(graph.inputs)
    for node in graph.nodes:
        if not variable.isdisjoint(node.operands.values()):
            variable.update(node.outputs)
    if not variable.issuperset(graph.outputs):
        raise Unsupported("an output of constants only would be folded on the host")
