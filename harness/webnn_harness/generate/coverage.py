"""The cases that follow from an operator's record alone: ranks, sizes, constants and options."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

from webnn_harness.generate.draws import Draws
from webnn_harness.generate.sketch import DRAWN, main_operand
from webnn_harness.generate.variation import LENGTHS, Variation, case, spelled, with_options
from webnn_harness.model.datatypes import DataType
from webnn_harness.operators.parameters import UNBOUNDED, Attribute
from webnn_harness.operators.record import Operator, Parameter

# By data type: the bound that a case's integers pass, and the one that they stay within.
_WIDE_INTEGERS = {
    DataType.INT32: {24: 2**31 - 1},
    DataType.UINT32: {24: 2**31 - 1, 31: 2**32 - 1},
    DataType.INT64: {24: 2**31 - 1, 32: 2**46, 53: 2**63 - 1},
    DataType.UINT64: {32: 2**46, 53: 2**63 - 1, 63: 2**64 - 1},
}


def from_record(operator: Operator, t: DataType) -> Iterator[Variation]:
    """The operator's first data type gets the most cases, and its optional types the fewest."""
    main = main_operand(operator)
    depth = 2 if t is main.allowed[0] else int(t in main.required)
    if main.ranks[1] == UNBOUNDED:
        yield from _shapes(main.ranks[0], depth)
    yield from _constants(operator, depth)
    yield from _options(operator, depth)
    for passed, limit in _WIDE_INTEGERS.get(t, {}).items():
        yield case(f"beyond 2^{passed}", limit=limit)


def _shapes(least_rank: int, depth: int) -> Iterator[Variation]:
    ranks = ((least_rank,), (least_rank, 4, 5), range(least_rank, 7))[depth]
    yield from (case(f"rank {rank}", rank=rank) for rank in ranks)
    rows = (2,) if least_rank == 2 else ()
    shapes = [(*rows, length) for length in ((67,), (17, 67), (*LENGTHS, 1031))[depth]]
    if depth == 2:
        shapes += [(1, 1, 1), (1, 3, 1, 2)]
    yield from (case(f"shape {spelled(shape)}", shape=shape) for shape in shapes)


def _constants(operator: Operator, depth: int) -> Iterator[Variation]:
    names = [operand.name for operand in operator.operands]
    every: dict[str, Any] = dict.fromkeys(names, DRAWN)
    if depth and len(names) > 1:
        yield case("no constants", constants=(), **every)
    if depth == 2 and len(names) > 1:
        yield from (case(f"constant {name}", constants=(name,), **every) for name in names)
        # A back end rearranges a constant when it builds, and an input when it runs.
        for option in (o for o in operator.options if isinstance(o, Attribute)):
            for value in _unusual_values(option):
                varied = with_options({option.name: value})
                topic, pins = varied.topic, varied.pins
                yield case(f"no constants {topic}", constants=(), **every, **pins)
                yield case(f"constant parameters {topic}", constants=names[1:], **every, **pins)
    # One family is enough to show that a constant of an optional type arrives intact.
    if depth or operator.family == "unary":
        yield case("all constants", constants=names, **every)


def option_values(option: Parameter) -> Sequence[Any]:
    """Every value of an enum or a boolean, with the default first, or else just `DRAWN`."""
    if isinstance(option, Attribute) and isinstance(option.default, bool):
        return option.default, not option.default
    if isinstance(option, Attribute) and option.default in option.choices:
        return option.choices
    return (DRAWN,)


def _unusual_values(option: Parameter) -> Sequence[Any]:
    return option_values(option)[1:] or (DRAWN,)


def random_options(operator: Operator, draws: Draws) -> dict[str, Any]:
    """Most of the options, each with any of its values."""
    given = (option for option in operator.options if not draws.chance(3))
    return {option.name: draws.pick(option_values(option)) for option in given}


def _options(operator: Operator, depth: int) -> Iterator[Variation]:
    options = operator.options
    rows: list[dict[str, Any]] = []
    if depth:
        values = option_values if depth == 2 else _unusual_values
        rows += [{option.name: value} for option in options for value in values(option)]
    if depth == 2:
        for one, other in combinations(options, 2):
            for first, second in product(_unusual_values(one), _unusual_values(other)):
                rows.append({one.name: first, other.name: second})
    if options:
        for turn in range(max(len(_unusual_values(option)) for option in options)):
            rows.append(
                {o.name: _unusual_values(o)[turn % len(_unusual_values(o))] for o in options}
            )
    if depth and len(options) > 3:
        draws = Draws(f"{operator.name} {depth}")
        rows += [random_options(operator, draws) for _ in range(len(options) * depth)]
    if options:
        yield case("with no options")
    yield from {row.topic: row for row in map(with_options, filter(None, rows))}.values()
