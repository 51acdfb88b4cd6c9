"""A case as its file gives it: enough to select it, and its text to load it from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypedDict

from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.model.device import DEVICES
from webnn_harness.model.identity import FileKey

_KEYS_WITHOUT_DATA = frozenset({"descriptor", "constant"})


class Entry(Struct, frozen=True):
    """Small and self-contained, so that any worker can load it without the file."""

    key: FileKey
    path: str
    line: int
    name: str
    """Unique in its file, on each device."""
    text: str
    """The case as strict JSON."""
    operators: tuple[str, ...]
    data_types: tuple[str, ...]
    tags: tuple[str, ...]
    is_validation: bool
    problem: str | None = None
    """Why the case is INVALID, where only its file shows that."""
    devices: tuple[str, ...] = DEVICES
    """Those that its file's variants list."""
    note: str | None = None
    """What its result must say, such as that its file's tolerance could not be used."""


class CaseFile(Struct, frozen=True):
    key: FileKey
    path: Path
    entries: tuple[Entry, ...]
    notes: tuple[str, ...] = ()
    """What the user should know of the file."""


class _Unread(Struct, array_like=True):
    """Stands for a list whose items are checked as JSON, and not decoded."""


class _Call(TypedDict, total=False):
    name: Any


_Tensors = dict[str, dict[str, _Unread | dict[str, Any] | str | float | bool]]


class _Graph(TypedDict, total=False):
    inputs: _Tensors
    operators: list[_Call]
    expectedOutputs: _Tensors
    expectedError: Any


class Outline(TypedDict, total=False):
    """All that `describe_case` looks at. Decoding only this takes half the time."""

    name: Any
    tags: Any
    graph: _Graph
    inputs: Any
    expected: Any


def describe_case(case: Any, key: FileKey, path: str, line: int, text: str) -> Entry:
    """The entry of a decoded case. It may be malformed, which shows when it is loaded."""
    case = _mapping(case)
    graph = _mapping(case.get("graph"))
    operators = _strings(_members(graph.get("operators")), "name")
    is_validation = "expectedError" in graph
    if tensors := _members(graph.get("inputs")) + _members(graph.get("expectedOutputs")):
        data_types = _strings([tensor.get("descriptor") for tensor in tensors], "dataType")
        is_validation |= all(map(_KEYS_WITHOUT_DATA.issuperset, tensors))
    else:
        expected = case.get("expected")
        tensors = [*_members(case.get("inputs")), *_members(expected), _mapping(expected)]
        data_types = _strings(tensors, "type")
    name = case.get("name")
    if not isinstance(name, str) or not name.strip():
        name = f"(unnamed case on line {line})"
    # JSON can escape half of a surrogate pair, which no file or terminal can hold.
    name = name.encode(errors="backslashreplace").decode()
    tags = case.get("tags")
    tags = {tag: None for tag in tags if isinstance(tag, str)} if isinstance(tags, list) else ()
    return Entry(key, path, line, name, text, operators, data_types, tuple(tags), is_validation)


def with_unique_names(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Mark each later case of one name as INVALID, under a name that a baseline can tell apart."""
    earlier: dict[str, list[Entry]] = {}
    counts: dict[str, int] = {}
    for entry in entries:
        original = entry.name.strip()
        while first := _namesake(entry, earlier):
            counts[original] = counts.get(original, 1) + 1
            entry = replace(
                entry,
                name=f"{original} (duplicate {counts[original]})",
                problem=entry.problem
                or f"duplicate name: the case on line {first.line} has it too",
            )
        earlier.setdefault(entry.name.strip(), []).append(entry)
        yield entry


def _namesake(entry: Entry, earlier: dict[str, list[Entry]]) -> Entry | None:
    for other in earlier.get(entry.name.strip(), ()):
        if not set(other.devices).isdisjoint(entry.devices):
            return other
    return None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _members(value: Any) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else _mapping(value).values()
    return [item for item in items if isinstance(item, dict)]


def _strings(items: Iterable[Any], key: str) -> tuple[str, ...]:
    """Each string that some item has under the key, once."""
    found: dict[str, None] = {}
    for item in items:
        if isinstance(item, dict) and isinstance(value := item.get(key), str):
            found[value] = None
    return tuple(found)
