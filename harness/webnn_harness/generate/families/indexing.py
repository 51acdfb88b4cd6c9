"""Cases of the gathers and scatters."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Any

import numpy as np
from msgspec.structs import replace

from webnn_harness.generate.draws import insist
from webnn_harness.generate.fills import Filled, extremes
from webnn_harness.generate.sketch import Sketch
from webnn_harness.generate.tags import OUT_OF_RANGE_INDEX
from webnn_harness.generate.variation import Refusals, Variation, case, spelled, under
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Array, Shape
from webnn_harness.operators.registry import OPERATORS

_IN_RANGE = "plain"
_NEGATIVE = "negative"
_OUT_OF_RANGE = "out of range"


def sample(s: Sketch) -> None:
    shape = s.shape("input")
    s.operand("input", shape, s.ordinary)
    indices, lengths, updates = (_slices if s.name.endswith("ND") else _along_axis)(s, shape)
    s.operand("indices", indices.shape, _respelled(s, indices, lengths))
    if s.name.startswith("scatter"):
        s.operand("updates", updates, s.ordinary)


def _distinct(s: Sketch, length: int, count: int) -> list[int]:
    """In any order, and with the last place among them, where a tail or a clamp would show."""
    return s.draws.shuffled([length - 1, *s.draws.shuffled(range(length - 1))[: count - 1]])


def _along_axis(s: Sketch, shape: Shape) -> tuple[Array, Array, Shape]:
    draws = s.draws
    axis = s.attribute("axis", draws.integer(min(1, len(shape) - 1), len(shape) - 1))
    length = shape[axis]
    if s.name == "gather":
        choices = ((length + 1,), (2, 2))[: 1 + (len(shape) < 4 and length < 7)]
        picked = s.shape(
            "indices", draws.pick((*choices, (), (1,)) if s.style == "random" else choices)
        )
    else:
        count = draws.integer(max(length - 2, 1), length + (s.name == "gatherElements"))
        picked = s.shape("indices", (*shape[:axis], count, *shape[axis + 1 :]))
    if s.name.startswith("gather"):
        return draws.spread(0, length - 1, picked), np.array(length), picked
    others, count = picked[:axis] + picked[axis + 1 :], picked[axis]
    lines = [draws.shuffled(range(length))[:count] for _ in range(prod(others) - 1)]
    indices = np.reshape([*lines, _distinct(s, length, count)], (*others, count))
    return np.moveaxis(indices, -1, axis), np.array(length), picked


def _slices(s: Sketch, shape: Shape) -> tuple[Array, Array, Shape]:
    draws = s.draws
    depth = s.shape("indices", (draws.integer(1, len(shape)),))[-1]
    places = prod(shape[:depth])
    count = max(places * 2 // 3, 1) if s.name == "scatterND" else min(places + 1, 9)
    batch = s.shape("indices", (count, depth))[:-1]
    if s.name == "scatterND":
        flat = np.reshape(_distinct(s, places, prod(batch)), batch)
    else:
        flat = draws.spread(0, places - 1, batch)
    indices = np.stack(np.unravel_index(flat, shape[:depth]), axis=-1)
    return indices, np.array(shape[:depth]), (*batch, *shape[depth:])


def _respelled(s: Sketch, indices: Array, lengths: Array) -> Array:
    """Other indices for the same places."""
    t = s.type_of("indices")
    changed = indices
    if t.lowest and s.style in (_NEGATIVE, "random"):
        changed = indices - lengths * s.draws.among((0, 1, 1), indices.shape)
    elif s.style == _OUT_OF_RANGE:
        # Just past an end, or far past it. 2**32 is 0 once it is cut to 32 bits.
        near = lengths + s.draws.among((0, 1, 7), indices.shape)
        beyond = np.maximum(
            near, s.draws.among((0, 0, t.highest, min(2**32, t.highest)), near.shape)
        )
        changed = np.where(indices == lengths - 1, beyond, indices)
        if t.lowest:
            changed = np.where(indices == 0, -beyond - 1, changed)
    insist(s.style not in (_NEGATIVE, _OUT_OF_RANGE) or (changed != indices).any(), "none changed")
    return np.asarray(changed)


def _indexed(shape: Shape, indices: Shape, **pins: Any) -> Variation:
    topic = f"{spelled(shape)} by {spelled(indices)}"
    topic += f" axis={pins['axis']}" if "axis" in pins else ""
    return case(topic, input=shape, indices=indices, **pins)


def _geometries(name: str, shape: Shape) -> Iterator[Variation]:
    """Along every axis, or to every depth."""
    for axis, length in enumerate(shape):
        if name.endswith("ND"):
            yield _indexed(shape, (2, axis + 1))
        elif name == "gather":
            yield _indexed(shape, (3,), axis=axis)
        else:
            for count in (length - 1, length + (name == "gatherElements")):
                yield _indexed(shape, (*shape[:axis], count, *shape[axis + 1 :]), axis=axis)


def variations(name: str, t: DataType) -> Iterator[Variation]:
    wild: dict[str, Any] = {"updates": extremes(t)} if name.startswith("scatter") else {}
    yield case("extremes", input=Filled((19, 2), extremes(t)), **wild)
    yield case("negative indices", style=_NEGATIVE, rank=3)
    if t is DataType.FLOAT16:
        yield from _geometries(name, (3, 3, 3))
    if t in (DataType.FLOAT16, DataType.INT32):
        yield from _index_types([case("rank 2", rank=2)], "input")
    if t is DataType.UINT8:
        far: list[Any] = [258, 3, 256, 128, -200]
        yield case(
            "indices beyond a byte",
            input=(259,),
            indices=[[i] for i in far] if name.endswith("ND") else far,
        )
    if t is not DataType.FLOAT32:
        return
    for shape in ((3, 3), (3, 3, 3), (2, 3, 2, 3), (2, 2, 2, 2, 2)):
        yield from _geometries(name, shape)
    shape = (3, 4, 2) if name.endswith("ND") else (2, 4, 3)
    geometries = list(_geometries(name, shape))
    yield from _index_types(geometries, "input")
    yield from _index_types(geometries[1::2], "constant")
    if name == "gather":
        for indices, axis in product(((), (1,), (2, 1, 2)), range(3)):
            yield _indexed((2, 3, 4), indices, axis=axis)
        yield from (_indexed((5,), indices) for indices in ((), (2, 1, 2, 1, 2), (35,)))
        yield _indexed((3, 17), (4,))
    elif name.endswith("ND"):
        for indices in ((1,), (3,), (1, 1), (2, 2, 2), (2, 1, 2, 3), (2, 1, 2, 1, 3)):
            yield _indexed((3, 4, 2), indices)
        yield _indexed((3, 17), (2, 1))
        # Every place once, which is no copy.
        yield from (_indexed((5, 2), indices) for indices in ((5, 1), (5, 2, 2)))


def _index_types(geometries: list[Variation], role: str) -> Iterator[Variation]:
    """With each type of index and each way to spell one, as an `input` or a `constant`."""
    allowed = OPERATORS["gather"].operands[1].allowed
    for t, style in product(allowed, (_IN_RANGE, _NEGATIVE, _OUT_OF_RANGE)):
        if t.lowest or style != _NEGATIVE:
            constants = ("indices",) if role == "constant" else ()
            tags = (OUT_OF_RANGE_INDEX,) if style == _OUT_OF_RANGE else ()
            tagged = (replace(geometry, tags=tags) for geometry in geometries)
            prefix = f"{style} {t} {role} indices"
            yield from under(prefix, tagged, types={"indices": t}, style=style, constants=constants)


def refusals(name: str) -> Refusals | None:
    valid: dict[str, Any] = {"input": (2, 3), "indices": (2, 3)}
    changes: dict[str, dict[str, Any]] = {"an axis past the rank": {"axis": 2}}
    if name.endswith("ND"):
        valid["indices"] = (2, 1)
        changes = {"more coordinates than axes": {"indices": (2, 3)}}
    elif name.endswith("Elements"):
        changes["indices of another rank"] = {"indices": (2,)}
        changes["indices shorter on another axis"] = {"indices": (2, 2)}
        changes["indices longer on another axis"] = {"indices": (2, 4)}
    if name.startswith("scatter"):
        valid["updates"] = (2, 3)
        changes["updates of another size"] = {"updates": (2, 2)}
        changes["updates that would broadcast"] = {"updates": (1, 3)}
        changes["updates of another rank"] = {"updates": (2, 3, 1)}
    return Refusals(valid, changes)
