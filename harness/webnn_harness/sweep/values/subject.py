"""The plan of a value sweep, and its findings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

from msgspec.structs import replace

from webnn_harness.cases.values import json_number
from webnn_harness.generate.tags import SUBNORMAL, support_tag
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import UsageError
from webnn_harness.model.result import Failure, Outcome, Status
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.sweep.search import Finding, Prober, Search
from webnn_harness.sweep.tally import Band, Tally, symptom_of
from webnn_harness.sweep.values.forms import ARITIES, forms_of
from webnn_harness.sweep.values.inputs import Bounds, Domain, Inputs
from webnn_harness.sweep.values.measure import (
    BINS_IN_A_BINADE,
    FLUSHED,
    KINDS,
    NAN_BIN,
    VECTOR,
    Stretch,
)
from webnn_harness.sweep.values.shrink import Shrinker

MAX_INPUTS = 2**32
_ALWAYS_EXHAUSTIVE = 2**16
_LARGE_UNIT = 16 * VECTOR
_FINDINGS_OF_A_KIND = 4
_WRONG_VALUES = symptom_of(Outcome(Status.FAIL, Failure.VALUES))


class ValueOptions(NamedTuple):
    samples: int
    exhaustive: bool = False
    bounds: Bounds | None = None
    seed: int = 0
    allow_flushing: bool = False


class Range(NamedTuple):
    """Neighbouring bins that all have misses of one kind."""

    first: int
    last: int
    band: Band

    def joined(self, other: "Range") -> "Range":
        return Range(self.first, other.last, self.band.joined(other.band))


def spelled_budget(tolerance: Tolerance) -> str:
    return str(tolerance) if tolerance.metric == "ULP" else f"ATOL 1/{1 / tolerance.value:g}"


def misses(tally: Tally, kind: str) -> int:
    return sum(band.misses for (of_kind, _), band in tally.bands.items() if of_kind == kind)


def ranges(tally: Tally, kind: str) -> list[Range]:
    found: list[Range] = []
    is_open = False
    for index in sorted(tally.peaks):
        band = tally.bands.get((kind, index))
        if band and is_open and index != NAN_BIN:
            found[-1] = found[-1].joined(Range(index, index, band))
        elif band:
            found.append(Range(index, index, band))
        is_open = band is not None
    return found


def _by_cause(found: Sequence[Range], most: int) -> Iterator[Band]:
    """Ranges count as one cause, except across the few widest gaps, if those pass two binades."""
    gaps = {i: found[i].first - found[i - 1].last for i in range(1, len(found))}
    wide = [index for index, gap in gaps.items() if gap > 2 * BINS_IN_A_BINADE]
    cuts = sorted(sorted(wide, key=lambda index: -gaps[index])[: most - 1])
    for start, stop in zip([0, *cuts], [*cuts, len(found)], strict=True):
        if start < stop:
            yield reduce(Range.joined, found[start:stop]).band


@dataclass(frozen=True)
class ValueSubject:
    whole: Stretch
    allow_flushing: bool

    @property
    def label(self) -> str:
        return self.whole.label

    @property
    def operator(self) -> str:
        return self.whole.form.operator

    @property
    def size(self) -> int:
        return self.whole.size

    @cached_property
    def tolerance(self) -> Tolerance:
        return self.whole.form.tolerance

    @property
    def budget(self) -> str:
        return spelled_budget(self.tolerance)

    def units(self) -> list[Stretch]:
        units = self.whole.cut(_LARGE_UNIT if self.size > 16 * _LARGE_UNIT else VECTOR)
        # In the order of reversed bits, each next unit lies in the widest gap so far.
        return [units[i] for i in sorted(range(len(units)), key=lambda i: f"{i:032b}"[::-1])]

    def spelled(self, value: float) -> str:
        """An input, with the fewest digits that tell it from its neighbours."""
        return str(self.whole.form.data_type.numpy.type(value))

    def span(self, band: Band) -> str:
        low, high = self.spelled(band.low), self.spelled(band.high)
        return f"at {low}" if low == high else f"from {low} to {high}"

    def findings(self, tally: Tally, prober: Prober) -> list[Finding]:
        found = []
        # The first operand alone says little about why a pair fails.
        most = _FINDINGS_OF_A_KIND if self.whole.inputs.arity == 1 else 1
        for kind in KINDS:
            if kind != FLUSHED or not self.allow_flushing:
                for band in _by_cause(ranges(tally, kind), most):
                    case, outcome = self._shrink(band.worst.place, _WRONG_VALUES, prober)
                    case = replace(case, tags=case.tags + (SUBNORMAL,) * (kind == FLUSHED))
                    found.append(Finding(f"{kind} {self.span(band)}", band.misses, case, outcome))
        for symptom, (fault, *_) in tally.faults.items():
            case, outcome = self._shrink(fault.place, symptom, prober)
            found.append(Finding(symptom, tally.symptoms[symptom], case, outcome))
        return found

    def _shrink(
        self, place: Sequence[int], symptom: str, prober: Prober
    ) -> tuple[ComputeCase, Outcome | None]:
        start, size, *position = place
        vectors = replace(self.whole, start=start, size=size).cut(VECTOR)
        for operands in (vector.operands() for vector in vectors):
            if len(operands[0]):
                shrinker = Shrinker(self.whole.form, symptom, prober, operands)
                case, outcome = shrinker.shrink(position[0] if position else None)
                if outcome or prober.out_of_time:
                    break
        return replace(case, tags=(support_tag(case.graph),)), outcome


def value_search(
    operators: Sequence[str],
    data_types: Sequence[DataType],
    options: ValueOptions,
    emulated: tuple[str, ...],
) -> Search:
    subjects = []
    for operator in operators:
        for data_type in data_types:
            for form in forms_of(operator, data_type):
                inputs = _inputs(Domain(data_type, options.bounds), ARITIES[operator], options)
                if inputs.size > MAX_INPUTS:
                    raise UsageError(
                        f"--exhaustive: {form.label} has {inputs.size:.3g} inputs, above the limit"
                        " of 2^32; narrow it with --op, --dtype or --range, or use --samples"
                    )
                if inputs.size:
                    whole = Stretch(form, inputs, 0, inputs.size, emulated)
                    subjects.append(ValueSubject(whole, options.allow_flushing))
    parameters = {"op": list(operators), "dtype": list(data_types), **options._asdict()}
    parameters["bounds"] = options.bounds and list(map(json_number, options.bounds))
    return Search("values", "input", parameters, subjects)


def _inputs(domain: Domain, arity: int, options: ValueOptions) -> Inputs:
    every = Inputs(domain, arity)
    if options.exhaustive or every.size <= max(options.samples, _ALWAYS_EXHAUSTIVE):
        return every
    return Inputs(domain, arity, options.samples, options.seed)
