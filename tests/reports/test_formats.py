import json
import re
import sys
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from markdown_it import MarkdownIt
from msgspec.structs import replace

from reports.samples import CPU, ODD_NAMES, measured, mixed, report, reports, result
from webnn_harness.model.report import Report
from webnn_harness.model.signature import PASSES, signature_of
from webnn_harness.printable import printable
from webnn_harness.reports import html, junit, markdown, wording, wptreport

INCOMPLETE = [Report(), Report(stopped="killed"), report(result("a"), stopped="killed")]


def as_html(text):
    return MarkdownIt().enable(["table", "strikethrough"]).render(text)


@pytest.mark.parametrize("module", [junit, wptreport, markdown, html])
def test_every_format_shows_what_qualifies_a_result(module):
    text = module.render(replace(mixed(), stopped="the power failed"))
    for part in ("takes the driver down", "emulated", "simulated", "UNFINISHED", "power failed"):
        assert part in text


def test_junit_fails_only_what_is_unexpected():
    root = ElementTree.fromstring(junit.render(mixed()))
    cases = {case.get("name"): case for case in root.iter("testcase")}

    def having(tag):
        return {name for name, case in cases.items() if case.find(tag) is not None}

    assert having("failure") == {"new", "worse", "fixed", "crashes"}
    assert having("skipped") == {"known", "refused", "hangs"}
    assert having("properties/property[@name='emulated']") == {"emulated"}
    for key, count in {"tests": 9, "failures": 4, "errors": 0, "skipped": 3}.items():
        assert int(root.get(key)) == sum(int(suite.get(key)) for suite in root) == count
    assert "rerun: webnn-harness run" in cases["new"].find("failure").text
    assert cases["crashes"].find("system-err").text == "last words"


@pytest.mark.parametrize("incomplete", INCOMPLETE)
def test_an_incomplete_run_fails_in_every_consumer(incomplete):
    root = ElementTree.fromstring(junit.render(incomplete))
    assert root.get("errors") == "1"
    assert root.find("testsuite/testcase/error") is not None
    assert json.loads(wptreport.render(incomplete))["results"][-1]["status"] == "ERROR"
    assert "❌" in as_html(markdown.render(incomplete))
    assert '<header class="card red">' in html.render(incomplete)


def test_wptreport():
    flaky = result("flaky", expected=(signature_of(measured(20)), PASSES))
    written = json.loads(wptreport.render(replace(mixed(), results=[*mixed().results, flaky])))
    assert all(written["run_info"][k] for k in ("product", "browser_version", "os", "revision"))
    tests = [test["test"] for test in written["results"]]
    assert tests == [f"/webnn/suite/gelu.https.any.html?{device}" for device in ("cpu", "npu")]
    subtests = {s["name"]: s for test in written["results"] for s in test["subtests"]}
    assert {name: (s["status"], s.get("expected")) for name, s in subtests.items()} == {
        "passes": ("PASS", None),
        "emulated": ("PASS", None),
        "flaky": ("PASS", None),
        "known": ("FAIL", None),
        "refused": ("PRECONDITION_FAILED", None),
        "hangs": ("NOTRUN", None),
        "new": ("FAIL", "PASS"),
        "worse": ("FAIL", "PASS"),
        "crashes": ("FAIL", "PASS"),
        "fixed": ("PASS", "FAIL"),
    }
    assert subtests["flaky"]["known_intermittent"] == ["FAIL"]
    assert subtests["crashes"]["message"].startswith("CRASH")


def test_wptreport_keeps_platforms_apart():
    two = report(result("a"), result("a", target=replace(CPU, platform="mac")))
    assert len({test["test"] for test in json.loads(wptreport.render(two))["results"]}) == 2


@pytest.mark.parametrize("name", ODD_NAMES)
def test_markdown_shows_any_text_as_it_is(name):
    odd = result(name, replace(measured(99), message=name), target=replace(CPU, adapter=name))
    page = as_html(markdown.render(report(odd, result("b"), notes=[name], stopped=name)))
    own = "h2 h3 ul li p code blockquote details summary table thead tbody tr th td"
    assert set(re.findall(r"</?([^\s>]+)", page)) <= set(own.split())
    shown = unescape(re.sub("<[^>]*>", "", page))
    assert f"::{printable(name)}\n" in shown
    assert f"\n{printable(name)}\n" in shown
    assert f"\n{printable(name)} cpu\n" in shown


def test_markdown_stays_within_its_limit():
    long = "漢<" * 5000
    failures = (result(f"{n}{long}", replace(measured(99), message=long)) for n in range(60))
    text = markdown.render(report(*failures))
    assert markdown.MAX_BYTES * 0.8 < len(text.encode()) <= markdown.MAX_BYTES
    assert "60 unexpected" in text.splitlines()[0]
    assert "cut for its length" in text


@given(reports())
@settings(max_examples=30)
def test_any_report_gives_legal_files_with_every_case(written):
    cases = len(written.results) + len(written.skipped)
    root = ElementTree.fromstring(junit.render(written).encode())
    assert (root.get("failures") == root.get("errors") == "0") == written.green
    assert len(root.findall(".//testcase")) == cases + int(root.get("errors"))
    assert (
        sum(len(t["subtests"]) for t in json.loads(wptreport.render(written))["results"]) == cases
    )
    page = html.render(written)
    assert page.count("</script") == 2
    assert len(json.loads(re.search('application/json">(.*?)</script', page)[1])["rows"]) == cases


@pytest.mark.parametrize(
    ("name", "quoted"),
    [
        ("a&b|c>d", '"a.json::a&b|c>d"'),
        ("it's [2, 3]", '"a.json::it\'s [2, 3]"'),
        ("it's $(x)", "'a.json::it''s $(x)'"),
        ('"; x', "'a.json::\"; x'"),
    ],
)
def test_a_name_is_no_command_on_windows(monkeypatch, name, quoted):
    named = replace(result(name, target=replace(CPU, flags=("--device", "gpu"))), path="a.json")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        command = wording.rerun_command(named)
    assert command == f"webnn-harness run {quoted} --device gpu"
