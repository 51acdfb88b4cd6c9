"""ONNX Runtime on the CPU."""

import ast
import re
import subprocess
import sys

import numpy as np
import pytest

from operators.calls import example, float32
from support import case, harness, load, negation, run, tensor, write_cases
from webnn_adapters import onnx_lowering
from webnn_adapters.onnxruntime.sessions import Setup
from webnn_harness.adapter import DataType, Descriptor, Unsupported, finish, load_adapter
from webnn_harness.api import load_cases
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.tolerance import EXACT
from webnn_harness.operators.builder import GraphBuilder
from webnn_harness.run.judge import judge, judging
from webnn_harness.run.tasks import run_case
from webnn_harness.run.turns import finish_all

# Each may fail, by the processor's kernels, within a bound that only rounding stays under.
UPSTREAM_MISSES = {
    "it approximates the logistic function to an absolute error": (r"sigmoid", 2e-7),
    "it folds the mean into the bias, which then cancels": (r"^batchNormalization", 1e-5),
    "it takes the statistics in float32": (r"^layerNormalization", 1e-6),
}
# The reference disagrees too: upstream's last row and column lack the square root.
UPSTREAM_ERRORS = r"^l2Pool2d .*(roundingType=ceil|ignores options.roundingType=floor)"


def cpu(**options):
    return load_adapter("onnxruntime", options).open("cpu")


def test_upstream_cases_pass_but_for_known_misses(wpt, tmp_path):
    results = run(wpt / "graph", "--no-baselines", cwd=tmp_path).report["results"]
    statuses = [result["status"] for result in results]
    assert statuses.count("PASS") >= 1690
    assert set(statuses) <= {"PASS", "FAIL", "INVALID"}
    for result in results:
        if result["status"] == "FAIL" and not re.search(UPSTREAM_ERRORS, result["name"]):
            assert result["message"].startswith("wrong values")
            assert any(
                re.search(pattern, result["name"]) and result["max_abs"] < bound
                for pattern, bound in UPSTREAM_MISSES.values()
            ), result


def test_graphs_that_step_together_give_what_each_gives_alone():
    cases = [case for case in load_cases().values() if isinstance(case, ComputeCase)]
    device = cpu()
    for start in range(0, len(cases), 96):
        group = cases[start : start + 24]
        together = finish_all([judging(case, device) for case in group])
        assert repr(together) == repr([judge(case, device) for case in group])


@pytest.mark.parametrize("tags", [[], ["guard-page-after"]])
def test_the_run_of_a_subclass_is_never_passed_by(tags):
    device = cpu()

    class Shifted(type(device)):
        def run(self, graph, inputs):
            return {name: values + 1 for name, values in super().run(graph, inputs).items()}

    loaded = load(negation("a", tags=tags))
    assert run_case(loaded, device).status == "PASS"
    device.__class__ = Shifted
    assert run_case(loaded, device).status == "FAIL"


def test_a_division_that_traps_costs_one_case(tmp_path):
    def division(name, dividend, quotient):
        a, b, expected = (tensor([n], data_type="int32") for n in (dividend, -1, quotient))
        return case(name, "div", {"a": a, "b": b}, expected)

    cases = (
        division("before", 6, -6),
        division("least", -(2**31), -(2**31)),
        division("after", 1, -1),
    )
    done = run(write_cases(tmp_path / "div.json", *cases), "--no-baselines", cwd=tmp_path)
    traps = "x86_64" in cpu().info.platform
    assert done.statuses == {
        "before": "PASS",
        "least": "CRASH" if traps else "PASS",
        "after": "PASS",
    }


def test_a_missing_kernel_is_unsupported_and_not_widened():
    with pytest.raises(Unsupported, match="no CumSum kernel"):
        cpu().run(*example("cumulativeSum", np.uint32([1, 2]), 0))


@pytest.mark.parametrize(
    "wrong",
    [
        lambda b, a: b.op("Add", a.input, b.constant(1)),
        lambda b, a: b.op("Not", a.input),
        lambda b, a: b.op("Negate", a.input),
        lambda b, a: b.op("Neg", a.input, axis=1),
    ],
)
def test_a_wrong_lowering_is_an_error(wrong, monkeypatch):
    monkeypatch.setitem(onnx_lowering.LOWERINGS, "neg", wrong)
    graph, inputs = example("neg", float32([1]))
    (name,) = graph.outputs
    checked = ComputeCase("neg", graph, inputs, {name: float32([-1])}, {name: EXACT})
    assert judge(checked, cpu()).status == "ERROR"


def test_an_old_opset_emulates_gelu(tmp_path):
    path = write_cases(
        tmp_path / "gelu.json", case("gelu", "gelu", {"input": tensor([1])}, tensor([0.8413447]))
    )
    for opset, emulated in ((19, True), (20, False)):
        result = run(path, "--option", f"opset={opset}", cwd=tmp_path).results["gelu"]
        assert (result["status"], result["emulated"]) == ("PASS", emulated)


@pytest.mark.parametrize(
    ("options", "variant"),
    [
        ({"threads": "2", "opset": "21", "optimize": "none", "provider": "CPU"}, {}),
        ({"provider": "CPUExecutionProvider", "optimize": "all"}, {"optimize": "all"}),
        ({"opset": "19"}, {"opset": "19"}),
    ],
)
def test_only_what_changes_results_has_baselines_of_its_own(options, variant):
    assert cpu(**options).info.variant == variant


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("threads=0", "threads must be from 1 to 1024"),
        ("opset=twenty", "opset must be from 19 to 25"),
        ("optimize=al", "did you mean 'all'"),
        ("provider=cudda", "did you mean 'cuda'"),
        ("library=x.so", "library needs --option provider"),
    ],
)
def test_a_bad_option_is_wrong_usage(option, words, tmp_path):
    done = harness(
        "run", write_cases(tmp_path / "a.json", negation("a")), "--option", option, cwd=tmp_path
    )
    assert done.returncode == 2
    assert words in done.output


def test_the_optimizer_runs_only_on_request_and_never_folds_constants(monkeypatch):
    monkeypatch.setattr(Setup, "nodes_may_stray", True)

    def optimized(graph, level):
        device = cpu(optimize=level)
        session = finish(device._sessions.create(onnx_lowering.lower(graph)))
        parts = session.get_provider_graph_assignment_info()
        return sorted(node.op_type for part in parts for node in part.get_nodes())

    builder = GraphBuilder()
    builder.constant("x", float32([1, 2]), DataType.FLOAT32)
    graph = builder.build(builder.call("exp", *builder.call("identity", *builder.call("neg", "x"))))
    assert optimized(graph, "none") == ["Exp", "Identity", "Neg"]
    assert optimized(graph, "all") == ["Exp", "Neg"]


@pytest.mark.parametrize("optimize", ["none", "all"])
def test_a_large_constant_is_lent_and_not_copied_into_the_model(optimize, tmp_path):
    weights = np.arange(2**18, dtype=np.float32).reshape(2**9, 1, 1, 2**9)
    x, kinds = np.eye(1, 2**9, 3, np.float32).reshape(1, 1, 1, -1), iter([False, True])
    layouts = {"inputLayout": "nhwc", "filterLayout": "ohwi"}
    graph, inputs = example("conv2d", x, weights, is_constant=lambda: next(kinds), **layouts)
    assert len(onnx_lowering.lower(graph, lend=True).serialized) < 1000
    (found,) = cpu(optimize=optimize).run(graph, inputs).values()
    np.testing.assert_array_equal(found.ravel(), weights[..., 3].ravel())
    _, model, _ = cpu().write_reproducer(graph, inputs, tmp_path)
    assert model.stat().st_size > weights.nbytes


def test_run_into_writes_the_callers_buffers_and_no_more():
    graph, inputs = example("split", float32([1, 2, 3]), [1, 2])
    memory = np.full(6, 9, np.float32)
    cpu().run_into(graph, inputs, dict(zip(graph.outputs, (memory[1:2], memory[3:5]), strict=True)))
    assert memory.tolist() == [9, 1, 9, 2, 3, 9]
    for unfit in (memory[:1], memory[:4:2]):
        with pytest.raises(ValueError, match=r"is no float32\[2\]"):
            cpu().run_into(
                graph, inputs, dict(zip(graph.outputs, (memory[:1], unfit), strict=True))
            )


@pytest.mark.parametrize(("stored", "printed"), [("uint8", [2, 5, 7]), ("uint4", [0x52, 0x07])])
def test_a_reproducer_runs_without_the_harness(stored, printed, tmp_path):
    builder = GraphBuilder()
    x = builder.input('it\'s "x"', Descriptor(DataType.FLOAT32, (3,)))
    builder.constant("scale", float32([0.5]), DataType.FLOAT32)
    builder.constant("zero", np.uint8([0]), DataType(stored))
    graph = builder.build(builder.call("quantizeLinear", x, "scale", "zero"))
    script, *_ = cpu(optimize="all").write_reproducer(graph, {x: float32([1, 2.5, 3.5])}, tmp_path)
    assert "ORT_ENABLE_ALL" in script.read_text()
    assert "webnn" not in script.read_text()
    output = subprocess.check_output([sys.executable, script], text=True)
    assert ast.literal_eval(output.split(" ", 2)[2]) == printed
