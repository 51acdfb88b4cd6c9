"""Each tolerance rule."""

import json
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from operators.calls import examples
from webnn_harness.cases.files import collect
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import CaseError
from webnn_harness.model.tensor import Descriptor
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.budgets import graph_tolerances
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.operators.registry import OPERATORS


def reduced(a):
    return a.input.size // a.output.size


def gemm(a):
    c_counts = a.c is not None and a.beta != 0
    return 2 * a.a.size // a.output.shape[0] + (a.alpha != 1) + c_counts * (1 + (a.beta != 1))


def convolution(a):
    filter_sizes = dict(zip(a.filterLayout, a.filter.shape, strict=True))
    return (
        2
        * filter_sizes["h"]
        * filter_sizes["w"]
        * a.input.shape[a.inputLayout.index("c")]
        / a.groups
    )


# A pair is for float32 and float16. An operator that is absent is exact.
RULES = {
    "add sub mul sqrt prelu cast dequantizeLinear lstmCell": 1,
    "div reciprocal linear hardSigmoid": 2,
    "softsign gruCell lstm": 3,
    "hardSwish": 4,
    "batchNormalization gru": 6,
    "layerNormalization": 14,
    "tanh": 16,
    "elu gelu softplus": 18,
    "leakyRelu": (1, 2),
    "exp": (32, 1),
    "pow": (32, 2),
    "sigmoid": (34, 10),
    "instanceNormalization": (840, 8400),
    "resample2d": lambda a: (84, 10) if a.mode == "linear" else 0,
    "log": 1 / 1024,
    "sin cos tan erf": (1 / 1024, 1 / 512),
    "matmul": lambda a: 2 * a.b.shape[-2],
    "gemm": gemm,
    "conv2d convTranspose2d": convolution,
    "averagePool2d l2Pool2d": lambda a: prod(a.windowDimensions) + 2,
    "softmax": lambda a: 3 * a.input.shape[a.axis] + 3,
    "cumulativeSum": lambda a: a.input.shape[a.axis] - 1,
    "reduceL1 reduceSum reduceProduct": reduced,
    "reduceMean": lambda a: reduced(a) + 2,
    "reduceSumSquare": lambda a: 2 * reduced(a),
    "reduceL2": lambda a: 2 * reduced(a) + 2,
    "reduceLogSum": lambda a: reduced(a) + 18,
    "reduceLogSumExp": lambda a: 2 * reduced(a) + 18,
}
RULE_OF = {name: rule for names, rule in RULES.items() for name in names.split()}


@pytest.mark.parametrize("operator", OPERATORS)
@settings(max_examples=8)
@given(data=st.data())
def test_an_operators_budget(operator, data):
    call = data.draw(examples(operator))
    a, rule = call.arguments(), RULE_OF.get(operator, 0)
    budget = rule(a) if callable(rule) else rule
    if not a.output.data_type.is_float:
        budget = int(operator == "quantizeLinear")
    elif isinstance(budget, tuple):
        budget = budget[a.output.data_type is DataType.FLOAT16]
    assert set(graph_tolerances(call.graph).values()) == {
        Tolerance("ATOL" if 0 < budget < 1 else "ULP", budget)
    }


def tolerance_of_chain(*calls):
    builder = GraphBuilder()
    x = builder.input("x", Descriptor(DataType.FLOAT32, ()))
    for operator, *arguments in map(str.split, calls):
        (x,) = builder.call(operator, x, *arguments)
    return graph_tolerances(builder.build([x]))[x]


def test_a_graphs_budget_is_the_sum_of_its_operators():
    assert tolerance_of_chain("exp", "relu", "sqrt") == Tolerance("ULP", 33)
    assert tolerance_of_chain("sin", "neg", "cos") == Tolerance("ATOL", 2 / 1024)
    assert tolerance_of_chain("exp", "cast int32") == Tolerance("ULP", 0)
    with pytest.raises(CaseError, match="do not add up"):
        tolerance_of_chain("exp", "log")


def test_budgets_are_upstreams_wherever_its_rule_has_not_changed(wpt):
    upstream = json.loads((wpt / "tolerances.json").read_text(encoding="utf-8"))
    compared, different = 0, set()
    for file in collect([wpt / "graph"]).files:
        for entry in file.entries:
            theirs = upstream[file.key.file].get(entry.name)
            if theirs and len(entry.operators) == 1:
                try:
                    ours = load_case(entry).tolerances.values()
                except InvalidCase:
                    continue
                compared += 1
                if set(ours) != {Tolerance(*theirs)}:
                    different.update(entry.operators)
    assert compared > 1600
    assert different == {"max", "tanh", "reduceL2"}
