"""The plan of a shape sweep, its work units, and its findings."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from random import Random
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.adapter import Device
from webnn_harness.generate.sketch import main_operand
from webnn_harness.generate.tags import support_tag
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.result import Outcome, Status
from webnn_harness.operators.registry import OPERATORS
from webnn_harness.run.guards import GUARD_AFTER, GUARD_BEFORE
from webnn_harness.run.tasks import case_steps
from webnn_harness.run.turns import finish_all
from webnn_harness.sweep.search import Finding, Prober, Search
from webnn_harness.sweep.shapes.design import Plan
from webnn_harness.sweep.shapes.recipes import DESIGNS, Numbers, Recipes, Unbuildable, recipes_of
from webnn_harness.sweep.tally import Tally

_GUARDS = ((), (GUARD_AFTER,), (GUARD_BEFORE,))
_GRAPHS_IN_A_UNIT = 64
# Once so many failures in a row have shrunk to known causes, the rest are taken to have them too.
_PATIENCE = 24


class ShapeOptions(NamedTuple):
    level: str = "short"
    guard_pages: bool = False
    seed: int = 0


class Maker(NamedTuple):
    """Makes the case of a place: the index of its guard, that of its type, and its numbers."""

    operator: str
    data_types: tuple[DataType, ...]
    seed: int

    @property
    def recipes(self) -> Recipes:
        return recipes_of(self.operator, self.seed)

    def unpacked(self, place: Numbers) -> tuple[DataType, Numbers]:
        return self.data_types[place[1]], place[2:]

    def case(self, place: Numbers) -> ComputeCase:
        return replace(self.recipes.case(*self.unpacked(place)), tags=_GUARDS[place[0]])

    def named_case(self, place: Numbers) -> ComputeCase:
        case, (data_type, numbers) = self.case(place), self.unpacked(place)
        words = self.operator, data_type, self.recipes.describe(data_type, numbers), *case.tags
        return replace(case, name=" ".join(words), tags=(support_tag(case.graph), *case.tags))

    def explains(self, shrunk: Numbers, place: Numbers) -> bool:
        alike = shrunk[0] <= place[0] and shrunk[1] in (0, place[1])
        return alike and self.recipes.explains(shrunk[2:], place[2:])

    def simpler(self, place: Numbers) -> Iterator[Numbers]:
        guard, data_type, *numbers = place
        yield from ((lower, data_type, *numbers) for lower in range(guard))
        yield from ((guard, lower, *numbers) for lower in range(data_type))
        for candidate in self.recipes.simpler(*self.unpacked(place)):
            yield guard, data_type, *candidate


class Batch(Struct, frozen=True):
    maker: Maker
    places: Sequence[Numbers]
    emulated: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.maker.operator

    @property
    def size(self) -> int:
        return len(self.places)

    @property
    def place(self) -> Numbers:
        return self.places[0]

    def pieces(self) -> list["Batch"]:
        return [replace(self, places=[place]) for place in self.places]

    def __call__(self, device: Device) -> Tally:
        tally = Tally()
        # Making all before running any keeps each kind of work in the processor's caches.
        cases = []
        for place in self.places:
            try:
                cases.append((place, self.maker.case(place)))
            except Exception as error:  # The harness's own fault must not cost the whole sweep.
                tally.record(Outcome(Status.INVALID, message=repr(error)), place)
        outcomes = finish_all([case_steps(case, device, self.emulated) for _, case in cases])
        for (place, _), outcome in zip(cases, outcomes, strict=True):
            tally.record(outcome, place)
            if outcome.comparison:
                tally.reached |= {self.label, self.maker.unpacked(place)[0]}
        return tally


@dataclass(frozen=True)
class ShapeSubject:
    maker: Maker
    options: ShapeOptions
    emulated: tuple[str, ...]

    @property
    def label(self) -> str:
        return self.maker.operator

    operator = label

    @cached_property
    def _places(self) -> list[Numbers]:
        places = []
        guards = range(1, len(_GUARDS)) if self.options.guard_pages else [0]
        for index, data_type in enumerate(self.maker.data_types):
            random = Random(f"{self.label} {data_type} {self.options.seed}")
            plan = Plan(self.label, data_type, self.options.level == "long", random)
            for numbers in dict.fromkeys(self.maker.recipes.planned(plan)):
                places += [(guard, index, *numbers) for guard in guards]
        Random(self.options.seed).shuffle(places)
        return places

    @property
    def size(self) -> int:
        return len(self._places)

    def units(self) -> list[Batch]:
        return [
            Batch(self.maker, self._places[start : start + _GRAPHS_IN_A_UNIT], self.emulated)
            for start in range(0, self.size, _GRAPHS_IN_A_UNIT)
        ]

    def findings(self, tally: Tally, prober: Prober) -> list[Finding]:
        return [
            finding
            for symptom, faults in tally.faults.items()
            if symptom != Status.INVALID
            for finding in _grouped(
                self.maker,
                symptom,
                [tuple(fault.place) for fault in faults],
                tally.symptoms[symptom],
                prober,
            )
        ]


def _grouped(
    maker: Maker, symptom: str, places: Sequence[Numbers], total: int, prober: Prober
) -> list[Finding]:
    """Shrink failures of one symptom, and count those that end up alike as one finding."""

    @cache
    def failure(place: Numbers) -> Outcome | None:
        try:
            return prober.failure(maker.case(place), symptom)
        except Unbuildable:
            return None

    @cache
    def next_simpler(place: Numbers) -> Numbers | None:
        for candidate in maker.simpler(place):
            if prober.out_of_time:
                break
            if failure(candidate):
                return candidate
        return None

    # A step costs a worker if it crashes, the timeout if it hangs, and many draws if it is drawn.
    most_patience = {Status.CRASH.value: 2, Status.TIMEOUT.value: 0}.get(
        symptom, _PATIENCE if maker.operator in DESIGNS else 3
    )
    patience = most_patience
    groups: dict[Hashable, list[Numbers]] = {}
    explained: Counter[Numbers] = Counter()
    for place in places:
        if known := next((known for known in explained if maker.explains(known, place)), None):
            explained[known] += 1
        elif not groups or (patience > 0 and not prober.out_of_time):
            while simpler := next_simpler(place):
                place = simpler
            essence = place[:2], maker.recipes.essence(*maker.unpacked(place))
            patience = patience - 1 if essence in groups else most_patience
            groups.setdefault(essence, []).append(place)
            explained[place] += 1
    findings = []
    for group in groups.values():
        smallest = min(group, key=lambda place: _elements(maker.case(place)))
        count = sum(explained[place] for place in set(group))
        findings.append(Finding(symptom, count, maker.named_case(smallest), failure(smallest)))
    commonest, *others = sorted(findings, key=lambda finding: -finding.failures)
    # The failures that were not looked at count towards the commonest cause.
    return [replace(commonest, failures=total - sum(f.failures for f in others)), *others]


def _elements(case: ComputeCase) -> int:
    return sum(descriptor.size for descriptor in case.graph.descriptors.values())


def shape_search(
    operators: Sequence[str],
    data_types: Sequence[DataType],
    options: ShapeOptions,
    emulated: tuple[str, ...],
) -> Search:
    """With no data types given, a short sweep has the required ones, and a long sweep has all."""
    subjects = []
    for name in operators:
        operand = main_operand(OPERATORS[name])
        more = DESIGNS[name].more_types if name in DESIGNS else ()
        usual = operand.allowed if options.level == "long" else operand.required
        wanted = data_types or (*usual, *more)
        if chosen := tuple(t for t in (*operand.allowed, *more) if t in wanted):
            subjects.append(ShapeSubject(Maker(name, chosen, options.seed), options, emulated))
    parameters = {"op": list(operators), "dtype": list(data_types), **options._asdict()}
    return Search("shapes", "graph", parameters, subjects)
