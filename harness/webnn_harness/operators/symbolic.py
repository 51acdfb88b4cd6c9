"""Operands that add calls to a builder, so that a decomposition reads like its formula."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Shape
from webnn_harness.operators.record import Arguments, Decomposition

if TYPE_CHECKING:
    from webnn_harness.operators.builder import GraphBuilder


def _infix(operator: str, *, reflected: bool = False) -> "Callable[[Value, Value | float], Value]":
    def apply(self: "Value", other: "Value | float") -> "Value":
        operand = self.like(other)
        return operand.apply(operator, self) if reflected else self.apply(operator, operand)

    return apply


class Value:
    """Every WebNN operator is a method, as in `x.exp()`. Arithmetic and indexing are NumPy's."""

    def __init__(self, builder: "GraphBuilder", name: str) -> None:
        self.builder = builder
        self.name = name
        self.data_type = builder.descriptors[name].data_type
        self.shape = builder.descriptors[name].shape

    def apply(self, operator: str, /, *arguments: Any, **options: Any) -> "Value":
        names = (item.name if isinstance(item, Value) else item for item in (self, *arguments))
        (output,) = self.builder.call(operator, *names, **options)
        return Value(self.builder, output)

    def __getattr__(self, operator: str) -> "Callable[..., Value]":
        return partial(self.apply, operator)

    def like(self, value: "Value | float", shape: Shape = ()) -> "Value":
        """A number as a constant of this operand's type."""
        if isinstance(value, Value):
            return value
        name = self.builder.unused_name("constant")
        self.builder.constant(name, np.full(shape, value, self.data_type.numpy), self.data_type)
        return Value(self.builder, name)

    def cast(self, data_type: DataType) -> "Value":
        return self if data_type is self.data_type else self.apply("cast", data_type.value)

    def reshape(self, shape: Sequence[int]) -> "Value":
        return self if tuple(shape) == self.shape else self.apply("reshape", list(shape))

    def expand(self, shape: Sequence[int]) -> "Value":
        return self if tuple(shape) == self.shape else self.apply("expand", list(shape))

    def transpose(self, permutation: Sequence[int]) -> "Value":
        order = list(permutation)
        return self if order == sorted(order) else self.apply("transpose", permutation=order)

    @property
    def T(self) -> "Value":
        return self.apply("transpose")

    def __getitem__(self, index: int | slice | tuple[slice, ...]) -> "Value":
        if isinstance(index, int):
            return self[index : index + 1].reshape(self.shape[1:])
        given = index if isinstance(index, tuple) else (index,)
        parts = given + (slice(None),) * (len(self.shape) - len(given))
        spans = [range(length)[part] for length, part in zip(self.shape, parts, strict=True)]
        sizes = [len(span) for span in spans]
        return self if tuple(sizes) == self.shape else self.slice([s.start for s in spans], sizes)

    def __mul__(self, other: "Value | float") -> "Value":
        return self if other == 1 else self.mul(self.like(other))

    def __neg__(self) -> "Value":
        return self.neg()

    def __abs__(self) -> "Value":
        return self.abs()

    __rmul__ = __mul__
    __add__ = __radd__ = _infix("add")
    __sub__ = _infix("sub")
    __rsub__ = _infix("sub", reflected=True)
    __truediv__ = _infix("div")
    __matmul__ = _infix("matmul")
    __lt__ = _infix("lesser")
    __gt__ = _infix("greater")


def stack(values: Sequence[Value], axis: int = 0) -> Value:
    """Join operands of one shape along a new axis."""
    builder, shape = values[0].builder, values[0].shape
    parts = [value.reshape((*shape[:axis], 1, *shape[axis:])) for value in values]
    if len(parts) == 1:
        return parts[0]
    return Value(builder, *builder.call("concat", [part.name for part in parts], axis))


def in_float32(decompose: Decomposition) -> Decomposition:
    """Run a decomposition of several roundings in float32, which float16's budgets assume."""

    def widened(a: Arguments) -> Any:
        halves = {
            name: value.cast(DataType.FLOAT32)
            for name, value in vars(a).items()
            if isinstance(value, Value) and value.data_type is DataType.FLOAT16
        }
        return decompose(Arguments(**vars(a) | halves))

    return widened
