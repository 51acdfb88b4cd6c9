"""Whatever is written, as JSON or as JavaScript, reads back as the same case."""

import json
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, from_dtype
from msgspec.structs import replace

from operators.calls import example, examples
from webnn_harness.cases.loading import load_case
from webnn_harness.cases.wpt.export import export_case, format_wpt_file
from webnn_harness.cases.wpt.reader import read_wpt_file
from webnn_harness.cases.wpt.sandbox import Sandbox
from webnn_harness.cases.writer import format_cases
from webnn_harness.model.case import ComputeCase, ValidationCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.device import DEVICES
from webnn_harness.model.graph import Draft
from webnn_harness.model.identity import FileKey
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.budgets import graph_tolerances
from webnn_harness.operators.registry import OPERATORS
from wpt_js.scripts import assert_same, cases_of

WHOLE_BYTE_TYPES = [data_type.numpy for data_type in DataType if data_type.bits > 4]
# JavaScript and JSON would show half of a surrogate pair as its escape.
TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from("'\"`\\\n\r\0\u2028${}</*"))
TOLERANCES = st.builds(Tolerance, st.sampled_from(["ULP", "ATOL"]), st.floats(0, 1e300))


@pytest.fixture(scope="module")
def through_json(tmp_path_factory):
    path = tmp_path_factory.mktemp("json") / "cases.json"

    def round_trip(case):
        path.write_text(format_cases([case], {"about": case.name}), encoding="utf-8")
        json.loads(path.read_bytes(), parse_constant=pytest.fail)
        return cases_of(path)[case.name]

    return round_trip


@pytest.fixture(scope="module")
def assert_round_trips(tmp_path_factory, through_json):
    path = tmp_path_factory.mktemp("wpt") / "cases.https.any.js"

    def check(case):
        from_json = through_json(case)
        assert_same(from_json, case)
        assert from_json.own_tolerance == case.own_tolerance
        text = format_wpt_file([export_case(case)], case.name, DEVICES, {case.name: case.name})
        path.write_text(text, encoding="utf-8")
        (entry,) = read_wpt_file(path, FileKey("wpt", "cases"), sandbox).entries
        assert_same(load_case(entry), case)

    with closing(Sandbox()) as sandbox:
        yield check


def case_of(call, name="a", tolerance=None, tags=()):
    graph = call.graph
    tolerances = dict.fromkeys(graph.outputs, tolerance) if tolerance else graph_tolerances(graph)
    expected = dict(zip(graph.outputs, call.outputs(), strict=True))
    return ComputeCase(name, graph, call.inputs, expected, tolerances, tolerance, tuple(tags))


@pytest.mark.parametrize("operator", OPERATORS)
@settings(max_examples=4)
@given(data=st.data())
def test_every_operator_with_its_options(assert_round_trips, operator, data):
    assert_round_trips(case_of(data.draw(examples(operator))))


@settings(max_examples=150)
@given(arrays(st.sampled_from(WHOLE_BYTE_TYPES), array_shapes(min_dims=0)), st.booleans())
def test_any_values(assert_round_trips, values, constant):
    assert_round_trips(case_of(example("identity", values, is_constant=lambda: constant)))


def test_every_float16(assert_round_trips):
    assert_round_trips(case_of(example("identity", np.arange(2**16, dtype="u2").view("f2"))))


@given(st.sampled_from(WHOLE_BYTE_TYPES).flatmap(from_dtype))
def test_any_number_in_an_option(assert_round_trips, value):
    assert_round_trips(case_of(example("pad", np.array([value]), [1], [0], value=value.item())))


@given(TEXTS.filter(lambda text: text.strip()), st.lists(TEXTS, unique=True), TEXTS, TOLERANCES)
def test_any_text_and_tolerance(assert_round_trips, name, tags, label, tolerance):
    call = example("neg", np.float32([1]), label=label)
    assert_round_trips(case_of(call, name, tolerance, tags))


@given(st.sampled_from(sorted(OPERATORS)).flatmap(examples), st.booleans())
def test_validation_cases_as_json(through_json, call, is_valid):
    graph = call.graph
    inputs = {name: graph.descriptors[name] for name in (*graph.inputs, *graph.constants)}
    calls = tuple(node.call for node in graph.nodes)
    expected = {name: graph.descriptors[name] for name in graph.outputs} if is_valid else None
    case = ValidationCase(
        "a", Draft(inputs, calls, graph.outputs, frozenset(graph.constants)), expected
    )
    back = through_json(case)
    assert replace(back, draft=replace(back.draft, calls=calls)) == case
    assert format_cases([back]) == format_cases([case])
