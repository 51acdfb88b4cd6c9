"""The harness from Python: run cases, load them, evaluate the reference and compare arrays."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from webnn_harness.cases.loading import InvalidCase, load_case
from webnn_harness.gate import Gate
from webnn_harness.model.case import Case, ComputeCase, ValidationCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.model.identity import case_id
from webnn_harness.model.report import Change, Report, Result
from webnn_harness.model.result import Comparison, Status
from webnn_harness.model.tensor import Array
from webnn_harness.model.tolerance import EXACT, Tolerance
from webnn_harness.numerics import compare as comparing
from webnn_harness.operators import evaluation
from webnn_harness.run.selection import requests_of, select
from webnn_harness.settings import load_settings

__all__ = [
    "Change",
    "Comparison",
    "ComputeCase",
    "DeviceUnavailable",
    "InvalidCase",
    "Report",
    "Result",
    "Status",
    "Tolerance",
    "UsageError",
    "ValidationCase",
    "compare",
    "evaluate",
    "load_cases",
    "run_cases",
]


def run_cases(*paths: str | os.PathLike[str], **settings: Any) -> Report:
    """What `webnn-harness run` does, in silence. Each setting is a flag, with `_` for `-`.

    Raises `UsageError` or `DeviceUnavailable` where the command exits with 2 or 3.
    """
    gate = Gate(load_settings(paths=paths, **settings))
    gate.run()
    return gate.report()


def load_cases(*paths: str | os.PathLike[str], **filters: Any) -> dict[str, Case]:
    """The selected cases, by id. Raises `InvalidCase` if one of them is malformed."""
    settings = load_settings(paths=paths, **filters)
    selection = select(settings, requests_of(settings))
    if not selection.entries:
        raise UsageError("\n".join([*selection.notes, "no case is selected"]))
    counts = Counter((entry.key, entry.name) for entry in selection.entries)
    cases = {}
    for entry in selection.entries:
        # A JavaScript file can make a case differently for each device.
        device = next(iter(entry.devices), None) if counts[entry.key, entry.name] > 1 else None
        cases[case_id(entry.key, entry.name, device)] = load_case(entry)
    return cases


def evaluate(case: Case, inputs: Mapping[str, ArrayLike] | None = None) -> dict[str, Array]:
    """The reference's outputs for a case. `inputs` replace the case's own of those names."""
    if not isinstance(case, ComputeCase):
        raise ValueError("only a ComputeCase has data to evaluate")
    values = dict(case.inputs)
    for name, given in (inputs or {}).items():
        if name not in values:
            raise ValueError(f"the graph has no input '{name}'; it has {list(values)}")
        values[name] = _like(given, case.inputs[name], f"the input '{name}'")
    return evaluation.evaluate(case.graph, values)


def compare(actual: ArrayLike, expected: ArrayLike, tolerance: Tolerance = EXACT) -> Comparison:
    """Compare every element, as a run does. They all pass if the result's `missed` is 0."""
    if tolerance.metric not in ("ULP", "ATOL") or not tolerance.value >= 0:
        raise ValueError(f"a tolerance is 'ULP' or 'ATOL' with 0 or more, not {tolerance!r}")
    expected = np.asarray(expected)
    if not any(expected.dtype == data_type.numpy for data_type in DataType):
        raise ValueError(f"expected is {expected.dtype}, which is no data type of WebNN")
    if not expected.size:
        raise ValueError("expected is empty, so nothing would be compared")
    return comparing.compare(_like(actual, expected, "actual"), expected, tolerance)


def _like(given: ArrayLike, model: Array, what: str) -> Array:
    """Nothing is cast or broadcast, since either could hide a fault."""
    values = np.asarray(given)
    if (values.dtype, values.shape) != (model.dtype, model.shape):
        raise ValueError(
            f"{what} is {values.dtype}{list(values.shape)}, not {model.dtype}{list(model.shape)}"
        )
    return values
