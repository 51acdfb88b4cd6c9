"""The flags that commands share. `settings.py` checks their values."""

import argparse
import sys
from typing import Any

from webnn_harness.settings import SETTING_NAMES, Settings, load_settings

# The command's own process never opens a runtime, so it may fork where that is sound.
FORK = sys.platform == "linux"

_LIST: dict[str, Any] = {"action": "append"}
_SWITCH: dict[str, Any] = {"action": "store_true", "default": None}


def add_selection(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="*",
        metavar="PATH",
        help="a case file, a folder, PATH::NAME or an id (default: the built-in suite)",
    )
    add = parser.add_argument_group("selection").add_argument
    add("-k", dest="keyword", metavar="EXPR", help="phrases in the id, with and, or, not")
    add("--op", **_LIST, help="cases that use one of these operators")
    add("--dtype", **_LIST, help="cases with an input or output of one of these types")
    add("--tag", **_LIST, help="cases with one of these tags")
    add("--exclude-tag", metavar="TAG", **_LIST, help="cases with none of these tags")
    add("--shard", metavar="I/N", help="part I of N, counted from 1")
    add("--skip-list", metavar="FILE", help="cases not to run, with reasons")


def add_back_end(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("back end").add_argument
    add("--adapter", metavar="NAME", help="a name or module:Class (default: onnxruntime)")
    add("--option", metavar="KEY=VALUE", **_LIST, help="an option of the adapter")
    add("--device", metavar="cpu,gpu,npu", **_LIST, help="(default: cpu)")
    add("--allow-simulated", **_SWITCH, help="accept a simulator or a software renderer")
    add("--emulate", metavar="OP|all|none", **_LIST, help="run operators as simpler ones")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("workers").add_argument
    add("-j", "--jobs", metavar="N", help="worker processes (default: one for each usable core)")
    add("--timeout", metavar="S", help="seconds for each case (default: 60)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def add_baselines(parser: argparse.ArgumentParser, *, optional: bool = True) -> None:
    add = parser.add_argument_group("baselines").add_argument
    add("--baselines", metavar="DIR", help="(default: baselines/ in the project)")
    add("--platform", metavar="NAME", help="the layer to use, such as linux or generic")
    if optional:
        add("--no-baselines", **_SWITCH, help="expect every case to pass")


def add_repeat(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repeat", metavar="N", help="run each case N times, to find flaky ones")


def settings_of(args: argparse.Namespace, **fixed: Any) -> Settings:
    given = {name: value for name, value in vars(args).items() if name in SETTING_NAMES}
    return load_settings(**given | fixed)
