"""What makes a case INVALID, and what older spellings mean."""

import copy
import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from support import case, load, negation, run, tensor, write_cases
from webnn_harness.cases.entry import describe_case
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.cases.schema import SCHEMA_PATH
from webnn_harness.model.identity import FileKey
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.evaluation import evaluate

ONE = tensor([1.0])
IMAGE = tensor(1, [1, 1, 5, 4])


def changed(path, value):
    written = negation("bad")
    *parents, last = path
    holder = written
    for step in parents:
        holder = holder[step]
    holder[last] = value
    return written


def unary(operator, operand, *arguments, expected=None):
    return case("bad", operator, {"input": operand}, expected or operand, *arguments)


INPUT = ("graph", "inputs", "input")
CALL = ("graph", "operators", 0)
INVALID = [
    (changed((*INPUT, "data"), [1]), "input.data: has 1 values, and float32[2] needs 2"),
    (changed((*INPUT, "data"), [1, "one"]), "input.data[1]: 'one' is not a number"),
    (changed((*INPUT, "data"), [1, None]), "input.data[1]: None is not of type"),
    (changed((*INPUT, "data"), [1, True]), "input.data[1]: True is not of type"),
    (changed((*INPUT, "descriptor", "dataType"), "Float32"), "did you mean 'float32'?"),
    (changed((*INPUT, "descriptor", "shape"), [0]), "has a dimension below 1"),
    (changed((*INPUT, "descriptor", "shape"), [1] * 17), "above the limit of 16"),
    (changed((*CALL, "name"), "nge"), "did you mean 'neg'?"),
    (changed((*CALL, "arguments"), [{"input": "x"}]), "the operand 'x' is not defined"),
    (changed((*CALL, "arguments"), []), "input: is missing"),
    (changed((*CALL, "outputs"), "input"), "defined twice"),
    (changed((*CALL, "outputs"), "result"), "no operator gives 'output'"),
    (changed((*CALL, "outputs"), ["output", "more"]), "gives 1 outputs, and 2 are named"),
    (changed(("tolerence",), {}), "unknown key 'tolerence'; did you mean 'tolerance'?"),
    (changed(("tolerance",), {"metricType": "ULP"}), "'value' is a required property"),
    (changed(("tolerance",), {"metricType": "ULP", "value": "Infinity"}), "tolerance.value"),
    (changed(("graph", "expectedOutputs"), {}), "graph.expectedOutputs"),
    (changed(("graph", "expectedError"), "TypeError"), "cannot stand beside expectedOutputs"),
    (
        changed(
            ("graph", "expectedOutputs", "output"), {"descriptor": tensor([1, 2])["descriptor"]}
        ),
        "has no data",
    ),
    (
        changed(("graph", "operators"), [negation("")["graph"]["operators"][0]] * 10_001),
        "limit of 10000",
    ),
    (changed(("tags",), json.loads("[" * 300 + "]" * 300)), "nested more than 64 deep"),
    (unary("identity", tensor([128], None, "int8")), "data[0]: int8 cannot hold 128"),
    (unary("identity", tensor([-1], None, "uint64")), "uint64 cannot hold -1"),
    (unary("identity", tensor([1.5], None, "int32")), "int32 cannot hold 1.5"),
    (unary("identity", tensor(["NaN"], None, "int32")), "int32 cannot hold 'NaN'"),
    (unary("identity", tensor([1e18], None, "int64")), "may have lost digits"),
    (
        unary("elu", ONE, {"options": {"alhpa": 2}}),
        "options.alhpa: elu: unknown option 'alhpa'; did you mean 'alpha'?",
    ),
    (unary("elu", ONE, {"alpha": 2}), "belongs in options"),
    (unary("exp", tensor([1], None, "int32")), "is int32, which is not one of float32, float16"),
    (
        unary("neg", ONE, expected=tensor([1], [])),
        "is stated as float32[], and the graph gives float32[1]",
    ),
    (unary("neg", tensor(1, [2**20, 2**20])), "above the limit"),
    (unary("expand", ONE, {"newShape": [2**20, 2**20]}), "above the limit"),
    (unary("softmax", IMAGE), "axis: is missing"),
    (unary("argMin", IMAGE, {"options": {"axes": [0, 1]}}), "the specification dropped"),
    (case("bad", "sub", {"b": ONE, "a": ONE}, ONE), "'b' stands where 'a' belongs"),
]


@pytest.mark.parametrize(("written", "cause"), INVALID, ids=[cause for _, cause in INVALID])
def test_a_message_names_file_case_place_and_cause(written, cause):
    with pytest.raises(InvalidCase) as raised:
        load(written)
    assert str(raised.value).startswith("file.json:1: 'bad'")
    assert cause in str(raised.value)


def chain(*operators, operand=ONE, expected=ONE):
    calls = [
        {"name": name, "arguments": [{"input": f"t{i}"}, *arguments], "outputs": f"t{i + 1}"}
        for i, (name, *arguments) in enumerate(operators)
    ]
    outputs = {f"t{len(calls)}": expected}
    return {
        "name": "chain",
        "graph": {"inputs": {"t0": operand}, "operators": calls, "expectedOutputs": outputs},
    }


def test_operands_of_a_graph_have_a_limit_in_all():
    large = tensor(1, [2**28])
    with pytest.raises(InvalidCase, match="above the limit of 4294967296"):
        load(chain(*[("neg",)] * 4, operand=large, expected=large))


def test_budgets_add_up():
    assert load(chain(("exp",), ("gelu",))).tolerances == {"t2": Tolerance("ULP", 50)}
    assert load(chain(("sin",), ("neg",))).tolerances == {"t2": Tolerance("ATOL", 1 / 1024)}


def test_an_integer_output_gains_nothing_from_float_budgets():
    written = chain(("exp",), ("cast", {"type": "int32"}), expected=tensor([2], None, "int32"))
    assert load(written).tolerances == {"t2": Tolerance("ULP", 0)}


def test_mixed_metrics_need_a_tolerance_of_their_own():
    written = chain(("exp",), ("sin",))
    with pytest.raises(InvalidCase, match='give the case a "tolerance"'):
        load(written)
    own = written | {"tolerance": {"metricType": "ATOL", "value": 0.5}}
    assert load(own).tolerances == {"t2": Tolerance("ATOL", 0.5)}


def test_spellings_of_values():
    floats = load(unary("identity", tensor(["NaN", "-Infinity", "-0.0", "3"]))).inputs["input"]
    assert str(floats.tolist()) == "[nan, -inf, -0.0, 3.0]"
    spellings = [2**64 - 1, str(2**64 - 2), f"{2**64 - 3}n", 4.0]
    integers = load(unary("identity", tensor(spellings, None, "uint64"))).inputs["input"]
    assert integers.tolist() == [2**64 - 1, 2**64 - 2, 2**64 - 3, 4]


@pytest.mark.parametrize(
    ("mode", "padding"),
    [("same-upper", (1, 1, 0, 1)), ("same-lower", (1, 1, 1, 0)), ("explicit", None)],
)
@pytest.mark.parametrize("operator", ["conv2d", "maxPool2d"])
def test_auto_pad(operator, mode, padding):
    options = {"autoPad": mode, "strides": [2, 2]}
    inputs = {"input": IMAGE, "filter": tensor(1, [1, 1, 3, 3])}
    if operator == "maxPool2d":
        inputs, options = {"input": IMAGE}, options | {"windowDimensions": [3, 3]}
    output = tensor(0, [1, 1, 3, 2] if padding else [1, 1, 2, 1])
    (node,) = load(case("pad", operator, inputs, output, {"options": options})).graph.nodes
    assert node.attributes["padding"] == (padding or (0, 0, 0, 0))


def test_auto_pad_of_a_transposed_convolution_multiplies_the_size_by_the_stride():
    inputs = {"input": IMAGE, "filter": tensor(1, [1, 1, 3, 3])}
    options = {"options": {"autoPad": "same-upper", "strides": [2, 2]}}
    loaded = load(case("pad", "convTranspose2d", inputs, tensor(0, [1, 1, 10, 8]), options))
    assert loaded.graph.nodes[0].attributes["padding"] == (0, 1, 0, 1)


def test_older_spellings_of_an_axis():
    matrix = tensor([3, 1, 2, 0, 5, 4], [2, 3])
    assert load(unary("softmax", matrix)).graph.nodes[0].attributes["axis"] == 1
    least = load(
        unary("argMin", matrix, {"options": {"axes": [1]}}, expected=tensor([1, 0], None, "int32"))
    )
    np.testing.assert_array_equal(evaluate(least.graph, least.inputs)["output"], [1, 0])


def single_operator_case():
    def operand(data, shape):
        return {"shape": shape, "data": data, "type": "float32"}

    return {
        "name": "gemm",
        "inputs": {"b": operand([3, 4], [2, 1]), "a": operand([1, 2], [1, 2])},
        "options": {"c": operand([100], []), "alpha": 2},
        "expected": {"data": [122], "type": "float32"},
    }


def test_the_single_operator_form_takes_its_operator_from_the_file(tmp_path):
    write_cases(tmp_path / "s" / "Gemm.json", single_operator_case())
    write_cases(tmp_path / "s" / "mine.json", single_operator_case() | {"name": "unnamed"})
    named = {"tests": [single_operator_case() | {"name": "named"}], "operator": "gemm"}
    (tmp_path / "s" / "other.json").write_text(json.dumps(named))
    done = run("s", cwd=tmp_path)
    assert done.statuses == {"gemm": "PASS", "named": "PASS", "unnamed": "INVALID"}
    assert "must name an operator" in done.results["unnamed"]["message"]


def test_the_published_schema_describes_whole_files():
    schema = json.loads(SCHEMA_PATH.read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    jsonschema.validate({"tests": [negation("a"), single_operator_case()], "by": "me"}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tests": [changed((*INPUT, "descriptor"), {})]}, schema)


def places(value, prefix=()):
    yield prefix
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*prefix, key))


WORDS = [
    "input",
    "output",
    "a",
    "options",
    "graph",
    "inputs",
    "data",
    "NaN",
    "1n",
    "float16",
    "\ud800",
]
junk = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.floats()
    | st.sampled_from([*WORDS, 2**64, 10**400]),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2)
    ),
    max_leaves=4,
)
POOL = {
    "options": {
        "autoPad": "same-upper",
        "roundingType": "ceil",
        "strides": [1, 1],
        "layout": "nchw",
    }
}
SEEDS = [
    single_operator_case(),
    unary("averagePool2d", IMAGE, POOL),
    unary("clamp", ONE, {"options": {"minValue": 0}})
    | {"tolerance": {"metricType": "ULP", "value": 1}},
    unary("argMin", ONE, {"options": {"axes": [0]}}, expected=tensor([0], [], "int32")),
    unary("split", ONE, {"splits": [1]}),
    {
        "name": "refused",
        "graph": {
            "inputs": {"a": {"descriptor": ONE["descriptor"]}},
            "operators": [
                {"name": "concat", "arguments": [{"inputs": ["a"]}, {"axis": 1}], "outputs": "b"}
            ],
            "expectedError": "TypeError",
        },
    },
]


@settings(max_examples=1500)
@given(st.data(), st.sampled_from(SEEDS), junk)
def test_any_damage_loads_or_is_invalid(data, seed, value):
    holder = [copy.deepcopy(seed)]
    *parents, last = data.draw(st.sampled_from(list(places(holder))[1:]))
    target = holder
    for step in parents:
        target = target[step]
    target[last] = value
    entry = describe_case(
        holder[0], FileKey("s", "gemm"), "f.json", 1, json.dumps(holder[0], indent=1)
    )
    try:
        assert load_case(replace(entry, operators=("gemm",))).name == entry.name
    except InvalidCase as error:
        assert str(error).startswith("f.json:")
