"""The work that `show` sends to a worker: one case, looked at closely."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.adapter import Device
from webnn_harness.cases.entry import Entry
from webnn_harness.cases.loading import load_case
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.graph import Graph
from webnn_harness.model.result import Outcome
from webnn_harness.model.tensor import Array
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.numerics.distance import errors
from webnn_harness.run.guards import guarded
from webnn_harness.run.lending import copies
from webnn_harness.run.tasks import graph_for, run_case

_CHUNK = 1 << 16


class Difference(NamedTuple):
    position: tuple[int, ...]
    actual: Any
    """A NumPy scalar, which keeps the bits of a NaN."""
    ulp: int | None
    """Both errors are `None` where a NaN or an infinity does not match."""
    absolute: float | None
    missed: bool


class Inspection(NamedTuple):
    outcome: Outcome
    worst: Mapping[str, Sequence[Difference]]
    """For each output of the right type and shape."""


def worst_elements(
    actual: Array, expected: Array, tolerance: Tolerance, count: int
) -> list[Difference]:
    """The elements that differ most in the tolerance's metric, found a chunk at a time."""
    got, wanted = actual.reshape(-1), expected.reshape(-1)

    def ranked(indices: Array) -> Array:
        ulps, absolute, mismatched = errors(got[indices], wanted[indices])
        measured = ulps if tolerance.metric == "ULP" else absolute
        mismatched = np.zeros(indices.size, bool) if mismatched is None else mismatched
        order = np.lexsort((-indices, measured, mismatched))[::-1][:count]
        worst: Array = indices[order[mismatched[order] | (measured[order] > 0)]]
        return worst

    kept: Array = np.empty(0, np.intp)
    for start in range(0, got.size, _CHUNK):
        unequal = np.flatnonzero(got[start : start + _CHUNK] != wanted[start : start + _CHUNK])
        kept = ranked(np.concatenate([kept, start + unequal]))
    ulps, absolute, mismatched = errors(got[kept], wanted[kept])
    differences = []
    for rank, index in enumerate(kept):
        position = tuple(map(int, np.unravel_index(index, actual.shape)))
        if mismatched is not None and mismatched[rank]:
            differences.append(Difference(position, got[index], None, None, missed=True))
        else:
            ulp, distance = int(ulps[rank]), absolute[rank].item()
            missed = (ulp if tolerance.metric == "ULP" else distance) > tolerance.value
            differences.append(Difference(position, got[index], ulp, distance, missed))
    return differences


class _Recorder(Device):
    """Keeps the outputs that were judged, so that the case runs only once."""

    def __init__(self, device: Device) -> None:
        self.info, self._device = device.info, device
        self.outputs: Mapping[str, Array] = {}

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        outputs = self._device.run(graph, inputs)
        if isinstance(outputs, Mapping):
            self.outputs = outputs
        return outputs

    def lacks(self, operator: str) -> bool:
        return self._device.lacks(operator)


class CloseLook(Struct, frozen=True):
    """Its methods are tasks, for a valid case with data."""

    entry: Entry
    emulated: tuple[str, ...]

    def rewritten_graph(self, device: Device) -> Graph | None:
        """The graph that emulation makes of the case's, without data. `None` if it makes none."""
        original = self._case().graph
        graph = graph_for(device, original, self.emulated)
        return None if graph is original else replace(graph, constants={})

    def write_reproducer(self, device: Device, folder: Path) -> list[Path]:
        case = self._case()
        graph = graph_for(device, case.graph, self.emulated)
        return list(device.write_reproducer(graph, copies(case.inputs), folder))

    def inspect(self, device: Device, count: int) -> Inspection:
        case = self._case()
        recorder = _Recorder(guarded(device, case.tags))
        outcome = run_case(case, recorder, self.emulated)
        worst = {}
        for name, expected in case.expected.items():
            actual = np.asarray(recorder.outputs.get(name))
            if (actual.dtype, actual.shape) == (expected.dtype, expected.shape):
                worst[name] = worst_elements(actual, expected, case.tolerances[name], count)
        return Inspection(outcome, worst)

    def _case(self) -> ComputeCase:
        case = load_case(self.entry)
        assert isinstance(case, ComputeCase)
        return case
