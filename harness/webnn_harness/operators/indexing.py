"""Gathers and scatters. Indices are clamped to [-N, N), and negative ones count from the end."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.model.tensor import Array, Descriptor, Shape
from webnn_harness.operators.parameters import (
    ANY,
    FLOATS_INT32,
    FLOATS_INT32_BYTES,
    Operand,
    rank_from,
    types,
    unsigned,
)
from webnn_harness.operators.record import Arguments, Operator, Parameter
from webnn_harness.operators.rules import like_input, require, require_axis, require_shape, reshaped

_INPUT = Operand("input", ANY, FLOATS_INT32, rank_from(1))
_INPUT_WITH_BYTES = replace(_INPUT, required=FLOATS_INT32_BYTES)
_INDICES = Operand("indices", types("int32 uint32 int64"), types("int32"), rank_from(1))
_AXIS = unsigned("axis", 0)


def _infer_gather(a: Arguments) -> Descriptor:
    require_axis(a.axis, a.input)
    shape = a.input.shape
    return reshaped(a.input, shape[: a.axis] + a.indices.shape + shape[a.axis + 1 :])


def _elements_shape(a: Arguments) -> Shape:
    require_axis(a.axis, a.input)
    shape = list(a.input.shape)
    require(len(a.indices.shape) == len(shape), f"indices must have the input's rank {len(shape)}")
    shape[a.axis] = a.indices.shape[a.axis]
    require_shape(a, "indices", *shape)
    return tuple(shape)


def _slices_shape(a: Arguments) -> Shape:
    *batch, depth = a.indices.shape
    rank = len(a.input.shape)
    require(depth <= rank, f"indices have {depth} coordinates, and the input has rank {rank}")
    return (*batch, *a.input.shape[depth:])


def _infer_scatter(a: Arguments, updates: Shape) -> Descriptor:
    require_shape(a, "updates", *updates)
    return like_input(a)


def _clamped(indices: Array, length: int) -> Array:
    return np.asarray(np.clip(indices.astype(np.int64), -length, length - 1))


def _along_axis(a: Arguments) -> Array:
    return _clamped(a.indices, a.input.shape[a.axis])


def _coordinates(a: Arguments) -> tuple[Array, ...]:
    depth = a.indices.shape[-1]
    return tuple(_clamped(a.indices[..., axis], a.input.shape[axis]) for axis in range(depth))


def _scatter_elements(a: Arguments) -> Array:
    result = np.array(a.input)
    np.put_along_axis(result, _along_axis(a), a.updates, a.axis)
    return result


def _scatter_slices(a: Arguments) -> Array:
    result = np.array(a.input)
    result[_coordinates(a)] = a.updates
    return result


def indexing(
    name: str,
    arguments: tuple[Parameter, ...],
    options: tuple[Parameter, ...],
    infer: Callable[[Arguments], Descriptor],
    reference: Callable[[Arguments], Any],
) -> Operator:
    return Operator(name, "indexing", name.lower(), arguments, options, infer, reference)


OPERATORS = (
    indexing(
        "gather",
        (_INPUT_WITH_BYTES, replace(_INDICES, ranks=rank_from(0))),
        (_AXIS,),
        _infer_gather,
        lambda a: a.input.take(_along_axis(a), a.axis),
    ),
    indexing(
        "gatherElements",
        (_INPUT, _INDICES),
        (_AXIS,),
        lambda a: reshaped(a.input, _elements_shape(a)),
        lambda a: np.take_along_axis(a.input, _along_axis(a), a.axis),
    ),
    indexing(
        "gatherND",
        (_INPUT_WITH_BYTES, _INDICES),
        (),
        lambda a: reshaped(a.input, _slices_shape(a)),
        lambda a: a.input[_coordinates(a)],
    ),
    indexing(
        "scatterElements",
        (_INPUT, _INDICES, _INPUT.sibling("updates")),
        (_AXIS,),
        lambda a: _infer_scatter(a, _elements_shape(a)),
        _scatter_elements,
    ),
    indexing(
        "scatterND",
        (_INPUT, _INDICES, _INPUT.sibling("updates", rank_from(0))),
        (),
        lambda a: _infer_scatter(a, _slices_shape(a)),
        _scatter_slices,
    ),
)
