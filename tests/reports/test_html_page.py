"""The HTML report in a real browser."""

import pytest
from msgspec.structs import replace

from reports.samples import CPU, ODD_NAMES, measured, mixed, report, result
from webnn_browser import browser_executable
from webnn_harness.model.report import Report
from webnn_harness.reports import html
from webnn_harness.reports.wording import printable_lines


@pytest.fixture(scope="module")
def browser():
    executable = browser_executable()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, which must load nothing else and raise no error or dialog."""
    page, path, faults = browser.new_page(), tmp_path / "report.html", []
    for event in ("pageerror", "console", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request))

    def open_report(shown):
        path.write_text(html.render(shown), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert not faults


def names(page):
    return page.locator("#cases .name > span").all_text_contents()


def test_the_matrix_the_plot_and_the_filters(show):
    page = show(mixed())
    assert page.inner_text("h1") == "4 unexpected (on a simulated device)"
    assert names(page)[:2] == ["worse", "new"]
    assert page.locator("thead .group").all_text_contents()[1:] == ["cpu", "npu (simulated)"]
    gelu = page.locator("tbody tr", has_text="gelu")
    assert gelu.locator("td button").all_text_contents() == ["1/4", "1", "1/2"]
    assert gelu.locator(".peak").inner_text() == "90×"
    used, budget = (float(gelu.locator(bar).get_attribute("width")) for bar in (".used", ".budget"))
    assert used / budget == 0.5
    assert gelu.locator("circle.unexpected").count() == 2

    page.uncheck("#split")
    assert gelu.locator("td button").all_text_contents() == ["2/5", "1/2"]
    gelu.locator("td button").last.click()
    assert names(page) == ["fixed", "refused"]
    page.click("#clear")
    page.click("#verdicts .skipped")
    assert names(page) == ["hangs"]
    assert page.inner_text("#cases .message") == "it takes the driver down"
    page.click("#clear")
    page.select_option("#status", "CRASH")
    assert page.inner_text("#cases .log") == "last words"
    assert page.inner_text("#cases .rerun") == "webnn-harness run suite/gelu.json::crashes"
    page.click("#clear")
    page.fill("#text", "OFF by 40")
    assert names(page) == ["new"]
    assert page.locator("tbody th button").all_text_contents() == ["exp"]
    page.fill("#text", "no such case")
    assert page.is_visible("#empty")


def test_users_text_stays_text(show):
    failures = [
        result(
            name,
            replace(measured(99), message=name, log=name),
            target=replace(CPU, adapter=name),
            operators=(name,),
            data_types=(name,),
        )
        for name in [*ODD_NAMES, "__proto__"]
    ]
    page = show(report(*failures, notes=ODD_NAMES, stopped=ODD_NAMES[0]))
    assert sorted(names(page)) == sorted(printable_lines(failure.name) for failure in failures)
    assert page.locator("td button").count() == len(failures)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    assert ODD_NAMES[0] in page.inner_text("h1")


def test_an_empty_unfinished_run(show):
    page = show(Report(stopped="the run did not finish"))
    assert "UNFINISHED" in page.inner_text("h1")
    assert page.is_visible("#empty")


def test_a_large_report_draws_one_page_of_cases(show):
    page = show(report(*(result(f"case {n}", measured(n % 13)) for n in range(30_000))))
    assert page.locator("*").count() < 2000
    assert page.inner_text("#count").startswith("30000 of 30000")
    page.click("#more")
    assert len(names(page)) == 200
    page.fill("#text", "29999")
    assert names(page) == ["case 29999"]
