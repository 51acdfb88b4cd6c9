"""Tensor data, from JSON values to arrays and back."""

import math
from array import array
from typing import Any

import numpy as np

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import CaseError
from webnn_harness.model.tensor import Array, Descriptor, Shape
from webnn_harness.numerics.compare import identical
from webnn_harness.numerics.rounding import round_to
from webnn_harness.operators.parameters import brief, to_number

_EXACT_IN_JAVASCRIPT = 2**53


def read_values(data: Any, descriptor: Descriptor) -> Array:
    """Data rounded to its type. One value gives a broadcast view, which takes no room."""
    data_type = descriptor.data_type
    if not isinstance(data, list):
        try:
            return np.broadcast_to(_array([data], data_type, ()), descriptor.shape)
        except CaseError as error:
            raise CaseError(error.cause) from None
    if len(data) != descriptor.size:
        raise CaseError(f"has {len(data)} values, and {descriptor} needs {descriptor.size}")
    return _array(data, data_type, descriptor.shape)


def _array(data: list[Any], data_type: DataType, shape: Shape) -> Array:
    # `array` converts plain numbers at once, and refuses whatever needs a closer look.
    try:
        if data_type is DataType.FLOAT16:
            return round_to(np.ndarray(shape, np.float64, array("d", data)), data_type)
        plain = array(data_type.numpy.char, data)
        if data_type.bits > 4 or data_type.lowest <= min(plain) <= max(plain) <= data_type.highest:
            return np.ndarray(shape, data_type.numpy, plain)
    except (TypeError, OverflowError):
        pass
    numbers = [_element(index, value, data_type) for index, value in enumerate(data)]
    exact = np.array(numbers, np.float64 if data_type.is_float else data_type.numpy)
    return round_to(exact.reshape(shape), data_type)


def _element(index: int, value: Any, data_type: DataType) -> float:
    try:
        number = to_number(value)
    except CaseError as error:
        raise CaseError(error.cause, (index,)) from None
    if data_type.is_float:
        return number
    if not (data_type.lowest <= number <= data_type.highest and number == int(number)):
        raise CaseError(f"{data_type} cannot hold {brief(value)}", (index,))
    if isinstance(number, float) and abs(number) >= _EXACT_IN_JAVASCRIPT:
        raise CaseError(f"{value} may have lost digits; write it as an integer", (index,))
    return int(number)


def json_number(value: float) -> float | str:
    """A number, or the string for one that strict JSON or JavaScript's reader cannot hold."""
    if isinstance(value, int):
        return value if abs(value) < _EXACT_IN_JAVASCRIPT else str(value)
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    is_short_integer = value.is_integer() and abs(value) < 1e15 and str(value) != "-0.0"
    return int(value) if is_short_integer else value


def write_values(values: Array) -> Any:
    """The JSON data that reads back as `values`, with the shortest digits that do."""
    flat = values.reshape(-1)
    fills = flat.size > 1 and identical(flat, np.broadcast_to(flat[0], flat.shape))
    flat = flat[:1] if fills else flat
    if flat.dtype.kind == "f":
        with np.errstate(all="ignore"):
            short = flat.astype(str).astype(np.float64)
            # A reader rounds the digits twice, through float64, which very rarely lands elsewhere.
            flat = np.where(short.astype(flat.dtype) == flat, short, flat)
    numbers = [json_number(value) for value in flat.tolist()]
    return numbers[0] if fills else numbers
