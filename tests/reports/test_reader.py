import json
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from reports.samples import command, measured, mixed, report, reports, result, save
from webnn_harness.baselines.rebaseline import rebaseline
from webnn_harness.baselines.store import BaselineStore
from webnn_harness.model.errors import UsageError
from webnn_harness.model.report import Change
from webnn_harness.model.result import Element
from webnn_harness.reports import html, json_report, junit, markdown, wptreport
from webnn_harness.reports.json_reader import parse_report
from webnn_harness.reports.merge import merge, read_and_merge

PATH = Path("r.json")
TEXT = json_report.render(report(result("a"), result("b", measured(50))))


@given(reports())
@settings(max_examples=60)
def test_a_report_reads_back_equal(written):
    assert parse_report(json_report.render(written), PATH) == written


def test_nan_and_negative_zero_read_back():
    outcome = measured(50)
    worst = Element("out", (1,), math.nan, -0.0, None, None)
    outcome = replace(outcome, comparison=replace(outcome.comparison, non_finite=1, worst=worst))
    text = json_report.render(report(result("a", outcome)))
    assert repr(parse_report(text, PATH).results[0].outcome) == repr(outcome)


def test_bom_and_crlf(tmp_path):
    (tmp_path / "r.json").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    assert read_and_merge([tmp_path / "r.json"]).results == parse_report(TEXT, PATH).results


def test_the_documented_keys_are_enough():
    target = {"adapter": "acme", "device": "cpu", "platform": "mac"}
    case = {"suite": "s", "file": "f", "device": "cpu", "expected": "PASS", "unexpected": False}
    results = [case | {"name": "a", "status": "PASS"}, case | {"name": "b", "status": "FAIL"}]
    written = {"version": 1, "run": {"targets": [target], "finished": True}, "results": results}
    passed, failed = parse_report(json.dumps(written), PATH).results
    assert (passed.target.platform, passed.change, passed.path) == ("mac", None, "s/f.json")
    assert failed.change is Change.NEW_FAILURE, "a failure is not green because a report says so"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (TEXT, "", "r.json:1:1: the file is empty"),
        (TEXT, TEXT[:-200], "r.json:5:.*ends too soon"),
        (TEXT, TEXT[:-4], "r.json:5:.*ends too soon"),
        (TEXT, "\n[1]", "r.json:2: the report: must be an object"),
        (TEXT, '{"tests": []}', "not a JSON report"),
        (TEXT, "[" * 100_000, "nested too deeply"),
        (TEXT, "9" * 5000, "too long"),
        ('"results": [', '<<<<<<< ours\n"results": [', "r.json:3: a merge conflict"),
        ('{"version": 1', '\n{"version": 1, "version": 1', "r.json:2: version: .*repeated"),
        ('"version": 1', '"version": 2', "r.json:1: version: is 2"),
        ('"version": 1', '"version": true', "version: must be a whole number"),
        ('"finished": true', '"finished": "no"', "r.json:2: run.finished: must be true or false"),
        ('"shard": null', '"shard": "3/2"', "run.shard: needs I/N"),
        ('"linux-x86_64-avx2"', '"../../up"', r"run.targets\[0\].platform: .* is not a platform"),
        ('"linux-x86_64-avx2", "simulated"', '"mac", "simulated"', "run.platform: differs"),
        ('"cpu"', '"../x"', r"run.targets\[0\].device: '../x' is not allowed"),
        ('"b", "device": "cpu"', '"b", "device": "gpu"', r"r.json:5: results\[1\].device: .*none"),
        ('"file": "gelu"', '"file": "\\ud800"', r"results\[0\].file: .*not valid Unicode"),
        ('"name": "b"', '"name": " "', r"r.json:5: results\[1\].name: is blank"),
        ('"status": "FAIL"', '"status": "FIAL"', "did you mean 'FAIL'"),
        ('"status": "FAIL"', '"status": "PASS"', "missed: must be 0"),
        ('"wrong values"', '"x\\n[FAIL] a"', r"results\[1\].kind: no baseline can hold"),
        ('"max_ulp": 50', '"max_ulp": -1', "max_ulp: must be a whole number"),
        ('"max_abs": 0.0', '"max_abs": NaN', "max_abs: must be a number"),
        ('"max_abs": 0.0', '"max_abs": 1e999', "max_abs: must be a number"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_names_its_place_and_cause(old, new, message):
    assert old in TEXT
    with pytest.raises(UsageError, match=message):
        parse_report(TEXT.replace(old, new), PATH)


@pytest.mark.parametrize("name", ["..", "../../up", "/abs", "C:\\x", "", "nul", "a\0b", "é" * 300])
def test_no_name_leads_out_of_the_baselines(tmp_path, name):
    failure = result("a", measured(50))
    odd = replace(
        failure, key=failure.key._make([name, name]), target=replace(failure.target, adapter=name)
    )
    root = tmp_path / "a" / "b" / "baselines"
    saved = save(tmp_path / "r.json", report(odd))
    assert command("rebaseline", "--from", saved, "--baselines", root) == 0
    (written,) = (path for path in tmp_path.rglob("*") if path.is_file() and path != saved)
    assert len(written.relative_to(root).parts) == 4


def slots_of(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots_of(value[key])


JUNK = [None, True, -1, 0, 1e-320, 1e299, 2**64, 10**400, "", " ", "\ud800", "\udc80", "a\n", "-"]
JUNK += ["PASS", "ERROR", "ATOL", "wrong values", [], [[]], ["pass", "crash"], ["\ud800"], {}]


@given(st.data())
@settings(max_examples=400)
def test_any_damage_is_refused_or_renders(tmp_path_factory, data):
    sample = mixed()
    written = json.loads(json_report.render(replace(sample, results=sample.results[3:6])))
    for _ in range(data.draw(st.integers(1, 2))):
        slots = list(slots_of(written))
        owner, key = slots[data.draw(st.integers(0, len(slots) - 1))]
        owner[key] = json.loads(json.dumps(data.draw(st.sampled_from(JUNK))))
    try:
        read = merge({"r": parse_report(json.dumps(written), PATH)})
    except UsageError as error:
        assert str(error).startswith("r.json:1: ")
        return
    for module in (json_report, junit, wptreport, markdown, html):
        module.render(read).encode()
    store = BaselineStore(tmp_path_factory.getbasetemp() / "never-saved")
    rebaseline(store, read)
    assert all(edit.path.is_relative_to(store.root) for edit in store.edits())
