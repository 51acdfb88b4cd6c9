"""`sweep`: search values or shapes far beyond the suite, against the reference."""

import argparse
import math
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from webnn_harness.cli import flags
from webnn_harness.cli.output import STANDARD_OUTPUT, ReportFiles, emit, refuse_to_overwrite_cases
from webnn_harness.model.errors import UsageError
from webnn_harness.settings import Settings

if TYPE_CHECKING:
    from webnn_harness.sweep.search import Search

_GROUPS = {"all": (1, 2), "unary": (1,), "binary": (2,)}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(dest="kind", required=True, metavar="KIND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    values = command("values", "every value, or many, of element-wise operators")
    add = _add_shared(values, "operators, or all, unary or binary", "float32,float16")
    amount = values.add_mutually_exclusive_group().add_argument
    amount("--samples", type=_whole(1, 2**31), default=2**20, metavar="N", help="(default: 2^20)")
    amount("--exhaustive", action="store_true", help="every input, up to 2^32 of them")
    add("--range", type=_bounds, metavar="LOW,HIGH", help="only these values of the first operand")
    add("--allow-flushing", action="store_true", help="count flushed subnormals, but accept them")
    values.add_argument("--plot", metavar="FILE.svg", help="a picture of error against input")
    # As it is, argparse takes `-20,-5` for a flag.
    values._negative_number_matcher = re.compile(r"-(\.?\d|inf)", re.IGNORECASE)

    shapes = command("shapes", "small graphs of every size, with every option")
    add = _add_shared(shapes, "operators, or all", "the required ones; at the long level, all")
    add("--level", choices=("short", "long"), default="short", help="(default: short)")
    add("--guard-pages", action="store_true", help="put buffers against protected pages")
    add("--threads", type=_threads, default=(), metavar="N,N", help="repeat with these counts")

    table = command("table", "the accuracy of operators by back end, from saved value sweeps")
    table.add_argument("reports", nargs="+", type=Path, metavar="REPORT", help="from --json")


def _add_shared(
    parser: argparse.ArgumentParser, operators: str, types: str
) -> Callable[..., object]:
    add = parser.add_argument_group("sweep").add_argument
    add("--op", dest="operators", action="append", metavar="OP", help=f"{operators} (default: all)")
    add("--dtype", action="append", metavar="T", help=f"data types (default: {types})")
    add("--seed", type=_whole(0, 2**32 - 1), default=0, metavar="N", help="(default: 0)")
    add(
        "--out",
        type=Path,
        default=Path("sweep-findings"),
        metavar="DIR",
        help="for the findings' cases, and the state to resume from (default: sweep-findings)",
    )
    add("--time-limit", type=_duration, default=math.inf, metavar="S", help="seconds, or 5m or 2h")
    add("--restart", action="store_true", help="do not resume an unfinished sweep")
    add(
        "--max-crashes",
        type=_whole(1, 10**9),
        default=50,
        metavar="N",
        help="give an operator up after so many; a hang counts as 10 (default: 50)",
    )
    flags.add_back_end(parser)
    flags.add_workers(parser)
    report = parser.add_argument_group("reports (- is standard output)").add_argument
    report("--json", metavar="FILE", help="the full result")
    report("--html", metavar="FILE", help="one self-contained page")
    return add


def _whole(least: int, most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not re.fullmatch(r"\s*[0-9]{1,12}\s*", text) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"needs a whole number from {least} to {most}, not {text!r}"
            )
        return int(text)

    return convert


def _threads(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(map(_whole(1, 256), text.split(","))))


def _duration(text: str) -> float:
    found = re.fullmatch(r"([0-9]*\.?[0-9]+)([smh]?)", text)
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"needs a time such as 90, 5m or 2h, not {text!r}")
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1)


def _bounds(text: str) -> tuple[float, float]:
    try:
        # A 64-bit integer would lose digits as a float.
        low, high = (
            int(part) if re.fullmatch(r"-?[0-9]{1,20}", part) else float(part)
            for part in text.split(",")
        )
    except ValueError:
        low = high = math.nan
    if not low <= high:
        raise argparse.ArgumentTypeError(f"needs two numbers, the lower first, not {text!r}")
    return low, high


def execute(args: argparse.Namespace) -> int:
    if args.kind == "table":
        from webnn_harness.sweep.accuracy import accuracy_table

        emit(STANDARD_OUTPUT, accuracy_table(args.reports))
        return 0
    words = [word.strip() for text in args.operators or ["all"] for word in text.split(",")]
    groups = [word for word in words if word in (_GROUPS if args.kind == "values" else ("all",))]
    # The project's settings select cases. They have no say in what a sweep covers.
    named = [word for word in words if word not in groups]
    settings = flags.settings_of(args, op=named, dtype=args.dtype or [], skip_list=None)
    search = (_value_search if args.kind == "values" else _shape_search)(args, settings, groups)
    _refuse_empty(search, settings)
    return _sweep(replace(search, named=(*settings.op, *settings.dtype)), settings, args)


def _value_search(args: argparse.Namespace, settings: Settings, groups: Iterable[str]) -> "Search":
    from webnn_harness.model.datatypes import DataType
    from webnn_harness.operators.parameters import FLOATS
    from webnn_harness.sweep.values.forms import ARITIES
    from webnn_harness.sweep.values.subject import ValueOptions, value_search

    if others := [name for name in settings.op if name not in ARITIES]:
        raise UsageError(f"--op: `sweep values` does not take {others[0]}; `sweep shapes` does")
    if args.plot and not args.plot.lower().endswith(".svg"):
        raise UsageError(f"--plot: the picture is SVG, so {args.plot} must end in .svg")
    arities = {arity for group in groups for arity in _GROUPS[group]}
    grouped = sorted(name for name, arity in ARITIES.items() if arity in arities)
    options = ValueOptions(
        args.samples, args.exhaustive, args.range, args.seed, args.allow_flushing
    )
    operators = list(dict.fromkeys([*settings.op, *grouped]))
    data_types = [DataType(name) for name in settings.dtype] or FLOATS
    return value_search(operators, data_types, options, settings.emulate)


def _shape_search(args: argparse.Namespace, settings: Settings, groups: Iterable[str]) -> "Search":
    from webnn_harness.model.datatypes import DataType
    from webnn_harness.operators.registry import OPERATORS
    from webnn_harness.sweep.shapes.subject import ShapeOptions, shape_search

    operators = sorted(OPERATORS) if groups else settings.op
    data_types = [DataType(name) for name in settings.dtype]
    options = ShapeOptions(args.level, args.guard_pages, args.seed)
    return shape_search(operators, data_types, options, settings.emulate)


def _refuse_empty(search: "Search", settings: Settings) -> None:
    swept = {subject.operator for subject in search.subjects}
    idle = [name for name in settings.op if name not in swept]
    if idle or not swept:
        subject = idle[0] if idle else "no operator"
        raise UsageError(
            f"nothing is selected: {subject} takes {'no ' * bool(idle)}input of the chosen types"
            + " in that range" * bool(search.parameters.get("bounds"))
            + "; see --dtype"
        )


def _sweep(search: "Search", settings: Settings, args: argparse.Namespace) -> int:
    from webnn_harness.reports.terminal import ProgressDisplay
    from webnn_harness.run.lifetime import signals_held
    from webnn_harness.sweep.session import Conduct, Sweep
    from webnn_harness.sweep.summary import print_summary

    conduct = Conduct(**{name: getattr(args, name) for name in Conduct._fields if name in args})
    sweep = Sweep(search, settings, conduct)
    files: Any = _SweepFiles(args)
    files.claim(sweep.report())
    try:
        with closing(ProgressDisplay()) as progress:
            sweep.run(progress, fork=flags.FORK)
    finally:
        with signals_held():
            report = sweep.report()
            files.write(report)
        if report.stopped is None or any(part.covered for part in report.parts):
            print_summary(report, files.printer())
    return 0 if report.green else 1


class _SweepFiles(ReportFiles):
    """As for a run, with the sweep's own renderers."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(
            argparse.Namespace(junit=None, wptreport=None, markdown=None, **vars(args))
        )
        if getattr(args, "plot", None):
            refuse_to_overwrite_cases(args.plot)
            self._wanted.append(("plot", args.plot))

    @staticmethod
    def _write(module: str, destination: str, report: Any) -> None:
        emit(destination, import_module(f"webnn_harness.sweep.{module}").render(report))
