"""Small JavaScript files in upstream's style, and what it means for two cases to be the same."""

import numpy as np
from msgspec.structs import astuple

from webnn_harness.cases.files import collect
from webnn_harness.cases.loading import load_case
from webnn_harness.numerics.compare import identical

UTILS = """'use strict';
const query = new URLSearchParams(location.search);
const variant = query.get('device') || location.search.substring(1);
const isTargetTest = (test) => query.getAll('tc').length === 0;
const firstType = (outputs) => Object.values(outputs)[0].descriptor.dataType;
const getPrecisionTolerance = (graph) =>
    ({metricType: 'ULP', value: {float32: 7}[firstType(graph.expectedOutputs)]});
const buildAndExecuteGraph = async () => assert_true(false);
const webnn_conformance_test = () => promise_test(() => {});
"""

# One line, so that the lines of what follows are easy to count.
HELPERS = (
    "const tensor = (data, dataType = 'float32', shape = [data.length]) =>"
    " ({data, descriptor: {shape, dataType}});"
    " const unary = (name, op, x, y) => ({name, graph: {inputs: {x}, expectedOutputs: {y},"
    " operators: [{name: op, arguments: [{input: 'x'}], outputs: 'y'}]}});"
    " const neg = (name, y = -1) => unary(name, 'neg', tensor([1]), tensor([y]));"
    " const ulp = (value) => () => ({metricType: 'ULP', value});"
    " const add = (tests, rule = ulp(0)) =>"
    " webnn_conformance_test(tests, buildAndExecuteGraph, rule);"
)


def write_script(root, body, *meta, name="neg", utils=UTILS):
    """`root/suite/NAME.https.any.js`. Without more META lines, `body` starts on line 3."""
    path = root / "suite" / f"{name}.https.any.js"
    path.parent.mkdir(parents=True, exist_ok=True)
    head = "".join(f"// META: {line}\n" for line in ("script=../resources/utils.js", *meta))
    path.write_text(f"{head}{HELPERS}\n{body}\n", encoding="utf-8")
    if utils:
        (root / "resources").mkdir(exist_ok=True)
        (root / "resources" / "utils.js").write_text(utils, encoding="utf-8")
    return path


def entries_of(path):
    return {entry.name: entry for file in collect([path]).files for entry in file.entries}


def cases_of(path):
    return {name: load_case(entry) for name, entry in entries_of(path).items()}


def assert_same(actual, expected):
    """The same graph, data, budgets and tags. NaN has no payload in a file."""
    assert (actual.name, actual.tags) == (expected.name, expected.tags)
    assert actual.tolerances == expected.tolerances
    assert actual.graph.descriptors == expected.graph.descriptors
    # As text, since NaN must equal itself and -0.0 must not equal 0.0.
    assert _calls(actual.graph) == _calls(expected.graph)
    for ours, theirs in (
        (actual.inputs, expected.inputs),
        (actual.graph.constants, expected.graph.constants),
        (actual.expected, expected.expected),
    ):
        assert ours.keys() == theirs.keys()
        for name, values in ours.items():
            assert identical(_one_nan(values), _one_nan(theirs[name])), (actual.name, name)


def _calls(graph):
    return [repr((*astuple(node)[:4], node.call.options.get("label"))) for node in graph.nodes]


def _one_nan(values):
    has_nan = values.dtype.kind == "f" and np.isnan(values).any()
    return np.where(np.isnan(values), values.dtype.type("nan"), values) if has_nan else values
