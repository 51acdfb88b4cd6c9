"""Cases of quantizeLinear and dequantizeLinear."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.generate.fills import (
    Filled,
    among,
    between,
    binades,
    by_width,
    greatest,
    integers,
    landmarks,
    multiples,
    up_to,
)
from webnn_harness.generate.sketch import Sketch
from webnn_harness.generate.variation import LONG, Refusals, Variation, case, spelled, under
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Shape
from webnn_harness.operators.parameters import FLOATS
from webnn_harness.operators.registry import OPERATORS

POWERS_OF_TWO = among(0.125, 0.25, 0.5, 2, 4)
# By style, how far from a whole number of steps the values lie. These styles divide exactly.
_FRACTIONS = {"nearest": (-0.375, -0.25, 0, 0.25, 0.375), "ties": (0.5,)}

_BLOCKS: tuple[tuple[Shape, Shape], ...] = (
    ((4, 6), (2, 3)),
    ((3, 3), (3, 1)),
    ((3, 3), (1, 3)),
    ((5, 7), (1, 1)),
    ((3, 3, 3), (1, 3, 1)),
    ((3, 3), (3, 3)),
    ((6, 3), (2, 3)),
    ((2, 6), (1, 2)),
    ((2, 3, 2), (2, 1, 2)),
    ((2, 32), (2, 2)),
    ((2, 1, 4, 2, 3), (1, 1, 2, 2, 1)),
    ((LONG, 2), (LONG, 1)),
    ((2, 256), (2, 2)),
)


def sample(s: Sketch) -> None:
    draws, shape = s.draws, s.shape("input")
    counts = (draws.pick([n for n in range(1, 9) if size % n == 0]) for size in shape)
    blocks = s.shape("scale", tuple(counts) if draws.chance() else (1,) * len(shape))
    if s.name == "dequantizeLinear":
        # A large integer is rounded on its way to a float, which leaves the product no rounding.
        is_large = "limit" in s.pins
        s.operand("input", shape, s.ordinary)
        # Short scales keep the result exact even where the zero point is scaled apart.
        s.operand("scale", blocks, POWERS_OF_TWO if is_large else multiples(1 / 64, 1, 127))
        s.operand("zeroPoint", blocks, among(0) if is_large else s.ordinary)
        return
    stored = s.type_of("zeroPoint")
    low, high = max(stored.lowest, -128), min(stored.highest, 127 if stored.lowest else 255)
    scales = POWERS_OF_TWO if s.style in _FRACTIONS else between(0.02, 2)
    each = np.ones([size // count for size, count in zip(shape, blocks, strict=True)])
    scale = np.kron(s.operand("scale", blocks, scales), each)
    zero = np.kron(
        s.operand("zeroPoint", blocks, lambda *_: draws.spread(low + 1, high - 1, blocks)), each
    )
    fractions = draws.among(_FRACTIONS.get(s.style or "", (-0.3, -0.2, -0.1, 0.1, 0.2, 0.3)), shape)
    steps = draws.spread(low, high - (s.style == "ties"), shape) - zero + fractions
    s.operand("input", shape, np.asarray(steps * scale))


def variations(name: str, t: DataType) -> Iterator[Variation]:
    if name == "dequantizeLinear":
        combinations = [(t, real, {"scale": real}) for real in FLOATS]
    else:
        allowed = OPERATORS[name].operands[-1].allowed
        combinations = [(stored, t, {"zeroPoint": stored}) for stored in allowed]
    for stored, real, types in combinations:
        values = _dequantized if name == "dequantizeLinear" else _quantized
        count = len(_BLOCKS) if real is DataType.FLOAT32 and stored.bits <= 8 else 4
        (other,) = types.values()
        yield from under(f"to {other}", (*_blocks(name, count), *values(stored, real)), types=types)


def _blocks(name: str, count: int) -> Iterator[Variation]:
    # The budget of one step would hide a wrong rounding, so these must be exact.
    exactly: dict[str, Any] = (
        {"style": "nearest", "exact": True} if name == "quantizeLinear" else {}
    )
    for shape, blocks in _BLOCKS[:count]:
        yield case(
            f"{spelled(shape)} in blocks {spelled(blocks)}", input=shape, scale=blocks, **exactly
        )


def _quantized(stored: DataType, real: DataType) -> Iterator[Variation]:
    yield case("decimal scales", input=(3, 7), scale=(3, 1))
    # An odd zero point shows whether it is added before the rounding.
    for zero in (0, 3):
        yield case(
            f"ties to even about {zero}",
            input=(67,),
            scale=(1,),
            zeroPoint=[zero],
            style="ties",
            exact=True,
        )
    if stored.bits == 8:
        # A product with the rounded reciprocal of these scales misses the ties.
        odd: dict[str, Any] = {"scale": [[7], [41], [47], [55]], "zeroPoint": [[0]] * 4}
        ties = [[(step + 0.5) * scale for step in range(15)] for (scale,) in odd["scale"]]
        yield case("ties at odd scales", input=ties, **odd, exact=True, edge=True)
    small = 2.0 ** by_width(real, -100, -12)
    for topic, scale in (("tiny", small), ("large", 1 / small)):
        yield case(
            f"{topic} scale",
            input=[scale * n for n in (0, 1, 2.25, 4.75)],
            scale=[scale],
            zeroPoint=[1],
            exact=True,
        )
    unit: dict[str, Any] = {"scale": [0.5], "zeroPoint": [3], "exact": True}
    if stored.bits <= 8:
        ends = [
            end + step
            for end in (stored.lowest, stored.highest)
            for step in (-40, -1, -0.25, 0, 0.75, 1, 300)
        ]
        yield case("saturates", input=[(end - 3) / 2 for end in ends] * 2, **unit)
    else:
        reach = by_width(real, 2**22, 1000)
        yield case(
            "large steps",
            input=Filled((19,), integers(-reach if stored.lowest else 0, reach)),
            **unit,
        )
        yield case("below the least", input=[-2, -300, -1000], **unit)
        zero = 2**24 + 1
        yield case(
            "zero point beyond 2^24",
            input=[0, 1, 2, -3],
            scale=[1],
            zeroPoint=[zero],
            edge=True,
            exact=True,
        )
        if real is DataType.FLOAT32:
            yield case(
                "beyond 2^30",
                input=[2**30 + 128, stored.highest - 255],
                scale=[1],
                zeroPoint=[0],
                exact=True,
            )
    huge = [inf, -inf, greatest(real), -greatest(real), *by_width(real, [3e9, -3e9, 7e4], [4e4])]
    yield case("saturates far out", input=huge, **unit, edge=stored.bits > 8)


def _dequantized(stored: DataType, real: DataType) -> Iterator[Variation]:
    low, high = by_width(real, (-100, 90), (-13, 3))
    for topic, fill in (("tiny", binades(low, low + 2)), ("large", binades(high, high + 2))):
        yield case(f"{topic} scale", input=(2, 5), scale=Filled((2, 1), fill), zeroPoint=among(0))
    decimals = Filled((3, 1), between(0.02, 2))
    yield case("decimal scales", input=(3, 23), scale=decimals)
    yield case("decimal scales with zero point 0", input=(3, 7), scale=decimals, zeroPoint=among(0))
    if real is DataType.FLOAT32:
        blocked = replace(decimals, shape=(2, 2))
        yield case("decimal scales in blocks", input=(2, 32), scale=blocked, zeroPoint=among(0))
    marks = landmarks(stored)
    if stored.bits <= 8:
        # The difference does not fit in the stored type.
        ends = [[stored.lowest], [stored.highest]]
        yield case("limits", input=[marks, marks], scale=(2, 1), zeroPoint=ends)
    elif real is DataType.FLOAT32:
        yield case("limits", input=marks, scale=[0.5], zeroPoint=[0])
        yield case(
            "the difference overflows",
            input=[stored.lowest, 5],
            scale=[0.5],
            zeroPoint=[stored.highest],
        )
        near = [2**30 + step for step in (0, 1, 2, 7, 100)]
        yield case(
            "a small difference of large values",
            input=near,
            scale=[0.3],
            zeroPoint=[2**30 + 3],
            edge=True,
        )
    else:
        beyond = Filled((9,), up_to(2**20))
        yield case(
            "integers beyond float16", input=beyond, scale=[2.0**-8], zeroPoint=[0], edge=True
        )


def refusals(name: str) -> Refusals | None:
    def blocks(*shape: int) -> dict[str, Shape]:
        return {"scale": shape, "zeroPoint": shape}

    return Refusals(
        {"input": (4, 6), **blocks(2, 3)},
        {
            "a scale of lower rank": blocks(6),
            "a scale of higher rank": blocks(1, 4, 6),
            "blocks that do not divide the input": blocks(2, 4),
            "more blocks than elements": blocks(8, 6),
            "a zero point of another shape": {"zeroPoint": (1, 1)},
        },
    )
