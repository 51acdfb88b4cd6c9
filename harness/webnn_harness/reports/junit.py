"""JUnit XML. Only what turns the gate red is a failure or an error."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from msgspec.structs import asdict

from webnn_harness.model.report import Mention, Report, Result
from webnn_harness.model.result import Status
from webnn_harness.reports import wording

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    labels = wording.target_labels(report)
    groups: dict[str, list[Result | Mention]] = defaultdict(list)
    items: list[Result | Mention] = [*report.results, *report.skipped]
    for item in items:
        groups[f"{item.key}?{labels[item.target.key]}"].append(item)
    root = Element("testsuites", name="webnn-harness", time=f"{report.seconds:.3f}")
    if report.stopped is not None or not report.results:
        suite = _child(root, "testsuite", name="webnn-harness")
        case = _child(suite, "testcase", classname="webnn-harness", name="the run is complete")
        _child(case, "error", message=wording.conclusion(report), type="unfinished")
    for name, group in groups.items():
        suite = _child(root, "testsuite", name=name)
        target = asdict(group[0].target)
        _properties(suite, ((key, value) for key, value in target.items() if key != "flags"))
        for item in group:
            case = _child(suite, "testcase", classname=name, name=item.name)
            if isinstance(item, Mention):
                _child(case, "skipped", message=f"not run: {item.reason}", type="skip list")
            else:
                _describe(case, item)
    if remarks := wording.remarks(report):
        _child(root[0], "system-out", "\n".join(remarks))
    for element in (root, *root):
        tags = Counter(descendant.tag for descendant in element.iter())
        element.set("tests", str(tags["testcase"]))
        element.attrib |= {attribute: str(tags[tag]) for attribute, tag in _COUNTS.items()}
    indent(root)
    # In ASCII, so that it means the same in a file and on any console.
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "us-ascii").decode()}\n'


def _describe(case: Element, result: Result) -> None:
    if result.outcome.emulated:
        _properties(case, [("emulated", True)])
    if result.unexpected or result.status is not Status.PASS:
        message = ": ".join(filter(None, [wording.headline(result), result.outcome.message]))
        tag, kind = ("failure", result.change) if result.change else ("skipped", "expected failure")
        _child(case, tag, "\n".join(wording.details(result)), message=message, type=str(kind))
    if result.outcome.log:
        _child(case, "system-err", result.outcome.log)


def _properties(parent: Element, pairs: Iterable[tuple[str, str | bool]]) -> None:
    properties = _child(parent, "properties")
    for name, value in pairs:
        text = value if isinstance(value, str) else str(value).lower()
        _child(properties, "property", name=name, value=text)


def _child(parent: Element, tag: str, text: str = "", **attributes: str) -> Element:
    """XML 1.0 cannot hold most control characters, even as references."""
    legal = {name: wording.printable_lines(value) for name, value in attributes.items()}
    child = SubElement(parent, tag, legal)
    child.text = text and wording.printable_lines(text)
    return child
