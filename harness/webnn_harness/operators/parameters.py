"""The parameters of an operator's signature, converted as WebIDL converts them."""

import math
import re
import sys
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import CaseError, RuleError, suggest

Types = tuple[DataType, ...]
Ranks = tuple[int, int]
"""The least and the greatest rank."""


def types(names: str) -> Types:
    return tuple(DataType(name) for name in names.split())


FLOATS = types("float32 float16")
FLOATS_INT32 = types("float32 float16 int32")
FLOATS_INT32_BYTES = types("float32 float16 int32 int8 uint8")
SIGNED = types("float32 float16 int64 int32 int8")
SUMMABLE = types("float32 float16 int64 uint64 int32 uint32")
ANY = types("float32 float16 int64 uint64 int32 uint32 int8 uint8")
UINT8 = types("uint8")

UNBOUNDED = sys.maxsize
MANDATORY: Any = object()


class Operand(Struct, frozen=True):
    """A tensor parameter. `allowed` is what WebNN permits; `required`, what all must support."""

    name: str
    allowed: Types = FLOATS
    required: Types = FLOATS
    ranks: Ranks = (0, UNBOUNDED)
    same_type_as: str | None = None
    variadic: bool = False
    least_required_rank: int = 0

    @property
    def required_ranks(self) -> Ranks:
        return max(self.ranks[0], self.least_required_rank), min(self.ranks[1], 5)

    def sibling(self, name: str, ranks: Ranks | None = None) -> "Operand":
        """Another operand, which must have this one's data type."""
        return Operand(name, self.allowed, self.required, ranks or self.ranks, self.name)


def rank(exactly: int) -> Ranks:
    return exactly, exactly


def rank_from(least: int) -> Ranks:
    return least, UNBOUNDED


class Attribute(Struct, frozen=True):
    """Any other parameter. A callable default is computed from the earlier arguments."""

    name: str
    convert: Callable[[Any], Any]
    default: Any = MANDATORY
    choices: tuple[str, ...] = ()
    """The values of an enum, or of the items in a list of them."""
    cast: bool = False
    """Whether WebNN casts the value to the data type of the operator's first operand."""


def brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


_INTEGER_TEXT = re.compile(r"[-+]?[0-9]{1,300}n?")
_SPECIAL_FLOATS = frozenset({"NaN", "Infinity", "+Infinity", "-Infinity", "-0", "-0.0"})


def to_number(value: Any) -> float:
    """A JSON number, or a string for one that JSON cannot hold. Integers stay exact."""
    if type(value) is float or (type(value) is int and abs(value) <= sys.float_info.max):
        return value
    if isinstance(value, str):
        if value in _SPECIAL_FLOATS:
            return float(value)
        if _INTEGER_TEXT.fullmatch(value):
            return int(value.removesuffix("n"))
    raise CaseError(f"{brief(value)} is not a number")


def _to_finite(value: Any) -> float:
    converted = float(to_number(value))
    if not math.isfinite(converted):
        raise RuleError(f"{brief(value)} is not finite")
    return converted


def _to_integer(value: Any, lowest: int, highest: int) -> int:
    if type(value) is not int:
        value = _to_finite(value)
        if not value.is_integer():
            raise CaseError(f"{value} is not a whole number")
    if not lowest <= value <= highest:
        raise RuleError(f"{brief(value)} is outside the range {lowest} to {highest}")
    return int(value)


def to_unsigned(value: Any) -> int:
    return _to_integer(value, 0, 2**32 - 1)


def _to_boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise CaseError(f"{brief(value)} is neither true nor false")
    return value


def _to_choice(choices: tuple[str, ...]) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if value not in choices:
            raise RuleError(f"{brief(value)} is not allowed{suggest(str(value), choices)}")
        return choices[choices.index(value)]

    return convert


def to_list(item: Callable[[Any], Any], length: int | None = None) -> Callable[[Any], Any]:
    def convert(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list | tuple):
            raise RuleError(f"{brief(value)} is not a list")
        if length is not None and len(value) != length:
            raise RuleError(f"needs {length} items, not {len(value)}")
        return tuple(map(item, value))

    return convert


def unsigned(name: str, default: Any = MANDATORY) -> Attribute:
    return Attribute(name, to_unsigned, default)


def signed(name: str, default: int) -> Attribute:
    return Attribute(name, lambda value: _to_integer(value, -(2**31), 2**31 - 1), default)


def unsigned_list(name: str, default: Any = MANDATORY, length: int | None = None) -> Attribute:
    return Attribute(name, to_list(to_unsigned, length), default)


def float_list(name: str, default: tuple[float, ...]) -> Attribute:
    return Attribute(name, to_list(_to_finite, len(default)), default)


def boolean(name: str, default: bool = False) -> Attribute:
    return Attribute(name, _to_boolean, default)


def double(name: str, default: float) -> Attribute:
    return Attribute(name, _to_finite, default, cast=True)


def number(name: str, default: float) -> Attribute:
    """An `MLNumber`, which may be NaN, infinite or a 64-bit integer."""
    return Attribute(name, to_number, default, cast=True)


def choice(name: str, *choices: str, mandatory: bool = False) -> Attribute:
    """An enum, whose default is its first value."""
    return Attribute(name, _to_choice(choices), MANDATORY if mandatory else choices[0], choices)


def choice_list(name: str, choices: tuple[str, ...], default: tuple[str, ...]) -> Attribute:
    return Attribute(name, to_list(_to_choice(choices), len(default)), default, choices)
