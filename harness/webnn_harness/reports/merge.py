"""One report from those of several shards, devices, adapters and platforms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from webnn_harness.cases.files import files_under, is_javascript
from webnn_harness.model.errors import UsageError
from webnn_harness.model.report import Change, Mention, Report, Result, report_order
from webnn_harness.model.result import Status
from webnn_harness.model.signature import widest
from webnn_harness.reports.json_reader import parse_report, with_verdict
from webnn_harness.textfiles import read_text

_CAUSES_SHOWN = 8


def files_of(path: Path) -> list[Path]:
    """A folder stands for every JSON file beneath it, except hidden ones."""
    if not path.is_dir():
        return [path]
    return [file for file in files_under(path) if not is_javascript(file)]


def _report_files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not (found := files_of(path)):
            raise UsageError(f"{path}: holds no JSON report")
        yield from found


def read_and_merge(paths: Sequence[Path], *, keep_repeats: bool = False) -> Report:
    """With `keep_repeats`, differing results of one case and target all stay, side by side."""
    distinct = {read_text(path): path for path in reversed(list(_report_files(paths)))}
    reports = {str(path): parse_report(text, path) for text, path in reversed(distinct.items())}
    return merge(reports, keep_repeats=keep_repeats)


def merge(named: Mapping[str, Report], *, keep_repeats: bool = False) -> Report:
    reports = list(named.values())
    results: list[Result] = []
    in_order = sorted((result for report in reports for result in report.results), key=report_order)
    for _, group in groupby(in_order, report_order):
        same_case = list(group)
        if len(same_case) > 1:
            # By repr, since an element that is NaN equals nothing.
            same_case = [result for _, result in sorted({repr(r): r for r in same_case}.items())]
        results += same_case if keep_repeats or len(same_case) == 1 else [_combined(same_case)]
    causes = [*_unfinished(named), *_missing_shards(reports)]
    if len(causes) > _CAUSES_SHOWN:
        causes[_CAUSES_SHOWN:] = [f"and {len(causes) - _CAUSES_SHOWN} more"]
    # A result names its target by key alone, so a simulated one goes first among equals.
    targets = dict.fromkeys(target for report in reports for target in report.targets)
    notes = [note for report in reports for note in report.notes]
    return Report(
        results,
        sorted(targets, key=lambda target: (target.key, not target.simulated, target)),
        "; ".join(causes) or None,
        None,
        "+".join(sorted({report.selection for report in reports} - {""})),
        _without_result((m for report in reports for m in report.skipped), results),
        _without_result((m for report in reports for m in report.stale), results),
        list(dict.fromkeys([*notes, *_mixed_runtimes(reports)])),
        min((report.started for report in reports), default=0.0),
        sum(report.seconds for report in reports),
    )


def _combined(same_case: Sequence[Result]) -> Result:
    """The most telling result, which also names the outcomes of the others."""

    def weight(result: Result) -> tuple[bool, bool, int, float]:
        found = result.outcome.comparison
        errors = (found.missed, found.max_error) if found else (0, 0.0)
        return result.unexpected, result.status is not Status.PASS, *errors

    chosen = max(same_case, key=weight)
    observed = widest([signature for result in same_case for signature in result.observed])
    if observed != chosen.observed:
        is_flaky = chosen.unexpected and len(observed) > 1
        chosen = replace(
            chosen, repeats=observed, change=Change.FLAKY if is_flaky else chosen.change
        )
    emulated = any(result.outcome.emulated for result in same_case)
    return with_verdict(replace(chosen, outcome=replace(chosen.outcome, emulated=emulated)))


def _without_result(mentions: Iterable[Mention], results: Sequence[Result]) -> list[Mention]:
    """A case that ran in any report is neither skipped nor gone."""
    by_case = {report_order(mention): mention for mention in mentions}
    for result in results if by_case else ():
        by_case.pop(report_order(result), None)
    return [by_case[case] for case in sorted(by_case)]


def _unfinished(named: Mapping[str, Report]) -> Iterator[str]:
    for name, report in named.items():
        prefix = f"{name}: " if len(named) > 1 else ""
        if report.stopped is not None:
            yield prefix + (report.stopped or "the run did not finish")
        elif not report.results:
            yield f"{prefix}the run has no results"


def _missing_shards(reports: Sequence[Report]) -> Iterator[str]:
    """Shards complete each other only if they split one selection one way, on one target."""
    splits: dict[tuple[str, str, str], dict[tuple[str, int], set[int]]] = defaultdict(dict)
    for report in reports:
        if report.shard:
            index, count = report.shard
            for target in report.targets:
                splits[target.key].setdefault((report.selection, count), set()).add(index)
    for (adapter, device, platform), of_target in sorted(splits.items()):
        hint = ""
        if len({count for _, count in of_target}) > 1:
            hint = " (the reports have different numbers of shards)"
        elif len(of_target) > 1:
            hint = " (the reports select different cases)"
        elif sum(key[:2] == (adapter, device) for key in splits) > 1:
            hint = (
                " (each platform needs all its shards; --platform gives unlike machines one name)"
            )
        for (_, count), present in sorted(of_target.items()):
            if missing := [f"{i}/{count}" for i in range(1, count + 1) if i not in present]:
                listed = ", ".join(
                    missing[:_CAUSES_SHOWN] + ["..."] * (len(missing) > _CAUSES_SHOWN)
                )
                yield f"missing shard {listed} of {adapter} {device} on {platform}{hint}"


def _mixed_runtimes(reports: Sequence[Report]) -> Iterator[str]:
    runtimes: dict[tuple[str, str, str], set[str]] = defaultdict(set)
    for target in (target for report in reports for target in report.targets):
        runtimes[target.key].add(target.runtime)
    for (adapter, device, platform), names in sorted(runtimes.items()):
        if len(names) > 1:
            yield f"{adapter} {device} on {platform} mixes {' and '.join(sorted(names))}"
