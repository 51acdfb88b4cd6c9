"""From a vector that fails to the shortest one that still does."""

from collections.abc import Callable, Sequence

import numpy as np
from msgspec.structs import replace

from webnn_harness.model.case import ComputeCase
from webnn_harness.model.result import Outcome
from webnn_harness.model.tensor import Array
from webnn_harness.sweep.search import Prober
from webnn_harness.sweep.values.forms import Form

Operands = Sequence[Array]


class Shrinker:
    def __init__(self, form: Form, symptom: str, prober: Prober, operands: Operands) -> None:
        self._form, self._symptom, self._prober = form, symptom, prober
        self._operands = operands
        self._outcome: Outcome | None = None

    def shrink(self, position: int | None) -> tuple[ComputeCase, Outcome | None]:
        """`position` is that of a wrong element, if the failure is not the whole vector's."""
        whole = self._operands
        if position is not None:

            def copies(count: int) -> Operands:
                return [np.full(count, values[position]) for values in whole]

            if self._fails(copies(1)):
                return self._result()
            # A vector loop may go wrong where its scalar tail does not, or only at some position.
            if self._fails(copies(len(whole[0]))):
                self._shortest(copies)
                return self._result()
        if len(whole[0]) == 1:
            self._fails(whole)
        elif self._fails(whole):
            self._shortest(lambda count: [values[:count] for values in whole])
            front = self._operands
            self._shortest(lambda count: [values[-count:] for values in front])
        elif position is not None:
            self._operands = copies(1)
        return self._result()

    def _shortest(self, candidate: Callable[[int], Operands]) -> None:
        """Double the length until it fails, and then bisect."""
        passing, failing = 0, len(self._operands[0])
        while passing + 1 < failing and not self._prober.out_of_time:
            count = min(max(2 * passing, 1), (passing + failing) // 2)
            if self._fails(candidate(count)):
                failing = count
            else:
                passing = count

    def _fails(self, operands: Operands) -> bool:
        outcome = self._prober.failure(self._form.case(operands), self._symptom)
        if outcome:
            self._operands, self._outcome = operands, outcome
        return outcome is not None

    def _result(self) -> tuple[ComputeCase, Outcome | None]:
        length = len(self._operands[0])
        last = ", ".join(str(values[-1]) for values in self._operands)
        where = f"at {last}" if length == 1 else f"on {length} elements that end at {last}"
        case = self._form.case(self._operands)
        return replace(case, name=f"{self._form.label} {where}"), self._outcome
