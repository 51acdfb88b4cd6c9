"""A whole run: select cases, run them on each device, and hold each outcome to its baseline."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from webnn_harness.baselines.format import Baseline
from webnn_harness.baselines.paths import Slot, adapter_key
from webnn_harness.baselines.store import BaselineStore, Resolved
from webnn_harness.baselines.verdict import verdict
from webnn_harness.cases.entry import Entry
from webnn_harness.model.device import DeviceInfo
from webnn_harness.model.errors import DeviceUnavailable, UsageError
from webnn_harness.model.identity import FileKey
from webnn_harness.model.report import Mention, Report, Result, Target, report_order
from webnn_harness.model.result import Outcome, Status
from webnn_harness.model.signature import signature_of, widest
from webnn_harness.project import BUILT_IN_SUITE, is_built_in
from webnn_harness.run.pool import Pool, WorkerPool
from webnn_harness.run.process import Done
from webnn_harness.run.selection import Selection, devices_of, guess_count, requests_of, select
from webnn_harness.run.skips import SkipList
from webnn_harness.run.tasks import CaseTask
from webnn_harness.run.worker import DeviceSpec, Opened
from webnn_harness.settings import Settings, load_settings, platform_name


class Plan(NamedTuple):
    entries: list[Entry]
    skipped: list[tuple[Entry, str]]
    """Each with its reason."""
    notes: list[str]


class DeviceGate:
    """One device with its baselines. It starts opening at once; close it when done."""

    def __init__(self, settings: Settings, device: str, *, fork: bool = False) -> None:
        self.device = device
        self.targets: dict[tuple[str, str, str], Target] = {}
        self._settings = settings
        self._store = None if settings.no_baselines else BaselineStore.of(settings)
        self._skips = SkipList(settings.skip_list)
        self._files: dict[tuple[str, str], tuple[Baseline, bool]] = {}
        with self.blame():
            self.pool = _start_pool(settings, device, fork=fork)

    def close(self) -> list[str]:
        """Returns notes on what went wrong in closing it."""
        return [f"while closing the {self.device}, {cause}" for cause in self.pool.close()]

    def open(self) -> Opened:
        """Wait for the device, and refuse a simulated one unless that is allowed."""
        with self.blame():
            opened = self.pool.open()
            self.target_of(opened.info)
        return opened

    @property
    def target(self) -> Target:
        return self.target_of(self.open().info)

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Name the adapter and the device in a `DeviceUnavailable`."""
        try:
            yield
        except DeviceUnavailable as error:
            where = f"{self.device} is unavailable through {self._settings.adapter}"
            raise DeviceUnavailable(f"{where}: {error}") from None

    def target_of(self, info: DeviceInfo) -> Target:
        known = self.targets.get((info.platform, info.runtime, info.provider))
        if known is None:
            known = _target(self._settings, self.device, info)
            self.targets[info.platform, info.runtime, info.provider] = known
        return known

    def applicable(self, entries: Iterable[Entry]) -> list[Entry]:
        """A file's variants must list the device, and validation cases need one that validates."""
        validates = "validate" in self.open().abilities
        listed = (entry for entry in entries if self.device in entry.devices)
        return [entry for entry in listed if validates or not entry.is_validation]

    def skip_reason(self, entry: Entry) -> str | None:
        return self._skips.reason(entry.key, entry.name, self.device)

    def plan(self, selected: Sequence[Entry]) -> Plan:
        """Which of the selected cases this device runs, and what to say of the others."""
        listed = [entry for entry in selected if self.device in entry.devices]
        applicable = self.applicable(listed)
        plan = Plan([], [], [])
        for entry in applicable:
            if reason := self.skip_reason(entry):
                plan.skipped.append((entry, reason))
            else:
                plan.entries.append(entry)
        if unlisted := len(selected) - len(listed):
            plan.notes.append(
                f"{unlisted} cases are not selected on {self.device}:"
                " their files' META variants leave it out"
            )
        if left_out := len(listed) - len(applicable):
            plan.notes.append(
                f"{left_out} validation cases are not selected on {self.device}:"
                f" {self._settings.adapter} does not validate graphs itself"
            )
        if listed and not plan.entries:
            why = "every case is on the skip list" if applicable else plan.notes[-1]
            raise UsageError(f"no case is selected on {self.device}: {why}")
        return plan

    def resolve(self, target: Target, key: FileKey, *, built_in: bool) -> Resolved:
        if self._store is None:
            return Resolved(Baseline())
        return self._store.resolve(
            Slot(target.adapter, key, self.device, built_in), target.platform
        )

    def results(self, entries: Sequence[Entry]) -> Iterator[Result]:
        """Run these cases, and give their results in the order in which they finish."""
        target, repeat = self.target, self._settings.repeat
        for entry in entries:
            self._file(target, entry)  # An unreadable baseline stops the run before it starts.
        tasks = (CaseTask(e, self._settings.emulate) for e in entries for _ in range(repeat))
        incomplete: dict[tuple[FileKey, str], list[Outcome]] = {}
        with self.blame():
            for done in self.pool.run(tasks):
                entry = done.task.entry
                outcomes = [*incomplete.pop((entry.key, entry.name), ()), _outcome(done)]
                if len(outcomes) < repeat:
                    incomplete[entry.key, entry.name] = outcomes
                else:
                    yield self.result(entry, self.target_of(done.device.info), outcomes)

    def stale(self, selection: Selection) -> Iterator[Mention]:
        """The baseline entries whose case no longer exists."""
        for target in self.targets.values():
            files = [
                (file.key, is_built_in(file.path), {entry.name.strip() for entry in file.entries})
                for file in selection.whole_files
            ]
            files += [(key, False, set()) for key in self._vanished_files(target, selection)]
            for key, built_in, names in files:
                entries = self.resolve(target, key, built_in=built_in).baseline.entries
                yield from (Mention(key, name, target) for name in entries.keys() - names)

    def _vanished_files(self, target: Target, selection: Selection) -> Iterator[FileKey]:
        if self._store is None:
            return
        present = {file.key for file in selection.files}
        built_in = {file.key.suite for file in selection.files if is_built_in(file.path)}
        # A user's folder may have the built-in suite's name. Neither speaks for the other's files.
        for suite in selection.whole_suites - built_in:
            slot = Slot(target.adapter, FileKey(suite, ""), self.device)
            for file in self._store.files_of_suite(slot, target.platform):
                shipped = (
                    suite == BUILT_IN_SUITE.name and (BUILT_IN_SUITE / f"{file}.json").exists()
                )
                if FileKey(suite, file) not in present and not shipped:
                    yield FileKey(suite, file)

    def _file(self, target: Target, entry: Entry) -> tuple[Baseline, bool]:
        """The baseline of an entry's file, and whether that file is built in."""
        found = self._files.get((target.platform, entry.path))
        if found is None:
            built_in = is_built_in(Path(entry.path))
            found = self.resolve(target, entry.key, built_in=built_in).baseline, built_in
            self._files[target.platform, entry.path] = found
        return found

    def result(self, entry: Entry, target: Target, outcomes: list[Outcome]) -> Result:
        baseline, built_in = self._file(target, entry)
        expected = baseline.expected(entry.name)
        outcome, change = verdict(outcomes, expected)
        return Result(
            entry.key,
            entry.name,
            target,
            outcome,
            expected,
            change,
            repeats=widest(list(map(signature_of, outcomes))) if len(outcomes) > 1 else (),
            path=None if built_in else entry.path,
            operators=entry.operators,
            data_types=entry.data_types,
            tags=entry.tags,
            note=entry.note,
        )


def _start_pool(settings: Settings, device: str, *, fork: bool) -> Pool:
    spec = DeviceSpec(settings.adapter, settings.option, device)
    if settings.scheduler is None:
        return WorkerPool(spec, settings.workers, settings.timeout, fork=fork)
    from webnn_harness.run.cluster import ClusterPool

    return ClusterPool(
        settings.scheduler, spec, settings.timeout, allow_simulated=settings.allow_simulated
    )


def _outcome(done: Done) -> Outcome:
    outcome: Outcome = done.value
    if done.log and outcome.status is not Status.PASS:
        return replace(outcome, log=done.log + (outcome.log or ""))
    return outcome


def _target(settings: Settings, device: str, info: DeviceInfo) -> Target:
    if info.simulated and not settings.allow_simulated:
        raise DeviceUnavailable(
            f"it is only simulated ({info.provider}); pass --allow-simulated to run on it anyway"
        )
    try:
        platform = settings.platform or platform_name(info.platform)
    except ValueError as error:
        raise UsageError(f"the adapter {settings.adapter}: {error}") from None
    variant = dict(settings.option if info.variant is None else info.variant)
    if settings.emulate:
        variant["emulate"] = ",".join(settings.emulate)
    key = adapter_key(settings.adapter, variant)
    flags = _rerun_flags(settings, device, simulated=info.simulated)
    return Target(key, device, platform, info.runtime, info.provider, info.simulated, flags)


def _rerun_flags(settings: Settings, device: str, *, simulated: bool) -> tuple[str, ...]:
    defaults = load_settings(settings.root)
    flags = {
        "--adapter": settings.adapter != defaults.adapter and settings.adapter,
        "--device": (defaults.device or ("cpu",)) != (device,) and device,
        "--emulate": ",".join(settings.emulate),
        "--platform": settings.platform,
        "--baselines": settings.baselines,
        "--timeout": settings.timeout != defaults.timeout and f"{settings.timeout:g}",
        "--repeat": settings.repeat > 1 and settings.repeat,
    }
    words = [word for flag, value in flags.items() if value for word in (flag, str(value))]
    words += [word for item in settings.option.items() for word in ("--option", "=".join(item))]
    words += ["--allow-simulated"] * simulated + ["--no-baselines"] * settings.no_baselines
    return tuple(words)


class Progress(Protocol):
    def start(self, targets: Sequence[Target], total: int) -> None: ...
    def advance(self, result: Result) -> None: ...


class Gate:
    """`report()` is valid at any moment, and says so if `run()` has not finished."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._started = time.time()
        self._devices: list[DeviceGate] = []
        self._results: list[Result] = []
        self._skipped: list[Mention] = []
        self._stale: list[Mention] = []
        self._notes: list[str] = []
        self._digest = ""
        self._stopped: str | None = "the run did not finish"

    def run(self, progress: Progress | None = None, *, fork: bool = False) -> None:
        try:
            with ExitStack() as stack:
                requests = requests_of(self._settings)
                for device in devices_of(self._settings, requests):
                    gate = DeviceGate(self._settings, device, fork=fork)
                    self._devices.append(stack.enter_context(closing(gate)))
                self._expect(guess_count(self._settings, requests))
                self._run(select(self._settings, requests), progress)
        except (UsageError, DeviceUnavailable, KeyboardInterrupt, OSError) as error:
            self._stopped = str(error) or "interrupted"
            raise
        self._stopped = None

    def report(self) -> Report:
        return Report(
            sorted(self._results, key=report_order),
            [target for gate in self._devices for target in gate.targets.values()],
            self._stopped,
            self._settings.shard,
            self._digest,
            sorted(self._skipped, key=report_order),
            sorted(self._stale, key=report_order),
            self._notes,
            self._started,
            time.time() - self._started,
        )

    def _expect(self, cases: int) -> None:
        """Let the first device's workers open while this process reads files."""
        with self._devices[0].blame():
            self._devices[0].pool.expect(cases)

    def _run(self, selection: Selection, progress: Progress | None) -> None:
        self._digest, self._notes = selection.digest, list(selection.notes)
        if not selection.entries:
            raise UsageError("\n".join([*selection.notes, "no case is selected"]))
        self._expect(len(selection.entries))
        plans = [gate.plan(selection.entries) for gate in self._devices]
        for gate, plan in zip(self._devices, plans, strict=True):
            target = gate.target
            self._skipped += [Mention(e.key, e.name, target, why) for e, why in plan.skipped]
            self._notes += plan.notes
        if not (total := sum(len(plan.entries) for plan in plans)):
            raise UsageError("\n".join([*self._notes, "no case is selected"]))
        if progress:
            progress.start([gate.target for gate in self._devices], total)
        for gate, plan in zip(self._devices, plans, strict=True):
            for result in gate.results(plan.entries):
                self._results.append(result)
                if progress:
                    progress.advance(result)
            self._stale += gate.stale(selection)
            self._notes += gate.close()
