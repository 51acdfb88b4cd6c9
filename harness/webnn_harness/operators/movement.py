"""Operators that move, repeat or drop elements without arithmetic."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.model.tensor import Array, Descriptor
from webnn_harness.operators.parameters import (
    ANY,
    FLOATS,
    FLOATS_INT32,
    FLOATS_INT32_BYTES,
    Attribute,
    Operand,
    boolean,
    choice,
    number,
    rank_from,
    signed,
    to_list,
    to_unsigned,
    unsigned,
    unsigned_list,
)
from webnn_harness.operators.record import Arguments, Operator, Parameter
from webnn_harness.operators.rules import (
    MAX_TENSOR_COUNT,
    all_axes,
    like_input,
    require,
    require_axes,
    require_axis,
    require_broadcast_to,
    require_one_per_axis,
    require_positive,
    reshaped,
)


def _resized(operand: Descriptor, axis: int, size: int) -> Descriptor:
    return reshaped(operand, (*operand.shape[:axis], size, *operand.shape[axis + 1 :]))


def _require_count(count: int, what: str) -> None:
    require(0 < count <= MAX_TENSOR_COUNT, f"needs 1 to {MAX_TENSOR_COUNT} {what}, not {count}")


def _infer_concat(a: Arguments) -> Descriptor:
    _require_count(len(a.inputs), "inputs")
    first = a.inputs[0]
    require_axis(a.axis, first)
    for other in a.inputs:
        require(
            len(other.shape) == len(first.shape)
            and _resized(other, a.axis, 1) == _resized(first, a.axis, 1),
            f"{first} and {other} differ in more than axis {a.axis}",
        )
    return _resized(first, a.axis, sum(operand.shape[a.axis] for operand in a.inputs))


def _infer_expand(a: Arguments) -> Descriptor:
    require_broadcast_to(a.input.shape, a.newShape)
    return reshaped(a.input, a.newShape)


def _infer_pad(a: Arguments) -> Descriptor:
    require_one_per_axis(a, "beginningPadding")
    require_one_per_axis(a, "endingPadding")
    axes = list(zip(a.input.shape, a.beginningPadding, a.endingPadding, strict=True))
    require(
        a.mode != "reflection" or all(max(before, after) < size for size, before, after in axes),
        "reflected padding must be shorter than its axis",
    )
    return reshaped(a.input, [sum(lengths) for lengths in axes])


def _pad(a: Arguments) -> Any:
    widths = list(zip(a.beginningPadding, a.endingPadding, strict=True))
    if not widths:
        return a.input
    if a.mode == "constant":
        return np.pad(a.input, widths, constant_values=np.array(a.value, a.input.dtype))
    return np.pad(a.input, widths, "edge" if a.mode == "edge" else "reflect")


def _infer_reshape(a: Arguments) -> Descriptor:
    require(
        prod(a.newShape) == a.input.size,
        f"newShape {list(a.newShape)} does not hold the input's {a.input.size} elements",
    )
    return reshaped(a.input, a.newShape)


def _infer_reverse(a: Arguments) -> Descriptor:
    require_axes(a.axes, a.input)
    return like_input(a)


def _slices(a: Arguments) -> tuple[slice, ...]:
    spans = zip(a.starts, a.sizes, a.strides, strict=True)
    return tuple(slice(start, start + size, stride) for start, size, stride in spans)


def _infer_slice(a: Arguments) -> Descriptor:
    for name in ("starts", "sizes", "strides"):
        require_one_per_axis(a, name)
    require_positive(a, "sizes")
    require_positive(a, "strides")
    for span, length in zip(_slices(a), a.input.shape, strict=True):
        require(span.stop <= length, f"a slice ends at {span.stop}, past its axis of {length}")
    return reshaped(a.input, [len(range(s.start, s.stop, s.step)) for s in _slices(a)])


def _to_splits(value: Any) -> Any:
    return to_list(to_unsigned)(value) if isinstance(value, list | tuple) else to_unsigned(value)


def _infer_split(a: Arguments) -> list[Descriptor]:
    require_axis(a.axis, a.input)
    length = a.input.shape[a.axis]
    if isinstance(a.splits, int):
        _require_count(a.splits, "splits")
        require(length % a.splits == 0, f"an axis of {length} does not split in {a.splits}")
        return [_resized(a.input, a.axis, length // a.splits)] * a.splits
    _require_count(len(a.splits), "splits")
    require(sum(a.splits) == length, f"splits must add up to {length}, the length of the axis")
    return [_resized(a.input, a.axis, size) for size in a.splits]


def _split(a: Arguments) -> list[Any]:
    sizes = [a.output.shape[a.axis]] * a.splits if isinstance(a.splits, int) else a.splits
    earlier_axes = (slice(None),) * a.axis
    return [a.input[*earlier_axes, slice(*span)] for span in pairwise(accumulate(sizes, initial=0))]


def _infer_tile(a: Arguments) -> Descriptor:
    require_one_per_axis(a, "repetitions")
    return reshaped(
        a.input, [prod(pair) for pair in zip(a.input.shape, a.repetitions, strict=True)]
    )


def _infer_transpose(a: Arguments) -> Descriptor:
    require_one_per_axis(a, "permutation")
    require_axes(a.permutation, a.input)
    return reshaped(a.input, [a.input.shape[axis] for axis in a.permutation])


def _triangular(a: Arguments) -> Array:
    rows, columns = a.input.shape[-2:]
    diagonals = np.arange(columns) - np.arange(rows)[:, None]
    return np.where(diagonals >= a.diagonal if a.upper else diagonals <= a.diagonal, a.input, 0)


def movement(
    name: str,
    arguments: tuple[Parameter, ...],
    options: tuple[Parameter, ...],
    infer: Callable[[Arguments], Descriptor],
    reference: Callable[[Arguments], Any],
    anchor: str = "",
) -> Operator:
    return Operator(name, "movement", anchor or name, arguments, options, infer, reference)


_INPUT = Operand("input", ANY, FLOATS_INT32)
_INPUT_WITH_BYTES = Operand("input", ANY, FLOATS_INT32_BYTES)

OPERATORS = (
    movement(
        "concat",
        (Operand("inputs", ANY, FLOATS_INT32, rank_from(1), variadic=True), unsigned("axis")),
        (),
        _infer_concat,
        lambda a: np.concatenate(a.inputs, a.axis),
    ),
    movement(
        "expand",
        (_INPUT, unsigned_list("newShape")),
        (),
        _infer_expand,
        lambda a: np.broadcast_to(a.input, a.newShape),
    ),
    movement(
        "pad",
        (
            Operand("input", ANY, FLOATS),
            unsigned_list("beginningPadding"),
            unsigned_list("endingPadding"),
        ),
        (choice("mode", "constant", "edge", "reflection"), number("value", 0)),
        _infer_pad,
        _pad,
    ),
    movement(
        "reshape",
        (_INPUT_WITH_BYTES, unsigned_list("newShape")),
        (),
        _infer_reshape,
        lambda a: a.input.reshape(a.newShape),
        anchor="reshape-method",
    ),
    movement(
        "reverse",
        (_INPUT,),
        (unsigned_list("axes", all_axes),),
        _infer_reverse,
        lambda a: np.flip(a.input, a.axes),
        anchor="reverse-method",
    ),
    movement(
        "slice",
        (_INPUT_WITH_BYTES, unsigned_list("starts"), unsigned_list("sizes")),
        (unsigned_list("strides", lambda a: (1,) * len(a.input.shape)),),
        _infer_slice,
        lambda a: a.input[_slices(a)],
    ),
    Operator(
        "split",
        "movement",
        "split",
        (replace(_INPUT, ranks=rank_from(1)), Attribute("splits", _to_splits)),
        (unsigned("axis", 0),),
        _infer_split,
        _split,
        returns_list=True,
        decompose=_split,
    ),
    movement(
        "tile",
        (_INPUT, unsigned_list("repetitions")),
        (),
        _infer_tile,
        lambda a: np.tile(a.input, a.repetitions),
    ),
    movement(
        "transpose",
        (_INPUT,),
        (unsigned_list("permutation", lambda a: all_axes(a)[::-1]),),
        _infer_transpose,
        lambda a: a.input.transpose(a.permutation),
    ),
    movement(
        "triangular",
        (Operand("input", ANY, FLOATS, rank_from(2)),),
        (boolean("upper", True), signed("diagonal", 0)),
        like_input,
        _triangular,
    ),
)
