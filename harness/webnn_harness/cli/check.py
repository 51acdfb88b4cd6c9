"""`check`: the cases themselves, which is a run on the reference with no baselines."""

import argparse

from webnn_harness.cli import flags, run
from webnn_harness.cli.output import add_reports


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_selection(parser)
    flags.add_workers(parser)
    add_reports(parser)
    parser.set_defaults(prepare=run.claim_reports)


def execute(args: argparse.Namespace) -> int:
    return run.gate(
        args,
        adapter="reference",
        option={},
        device=("cpu",),
        emulate=(),
        no_baselines=True,
        repeat=1,
        every_variant=True,
    )
