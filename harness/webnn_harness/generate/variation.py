"""How a family describes its cases."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.generate.sketch import DRAWN, Pins
from webnn_harness.generate.tags import EDGE, SUBNORMAL
from webnn_harness.model.tolerance import EXACT, Tolerance

LENGTHS = (7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65)
"""Around the widths of vector registers, so that both a loop's body and its tail run."""

TAIL_LENGTHS = (9, 17, 33, 65)

LONG = 259
"""Past the usual tiles and workgroups, and past what a byte counts."""


class Variation(Struct, frozen=True):
    """One case of an operator and a data type. The topic ends its name."""

    topic: str
    pins: Pins
    tags: tuple[str, ...] = ()
    tolerance: Tolerance | None = None


def case(
    topic: str, *, edge: bool = False, subnormal: bool = False, exact: bool = False, **pins: Any
) -> Variation:
    tags = (EDGE,) * edge + (SUBNORMAL,) * subnormal
    return Variation(topic, pins, tags, EXACT if exact else None)


def under(prefix: str, variations: Iterable[Variation], **pins: Any) -> Iterator[Variation]:
    """The same cases with more pins, and with a word about them before each topic."""
    for variation in variations:
        topic = f"{prefix} {variation.topic}"
        yield replace(variation, topic=topic, pins={**variation.pins, **pins})


class Refusals(NamedTuple):
    """A valid call, and by topic the changes that each break one rule. Operands are shapes."""

    valid: Pins
    changes: Mapping[str, Pins]


def spelled(value: Any) -> str:
    """A value as it stands in a name."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(spelled, value))}]"
    return str(value).lower() if isinstance(value, bool) else str(value)


def named(*, edge: bool = False, **pins: Any) -> Variation:
    """A case whose topic is its pins."""
    return case(" ".join(f"{key}={spelled(pin)}" for key, pin in pins.items()), edge=edge, **pins)


def with_options(pins: dict[str, Any]) -> Variation:
    words = (name if pin is DRAWN else f"{name}={spelled(pin)}" for name, pin in pins.items())
    return Variation(f"with {' '.join(words)}", pins)
