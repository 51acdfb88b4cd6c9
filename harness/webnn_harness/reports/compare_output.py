"""A comparison of two reports as text, Markdown and JSON."""

import json
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from webnn_harness.model.report import Result
from webnn_harness.model.result import Status
from webnn_harness.model.signature import signature_of
from webnn_harness.reports import json_report, markdown, wording
from webnn_harness.reports.compare import Difference, ReportComparison
from webnn_harness.reports.terminal import Printer

_SHOWN_OF_A_KIND = 30


def print_comparison(comparison: ReportComparison, out: Printer, *, verbose: bool) -> None:
    for heading, cases, hidden in _sections(comparison, None if verbose else _SHOWN_OF_A_KIND):
        out.line(heading, "bold")
        for case, change in cases:
            out.line(f"  {case}")
            out.line(f"    {change}", "dim")
        if hidden:
            out.line(f"  and {hidden} more; --verbose shows them all")
        out.line()
    for line in _sides(comparison):
        out.line(line)
    out.line(_conclusion(comparison), "bold green" if comparison.green else "bold red")


def render_markdown(comparison: ReportComparison) -> str:
    blocks = [markdown.title(_conclusion(comparison), green=comparison.green)]
    blocks.append(markdown.bullets(_sides(comparison)))
    for heading, cases, hidden in _sections(comparison, _SHOWN_OF_A_KIND):
        blocks.append(f"### {heading}")
        blocks += [markdown.item(case, [change]) for case, change in cases]
        blocks += [f"and {hidden} more."] * bool(hidden)
    return markdown.fitted(blocks)


def render_json(comparison: ReportComparison) -> str:
    written = {
        "version": json_report.VERSION,
        "old": [asdict(target) for target in comparison.old.targets],
        "new": [asdict(target) for target in comparison.new.targets],
        "common": comparison.common,
        "green": comparison.green,
        "doubts": comparison.doubts,
        "counts": {kind: len(found) for kind, found in comparison.differences.items()},
        "changes": [
            {
                "change": kind,
                "id": difference.case.id,
                "adapter": difference.case.target.adapter,
                "platform": difference.case.target.platform,
                "old": difference.old and _facts(difference.old),
                "new": difference.new and _facts(difference.new),
            }
            for kind, found in comparison.differences.items()
            for difference in found
        ],
    }
    return json.dumps(written, indent=1, allow_nan=False) + "\n"


def _facts(result: Result) -> dict[str, Any]:
    outcome, found = result.outcome, result.outcome.comparison
    return {
        "status": outcome.status,
        "kind": outcome.kind,
        "message": outcome.message,
        "emulated": outcome.emulated,
        "tolerance": found and found.tolerance.to_json(),
        "error": found and found.max_error,
        "missed": found and found.missed,
    }


def _sections(
    comparison: ReportComparison, most: int | None
) -> Iterator[tuple[str, list[tuple[str, str]], int]]:
    """A heading, the cases shown with what happened to each, and how many are not shown."""
    several = len({target.key[::2] for target in comparison.new.targets}) > 1
    for kind, found in comparison.differences.items():
        cases = [(_name(d.case, with_target=several), _change(d)) for d in found[:most]]
        if cases:
            yield f"{kind} ({len(found)})", cases, len(found) - len(cases)


def _name(result: Result, *, with_target: bool) -> str:
    return result.id + f" [{result.target.adapter} on {result.target.platform}]" * with_target


def _change(difference: Difference) -> str:
    return " -> ".join(_state(result) if result else "no result" for result in difference)


def _state(result: Result) -> str:
    found, error = result.outcome.comparison, wording.describe_error(result)
    if len(result.observed) > 1:
        facts = [f"flaky: {wording.describe_signatures(result.observed)}"]
    elif found is None:
        facts = [str(signature_of(result.outcome))] if result.outcome.kind else []
    elif result.status is Status.PASS:
        facts = [error, f"{wording.budget_share(result):.0%} used"]
    else:
        facts = [error, f"{found.missed} of {found.compared} missed"]
    return ", ".join([result.status, *facts, *["emulated"] * result.outcome.emulated])


def _sides(comparison: ReportComparison) -> Iterator[str]:
    for side, report in (("old", comparison.old), ("new", comparison.new)):
        yield from (f"{side}: {wording.describe_target(target)}" for target in report.targets)
        yield f"{side}: {wording.tally(report)}"


def _conclusion(comparison: ReportComparison) -> str:
    counts = [f"{len(found)} {kind}" for kind, found in comparison.differences.items() if found]
    common = wording.counted(comparison.common, "result")
    return "; ".join([*comparison.doubts, f"{common} compared: {', '.join(counts) or 'no change'}"])
