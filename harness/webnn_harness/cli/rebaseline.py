"""`rebaseline`: rewrite baselines from a run, or from saved reports."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from webnn_harness.cli import flags
from webnn_harness.cli.edits import add_dry_run, change_baselines
from webnn_harness.cli.output import ReportFiles, add_reports
from webnn_harness.cli.run import claim_reports, run_and_save
from webnn_harness.model.errors import UsageError
from webnn_harness.project import BUILT_IN_SUITE

# With --from these would be ignored, and more would be rewritten than the user meant.
_RUN_ONLY = (
    *("paths", "keyword", "op", "dtype", "tag", "exclude_tag", "shard", "skip_list"),
    *("adapter", "option", "device", "emulate", "repeat"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_selection(parser)
    parser.add_argument(
        "--from",
        dest="reports",
        nargs="+",
        action="extend",
        metavar="REPORT",
        help="take the results from JSON reports, and run nothing",
    )
    parser.add_argument("--reason", default="", metavar="TEXT", help="a comment for new entries")
    add_dry_run(parser)
    flags.add_back_end(parser)
    flags.add_baselines(parser, optional=False)
    flags.add_workers(parser)
    flags.add_repeat(parser)
    add_reports(parser)
    parser.set_defaults(prepare=_claim_reports_of_a_run)


def _claim_reports_of_a_run(args: argparse.Namespace) -> None:
    if not args.reports:
        claim_reports(args)


def execute(args: argparse.Namespace) -> int:
    from webnn_harness.baselines.pruning import found_elsewhere
    from webnn_harness.baselines.rebaseline import rebaseline
    from webnn_harness.baselines.store import BaselineStore
    from webnn_harness.reports import wording

    settings = flags.settings_of(args, no_baselines=False)
    files = ReportFiles(args) if args.reports else args.report_files
    if args.reports:
        from webnn_harness.reports.merge import read_and_merge

        if given := next((name for name in _RUN_ONLY if getattr(args, name)), None):
            raise UsageError(f"--from takes whole reports, so {given} cannot be given with it")
        report = read_and_merge([Path(path) for path in args.reports], keep_repeats=True)
        if not report.results:
            raise UsageError(f"the reports hold no results: {report.stopped}")
        files.write(report)
    else:
        report = run_and_save(settings, files, verbose=args.verbose)
    out, store = files.printer(), BaselineStore.of(settings)
    places = (settings.root, *map(Path, settings.configured_paths), BUILT_IN_SUITE)
    alive = found_elsewhere(report.stale, places)
    report = replace(report, stale=[mention for mention in report.stale if mention not in alive])
    # A stored platform is this machine's, and says nothing of the machines that made reports.
    platform = settings.platform if args.platform else None
    change_baselines(
        store, lambda: rebaseline(store, report, platform, args.reason), out, dry_run=args.dry_run
    )
    for path in sorted(set(alive.values())):
        out.line(f"note: entries of cases that did not run are kept for {path}", "yellow")
    for target in report.targets:
        out.line(wording.describe_target(target))
    for result in report.results:
        if len(result.observed) > 1:
            outcomes = wording.describe_signatures(result.observed)
            out.line(f"recorded as FLAKY: {result.id}: {outcomes}", "bold yellow")
    if report.stopped is not None:
        out.line(f"note: only the cases with results changed, since {report.stopped}", "yellow")
    out.line(wording.tally(report))
    return 0
