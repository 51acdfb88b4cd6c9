"""Cases of the reductions, argMin, argMax and cumulativeSum."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from math import inf, isqrt, prod
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.generate.draws import Draws, insist
from webnn_harness.generate.fills import (
    Fill,
    Filled,
    among,
    between,
    binades,
    by_width,
    either_sign,
    exact_below,
    greatest,
    integers,
    landmarks,
    least,
    multiples,
    negated,
    neighbours,
    subnormals,
    up_to,
)
from webnn_harness.generate.sketch import Sketch
from webnn_harness.generate.variation import LONG, TAIL_LENGTHS, Refusals, Variation, case, named
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Shape

_POSITIONS = ("argMax", "argMin")
_EXTREMES = (*_POSITIONS, "reduceMax", "reduceMin")
_ONE_AXIS = (*_POSITIONS, "cumulativeSum")
_SIGNED_SUMS = ("reduceSum", "reduceMean", "cumulativeSum")


def sample(s: Sketch) -> None:
    shape = s.shape("input")
    axes = s.draws.shuffled(range(len(shape)))
    if s.name in _ONE_AXIS:
        axes = [s.attribute("axis", axes[0])]
    else:
        some = s.attribute("axes", axes[: s.draws.integer(1, max(len(axes) - 1, 1))])
        axes = axes if some is None else some
    for option in s.operator.options:
        if option.name != "axes":
            s.attribute(option.name)
    count = prod(shape[axis] for axis in axes)
    fill = _floats(s, count) if s.data_type.is_float else _integers(s, count)
    values = s.operand("input", shape, fill)
    if s.name in _POSITIONS:
        extreme = (np.max if s.name == "argMax" else np.min)(values, axes[0], keepdims=True)
        insist(np.count_nonzero(values == extreme) == extreme.size, "the extreme is tied")


def _floats(s: Sketch, count: int) -> Fill:
    if s.name in _SIGNED_SUMS:
        # Terms of both signs must add up exactly. The mean may be a sum of rounded quotients.
        reach = min(exact_below(s.data_type) // count, 999)
        exact = s.name != "reduceMean" or count.bit_count() == 1
        if reach and exact and s.draws.chance():
            return multiples(1 / 8, -reach, reach)
        return s.draws.pick((between(0.1, 9), between(-9, -0.1)))
    match s.name:
        case "reduceProduct":
            # The more factors, the nearer to 1, so that no partial product overflows.
            ends = (0.4, 1.8) if count < 30 else (0.8, 1.22) if count < 100 else (0.95, 1.05)
            return either_sign(between(*ends))
        # The logarithm of a sum near 1 would magnify the sum's error.
        case "reduceLogSum":
            return between(2, 9)
        case "reduceLogSumExp":
            return between(1, 5) if count < 4 else between(-1, 4)
    return s.ordinary if s.name in _EXTREMES else either_sign(between(0.1, 9))


def _integers(s: Sketch, count: int) -> Fill:
    match s.name:
        case "reduceProduct":
            return _factors(s.limit if "limit" in s.pins else 2**22)
        case "reduceSumSquare":
            return up_to(isqrt(s.limit // count) if "limit" in s.pins else 99)
    # The sum cannot overflow, in any order.
    return s.ordinary if s.name in _EXTREMES or "limit" not in s.pins else _near(s.limit // count)


def _near(limit: int) -> Fill:
    return either_sign(integers(limit // 2, limit))


def _factors(limit: int) -> Fill:
    """Odd factors, so that the product has no trailing zero bits, and ones once it is full."""

    def fill(draws: Draws, _: DataType, shape: Shape) -> Any:
        factors, room = [], limit
        for left in range(prod(shape), 0, -1):
            top = 1 << max(room.bit_length() // left, 2)
            factors.append(min(draws.integer(top // 2, top) | 1, room))
            room //= factors[-1]
        return draws.shuffled(factors)

    return either_sign(fill)


def peaked(length: int, fill: Fill, peak: float) -> Filled:
    """Three rows, each with one value that stands out: the last, the first and a middle one."""

    def with_peaks(draws: Draws, data_type: DataType, shape: Shape) -> Any:
        values = np.array(fill(draws, data_type, shape), object).reshape(shape)
        values[[0, 1, 2], [-1, 0, length // 2]] = peak
        return values

    return Filled((3, length), with_peaks)


def along_each_axis(t: DataType) -> Iterator[Variation]:
    shapes: list[Shape] = (
        [(3, 3, 3)]
        if t is not DataType.FLOAT32
        else [(3, 4), (3, 3, 3), (2, 3, 2, 4), (2, 2, 3, 2, 2), (3, 1, 2), (9, 17), (LONG, 2)]
    )
    for shape in shapes:
        yield from (named(input=shape, axis=axis) for axis in range(len(shape)))


def variations(name: str, t: DataType) -> Iterator[Variation]:
    rows: dict[str, Any] = {"axis": 1} if name in _ONE_AXIS else {"axes": [1]}
    if t.is_float or t is DataType.INT32:
        yield from along_each_axis(t) if name in _ONE_AXIS else _sets_of_axes(t)
    elif name not in _ONE_AXIS:
        yield named(input=(2, 3), axes=[])
    for variation in _float_rows(name, t) if t.is_float else _integer_rows(name, t):
        yield replace(variation, pins={**rows, **variation.pins})
    if name in _POSITIONS and t in (DataType.FLOAT16, DataType.UINT8):
        # Past what a byte counts, and past what a float16 does.
        length = 2051 if t.is_float else 259
        far = [1] * (length - 2) + [2 if name == "argMax" else 0, 1]
        yield case(f"at position {length - 2}", input=far, axis=0)
    if name == "cumulativeSum":
        for axis, exclusive, backwards in ((0, True, True), (1, True, False), (2, False, True)):
            yield named(input=(3, 2, 4), axis=axis, exclusive=exclusive, reversed=backwards)
        yield named(input=(2, 1), axis=1, exclusive=True)
        yield named(input=(35,), axis=0, exclusive=True, reversed=True)


def _sets_of_axes(t: DataType) -> Iterator[Variation]:
    yield named(input=(2, 3), axes=[])
    yield named(input=(3, 3, 3), axes=[2, 0], keepDimensions=True)
    yield named(input=(3, 1, 2), axes=[1])
    if t is DataType.FLOAT32:
        for count in (1, 2, 3):
            yield from (named(input=(3, 3, 3), axes=list(c)) for c in combinations(range(3), count))
        yield named(input=(2, 3), axes=[], keepDimensions=True)
        yield named(input=(), axes=[])
        yield named(input=(1, 3, 1, 2), axes=[1])
        yield named(input=(2, 3, 2, 4), axes=[2, 3], keepDimensions=True)
        yield named(input=(2, 3, 2, 4), axes=[3, 1])
        yield named(input=(2, 2, 3, 2, 2), axes=[4, 0, 2])
        yield named(input=(5, 17), axes=[0])
        yield from (named(input=shape, axes=[0]) for shape in ((LONG, 2), (2, LONG)))


def _rows(topic: str, fill: Fill, **flags: Any) -> Variation:
    return case(topic, input=Filled((3, 4), fill), **flags)


def _float_rows(name: str, t: DataType) -> Iterator[Variation]:
    sign = -1 if name.endswith("Min") else 1
    peak = {"reduceLogSumExp": 6, "reduceProduct": 3}.get(name, 40) * sign
    for length in TAIL_LENGTHS[:: by_width(t, 1, 3)]:
        yield case(f"peaks in rows of {length}", input=peaked(length, between(0.8, 1.2), peak))
    if name != "reduceLogSum":
        yield _rows("all negative", between(-9, -3))
    if name in _EXTREMES:
        yield _rows("all positive", between(3, 9))
        yield case("neighbouring values", input=[neighbours(t, value) for value in (1, -0.3, 1000)])
        yield _rows("wide range", either_sign(binades(*by_width(t, (-126, 128), (-14, 16)))))
        top = greatest(t) * sign
        yield case("limits", input=[[-top, top, 0], [-top, -top / 2, -top]])
        yield case("infinities", input=[[1, inf, -inf], [-inf * sign, -top, -inf * sign]])
        yield _rows("subnormals", either_sign(subnormals), subnormal=True)
        if name not in _POSITIONS:
            yield case("only infinities", input=[[inf, inf], [-inf, -inf]])
        return
    yield case(
        "an infinity", input=[[2, inf, 3], [2, 3, 4], [inf, 2, inf]], edge=name == "reduceLogSumExp"
    )
    yield case("zeros", input=[[0, 0, 0], [2, 0, 3], [0, 5, 0]])
    if name != "cumulativeSum":
        ones = among(1 if name == "reduceProduct" else 0.25)
        yield case("long rows of equal values", input=Filled((2, by_width(t, 1025, 257)), ones))
    root = {"reduceProduct": 4, "reduceL2": 2, "reduceSumSquare": 2}.get(name, 1)
    if name != "reduceLogSumExp":
        low, high = by_width(t, (-120, 124), (-12, 12))
        yield _rows("tiny values", binades(low // root, low // root + 2))
        yield _rows("small values", binades(low // 4 // root - 1, low // 4 // root + 1))
        yield _rows("large values", binades(high // root - 2, high // root))
    yield from _hazards(name, t)


def _hazards(name: str, t: DataType) -> Iterator[Variation]:
    """Where a shortcut or an intermediate goes wrong, though the result is ordinary."""
    top = by_width(t, 128, 16)
    match name:
        case "reduceLogSumExp":
            yield case("large values", input=[[100, 88, 50], [200, 201, 199.5]], edge=True)
            yield case(
                "large negative values", input=[[-200, -201, -199], [-110, -150, -120]], edge=True
            )
            yield case("rows far apart", input=[[900, 901], [-900, -901], [2, 3]], edge=True)
            yield case("masked by -Infinity", input=[[-inf, 2, 3], [4, -inf, -inf]])
            small = [[0, -8], [-5, 0], [0, by_width(t, -30, -7)]]
            yield case("results near zero", input=small, edge=True)
            yield case("only -Infinity", input=[[-inf, -inf], [2, 3]], edge=True)
            yield case("large values with no axes", input=[100, -120, 3], axes=[], edge=True)
        case "reduceL2":
            yield _rows("squares overflow", binades(top // 2 + 1, top - 3), edge=True)
            yield _rows(
                "squares underflow", binades(*by_width(t, (-100, -80), (-14, -13))), edge=True
            )
        case "reduceMean":
            yield _rows("the sum overflows", binades(top - 1, top), edge=True)
        case "reduceLogSum":
            yield case("negative terms", input=[[8, -2, 1.5], [-0.25, -3, 9]])
            yield case("sums near 1", input=[[1, 2**-10], [0.5, 0.5], [1, -(2**-9)]])
            yield _rows("sums below 1", between(0.01, 0.1))
        case "reduceProduct":
            yield case("signs", input=[[-2, 3, 5], [-2, -3, 5], [-2, -3, -5], [-1, 0, 4]])
        case "reduceSum":
            yield _rows("overflow", negated(binades(top - 1, top)))
        case "cumulativeSum":
            # An exclusive sum is not the inclusive one less the element.
            big = by_width(t, 1e30, 3e4)
            yield case(
                "exclusive before a large value", input=[[1, 2, big], [0.5, big, 3]], exclusive=True
            )
            yield case("exclusive before an infinity", input=[[1, 2, inf, 3]], exclusive=True)


def _integer_rows(name: str, t: DataType) -> Iterator[Variation]:
    low, high = int(least(t)), int(greatest(t))
    if name in _EXTREMES:
        marks = landmarks(t)
        pairs = [list(pair)[:: (-1) ** i] for i, pair in enumerate(pairwise(marks))]
        yield case("limits", input=[*pairs, [low, high], [high, low], marks[:2][::-1], marks[-2:]])
        peak = 0 if name.endswith("Min") else 120
        yield case("peaks in rows of 35", input=peaked(35, integers(1, 99), peak))
        if low:
            yield _rows("all negative", integers(-120, -1))
        return
    if name == "reduceProduct":
        root = isqrt(high)
        yield case("limits", input=[[high, 1], [root, root - 2], [0, high], [low // 2, 2]])
    elif name == "reduceSumSquare":
        yield case("limits", input=[[isqrt(high), 1], [2, isqrt(high) * (-1 if low else 1)]])
    else:
        yield case("limits", input=[[high - 1, 1], [0, high], [low + 2, -1 if low else 1]])


def refusals(name: str) -> Refusals | None:
    if name in _ONE_AXIS:
        return Refusals({"input": (2, 3), "axis": 1}, {"an axis past the rank": {"axis": 2}})
    return Refusals(
        {"input": (2, 3)},
        {
            "an axis past the rank": {"axes": [0, 2]},
            "a repeated axis": {"axes": [1, 1]},
            "an axis repeated apart": {"axes": [1, 0, 1]},
            "an axis of a scalar": {"input": (), "axes": [0]},
        },
    )
