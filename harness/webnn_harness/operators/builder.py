"""From calls to a validated graph."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import CaseError, RuleError, suggest
from webnn_harness.model.graph import Call, Draft, Graph, Node
from webnn_harness.model.limits import MAX_GRAPH_BYTES
from webnn_harness.model.tensor import Array, Descriptor
from webnn_harness.operators.binding import bind, check_descriptor, node_arguments
from webnn_harness.operators.registry import OPERATORS, operator_named


class GraphBuilder:
    """Validates each call as it is added, like `MLGraphBuilder`. Operands are their names."""

    def __init__(self, reserved: Container[str] = (), max_nodes: float = math.inf) -> None:
        """`reserved` are names that will be defined later, and that new names must avoid."""
        self._reserved = reserved
        self._max_nodes = max_nodes
        self.descriptors: dict[str, Descriptor] = {}
        self.nodes: list[Node] = []
        self._inputs: list[str] = []
        self._constants: dict[str, Array] = {}

    def input(self, name: str, descriptor: Descriptor) -> str:
        check_descriptor(descriptor)
        self._define(name, descriptor)
        self._inputs.append(name)
        return name

    def constant(self, name: str, values: Array, data_type: DataType) -> str:
        self._define(name, Descriptor(data_type, values.shape))
        self._constants[name] = values
        return name

    def add(self, call: Call) -> Node:
        return self.append(*bind(call, self.descriptors))

    def call(self, operator: str, /, *arguments: Any, **options: Any) -> tuple[str, ...]:
        """Add a call as code would write it, and return new names for its outputs."""
        names = (parameter.name for parameter in operator_named(operator).arguments)
        given = {name: value for name, value in options.items() if value is not None}
        call = Call(operator, dict(zip(names, arguments, strict=True)), given, ())
        node, descriptors = bind(call, self.descriptors)
        outputs = tuple(self.unused_name(operator, skip) for skip in range(len(descriptors)))
        return self.append(_with_outputs(node, outputs), descriptors).outputs

    def rename_last_output(self, name: str) -> None:
        node = self.nodes.pop()
        self.append(_with_outputs(node, (name,)), [self.descriptors.pop(*node.outputs)])

    def unused_name(self, stem: str, skip: int = 0) -> str:
        name = f"{stem}{len(self.descriptors) + skip}"
        while name in self.descriptors or name in self._reserved:
            name += "_"
        return name

    def check_outputs(self, outputs: Iterable[str]) -> None:
        for name in outputs:
            if name not in self.descriptors:
                known = (output for node in self.nodes for output in node.outputs)
                raise CaseError(f"no operator gives '{name}'{suggest(name, known)}", (name,))
            if name in self._constants or name in self._inputs:
                raise RuleError(f"'{name}' is an input, so it cannot be an output", (name,))

    def build(self, outputs: Sequence[str]) -> Graph:
        """The graph that gives `outputs`, without whatever they do not depend on."""
        self.check_outputs(outputs)
        live = set(outputs)
        nodes = []
        for node in reversed(self.nodes):
            if not live.isdisjoint(node.outputs):
                live.update(node.outputs, node.operands.values())
                nodes.append(node)
                if check := OPERATORS[node.operator].check_computable:
                    check(node_arguments(node, self.descriptors, self.descriptors[node.outputs[0]]))
        descriptors, inputs, constants = self.descriptors.copy(), self._inputs, self._constants
        if len(live) < len(descriptors):
            descriptors = {name: found for name, found in descriptors.items() if name in live}
            inputs = [name for name in inputs if name in live]
            constants = {name: values for name, values in constants.items() if name in live}
        check_total_bytes(descriptors.values())
        return Graph(tuple(inputs), {**constants}, tuple(nodes[::-1]), tuple(outputs), descriptors)

    def append(self, node: Node, descriptors: Sequence[Descriptor]) -> Node:
        """Add a call that is already validated, with its outputs' descriptors."""
        if len(self.nodes) >= self._max_nodes:
            raise CaseError(f"it takes more than the limit of {self._max_nodes} operators")
        if len(descriptors) != len(node.outputs):
            raise CaseError(
                f"gives {len(descriptors)} outputs, and {len(node.outputs)} are named", ("outputs",)
            )
        for name, descriptor in zip(node.outputs, descriptors, strict=True):
            self._define(name, descriptor)
        self.nodes.append(node)
        return node

    def _define(self, name: str, descriptor: Descriptor) -> None:
        if name in self.descriptors:
            raise CaseError(f"the operand '{name}' is defined twice", ("outputs",))
        self.descriptors[name] = descriptor


def _with_outputs(node: Node, outputs: tuple[str, ...]) -> Node:
    return replace(node, outputs=outputs, call=replace(node.call, outputs=outputs))


def check_total_bytes(descriptors: Iterable[Descriptor]) -> None:
    total = sum([descriptor.byte_length for descriptor in descriptors])
    if total > MAX_GRAPH_BYTES:
        raise CaseError(f"its operands take {total} bytes, above the limit of {MAX_GRAPH_BYTES}")


def infer_outputs(draft: Draft) -> Mapping[str, Descriptor]:
    """The descriptors of a draft's outputs. Raises `RuleError` where WebNN throws a TypeError."""
    builder = GraphBuilder()
    for name, descriptor in draft.inputs.items():
        builder.input(name, descriptor)
    for call in draft.calls:
        builder.add(call)
    builder.check_outputs(draft.outputs)
    return {name: builder.descriptors[name] for name in draft.outputs}
