"""What a kind of sweep gives to the engine that runs it."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import replace

from webnn_harness.adapter import Device
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.result import Outcome
from webnn_harness.run.pool import Pool
from webnn_harness.run.tasks import run_case
from webnn_harness.sweep.tally import Tally, symptom_of


class Unit(Protocol):
    """A small, picklable piece of a sweep, which needs nothing but a device."""

    @property
    def label(self) -> str:
        """Its subject's."""

    @property
    def size(self) -> int:
        """How many inputs or graphs it has."""

    @property
    def place(self) -> Sequence[int]:
        """What its search needs in order to make it again."""

    def pieces(self) -> Sequence["Unit"]:
        """Smaller units that do the same work, if its size is above 1."""

    def __call__(self, device: Device) -> Tally: ...


class Finding(Struct, frozen=True):
    """Failures that share a cause, and the smallest case that shows it."""

    cause: str
    failures: int
    case: ComputeCase
    outcome: Outcome | None
    """What the case gave on its own, or `None` if it did not fail again."""


class Trial(Struct, frozen=True):
    case: ComputeCase
    emulated: tuple[str, ...]

    def __call__(self, device: Device) -> Outcome:
        return run_case(self.case, device, self.emulated)


class Prober(NamedTuple):
    """Tries the candidates of a shrinker, in a worker, so that they may crash."""

    pool: Pool
    emulated: tuple[str, ...]
    deadline: float

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def failure(self, case: ComputeCase, symptom: str) -> Outcome | None:
        """The outcome of a case, if it fails in this way."""
        (done,) = self.pool.run([Trial(case, self.emulated)])
        outcome: Outcome = done.value
        if symptom_of(outcome) != symptom:
            return None
        return replace(outcome, log=done.log + (outcome.log or ""))


class Subject(Protocol):
    """An operator, or one form of it. It has a row in the summary."""

    @property
    def label(self) -> str: ...

    @property
    def operator(self) -> str: ...

    @property
    def size(self) -> int: ...

    def units(self) -> Sequence[Unit]:
        """In an order in which the first few are already spread over the whole."""

    def findings(self, tally: Tally, prober: Prober) -> list[Finding]: ...


class Search(Struct, frozen=True):
    kind: str
    noun: str
    """What it counts."""
    parameters: Mapping[str, object]
    """As JSON: all that decides which units it has, and what they do."""
    subjects: Sequence[Subject]
    named: Sequence[str] = ()
    """The operators and data types that the user asked for by name. Each must be compared."""

    def units(self) -> list[Unit]:
        """The subjects advance together, so that a time limit leaves none of them out."""
        turns = [
            (index / len(units), unit)
            for units in (subject.units() for subject in self.subjects)
            for index, unit in enumerate(units)
        ]
        return [unit for _, unit in sorted(turns, key=lambda turn: turn[0])]
