"""From a `.https.any.js` file to entries in the graph form, each with its file's own budget."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from webnn_harness.cases.entry import CaseFile, Entry, describe_case
from webnn_harness.cases.graph_form import read_graph_form
from webnn_harness.cases.json_file import NoCases
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.cases.schema import check_schema
from webnn_harness.cases.spellings import modernize
from webnn_harness.cases.wpt.meta import Unread, devices_of_variant, find_script, meta_lines
from webnn_harness.cases.wpt.page import ENTRY_POINT, TAMPERED, Page, Script, asset
from webnn_harness.cases.wpt.sandbox import Sandbox, ScriptError
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import CaseError, UsageError
from webnn_harness.model.identity import FileKey
from webnn_harness.model.tensor import Descriptor
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.textfiles import read_text, refuse_merge_conflict

OUR_RULE = "our tolerance rule applies, since the file's own needs a utils.js that is absent"

_MAX_META_ITEMS = 32
_NAME = re.compile(r"""name['"]?\s*+:\s*+(['"`])((?:[^\\\n'"`]++|\\.|(?!\1)['"`])*+)\1""")
_WORDS_OF_VARIANTS = ("variant", "location", "contextOptions", "searchParams")
_OTHER_TEST = re.compile(r"(?<![.\w])(?:[a-z]+_)?test\(")
# The harness checks descriptors too, and every file asserts that WebNN is there.
_OWN_ASSERTION = re.compile(r"\bassert(?!_implements|DescriptorsEquals)\w*\s*\(|\bthrow\b")


def read_wpt_file(path: Path, key: FileKey, sandbox: Sandbox) -> CaseFile:
    return _Reader(path, key, sandbox).read()


class _Reader:
    def __init__(self, path: Path, key: FileKey, sandbox: Sandbox) -> None:
        self._path, self._key = path, key
        self._source = read_text(path)
        if not self._source.strip():
            raise UsageError(f"{path}:1: the file is empty")
        self._unread: dict[str, str] = {}
        helpers = [
            self._script(reference, line) for reference, line in self._meta("script").items()
        ]
        scripts = [*filter(None, helpers), Script(path, self._source)]
        lacks_utils = len(scripts) == 1 or any(name.endswith("utils.js") for name in self._unread)
        lacks_utils &= not any(script.is_utils for script in scripts)
        self._page = Page(sandbox, scripts, lacks_utils=lacks_utils)
        self._own_code = "\n".join(script.source for script in scripts if not script.is_utils)
        self._runners: set[str] = set()
        self._other_tests = 0
        self._defers = False

    def read(self) -> CaseFile:
        try:
            entries = self._entries()
        except ScriptError as error:
            raise self._fault(error) from None
        if not entries:
            why = (
                "it tests the JavaScript API"
                if self._other_tests
                else f"it gives {ENTRY_POINT} none"
            )
            raise NoCases(f"{self._path}: holds no cases: {why}")
        return CaseFile(self._key, self._path, tuple(entries), tuple(self._notes(entries)))

    def _meta(self, key: str) -> dict[str, int]:
        found = {meta.value: meta.line for meta in meta_lines(self._source) if meta.key == key}
        if len(found) > _MAX_META_ITEMS:
            where = f"{self._path}:{max(found.values())}"
            raise UsageError(f"{where}: more META {key}s than the limit of {_MAX_META_ITEMS}")
        return found

    def _script(self, reference: str, line: int) -> Script | None:
        try:
            path = find_script(self._path, reference)
        except Unread as why:
            self._unread[reference] = f"{self._path}:{line}: {reference} is not read: {why}"
            return None
        return Script(path, read_text(path))

    def _entries(self) -> list[Entry]:
        variants = {
            variant: devices_of_variant(variant) for variant in self._meta("variant") or [""]
        }
        # Only a file that looks at its variant has to be evaluated for each.
        code = self._own_code.replace("variant=", "")
        if not any(word in code for word in _WORDS_OF_VARIANTS):
            variants = {next(iter(variants)): sum(variants.values(), ())}
        merged: dict[tuple[Entry, int], set[str]] = defaultdict(set)
        for variant, devices in variants.items():
            repeats: dict[Entry, int] = defaultdict(int)
            for entry in self._entries_under(variant):
                repeats[entry] += 1
                merged[entry, repeats[entry]].update(devices)
        return [
            replace(entry, devices=tuple(device for device in DEVICES if device in devices))
            for (entry, _), devices in merged.items()
        ]

    def _entries_under(self, variant: str) -> list[Entry]:
        loaded = self._page.load(variant)
        try:
            self._runners.update(loaded["runners"])
            self._other_tests = max(self._other_tests, loaded["otherTests"])
            self._defers |= loaded["defers"]
            lines = _lines_of_names(self._source)
            return [self._entry(index, found, lines) for index, found in enumerate(loaded["cases"])]
        except (LookupError, TypeError, ValueError):
            raise ScriptError(TAMPERED) from None

    def _entry(self, index: int, found: dict[str, Any], lines: dict[str, deque[int]]) -> Entry:
        text = found["text"]
        case = json.loads(text)
        written_at = lines.get(str(case.get("name")))
        line = written_at.popleft() if written_at else self._line_in_file(found["registeredAt"])
        entry = describe_case(case, self._key, str(self._path), line, text)
        if found.get("needsShapes"):
            try:
                found = self._page.budget(index, _intermediate_operands(case))
            except CaseError as error:
                found = {"problem": f"its tolerance needs a graph that builds: {error.cause}"}
        if entry.is_validation:
            return replace(entry, is_validation=False, problem="a conformance case needs data")
        if "tolerance" in found:
            tolerance = f'"tolerance":{json.dumps(found["tolerance"])}'
            return replace(entry, text=f"{text[:-1]}{',' * bool(case)}{tolerance}}}")
        if "byOutput" in found:
            return replace(entry, problem=_problem_with_budgets(entry, found["byOutput"]))
        if found.get("ourRule"):
            return replace(entry, note=OUR_RULE)
        where = [f" (at {path}:{line})" for path, line in self._page.places(found.get("stack", ""))]
        return replace(entry, problem=found["problem"] + "".join(where[:1]))

    def _line_in_file(self, stack: str) -> int:
        return next((line for path, line in self._page.places(stack) if path == self._path), 1)

    def _fault(self, error: ScriptError) -> UsageError:
        refuse_merge_conflict(self._path, self._source)
        places = self._page.places(error.stack)
        own = next((f"{path}:{line}" for path, line in places if path == self._path), self._path)
        inner = [f" (at {path}:{line})" for path, line in places[:1] if path != self._path]
        message = f"{own}: {error.cause}{''.join(inner)}"
        needs_browser = error.cause.startswith(("ReferenceError", "TypeError"))
        if needs_browser and ENTRY_POINT not in self._own_code and _OTHER_TEST.search(self._source):
            return NoCases(f"{self._path}: holds no cases: it tests the JavaScript API")
        return UsageError("\n".join([message, *self._unread.values()]))

    def _notes(self, entries: Sequence[Entry]) -> list[str]:
        notes = list(self._unread.values())
        if count := sum(entry.note == OUR_RULE for entry in entries):
            notes.append(f"{self._path}: for {count} of its {len(entries)} cases, {OUR_RULE}")
        # An exported file's runner asserts only what the harness does.
        code = self._own_code.replace(asset("runner.js"), "")
        if any(runner in code for runner in self._runners) and _OWN_ASSERTION.search(code):
            notes.append(
                f"{self._path}: its runner asserts more than data can carry;"
                " only the expected outputs are compared"
            )
        if self._other_tests:
            notes.append(f"{self._path}: its tests of the JavaScript API are not run")
        elif self._defers:
            notes.append(f"{self._path}: cases registered in a promise or in set-up may be missing")
        return notes


def _lines_of_names(source: str) -> dict[str, deque[int]]:
    """Where each name is written out. A computed name is in no such place."""
    lines: dict[str, deque[int]] = defaultdict(deque)
    line, counted = 1, 0
    for found in _NAME.finditer(source):
        line += source.count("\n", counted, found.start())
        counted = found.start()
        lines[found[2].replace(f"\\{found[1]}", found[1])].append(line)
    return lines


def _problem_with_budgets(entry: Entry, by_output: Any) -> str | None:
    """Only our rule gives each output its own budget, so an export's must still be the rule's."""
    try:
        case = load_case(entry)
    except InvalidCase:
        return None  # Its own cause is told when it runs.
    assert isinstance(case, ComputeCase)
    ours = {name: tolerance.to_json() for name, tolerance in case.tolerances.items()}
    return (
        None if by_output == ours else f"budgets by output must be our rule's: {json.dumps(ours)}"
    )


def _intermediate_operands(case: Any) -> dict[str, Any]:
    """What a tolerance function can read of the `MLOperand` of each operator's output."""
    check_schema(case)
    if "graph" not in case:
        raise CaseError("it has no graph")
    written, builder = read_graph_form(case), GraphBuilder()
    for tensor in written.inputs:
        builder.input(tensor.name, Descriptor(tensor.data_type, tensor.shape or ()))
    operands = {}
    for call in written.calls:
        for name in builder.add(modernize(call, builder.descriptors)).outputs:
            found = builder.descriptors[name]
            operands[name] = {"dataType": found.data_type, "shape": found.shape}
    return operands
