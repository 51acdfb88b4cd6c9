"""The work unit of a value sweep: run a stretch of inputs, and sort out how the results differ."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.adapter import Device, Graph
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.result import Status
from webnn_harness.model.tensor import Array
from webnn_harness.numerics.distance import errors
from webnn_harness.run.tasks import run_case
from webnn_harness.sweep.tally import LEFT_OPEN, Band, Sample, Tally
from webnn_harness.sweep.values.forms import OUTPUT, Form
from webnn_harness.sweep.values.inputs import Inputs

OVER_BUDGET = "over budget"
WRONG_NAN = "wrong NaN"
WRONG_INFINITY = "wrong infinity"
FLUSHED = "flushed subnormal"
KINDS = (OVER_BUDGET, WRONG_NAN, WRONG_INFINITY, FLUSHED)

VECTOR = 1 << 18
"""The most inputs in one graph."""
BINS_IN_A_BINADE = 8
NAN_BIN = 255 * BINS_IN_A_BINADE + 1
_PIECES = 64
_PROBES_FOR_BINS = 1021
_HEAP_KEPT = 30 << 20


def bins_of(values: Array) -> Array:
    """Number the eighths of float32's binades in order, with those around zero as 0 and -1."""
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.float32, copy=False)
    bits = narrow.view(np.int32) >> 20
    return np.where(np.isnan(narrow), NAN_BIN, np.where(bits < 0, bits ^ 0x7FF, bits))


class _Witnessed(Device):
    """Keeps the outputs that the judge sees."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def lacks(self, operator: str) -> bool:
        return self._device.lacks(operator)

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        self.outputs = self._device.run(graph, inputs)
        return self.outputs


class Stretch(Struct, frozen=True):
    form: Form
    inputs: Inputs
    start: int
    size: int
    emulated: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.form.label

    @property
    def place(self) -> tuple[int, int]:
        return self.start, self.size

    def pieces(self) -> list["Stretch"]:
        return self.cut(-(-self.size // _PIECES))

    def cut(self, size: int) -> list["Stretch"]:
        stop = self.start + self.size
        starts = range(self.start, stop, size)
        return [replace(self, start=start, size=min(size, stop - start)) for start in starts]

    def operands(self) -> Sequence[Array]:
        return self.form.settled(self.inputs.take(self.start, self.start + self.size))

    def __call__(self, device: Device) -> Tally:
        # Once glibc has freed a block this large, it reuses freed memory and spares page faults.
        np.empty(_HEAP_KEPT, np.uint8)
        tally = Tally()
        for vector in self.cut(VECTOR):
            vector._run(_Witnessed(device), tally)
        return tally

    def _run(self, device: _Witnessed, tally: Tally) -> None:
        operands = self.operands()
        length = len(operands[0])
        tally.counts[LEFT_OPEN] += self.size - length
        if not length:
            return
        case = self.form.case(operands)
        outcome = run_case(case, device, self.emulated)
        comparison = outcome.comparison
        if comparison is None:
            tally.record(outcome, self.place, length)
            return
        tally.reached |= {self.form.operator, self.form.data_type}
        tally.counts[Status.PASS.value] += length - comparison.missed
        tally.counts[Status.FAIL.value] += comparison.missed
        # Only the picture needs the bins in which nothing differs, and a few inputs show them.
        probes = operands[0][:: 1 if length <= 1 << 16 else length // _PROBES_FOR_BINS]
        for index in np.unique(bins_of(probes)).tolist():
            tally.note_peak(index, 0)
        if comparison.missed or comparison.max_ulp:
            _Differences(self, case, np.asarray(device.outputs[OUTPUT])).add_to(tally)


class _Differences:
    """The elements of a vector whose bits are not the expected ones."""

    def __init__(self, vector: Stretch, case: ComputeCase, actual: Array) -> None:
        expected, bits = case.expected[OUTPUT], f"u{actual.itemsize}"
        self._vector, self._tolerance = vector, case.tolerances[OUTPUT]
        self._at = at = np.flatnonzero(actual.view(bits) != expected.view(bits))
        self._operands = [values[at] for values in case.inputs.values()]
        self._actual, self._expected = actual[at], expected[at]

    def add_to(self, tally: Tally) -> None:
        ulps, absolute, mismatched = errors(self._actual, self._expected)
        measured = ulps if self._tolerance.metric == "ULP" else absolute
        over = measured > self._tolerance.value
        kinds = {OVER_BUDGET: over}
        if mismatched is not None:
            nan = mismatched & (np.isnan(self._actual) | np.isnan(self._expected))
            kinds |= {WRONG_NAN: nan, WRONG_INFINITY: mismatched & ~nan}
        missed = over if mismatched is None else over | mismatched
        if missed.any() and (flushed := missed & self._is_flushed()).any():
            kinds = {kind: mask & ~flushed for kind, mask in kinds.items()} | {FLUSHED: flushed}
        bins = bins_of(self._operands[0])
        for kind, mask in kinds.items():
            for index, chosen in _by_bin(bins, np.flatnonzero(mask)):
                tally.note_band(kind, index, self._band(chosen, measured))
        if FLUSHED in kinds:
            for values in (ulps, absolute):
                values[kinds[FLUSHED]] = 0
        for metric, values in (("ULP", ulps), ("ATOL", absolute)):
            if values[worst := int(values.argmax())]:
                tally.note_worst(metric, self._sample(worst, values))
        starts = _run_starts(bins)
        peaks = np.maximum.reduceat(measured, starts)
        for index, chosen in _by_bin(bins[starts], np.arange(len(starts))):
            tally.note_peak(index, peaks[chosen].max().item())

    def _is_flushed(self) -> Array:
        """Whether a result is right, if subnormal inputs or results are taken for zero."""
        explained = (self._actual == 0) & _is_subnormal(self._expected)
        at = np.flatnonzero(np.logical_or.reduce([_is_subnormal(x) for x in self._operands]))
        if len(at):
            zeroed = [
                np.where(_is_subnormal(x[at]), np.copysign(0, x[at]), x[at]) for x in self._operands
            ]
            expected = self._vector.form.case(zeroed).expected[OUTPUT]
            ulps, absolute, mismatched = errors(self._actual[at], expected)
            near = (ulps if self._tolerance.metric == "ULP" else absolute) <= self._tolerance.value
            explained[at] |= near if mismatched is None else near & ~mismatched
        flushed: Array = explained
        return flushed

    def _band(self, chosen: Array, measured: Array) -> Band:
        first = self._operands[0][chosen]
        worst = self._sample(int(chosen[measured[chosen].argmax()]), measured)
        return Band(len(chosen), first.min().item(), first.max().item(), worst)

    def _sample(self, index: int, measured: Array) -> Sample:
        return Sample(
            measured[index].item(),
            [values[index].item() for values in self._operands],
            self._actual[index].item(),
            self._expected[index].item(),
            [*self._vector.place, int(self._at[index])],
        )


def _is_subnormal(values: Array) -> Array:
    if values.dtype.kind != "f":
        return np.zeros(values.shape, bool)
    subnormal: Array = (np.abs(values) < np.finfo(values.dtype).smallest_normal) & (values != 0)
    return subnormal


def _run_starts(values: Array) -> Array:
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]]))


def _by_bin(bins: Array, chosen: Array) -> Iterator[tuple[int, Array]]:
    """Each bin, with those of the chosen positions that are in it."""
    if len(chosen):
        chosen = chosen[bins[chosen].astype(np.int16).argsort(kind="stable")]
        starts = _run_starts(bins[chosen])
        yield from zip(bins[chosen[starts]].tolist(), np.split(chosen, starts[1:]), strict=True)
