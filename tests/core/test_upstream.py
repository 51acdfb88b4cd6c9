"""The reference against upstream's data. Every disagreement is listed, with its cause."""

import json
import math

import numpy as np
import pytest
from msgspec.structs import replace

from support import run, write_cases
from webnn_harness.cases.files import collect
from webnn_harness.cases.jsontext import decode_exactly
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.cases.writer import format_cases
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.evaluation import evaluate

LOWER_RANK = "scale must have the input's rank"  # The specification no longer broadcasts it.
SYMMETRIC = {"pad float32 4D tensor options.mode='symmetric'": "dropped symmetric padding"}
NO_SQUARE_ROOT = dict.fromkeys(
    [
        "l2Pool2d float32 4D tensor options.roundingType=ceil",
        "l2Pool2d float32 4D tensor options.outputSizes ignores options.roundingType=floor",
    ],
    "wrong values",
)
GRAPH = {
    **SYMMETRIC,
    **NO_SQUARE_ROOT,
    # Upstream's value is 34 ULP from the true one; tests/operators has the evidence from mpmath.
    "batchNormalization options.axis=0 + gelu": "off by 35 ULP",
    # Upstream's packing drops the high bits unnoticed.
    "per-tensor dequantizeLinear for int4 4D constant": "int4 cannot hold 10",
    "dequantizeLinear int8 4D constant tensor broadcasting scale and zeroPoint": LOWER_RANK,
    "dequantizeLinear uint4 4D constant tensor broadcasting zeroPoint": LOWER_RANK,
    "dequantizeLinear uint4 3D input with block_size = [1, 1, 2]": LOWER_RANK,
    "quantizeLinear float32 2D constant tensor broadcasting zeroPoint and scale": LOWER_RANK,
    "quantizeLinear float32 4D constant tensor broadcasting scale and zeroPoint": LOWER_RANK,
    "per-tensor quantizeLinear for float32 4D constant": LOWER_RANK,
    "quantizeLinear float32 3D input with implicit block_size = [1, 2, 1].": LOWER_RANK,
    "quantizeLinear float32 2D tensor with int4 zeroPoint which has even size": LOWER_RANK,
    "quantizeLinear int4 zeroPoint with block_size = [3, 2]": LOWER_RANK,
    "quantizeLinear float32 tensor with uint4 zeroPoint which has odd size": LOWER_RANK,
    "quantized conv2d": LOWER_RANK,
}
# Upstream passes three operands where a list, an axis and options belong.
VALIDATION = {"10: [concat] throw if the output tensor byte length exceeds limit": "is not of type"}


def disagreements(folder, count, tmp_path):
    results = run(folder, "--adapter=reference", cwd=tmp_path).report["results"]
    assert len(results) == count
    return {r["name"]: r["message"] for r in results if r["status"] != "PASS"}


def assert_causes(found, causes):
    assert found.keys() == causes.keys()
    assert [name for name, cause in causes.items() if cause not in found[name]] == []


def loadable(folder):
    for file in collect([folder]).files:
        for entry in file.entries:
            try:
                yield file.key.file, load_case(entry)
            except InvalidCase:
                continue


def test_graph(wpt, tmp_path):
    assert_causes(disagreements(wpt / "graph", 1734, tmp_path), GRAPH)


def test_validation(wpt, tmp_path):
    assert_causes(disagreements(wpt / "validation", 1385, tmp_path), VALIDATION)


def test_legacy(wpt, tmp_path):
    causes = SYMMETRIC | NO_SQUARE_ROOT
    for file in collect([wpt / "legacy"]).files:
        for entry in file.entries:
            if file.key.file == "constant":
                causes[entry.name] = "dropped the constant() that fills a sequence"
            elif file.key.file in ("arg_min", "arg_max"):
                written = decode_exactly(entry.text)
                options, shape = written.get("options", {}), written["inputs"]["input"]["shape"]
                if "selectLastIndex" in options:
                    causes[entry.name] = "dropped selectLastIndex"
                elif len(options.get("axes", shape)) != 1:
                    causes[entry.name] = "over any but one axis"
    assert_causes(disagreements(wpt / "legacy", 979, tmp_path), causes)


@pytest.mark.parametrize("file", ["graph/pooling.json", "legacy/l2_pool2d.json"])
def test_upstream_left_out_a_square_root(wpt, file):
    wrong = [case for _, case in loadable(wpt / file) if case.name in NO_SQUARE_ROOT]
    assert len(wrong) == 2
    for case in wrong:
        (ours,), (theirs,) = evaluate(case.graph, case.inputs).values(), case.expected.values()
        differs = ~np.isclose(ours, theirs, rtol=1e-6)
        assert differs.sum() == 4
        np.testing.assert_allclose(ours[differs], np.sqrt(theirs[differs]), rtol=1e-6)


def test_tolerances_are_upstreams_except_for_its_later_changes(wpt):
    recorded = json.loads((wpt / "tolerances.json").read_text())
    later = {
        "max": lambda _: ["ULP", 0],
        "tanh": lambda _: ["ULP", 16],
        "reduce_l2": lambda old: ["ULP", old[1] + 1],
    }
    compared = 0
    for file, case in loadable(wpt / "graph"):
        wanted = later.get(file, list)(recorded[file][case.name])
        assert {Tolerance(*wanted)} == set(case.tolerances.values()), case.name
        compared += 1
    assert compared == 1721


def corrupted(values):
    """Only the last element is wrong, and by more than any budget."""
    changed = np.array(values)
    last = changed.flat[-1].item()
    if values.dtype.kind != "f":
        changed.flat[-1] = last - 4 if last >= 4 else last + 4
    else:
        changed.flat[-1] = -math.copysign(7, last) if math.isfinite(last) else 0
    return changed


@pytest.mark.parametrize("adapter", ["reference", "onnxruntime"])
def test_no_case_passes_with_a_corrupted_expected_value(wpt, tmp_path, adapter):
    cases = []
    for number, (_, case) in enumerate(loadable(wpt / "graph")):
        name, values = list(case.expected.items())[-1]
        wrong = (
            corrupted(values)
            if values.size < 10**6
            else np.broadcast_to(-values[0, 0], values.shape)
        )
        cases.append(replace(case, name=str(number), expected={**case.expected, name: wrong}))
    write_cases(tmp_path / "corrupted.json").write_text(format_cases(cases))
    statuses = list(run("corrupted.json", f"--adapter={adapter}", cwd=tmp_path).statuses.values())
    assert (len(statuses), set(statuses) - {"UNSUPPORTED"}) == (1721, {"FAIL"})
