"""The cases of some files, as the text of one file in the graph form or in upstream's."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from webnn_harness.cases.entry import Entry
from webnn_harness.cases.files import is_javascript
from webnn_harness.cases.jsontext import without_comments
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.cases.wpt.export import export_case, format_wpt_file, metadata_of
from webnn_harness.cases.wpt.literals import json_line
from webnn_harness.cases.writer import case_to_json, format_lines
from webnn_harness.model.case import Case, ComputeCase
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import CaseError
from webnn_harness.operators.budgets import graph_tolerances
from webnn_harness.textfiles import read_text


class Conversion(NamedTuple):
    text: str
    cases: int
    """How many cases the text holds."""
    faults: list[str]
    """One for each case that it does not."""
    notes: list[str]


def convert(entries: Sequence[Entry], name: str, *, to_wpt: bool) -> Conversion:
    """`name` is that of the new file, without its extension."""
    devices = [device for device in DEVICES if any(device in entry.devices for entry in entries)]
    converted: dict[str, Any] = {}
    faults, notes = [], []
    for entry in entries:
        where = f"{entry.path}:{entry.line}: '{entry.name}'"
        try:
            case, original = load_case(entry), json.loads(entry.text)
            if entry.name.strip() in converted:
                raise CaseError("another case for the same output has this name")
            if list(entry.devices) != devices:
                only = ", ".join(entry.devices)
                raise CaseError(
                    f"it is only for {only}, and other cases for the same output are not"
                )
            if is_javascript(Path(entry.path)):
                case = _without_needless_tolerance(case)
            write = export_case if to_wpt else _graph_form
            converted[entry.name.strip()] = write(case, original.get("description"))
        except InvalidCase as error:
            faults.append(str(error))
        except CaseError as error:
            faults.append(f"{where}: {error.cause}")
        else:
            if _has_unused_parts(case, original):
                notes.append(f"{where}: what no output depends on is left out")
    cases, metadata = list(converted.values()), _metadata(entries)
    if to_wpt:
        listed = metadata.get("devices")
        if isinstance(listed, list) and listed and all(device in devices for device in listed):
            devices = metadata.pop("devices")
        return Conversion(
            format_wpt_file(cases, name, devices, metadata), len(cases), faults, notes
        )
    if len(devices) < len(DEVICES):
        metadata["devices"] = devices
        notes.append(f"{name}: its variants are kept as metadata; a JSON file runs on any device")
    return Conversion(format_lines(cases, metadata), len(cases), faults, notes)


def _graph_form(case: Case, description: str | None) -> str:
    described = {} if description is None else {"name": case.name, "description": description}
    return json_line(described | case_to_json(case))


def _without_needless_tolerance(case: Case) -> Case:
    """Upstream gives every case a budget. It is worth keeping where ours is another."""
    with suppress(CaseError):
        if isinstance(case, ComputeCase) and graph_tolerances(case.graph) == case.tolerances:
            return replace(case, own_tolerance=None)
    return case


def _has_unused_parts(case: Case, original: dict[str, Any]) -> bool:
    if not isinstance(case, ComputeCase) or "graph" not in original:
        return False
    graph, written = case.graph, original["graph"]
    kept = len(graph.inputs) + len(graph.constants) + len(graph.nodes)
    return kept < len(written["inputs"]) + len(written["operators"])


def _metadata(entries: Sequence[Entry]) -> dict[str, Any]:
    """That of the one source, or else each source's under its key."""
    paths = {str(entry.key): Path(entry.path) for entry in entries}
    sources = {key: _metadata_of_file(path) for key, path in paths.items()}
    if len(sources) == 1:
        return next(iter(sources.values()))
    sources = {key: metadata for key, metadata in sources.items() if metadata}
    return {"sources": sources} if sources else {}


def _metadata_of_file(path: Path) -> dict[str, Any]:
    text = read_text(path)
    found = metadata_of(text) if is_javascript(path) else json.loads(without_comments(text))
    found.pop("tests", None)
    # Through JSON once more, so that NaN and the infinities take their quoted forms.
    return dict(json.loads(json.dumps(found), parse_constant=str))
