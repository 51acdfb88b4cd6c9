"""A graph and its data, from the first draw to a finished case."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.generate.draws import Draws, Redraw, insist
from webnn_harness.generate.tags import SUBNORMAL, support_tag
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.graph import Graph
from webnn_harness.model.tensor import Array, Descriptor
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.numerics.rounding import round_to
from webnn_harness.operators.budgets import graph_tolerances
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.operators.evaluation import evaluate
from webnn_harness.operators.record import Arguments, Operator
from webnn_harness.operators.registry import OPERATORS

_ATTEMPTS = 400
# Far more than two processors' float64 results differ by, and far less than a float32 step.
_WOBBLES = np.array([1 - 2.0**-44, 1 + 2.0**-44])
# Their exact results can be ties, which one processor's library hits and another's just misses.
_INEXACT_AT_TIES = frozenset({"pow", "sigmoid", "softmax"})
# These take only steps that IEEE 754 defines to the bit, so they are the same everywhere.
_PORTABLE = frozenset({"add", "sub", "mul", "div", "sqrt", "cast", "hardSwish"})


class Scene:
    def __init__(self, draws: Draws) -> None:
        self.draws = draws
        self.builder = GraphBuilder()
        self.call = self.builder.call
        self.data: dict[str, Array] = {}

    def operand(self, name: str, values: Any, data_type: DataType, *, constant: bool) -> str:
        """Add an input or a constant, under this name if it is free."""
        if data_type.is_float:
            typed = round_to(np.asarray(values, np.float64), data_type)
        else:
            typed = np.array(values, object).astype(data_type.numpy)
        if name in self.builder.descriptors:
            name = self.builder.unused_name(name)
        self.data[name] = typed
        if constant:
            return self.builder.constant(name, typed, data_type)
        return self.builder.input(name, Descriptor(data_type, typed.shape))

    def value(self, name: str) -> Array:
        if name in self.data:
            return self.data[name]
        return evaluate(self.builder.build([name]), self.data)[name]


def _is_near_tie(operator: str, result: Array, data_type: DataType) -> bool:
    below, above = round_to(np.multiply.outer(_WOBBLES, result), data_type)
    if below.tobytes() == above.tobytes():
        return False
    torn = (below != above) & ~np.isnan(result)
    if operator not in _INEXACT_AT_TIES:
        torn &= result != (below.astype(np.float64) + above) / 2
    return bool(torn.any())


def _refusing_near_ties(operator: Operator) -> Operator:
    def reference(a: Arguments) -> Any:
        results = operator.reference(a)
        for result in map(np.asarray, results if isinstance(results, list) else [results]):
            if result.dtype.kind == "f" and a.output.data_type.is_float:
                near_tie = _is_near_tie(operator.name, result, a.output.data_type)
                insist(not near_tie, "the last bits of a float64 decide a rounding")
        return results

    return replace(operator, reference=reference)


_STABLE_OPERATORS = {
    name: operator if name in _PORTABLE else _refusing_near_ties(operator)
    for name, operator in OPERATORS.items()
}


def _has_subnormals(tensors: Iterable[Array]) -> bool:
    # Zeros are below the smallest normal number too, so the two counts differ by the subnormals.
    return any(
        np.count_nonzero(abs(values) < np.finfo(values.dtype).smallest_normal)
        > values.size - np.count_nonzero(values)
        for values in tensors
        if values.dtype.kind == "f"
    )


def _every_result(graph: Graph, scene: Scene) -> dict[str, Array]:
    results = tuple(output for node in graph.nodes for output in node.outputs)
    return evaluate(replace(graph, outputs=results), scene.data, _STABLE_OPERATORS)


def compose(
    name: str,
    draw: Callable[[Scene], Sequence[str]],
    tags: tuple[str, ...] = (),
    tolerance: Tolerance | None = None,
    seed: str | None = None,
) -> ComputeCase:
    """The case whose outputs `draw` returns. It depends on nothing but the seed, or the name."""
    draws = Draws(seed or name)
    for _ in range(_ATTEMPTS):
        scene = Scene(draws)
        try:
            graph = scene.builder.build(draw(scene))
            results = _every_result(graph, scene)
            found = _has_subnormals([*scene.data.values(), *results.values()])
            insist(found == (SUBNORMAL in tags), "subnormals and their tag do not go together")
        except Redraw as redraw:
            cause = redraw
            continue
        return ComputeCase(
            name,
            graph,
            {name: scene.data[name] for name in graph.inputs},
            {name: results[name] for name in graph.outputs},
            dict.fromkeys(graph.outputs, tolerance) if tolerance else graph_tolerances(graph),
            tolerance,
            (support_tag(graph), *tags),
        )
    raise RuntimeError(f"no draw suits '{name}': {cause}")
