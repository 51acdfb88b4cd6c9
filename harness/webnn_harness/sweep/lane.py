"""One sweep on one device. Results count in the units' order, whichever finishes first."""

import time
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from webnn_harness.adapter import Device
from webnn_harness.gate import DeviceGate
from webnn_harness.model.result import Outcome, Status
from webnn_harness.run.process import Done
from webnn_harness.sweep.journal import Journal
from webnn_harness.sweep.search import Unit
from webnn_harness.sweep.tally import ABANDONED, SLOW, Tally

_CRASHES_IN_A_HANG = 10


class _Numbered(Struct, frozen=True):
    index: int
    unit: Unit

    def __call__(self, device: Device) -> Tally:
        return self.unit(device)


def _crashes(tally: Tally) -> int:
    return tally.symptoms[Status.CRASH] + _CRASHES_IN_A_HANG * tally.symptoms[Status.TIMEOUT]


class Lane:
    def __init__(
        self,
        gate: DeviceGate,
        units: Sequence[Unit],
        journal: Journal,
        max_crashes: int,
    ) -> None:
        self.gate, self.journal = gate, journal
        self.tallies = {unit.label: Tally() for unit in units}
        self._units = units
        self._max_crashes = max_crashes
        self._next = 0
        self._early: dict[int, Done] = {}
        self._deadline = 0.0
        for tally in journal.read():
            self._count(tally)
        self.resumed = sum(unit.size for unit in units[: self._next])

    @property
    def finished(self) -> bool:
        return self._next == len(self._units)

    def run(self, deadline: float, advance: Callable[[int], None]) -> None:
        """Run until every unit is counted, or the first to finish after the deadline is."""
        self._deadline = deadline
        while True:
            self._run_until_loss(advance)
            if self.finished or self._next not in self._early:
                return
            unit = self._units[self._next]
            tally = self._isolate(unit, self._early.pop(self._next), 0)
            if tally.counts.total() < unit.size:
                # Time ran out. The crash counts now, and a resumed sweep does the unit again.
                self.tallies[unit.label].add(tally)
                return
            self._commit(tally, advance)
            if self._is_late():
                return

    def _run_until_loss(self, advance: Callable[[int], None]) -> None:
        if not self._commit_ready(advance):
            return
        waiting = [
            _Numbered(index, unit)
            for index, unit in enumerate(self._units[self._next :], self._next)
            if index not in self._early and not self._is_given_up(unit)
        ]
        before = self._next
        for done in self.gate.pool.run(waiting):
            self._early[done.task.index] = done
            if not self._commit_ready(advance) or (self._next > before and self._is_late()):
                return

    def _commit_ready(self, advance: Callable[[int], None]) -> bool:
        """Count the units whose turn has come. Returns whether the pool should go on."""
        while not self.finished:
            unit = self._units[self._next]
            if self._is_given_up(unit):
                self._early.pop(self._next, None)
                self._commit(Tally(Counter({ABANDONED: unit.size})), advance)
            elif self._next not in self._early:
                return True
            elif isinstance(self._early[self._next].value, Tally):
                self._commit(self._tally_of(self._early.pop(self._next)), advance)
            else:
                break
        return False

    def _isolate(self, unit: Unit, done: Done, crashes: int) -> Tally:
        """Split a unit that gave no tally, down to the inputs or graphs that are at fault."""
        if isinstance(done.value, Tally):
            return self._tally_of(done)
        outcome: Outcome = done.value
        tally = Tally()
        if unit.size == 1 or not done.lost:
            tally.record(outcome, unit.place, unit.size)
            return tally
        for piece in unit.pieces():
            if self._is_given_up(unit, crashes + _crashes(tally)):
                tally.counts[ABANDONED] += piece.size
            else:
                (answer,) = self.gate.pool.run([piece])
                tally.add(self._isolate(piece, answer, crashes + _crashes(tally)))
                if _crashes(tally) and self._is_late():
                    break
        if _crashes(tally):
            return tally
        if outcome.status is Status.TIMEOUT:
            # No piece hangs. A slow device can need longer for a whole unit than the timeout.
            tally.symptoms[SLOW] += 1
        else:
            tally.record(outcome, unit.place, amount=0)
        return tally

    def _is_given_up(self, unit: Unit, more_crashes: int = 0) -> bool:
        return _crashes(self.tallies[unit.label]) + more_crashes >= self._max_crashes

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _tally_of(self, done: Done) -> Tally:
        self.gate.target_of(done.device.info)
        tally: Tally = done.value
        return tally

    def _commit(self, tally: Tally, advance: Callable[[int], None]) -> None:
        self.journal.append(self._next, tally)
        advance(self._count(tally).size)

    def _count(self, tally: Tally) -> Unit:
        unit = self._units[self._next]
        self.tallies[unit.label].add(tally)
        self._next += 1
        return unit
