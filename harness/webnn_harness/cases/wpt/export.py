"""From our cases to a `.https.any.js` file that runs under upstream's `utils.js`."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from webnn_harness.cases.wpt.literals import Code, json_line, literal, number
from webnn_harness.cases.wpt.meta import meta_lines
from webnn_harness.cases.wpt.page import asset
from webnn_harness.cases.writer import case_to_json
from webnn_harness.model.case import Case, ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import CaseError
from webnn_harness.model.graph import Node
from webnn_harness.model.tensor import Array
from webnn_harness.operators.parameters import Attribute, to_number
from webnn_harness.operators.registry import OPERATORS
from webnn_harness.printable import printable

# Of an expected output that one number fills, utils.js compares only this many elements.
_FILL_COMPARED = 1000
_LARGEST_FILLED_ARRAY = 2**22
_EXACT_IN_A_NUMBER = 2**53
_METADATA = re.compile(r'^// metadata (".*)$', re.MULTILINE)
# utils.js takes any argument whose text is an operand's name for that operand.
_LOOKS_LIKE_A_VALUE = re.compile(r"[-0-9].*|.*,.*|true|false|NaN|Infinity", re.DOTALL)
_NAMES_OF_EVERY_OBJECT = re.compile(
    r"|__\w+__|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|to(Locale)?String"
    r"|valueOf"
)


class Exported(NamedTuple):
    source: str
    """The case's object."""
    needs_own_runner: bool
    text_parameters: frozenset[str]
    """Those whose strings are not the names of operands."""
    needs_cast_flag: bool


def export_case(case: Case, description: str | None = None) -> Exported:
    """Raises `CaseError` for a case that upstream's form cannot carry."""
    if not isinstance(case, ComputeCase):
        raise CaseError("a conformance file has no form for a validation case")
    graph = case.graph
    for name in graph.descriptors:
        if _NAMES_OF_EVERY_OBJECT.fullmatch(name):
            raise CaseError(f"upstream's utils.js cannot have an operand named '{name}'")
    head: dict[str, Any] = {"name": case.name}
    if description is not None:
        head["description"] = description
    tolerance = head["tolerance"] = _tolerance(case)
    written = head | case_to_json(replace(case, own_tolerance=None))
    written["graph"]["operators"] = [
        call | {"arguments": _arguments(node)}
        for call, node in zip(written["graph"]["operators"], graph.nodes, strict=True)
    ]
    given = {**case.inputs, **graph.constants}
    for section, arrays in (("inputs", given), ("expectedOutputs", case.expected)):
        for name, tensor in written["graph"][section].items():
            values, data_type = arrays[name], graph.descriptors[name].data_type
            if isinstance(tensor["data"], list):
                tensor["data"] = [_element(value, data_type) for value in values.ravel().tolist()]
            else:
                tensor["data"] = _fill(values, data_type, is_output=arrays is case.expected)
    texts = [item for node in graph.nodes for item in _texts(node)]
    has_concat = any(node.operator == "concat" for node in graph.nodes)
    return Exported(
        literal(written, "  "),
        has_concat
        or "byOutput" in tolerance
        or _uses_an_input_twice(case)
        or _has_mishandled_values(case)
        or any(text in graph.descriptors for _, text in texts)
        or any(map(_LOOKS_LIKE_A_VALUE.fullmatch, graph.descriptors)),
        frozenset(parameter for parameter, _ in texts),
        # Without the flag, utils.js refuses 4-bit inputs and outputs that it could have cast, and
        # fails on a concat of intermediate operands.
        has_concat or any(found.data_type.bits == 4 for found in graph.descriptors.values()),
    )


def _tolerance(case: ComputeCase) -> dict[str, Any]:
    """Upstream has one budget for a case. Where outputs differ, the file's own runner has more."""
    for name, tolerance in case.tolerances.items():
        if tolerance.metric == "ATOL" and case.graph.descriptors[name].data_type.bits == 64:
            raise CaseError("upstream cannot compare 64-bit integers by ATOL; give a ULP tolerance")
    first, *others = dict.fromkeys(case.tolerances.values())
    if others:
        return {"byOutput": {name: found.to_json() for name, found in case.tolerances.items()}}
    return first.to_json()


def _arguments(node: Node) -> list[dict[str, Any]]:
    """Under WebNN's own names, by which utils.js looks up what a back end supports."""
    operator, call = OPERATORS[node.operator], node.call
    arguments = [
        {parameter.name: _argument(parameter, value)}
        for parameter, value in zip(operator.arguments, call.arguments.values(), strict=False)
    ]
    options = {
        name: _argument(operator.parameters.get(name), value)
        for name, value in call.options.items()
        if value is not None
    }
    return [*arguments, {"options": options}] if options else arguments


def _argument(parameter: Any, value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_argument(parameter, item) for item in value]
    if not isinstance(parameter, Attribute) or parameter.choices or isinstance(value, bool):
        return value
    with suppress(CaseError):
        value = to_number(value)
    if isinstance(value, int) and abs(value) >= _EXACT_IN_A_NUMBER:
        # Only an MLNumber may be a BigInt.
        return Code(f"{value}n") if parameter.convert is to_number else float(value)
    return value


def _texts(node: Node) -> list[tuple[str, str]]:
    """Each string of a call that is not an operand's name, with its parameter."""
    values = {**node.attributes, "label": node.call.options.get("label")}
    return [
        (parameter, str(item))
        for parameter, value in values.items()
        for item in (value if isinstance(value, tuple) else [value])
        if isinstance(item, str)
    ]


def _element(value: float, data_type: DataType) -> Code:
    """Exactly, since utils.js rounds to float16 in its own way and under ATOL not at all."""
    return Code(f"{value}n") if data_type.bits == 64 else number(value)


def _fill(values: Array, data_type: DataType, *, is_output: bool) -> Code:
    value = values.flat[0].item()
    # utils.js fills only with a Number, never a uint64 or 4-bit input, and the file's own runner
    # looks for NaN and infinities only in arrays.
    fills = (
        (is_output or data_type is not DataType.UINT64)
        and data_type.bits != 4
        and (np.isfinite(value) if data_type.is_float else abs(value) < _EXACT_IN_A_NUMBER)
    )
    if fills and not (is_output and _FILL_COMPARED < values.size <= _LARGEST_FILLED_ARRAY):
        return number(value)
    if values.size > _LARGEST_FILLED_ARRAY:
        raise CaseError(
            f"upstream's utils.js cannot fill a {data_type} tensor with {value}, and"
            f" {values.size} elements are above the limit of {_LARGEST_FILLED_ARRAY} for an array"
        )
    return Code(f"new Array({values.size}).fill({_element(value, data_type)})")


def _uses_an_input_twice(case: ComputeCase) -> bool:
    """utils.js would make it twice: an error for an input, and another graph for a constant."""
    given = {*case.inputs, *case.graph.constants}
    uses = [name for node in case.graph.nodes for name in node.operands.values() if name in given]
    return len(uses) > len(given)


def _has_mishandled_values(case: ComputeCase) -> bool:
    """utils.js turns a float16 NaN into an infinity, and measures distances to both."""
    given = (*case.inputs.values(), *case.graph.constants.values())
    return any(
        values.dtype == np.float16 and np.isnan(values).any() for values in given
    ) or not all(np.isfinite(values).all() for values in case.expected.values())


def format_wpt_file(
    cases: Sequence[Exported], name: str, devices: Sequence[str], metadata: Mapping[str, Any]
) -> str:
    """`name` gives the title, unless the metadata has one."""
    title = metadata.get("title")
    title = printable(title if isinstance(title, str) else f"test WebNN API {name}").strip()
    meta = [f"title={title}", "global=window", *(f"variant=?{device}" for device in devices)]
    meta += ["script=../resources/utils.js", "timeout=long"]
    comments = [
        f"// metadata {json_line(key)}: {json_line(value)}"
        for key, value in metadata.items()
        if (key, value) != ("title", title)
    ]
    runner, own_runner = "buildAndExecuteGraph", ""
    if any(case.needs_own_runner for case in cases):
        texts = sorted({parameter for case in cases for parameter in case.text_parameters})
        runner = "buildAndExecuteAnyGraph"
        own_runner = (
            "// A string is the name of an operand, except in these parameters.\n"
            f"const kTextParameters = {literal(texts, '', 24)};\n\n{asset('runner.js')}"
        )
    cast_flag = ",\n        /*cast_to_supported_type=*/ true" * any(
        c.needs_cast_flag for c in cases
    )
    parts = [
        "\n".join(f"// META: {line}" for line in meta),
        "'use strict';",
        "\n".join(comments),
        "const conformanceTests = [\n" + ",\n".join(f"  {c.source}" for c in cases) + "\n];",
        own_runner.strip(),
        asset("ending.js").replace("RUNNER", runner).replace("/*CAST_FLAG*/", cast_flag),
    ]
    return "\n\n".join(filter(None, parts))


def metadata_of(source: str) -> dict[str, Any]:
    """A JavaScript file's title, and the metadata that an export left in its comments."""
    metadata = {meta.key: meta.value for meta in meta_lines(source) if meta.key == "title"}
    for member in _METADATA.findall(source):
        with suppress(ValueError, RecursionError):  # Then it is someone's own comment.
            metadata |= json.loads(f"{{{member}}}")
    return metadata
