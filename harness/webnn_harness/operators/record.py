"""The one record that says everything about an operator."""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from msgspec import Struct

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Descriptor
from webnn_harness.model.tolerance import EXACT, Tolerance
from webnn_harness.operators.parameters import Attribute, Operand

Arguments = SimpleNamespace
"""An operator's arguments and options under their WebNN names; an absent operand is `None`.

Operands are descriptors in `infer` and in a budget, arrays in `reference`, and `Value`s in
`decompose`. After `infer`, `output` is the descriptor of the first output.
"""

Parameter = Operand | Attribute
Decomposition = Callable[[Arguments], Any]


class Budget(Struct, frozen=True):
    """A tolerance rule, with its wording for people."""

    rule: str
    compute: Callable[[Arguments], Tolerance]


def _for_floats(rule: str, compute: Callable[[Arguments], Tolerance]) -> Budget:
    return Budget(rule, lambda a: compute(a) if a.output.data_type.is_float else EXACT)


def by_type(a: Arguments, float32: float, float16: float) -> float:
    return float16 if a.output.data_type is DataType.FLOAT16 else float32


def ulp_formula(rule: str, formula: Callable[[Arguments], float]) -> Budget:
    return _for_floats(rule, lambda a: Tolerance("ULP", formula(a)))


def ulp(float32: int, float16: int | None = None) -> Budget:
    if float16 is None:
        return ulp_formula(f"{float32} ULP", lambda _: float32)
    rule = f"{float32} ULP for float32, {float16} for float16"
    return ulp_formula(rule, lambda a: by_type(a, float32, float16))


def atol(float32: float, float16: float) -> Budget:
    rule = f"ATOL 1/{1 / float32:g} for float32, 1/{1 / float16:g} for float16"
    return _for_floats(rule, lambda a: Tolerance("ATOL", by_type(a, float32, float16)))


NO_ERROR = Budget("exact", lambda _: EXACT)


class Operator(Struct, frozen=True, dict=True):
    name: str
    family: str
    anchor: str
    """The end of the name of its section in the specification."""
    arguments: tuple[Parameter, ...]
    options: tuple[Parameter, ...]
    infer: Callable[[Arguments], Descriptor | list[Descriptor]]
    """Gives the outputs' descriptors, or raises `RuleError`. Types and ranks are checked first."""
    reference: Callable[[Arguments], Any]
    """Gives an array, or a list of them. Floats come as float64, and are rounded afterwards."""
    budget: Budget = NO_ERROR
    returns_list: bool = False
    """Whether its builder method returns a list of operands, even a list of one."""
    check_computable: Callable[[Arguments], None] | None = None
    """Raises `RuleError` for a call that WebNN accepts without saying what it computes."""
    decompose: Decomposition | None = None
    """Gives a `Value`, or a list of them, from simpler operators. They are cast afterwards."""

    @property
    def link(self) -> str:
        return f"https://www.w3.org/TR/webnn/#api-mlgraphbuilder-{self.anchor}"

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in (*self.arguments, *self.options)}

    @cached_property
    def option_names(self) -> Sequence[str]:
        return [option.name for option in self.options]

    @cached_property
    def operands(self) -> Sequence[Operand]:
        return [p for p in self.parameters.values() if isinstance(p, Operand)]
