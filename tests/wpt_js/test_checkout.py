"""Against a web-platform-tests checkout: its files, and its utils.js in a WebNN browser."""

import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from support import harness, negation, write_cases
from webnn_browser import browser_executable
from webnn_harness.cases.files import collect
from webnn_harness.cases.loading import InvalidCase, load_case
from wpt_js.awkward import FOR_THE_FILES_RUNNER, FOR_UPSTREAMS_RUNNER, same, two_budgets
from wpt_js.scripts import assert_same, entries_of

PAGE = """<!doctype html><meta charset="utf-8">
<script src="/resources/testharness.js"></script>
<script>
  setup({{explicit_timeout: true, output: false}});
  const outcome = new Promise((resolve) => add_completion_callback((tests, harness) =>
      resolve([harness.message, tests.map((test) => [test.name, test.status, test.message])])));
</script>
<script src="../resources/utils.js"></script>
<script src="{}"></script>
"""


def test_the_checkout_gives_the_same_cases_and_budgets(wpt, wpt_checkout):
    budgets = json.loads((wpt / "tolerances.json").read_bytes())
    files, notes = collect([wpt_checkout / "webnn" / "conformance_tests"])
    for ours, theirs in zip(files, collect([wpt / "graph"]).files, strict=True):
        assert ours.key.file == theirs.key.file
        for entry, original in zip(ours.entries, theirs.entries, strict=True):
            assert entry.name == original.name
            tolerance = json.loads(entry.text).get("tolerance")
            assert (tolerance and [*tolerance.values()]) == budgets[ours.key.file].get(entry.name)
            try:
                expected = load_case(original)
            except InvalidCase:
                with pytest.raises(InvalidCase):
                    load_case(entry)
            else:
                assert_same(replace(load_case(entry), tolerances=expected.tolerances), expected)
    assert sum(len(file.entries) for file in files) == 1734
    assert ["holds no cases" in note for note in notes] == [True] * 6


@pytest.fixture(scope="module")
def site(wpt_checkout, tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    for script in ("resources/testharness.js", "webnn/resources/utils.js"):
        (root / script).parent.mkdir(parents=True)
        shutil.copyfile(wpt_checkout / script, root / script)
    return root


@pytest.fixture(scope="module")
def failures_in_browser(site):
    """Exports a JSON file, runs it as WPT would, and gives the message of each failure."""
    executable = browser_executable()
    from playwright.sync_api import sync_playwright

    from webnn_adapters.browser.launch import command_line

    def failures(source):
        script = site / "webnn" / "conformance_tests" / "export.https.any.js"
        harness("convert", source, "-o", script, cwd=site)
        script.with_name("page.html").write_text(PAGE.format(script.name))
        with browser.new_context() as context:
            page = context.new_page()
            page.goto(
                f"http://127.0.0.1:{server.server_port}/webnn/conformance_tests/page.html?cpu"
            )
            error, results = page.evaluate("outcome")
        assert (error, len(results)) == (None, len(entries_of(script)))
        return {name: message for name, status, message in results if status}

    handler = partial(SimpleHTTPRequestHandler, directory=site)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=executable, args=command_line({}))
        yield failures
        browser.close()
        server.shutdown()


@pytest.mark.parametrize(
    "cases",
    [
        FOR_UPSTREAMS_RUNNER,
        *([case] for case in FOR_THE_FILES_RUNNER),
        FOR_THE_FILES_RUNNER + FOR_UPSTREAMS_RUNNER,
    ],
    ids=lambda cases: cases[0]["name"] if len(cases) == 1 else f"{len(cases)} cases",
)
def test_an_export_passes_under_upstreams_utils(failures_in_browser, tmp_path, cases):
    assert failures_in_browser(write_cases(tmp_path / "cases.json", *cases)) == {}


def test_an_export_still_fails_where_it_should(failures_in_browser, tmp_path):
    def expecting(name, given, expected, **keywords):
        case = same(name, given, **keywords)
        outputs = case["graph"]["expectedOutputs"]
        outputs["output"] = outputs["output"] | {"data": expected}
        return case

    plain = [
        negation(
            "past the budget", (1,), [-1.0000002], tolerance={"metricType": "ULP", "value": 1}
        ),
        expecting("the end of a fill", [1] * 1500 + [2], 1),
    ]
    special = [
        two_budgets("an integer within the float's budget", 1, 1),
        expecting("NaN for infinity", ["Infinity"], ["NaN"], data_type="float16"),
        expecting("beside a NaN", ["NaN", 1], ["NaN", 2]),
    ]
    for cases in (plain, special):
        failures = failures_in_browser(write_cases(tmp_path / "cases.json", *cases))
        assert list(failures) == [case["name"] for case in cases]
        assert all(message.startswith("assert_") for message in failures.values())
