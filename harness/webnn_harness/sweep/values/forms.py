"""The element-wise operators, and the inputs on which WebNN gives each of them one answer."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.model.case import ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.graph import Graph
from webnn_harness.model.tensor import Array, Descriptor
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.budgets import graph_tolerances
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.operators.evaluation import evaluate
from webnn_harness.operators.parameters import ANY
from webnn_harness.operators.registry import OPERATORS

OUTPUT = "output"
ARITIES = {
    name: len(operator.operands)
    for name, operator in OPERATORS.items()
    if operator.family in ("unary", "binary", "logical", "activation")
    and name not in ("softmax", "where")
}

# With their defaults these two compute nothing. A sum with beta would cancel.
_OPTIONS: dict[str, dict[str, float]] = {
    "clamp": {"minValue": 0, "maxValue": 6},
    "linear": {"alpha": 0.3},
}
# The specification defines them through min and max.
_NAN_IS_OPEN = frozenset({"min", "max", "relu", "elu", "leakyRelu", "prelu", "hardSigmoid"})
_MAY_OVERFLOW = frozenset({"add", "sub", "mul", "div", "pow", "abs", "neg", "prelu"})
# Small enough that the reference's float64 temporaries stay in the cache.
_BLOCK = 1 << 15


class Form(Struct, frozen=True):
    """An operator on one type, with fixed options."""

    operator: str
    data_type: DataType
    cast_to: DataType | None = None

    @property
    def label(self) -> str:
        return f"{self.operator} {self.data_type}" + f" to {self.cast_to}" * bool(self.cast_to)

    @property
    def tolerance(self) -> Tolerance:
        return graph_tolerances(self.graph(1))[OUTPUT]

    def graph(self, length: int) -> Graph:
        builder = GraphBuilder()
        descriptor = Descriptor(self.data_type, (length,))
        arguments = [builder.input(o.name, descriptor) for o in OPERATORS[self.operator].operands]
        arguments += [self.cast_to.value] if self.cast_to else []
        builder.call(self.operator, *arguments, **_OPTIONS.get(self.operator, {}))
        builder.rename_last_output(OUTPUT)
        return builder.build([OUTPUT])

    def case(self, operands: Sequence[Array]) -> ComputeCase:
        graph = self.graph(len(operands[0]))
        inputs = dict(zip(graph.inputs, operands, strict=True))
        expected = np.empty(len(operands[0]), graph.descriptors[OUTPUT].data_type.numpy)
        for start in range(0, len(expected), _BLOCK):
            block = {name: values[start : start + _BLOCK] for name, values in inputs.items()}
            expected[start : start + _BLOCK] = evaluate(graph, block)[OUTPUT]
        return ComputeCase(self.label, graph, inputs, {OUTPUT: expected}, graph_tolerances(graph))

    def settled(self, operands: Sequence[Array]) -> Sequence[Array]:
        """The operands without the elements whose result WebNN leaves open."""
        with np.errstate(all="ignore"):
            rules = self._open_floats if self.data_type.is_float else self._open_integers
            masks = [mask for mask in rules(operands) if mask.any()]
        if not masks:
            return operands
        kept = ~np.logical_or.reduce(masks)
        return [values[kept] for values in operands]

    def _open_floats(self, operands: Sequence[Array]) -> Iterator[Array]:
        x = operands[0]
        if self.operator in _NAN_IS_OPEN:
            yield from map(np.isnan, operands)
        match self.operator:
            case "cast" if self.cast_to and not self.cast_to.is_float:
                wide = x.astype(np.float64)
                inside = wide <= self.cast_to.highest
                # The greatest 64-bit integers are no float64: they round up, out of the range.
                inside &= wide < float(self.cast_to.highest + 1)
                yield ~(inside & (wide >= self.cast_to.lowest))
            # At these infinities the formula gives NaN, and the function has a limit.
            case "gelu" | "hardSwish":
                yield np.isneginf(x)
            case "softsign":
                yield np.isinf(x)
            case "prelu":
                yield np.isinf(operands[1]) | (np.isinf(x) & (operands[1] == 0))
            case "pow":
                yield from (~np.isfinite(values) for values in operands)
            case "hardSigmoid":
                # The budget assumes that 0.2 x + 0.5 does not cancel.
                yield (x > -2.51) & (x < -1.66)

    def _open_integers(self, operands: Sequence[Array]) -> Iterator[Array]:
        if self.operator == "pow":
            yield operands[1] < 0
        if self.operator in _MAY_OVERFLOW:
            graph = self.graph(1)
            exact = evaluate(graph, dict(zip(graph.inputs, operands, strict=True)))[OUTPUT]
            rounded = [values.astype(np.float32) for values in operands]
            estimate = replace(self, data_type=DataType.FLOAT32).case(rounded).expected[OUTPUT]
            # A result that has wrapped is a whole range away. A division by zero is farther still.
            yield ~(np.abs(estimate - exact.astype(np.float64)) < 2.0 ** (self.data_type.bits - 1))


def forms_of(operator: str, data_type: DataType) -> list[Form]:
    if data_type not in OPERATORS[operator].operands[0].allowed:
        return []
    if operator == "cast":
        return [Form(operator, data_type, target) for target in ANY if target is not data_type]
    return [Form(operator, data_type)]
