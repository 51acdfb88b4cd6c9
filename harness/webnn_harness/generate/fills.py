"""Ways to fill a tensor. They use exact or correctly rounded arithmetic only."""

from collections.abc import Callable
from math import prod
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from webnn_harness.generate.draws import Draws
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Shape

T = TypeVar("T")

Fill = Callable[[Draws, DataType, Shape], Any]
"""Gives the values of a shape, flat or not. They are rounded to the data type afterwards."""


class Filled(Struct, frozen=True):
    """An operand's shape, together with its fill."""

    shape: Shape
    fill: Fill


def by_width(data_type: DataType, float32: T, float16: T) -> T:
    return float16 if data_type is DataType.FLOAT16 else float32


def exact_below(data_type: DataType) -> int:
    """A float type holds every integer up to this one."""
    return by_width(data_type, 2**24, 2**11)


def greatest(data_type: DataType) -> float:
    return float(np.finfo(data_type.numpy).max) if data_type.is_float else data_type.highest


def least(data_type: DataType) -> float:
    return -greatest(data_type) if data_type.is_float else data_type.lowest


def between(low: float, high: float) -> Fill:
    """Short decimals, which take little room in a file and yet use every bit of a significand."""

    def fill(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        unit = 1
        while (high - low) * unit < by_width(data_type, 1500, 150):
            unit *= 10
        return draws.spread(round(low * unit), round(high * unit), shape) / unit

    return fill


def multiples(step: float, low: int, high: int) -> Fill:
    """From `low` to `high` times a power of two, on which short sums and products are exact."""
    return lambda draws, _, shape: draws.spread(low, high, shape) * step


def binades(low: int, high: int) -> Fill:
    """From 2**low up to 2**high, evenly in the exponent."""

    def fill(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        unit = exact_below(data_type) // 2
        significands = draws.spread(unit, 2 * unit - 1, shape) / unit
        return np.ldexp(significands, draws.spread(low, high - 1, shape).astype(np.int32))

    return fill


def subnormals(draws: Draws, data_type: DataType, shape: Shape) -> Any:
    smallest = float(np.finfo(data_type.numpy).smallest_subnormal)
    return draws.spread(1, exact_below(data_type) // 4 - 1, shape) * 2 * smallest


def integers(low: int, high: int) -> Fill:
    """Whole numbers, as far as the type reaches."""

    def fill(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        return draws.spread(
            int(max(low, least(data_type))), int(min(high, greatest(data_type))), shape
        )

    return fill


def up_to(limit: int) -> Fill:
    """Whole numbers of each sign that the type has."""
    return integers(-limit, limit)


def among(*values: float) -> Fill:
    """Each of the values about equally often."""

    def fill(draws: Draws, _: DataType, shape: Shape) -> Any:
        return np.array(values, object)[draws.spread(0, len(values) - 1, (prod(shape),))]

    return fill


def negated(fill: Fill) -> Fill:
    return lambda draws, data_type, shape: -fill(draws, data_type, shape)


def either_sign(fill: Fill) -> Fill:
    def signed(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        values = np.reshape(fill(draws, data_type, shape), shape)
        return values if least(data_type) == 0 else values * (draws.spread(0, 1, shape) * 2 - 1)

    return signed


def mixed(*fills: Fill) -> Fill:
    """An equal share of the elements from each fill."""

    def fill(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        sources = draws.spread(0, len(fills) - 1, (prod(shape),))
        values = np.empty(sources.shape, object)
        for index, part in enumerate(fills):
            if count := int(np.count_nonzero(sources == index)):
                values[sources == index] = part(draws, data_type, (count,))
        return values

    return fill


def repeated(fill: Fill) -> Fill:
    """One value everywhere, which a file holds as one number."""
    return lambda draws, data_type, shape: np.repeat(fill(draws, data_type, (1,)), prod(shape))


def neighbours(data_type: DataType, *values: float) -> list[float]:
    """Each value, with the next one of the float type on either side."""
    typed = np.array(values, data_type.numpy)
    sides = (np.nextafter(typed, typed.dtype.type(end)) for end in (-np.inf, np.inf))
    return [float(value) for trio in zip(typed, *sides, strict=True) for value in trio]


def landmarks(data_type: DataType) -> list[int]:
    """The limits of an integer type, and its values around those of the narrower types."""
    powers = [2**bits + step for bits in (7, 8, 16, 24, 31, 32, 53, 63) for step in (-1, 0, 1)]
    low, high = data_type.lowest, data_type.highest
    values = {0, 1, -1, low, low + 1, high - 1, high, *powers, *(-p for p in powers[2::3])}
    return sorted(value for value in values if low <= value <= high)


def extremes(data_type: DataType) -> Fill:
    """What an operator that only moves or selects values must leave as it is."""
    if not data_type.is_float:
        return among(*landmarks(data_type))
    top, small = greatest(data_type), float(np.finfo(data_type.numpy).smallest_normal)
    return among(np.nan, np.inf, -np.inf, top, -top, small, 0.0, *neighbours(data_type, -1))
