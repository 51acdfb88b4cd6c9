"""`run`: run cases, and gate on the baselines."""

import argparse
from contextlib import closing
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from webnn_harness.cli import flags
from webnn_harness.cli.output import ReportFiles, add_reports
from webnn_harness.settings import Settings

if TYPE_CHECKING:
    from webnn_harness.model.report import Report


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_selection(parser)
    flags.add_back_end(parser)
    flags.add_baselines(parser)
    flags.add_workers(parser)
    flags.add_repeat(parser)
    add_reports(parser)
    parser.set_defaults(prepare=claim_reports)


def claim_reports(args: argparse.Namespace) -> None:
    args.report_files = ReportFiles(args)
    args.report_files.claim()


def execute(args: argparse.Namespace) -> int:
    return gate(args)


def gate(args: argparse.Namespace, **fixed: Any) -> int:
    """Run with the flags' settings, except those that are `fixed`."""
    from webnn_harness.reports.terminal import print_summary

    files = args.report_files
    report = run_and_save(replace(flags.settings_of(args), **fixed), files, verbose=args.verbose)
    print_summary(report, files.printer(), verbose=args.verbose)
    return 0 if report.green else 1


def run_and_save(settings: Settings, files: ReportFiles, *, verbose: bool) -> "Report":
    """Run, and write the reports however the run ends."""
    from webnn_harness.gate import Gate
    from webnn_harness.reports.terminal import RunProgress, print_summary
    from webnn_harness.run.lifetime import signals_held

    session = Gate(settings)
    try:
        with closing(RunProgress()) as progress:
            session.run(progress, fork=flags.FORK)
    finally:
        with signals_held():
            report = session.report()
            files.write(report)
        if report.stopped is not None and report.results:
            print_summary(report, files.printer(), verbose=verbose)
    return report
