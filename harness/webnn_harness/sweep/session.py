"""A whole sweep: run its units on each device, shrink what failed, and write the cases."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import asdict, replace

from webnn_harness.gate import DeviceGate
from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.model.result import Status
from webnn_harness.reports.terminal import ProgressDisplay
from webnn_harness.settings import Settings
from webnn_harness.sweep.filing import Found, file_findings
from webnn_harness.sweep.journal import Journal
from webnn_harness.sweep.lane import Lane
from webnn_harness.sweep.outcome import Filed, Part, SweepReport
from webnn_harness.sweep.search import Prober, Search

_LEAST_SECONDS_TO_SHRINK = 5
_FAILURES = (Status.FAIL, Status.ERROR, Status.CRASH, Status.TIMEOUT)


class Conduct(NamedTuple):
    """How a sweep is run, as against what it covers."""

    out: Path
    max_crashes: int
    time_limit: float = math.inf
    restart: bool = False
    threads: tuple[int, ...] = ()
    guard_pages: bool = False


class Sweep:
    """`report()` is valid at any moment, and says so if `run()` has not finished."""

    def __init__(self, search: Search, settings: Settings, conduct: Conduct) -> None:
        # A baseline has no say in a sweep, nor in the commands that reproduce its findings.
        self._settings = replace(settings, no_baselines=True, baselines=None, platform=None)
        self._search, self._conduct = search, conduct
        self._began = time.monotonic()
        self._lanes: list[tuple[Lane, int | None]] = []
        self._filed: dict[Lane, list[Filed]] = {}
        self._stopped: str | None = "the sweep did not finish"

    def run(self, progress: ProgressDisplay, *, fork: bool = False) -> SweepReport:
        out = self._conduct.out
        if out.exists() and not out.is_dir():
            raise UsageError(f"--out: {out} is not a folder")
        is_new = not out.exists()
        try:
            with ExitStack() as stack:
                self._open_lanes(stack, fork)
                found = self._run_lanes(progress)
            self._file(found)
        except (UsageError, DeviceUnavailable, KeyboardInterrupt, OSError) as error:
            self._stopped = str(error) or "interrupted"
            raise
        self._stopped = None
        if all(lane.finished for lane, _ in self._lanes):
            for lane, _ in self._lanes:
                lane.journal.discard()
            if is_new:
                with suppress(OSError):  # It holds findings.
                    out.rmdir()
        return self.report()

    def report(self) -> SweepReport:
        parts = [
            Part(
                list(lane.gate.targets.values()),
                threads,
                lane.tallies,
                lane.resumed,
                self._filed.get(lane, []),
            )
            for lane, threads in self._lanes
        ]
        timed_out = self._stopped is None and not all(lane.finished for lane, _ in self._lanes)
        seconds = time.monotonic() - self._began
        return SweepReport(self._search, parts, self._stopped, timed_out, seconds)

    def _gates(self, stack: ExitStack, fork: bool) -> Iterator[tuple[DeviceGate, int | None]]:
        for device in self._settings.device or ("cpu",):
            for threads in self._conduct.threads or (None,):
                option = {**self._settings.option, **({"threads": str(threads)} if threads else {})}
                gate = DeviceGate(replace(self._settings, option=option), device, fork=fork)
                yield stack.enter_context(closing(gate)), threads

    def _open_lanes(self, stack: ExitStack, fork: bool) -> None:
        settings, conduct = self._settings, self._conduct
        gates = list(self._gates(stack, fork))
        units = self._search.units()
        for gate, threads in gates:
            try:
                opened = gate.open()
            except UsageError as error:
                if threads and "'threads'" in str(error):
                    raise UsageError(f"--threads cannot be used: {error}") from None
                raise
            if conduct.guard_pages and "run_into" not in opened.abilities:
                raise UsageError(
                    f"--guard-pages cannot be used: on {gate.device}, the adapter"
                    f" {settings.adapter} cannot compute in the caller's buffers"
                )
            search = self._search.kind, self._search.parameters, conduct.max_crashes
            journal = Journal(conduct.out, [search, asdict(gate.target)])
            if conduct.restart:
                journal.discard()
            self._lanes.append((Lane(gate, units, journal, conduct.max_crashes), threads))

    def _run_lanes(self, progress: ProgressDisplay) -> list[tuple[Lane, Found]]:
        planned, limit = self.report().planned, self._conduct.time_limit
        progress.begin(sum(planned - lane.resumed for lane, _ in self._lanes))

        def advance(amount: int) -> None:
            tallies = (tally for lane, _ in self._lanes for tally in lane.tallies.values())
            failed = sum(tally.counts[status] for tally in tallies for status in _FAILURES)
            progress.step(f"{failed} failed", amount)

        found = []
        for index, (lane, _) in enumerate(self._lanes):
            now = time.monotonic()
            share = (self._began + limit - now) / (len(self._lanes) - index)
            grace = max(_LEAST_SECONDS_TO_SHRINK, share / 10)
            with closing(lane.gate), lane.gate.blame():
                lane.run(now + share, advance)
                prober = Prober(lane.gate.pool, self._settings.emulate, now + share + grace)
                found += [
                    (lane, (lane.gate.target, subject, finding))
                    for subject in self._search.subjects
                    for finding in subject.findings(lane.tallies[subject.label], prober)
                ]
        return found

    def _file(self, found: list[tuple[Lane, Found]]) -> None:
        filed = file_findings([item for _, item in found], self._search, self._conduct.out)
        for (lane, _), entry in zip(found, filed, strict=True):
            self._filed.setdefault(lane, []).append(entry)
