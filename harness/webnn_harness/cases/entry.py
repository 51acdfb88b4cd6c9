"""A case as its file gives it: enough to select it, and its text to load it from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.model.device import DEVICES
from webnn_harness.model.identity import FileKey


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


def describe_case(case: Any, key: FileKey, path: str, line: int, text: str) -> Entry:
    """The entry of a decoded case. It may be malformed, which shows when it is loaded."""
    case = _mapping(case)
    graph = _mapping(case.get("graph"))
    if graph:
        tensors = [*_members(graph.get("inputs")), *_members(graph.get("expectedOutputs"))]
        data_types = [_mapping(tensor.get("descriptor")).get("dataType") for tensor in tensors]
        has_no_data = bool(tensors) and all(t.keys() <= {"descriptor", "constant"} for t in tensors)
    else:
        expected = case.get("expected")
        tensors = [*_members(case.get("inputs")), *_members(expected), _mapping(expected)]
        data_types = [tensor.get("type") for tensor in tensors]
        has_no_data = False
    name = case.get("name")
    if not isinstance(name, str) or not name.strip():
        name = f"(unnamed case on line {line})"
    tags = case.get("tags")
    return Entry(
        key,
        path,
        line,
        # JSON can escape half of a surrogate pair, which no file or terminal can hold.
        name.encode(errors="backslashreplace").decode(),
        text,
        operators=_strings(call.get("name") for call in _members(graph.get("operators"))),
        data_types=_strings(data_types),
        tags=_strings(tags) if isinstance(tags, list) else (),
        is_validation="expectedError" in graph or has_no_data,
    )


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


def _strings(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple({value: None for value in values if isinstance(value, str)})
