"""Running, listing and checking `.https.any.js` files."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

from support import harness, negation, run, write_cases
from webnn_harness.cases.files import collect, file_key
from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.model.errors import UsageError
from webnn_harness.model.tolerance import Tolerance
from wpt_js.scripts import UTILS, cases_of, entries_of, write_script

REFERENCE = ("--adapter", "reference")
TODAYS_UTILS = UTILS.replace(
    "const webnn_conformance_test = () => promise_test(() => {});",
    "async function webnn_conformance_test(tests) { await fetch('/limits.json'); }",
)


@pytest.mark.parametrize("utils", [UTILS, TODAYS_UTILS], ids=["constant", "function"])
@pytest.mark.parametrize(
    "registration",
    [
        "webnn_conformance_test(tests, buildAndExecuteGraph, getPrecisionTolerance);",
        "if (navigator.ml) tests.filter(isTargetTest).forEach((test) =>"
        " webnn_conformance_test(buildAndExecuteGraph, getPrecisionTolerance, test));",
        "tests.forEach((test) =>"
        " webnn_conformance_test(buildAndExecuteGraph, getPrecisionTolerance, test, true));",
    ],
    ids=["all at once", "one by one", "cast flag"],
)
def test_each_calling_convention_gives_the_files_own_budget(tmp_path, utils, registration):
    body = f"const tests = [neg('a'), , neg('b')];\n{registration}"
    cases = cases_of(write_script(tmp_path, body, utils=utils))
    assert {name: case.tolerances["y"] for name, case in cases.items()} == {
        "a": Tolerance("ULP", 7),
        "b": Tolerance("ULP", 7),
    }


def test_a_folder_runs_rebaselines_and_names_what_it_cannot_run(tmp_path):
    near = "neg('near', -1 - 2 ** -22), neg('far', -1 - 2 ** -20)"
    write_script(tmp_path, f"add([{near}], getPrecisionTolerance);", name="gelu")
    write_script(
        tmp_path,
        "const check = async () => assert_equals(1, 2);\n"
        "webnn_conformance_test([neg('strict')], (...all) => check(...all), ulp(0));\n"
        "promise_test(() => {});",
        name="strict",
    )
    (tmp_path / "suite" / "tensor.https.any.js").write_text("promise_test(async () => {});")
    (tmp_path / "suite" / "gpu.https.any.js").write_text("new GPUThing(); test(() => {});")
    (tmp_path / "suite" / "helper.js").write_text("this is never read")

    done = run("suite", cwd=tmp_path)
    assert done.statuses == {"near": "PASS", "far": "FAIL", "strict": "PASS"}
    assert done.results["near"]["id"] == "suite/gelu?cpu::near"
    assert done.results["near"]["tolerance"] == {"metricType": "ULP", "value": 7}
    assert "note" not in done.results["near"]
    for said in (
        "tensor.https.any.js: holds no cases",
        "gpu.https.any.js: holds no cases",
        "strict.https.any.js: its runner asserts more than data can carry",
        "strict.https.any.js: its tests of the JavaScript API are not run",
    ):
        assert said in done.stdout
    assert len(done.report["run"]["notes"]) == 4

    assert harness("check", "suite", cwd=tmp_path).returncode == 1
    assert harness("rebaseline", "suite", "--baselines", "b", cwd=tmp_path).returncode == 0
    assert harness("run", "suite/gelu::far", "--baselines", "b", cwd=tmp_path).returncode == 0
    alone = harness("run", "suite/tensor.https.any.js", cwd=tmp_path)
    assert alone.returncode == 2
    assert "holds no cases" in alone.stderr


def test_a_runner_that_only_builds_is_not_remarked_on(tmp_path):
    body = (
        "const own = async () => assertDescriptorsEquals();\n"
        "webnn_conformance_test([neg('a')], own, ulp(0));"
    )
    assert collect([write_script(tmp_path, body)]).notes == []


def test_without_utils_our_rule_applies_only_where_the_files_cannot(tmp_path):
    body = """const exp = (name) => unary(name, 'exp', tensor([0]), tensor([1]));
        add([exp('alone')], ulp(3));
        add([exp('named')].filter(isTargetTest), getPrecisionTolerance);
        add([exp('helped')], (graph) => firstType(graph.expectedOutputs));
        add([exp('broken')], () => null.value);"""
    done = run(write_script(tmp_path, body, utils=None), cwd=tmp_path)
    assert done.statuses.pop("broken") == "INVALID"
    results = {name: done.results[name] for name in done.statuses}
    assert {name: (r["tolerance"]["value"], "note" in r) for name, r in results.items()} == {
        "alone": (3, False),
        "named": (32, True),
        "helped": (32, True),
    }
    assert "our tolerance rule applies" in done.results["named"]["note"]
    assert "for 2 of its 4 cases, our tolerance rule applies" in done.stdout


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("() => { throw new Error('no such type'); }", r"Error: no such type \(at .*neg.*:3\)"),
        ("() => misspelt()", "ReferenceError: misspelt is not defined"),
        ("() => getPrecisionTolerance({})", r"TypeError.*\(at .*utils.js:5\)"),
        ("function again() { again(); }", "Maximum call stack size exceeded"),
        ("null", "not a function"),
        ("() => {}", "gave undefined"),
        ("() => 3", "gave 3"),
        ("ulp(undefined)", "value: undefined"),
        ("ulp(NaN)", "value: NaN"),
        ("ulp(Infinity)", "value: Infinity"),
        ("ulp(-1)", "value: -1"),
        ("ulp('1')", "no ULP or ATOL budget"),
        ("() => ({metricType: 'RTOL', value: 1})", "metricType: RTOL"),
    ],
)
def test_a_case_without_a_budget_is_invalid_and_the_others_are_not(tmp_path, rule, cause):
    entries = entries_of(write_script(tmp_path, f"add([neg('bad')], {rule}); add([neg('good')]);"))
    with pytest.raises(InvalidCase, match=cause):
        load_case(entries["bad"])
    assert load_case(entries["good"]).own_tolerance == Tolerance("ULP", 0)


def test_a_tolerance_function_reads_real_intermediate_operands(tmp_path):
    body = """const graph = (repetitions) => ({
          inputs: {x: tensor([1, 2])},
          operators: [
            {name: 'tile', arguments: [{input: 'x'}, {repetitions}], outputs: 'tiled'},
            {name: 'reduceSum', arguments: [{input: 'tiled'}], outputs: 'y'}],
          expectedOutputs: {y: tensor([15], 'float32', [])}});
        add([{name: 'sum', graph: graph([5])}, {name: 'unbuildable', graph: graph([5, 5])}],
            (_, operands) => {
              try {
                return ulp(operands.tiled.shape[0] + operands.y.dataType.length)();
              } catch { return ulp(1e9)(); }
            });"""
    entries = entries_of(write_script(tmp_path, body))
    assert load_case(entries["sum"]).own_tolerance == Tolerance("ULP", 10 + len("float32"))
    with pytest.raises(InvalidCase, match="repetitions"):
        load_case(entries["unbuildable"])


def test_values_survive(tmp_path):
    body = """const same = (name, value) => unary(name, 'identity', value, {...value});
        const holed = neg('holes');
        holed.graph.operators[0].arguments = [, {input: 'x'}, , {options: {label: undefined}}];
        holed.graph.inputs.x.constant = undefined;
        add([
          same('floats', tensor([NaN, -0, 0, Infinity, -Infinity, 2 ** -149, 2 ** 100])),
          same('only zeros', tensor([0, -0])),
          same('int64', tensor([2n ** 63n - 1n, -(2n ** 53n) - 1n, 2 ** 62, -0], 'int64')),
          same('uint64', tensor(BigUint64Array.of(2n ** 64n - 1n), 'uint64')),
          same('typed', tensor(Float32Array.of(0.1, -0))),
          same('fill', tensor(5n, 'int64', [2])),
          ...[1, 2].map((n) => same(`spread ${n}`, tensor([...Array(n).keys()], 'int8'))),
          holed]);"""
    expected = {
        "floats": np.float32([np.nan, -0.0, 0, np.inf, -np.inf, 2.0**-149, 2.0**100]),
        "only zeros": np.float32([0, -0.0]),
        "int64": np.int64([2**63 - 1, -(2**53) - 1, 2**62, 0]),
        "uint64": np.uint64([2**64 - 1]),
        "typed": np.float32([0.1, -0.0]),
        "fill": np.int64([5, 5]),
        "spread 1": np.int8([0]),
        "spread 2": np.int8([0, 1]),
        "holes": np.float32([1]),
    }
    cases = cases_of(write_script(tmp_path, body))
    assert {name: case.inputs["x"].tobytes() for name, case in cases.items()} == {
        name: values.tobytes() for name, values in expected.items()
    }


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        ("bad.graph.inputs.x.data = [,]", "is not of type"),
        ("bad.graph.inputs.x.data = () => [1]", "holds a function"),
        ("bad.graph.inputs.self = bad", "holds itself"),
        ("delete bad.graph.inputs.x.data; delete bad.graph.expectedOutputs.y.data", "needs data"),
        ("delete bad.graph", "graph"),
    ],
)
def test_a_malformed_case_is_invalid_under_its_name_and_line(tmp_path, spoil, cause):
    body = f"const bad = {{...neg(''),\n  'name': 'it\\'s bad'}};\n{spoil};\nadd([bad, neg('a')]);"
    entries = entries_of(write_script(tmp_path, body))
    assert not entries["it's bad"].is_validation
    with pytest.raises(InvalidCase, match=f"neg.https.any.js:4: 'it's bad'.*{cause}"):
        load_case(entries["it's bad"])
    load_case(entries["a"])


def test_a_repeated_name_is_invalid(tmp_path):
    entries = entries_of(write_script(tmp_path, "add([neg('a'), neg('a')]);"))
    assert [bool(entry.problem) for entry in entries.values()] == [False, True]


@pytest.mark.parametrize(
    ("variants", "devices"),
    [
        ([], ("cpu", "gpu", "npu")),
        (["?cpu"], ("cpu",)),
        (["?device=npu", "?GPU"], ("gpu", "npu")),
        (["?device=gpu&mode=fast"], ("gpu",)),
        (["?1-10"], ("cpu", "gpu", "npu")),
        (["?device=tpu"], ()),
    ],
)
def test_variants_list_the_devices(tmp_path, variants, devices):
    path = write_script(tmp_path, "add([neg('a')]);", *(f"variant={v}" for v in variants))
    assert entries_of(path)["a"].devices == devices


def test_a_file_that_reads_its_variant_is_evaluated_for_each(tmp_path):
    body = "add([neg('all')]); add([neg('own')], ulp(variant === 'gpu' ? 9 : 1));"
    path = write_script(tmp_path, body, "variant=?cpu", "variant=?device=gpu", "variant=?npu")
    (file,) = collect([path]).files
    assert [(e.name, e.devices, load_case(e).own_tolerance.value) for e in file.entries] == [
        ("all", ("cpu", "gpu", "npu"), 0),
        ("own", ("cpu", "npu"), 1),
        ("own", ("gpu",), 9),
    ]


def test_a_file_runs_only_on_its_devices_and_the_summary_says_so(tmp_path):
    write_script(tmp_path, "add([neg('on cpu')]);", "variant=?cpu", name="a")
    only_gpu = write_script(tmp_path, "add([neg('on gpu')]);", "variant=?device=gpu", name="b")
    done = run("suite", *REFERENCE, cwd=tmp_path)
    assert (done.returncode, done.statuses) == (0, {"on cpu": "PASS"})
    assert "not selected on cpu: their files' META variants leave it out" in done.stdout
    listed = harness("list", "suite", "--device", "cpu,gpu,npu", cwd=tmp_path)
    assert listed.stdout.splitlines() == ["suite/a?cpu::on cpu", "suite/b?gpu::on gpu"]
    nothing = run(only_gpu, *REFERENCE, cwd=tmp_path)
    assert nothing.returncode == 2
    assert "META variants" in nothing.stderr


def test_a_file_as_windows_saves_it(tmp_path):
    path = write_script(tmp_path, "add([neg('é \0')], getPrecisionTolerance);", "variant=?gpu")
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    entry = entries_of(path)["é \0"]
    assert (entry.devices, json.loads(entry.text)["tolerance"]["value"]) == (("gpu",), 7)


def test_a_file_key_has_no_extension_so_two_forms_of_one_file_clash(tmp_path):
    names = ("gelu.https.any.js", "gelu.any.js", "gelu.json")
    assert {file_key(tmp_path / name).file for name in names} == {"gelu"}
    write_cases(write_script(tmp_path, "add([neg('a')]);").with_name("neg.json"), negation("a"))
    with pytest.raises(UsageError, match="both suite/neg"):
        collect([tmp_path / "suite"])


def test_json_files_need_no_javascript(tmp_path):
    path = write_cases(tmp_path / "neg.json", negation("a"))
    code = (
        "import sys, pathlib, subprocess; subprocess.Popen = None;"
        "from webnn_harness.cases.files import collect; collect([pathlib.Path(sys.argv[1])]);"
        "assert not {'quickjs', 'webnn_harness.cases.wpt.reader'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_an_upstream_file_passes_without_its_utils(wpt, tmp_path):
    done = run(wpt / "js" / "exp.https.any.js", cwd=tmp_path)
    assert (done.returncode, list(done.statuses.values())) == (0, ["PASS"] * 7)
    assert all("our tolerance rule" in result["note"] for result in done.results.values())


@pytest.mark.parametrize(
    ("code", "names", "is_named"),
    [
        ("setup({}); setup(() => add([neg('b')]));", "ab", False),
        ("setup(() => { fetch(); add([neg('b')]); });", "a", True),
        ("promise_setup(async () => add([neg('b')]));", "a", True),
        ("(async () => { await navigator.ml.createContext(); add([neg('b')]); })();", "a", True),
        ("(async () => { await 0; add([neg('b')]); slip(); add([neg('c')]); })();", "ab", True),
    ],
)
def test_a_file_whose_cases_may_be_lost_is_named(tmp_path, code, names, is_named):
    [file], notes = collect([write_script(tmp_path, f"add([neg('a')]); {code}")])
    assert [entry.name for entry in file.entries] == list(names)
    assert any("may be missing" in note for note in notes) is is_named


def test_check_takes_every_variant(tmp_path):
    body = "add([neg('a', location.search === '?gpu' ? -1 : 5)]);"
    path = write_script(tmp_path, body, "variant=?gpu", "variant=?npu")
    done = harness("check", path, "--json", "-", cwd=tmp_path)
    statuses = {result["name"]: result["status"] for result in json.loads(done.stdout)["results"]}
    assert (statuses, done.returncode) == ({"a (for gpu)": "PASS", "a (for npu)": "FAIL"}, 1)
    rerun = shlex.split(done.stderr.partition("rerun: webnn-harness ")[2].splitlines()[0])
    again = harness(*rerun, cwd=tmp_path)
    assert (again.returncode, "1 result: 1 FAIL" in again.stdout) == (1, True)
    assert harness("rebaseline", rerun[1], cwd=tmp_path).returncode == 2
