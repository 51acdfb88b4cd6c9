"""`show`: one case in depth, and a reproducer for it."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from webnn_harness.cli import flags
from webnn_harness.model.errors import DeviceUnavailable, UsageError

_MOST_ELEMENTS = 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("case", metavar="ID", help="an id, PATH::NAME, or a name or part of one that is unique")
    add("places", nargs="*", metavar="PATH", help="where to look (default: the built-in suite)")
    add("--worst", type=int, default=10, metavar="N", help="elements to show (default: 10)")
    add("--reproducer", type=Path, metavar="DIR", help="write what runs it without the harness")
    add("--skip-list", metavar="FILE", help="cases not to run, with reasons")
    flags.add_back_end(parser)
    flags.add_baselines(parser)
    flags.add_workers(parser)


def execute(args: argparse.Namespace) -> int:
    from webnn_harness.reports.case_view import CaseView
    from webnn_harness.run.lookup import find_case

    if not 1 <= args.worst <= _MOST_ELEMENTS:
        raise UsageError(f"--worst: needs a whole number from 1 to {_MOST_ELEMENTS}")
    settings = replace(flags.settings_of(args), jobs=1)
    entries, named = find_case(args.case, [*args.places, *settings.configured_paths])
    devices = (named,) if named and not args.device else settings.device or ("cpu",)
    if args.reproducer and len(devices) > 1:
        raise UsageError("a reproducer is for one device; choose it with --device")
    view, status, unavailable = None, 0, []
    for device in devices:
        entry = next((entry for entry in entries if device in entry.devices), entries[0])
        if view is None or view.entry is not entry:
            view = CaseView(entry, settings, fork=flags.FORK)
            view.show_case()
        try:
            status |= view.show_device(device, args.worst, args.reproducer).unexpected
        except DeviceUnavailable as error:
            unavailable.append(str(error))
    if unavailable:
        raise DeviceUnavailable("\n".join(unavailable))
    return status
