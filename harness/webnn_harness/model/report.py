"""A run's results with their verdicts: all that any report, or a rebaseline, needs."""

from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from webnn_harness.model.identity import FileKey, case_id
from webnn_harness.model.result import Outcome, Status
from webnn_harness.model.signature import PASSES, Signature, signature_of, widest


class Target(Struct, frozen=True):
    """A back end on one device of one platform."""

    adapter: str
    """With the options that change results, such as `onnxruntime+optimize=all`."""
    device: str
    platform: str
    runtime: str = ""
    provider: str = ""
    simulated: bool = False
    flags: tuple[str, ...] = ()
    """The flags that choose it again."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.adapter, self.device, self.platform


class Change(StrEnum):
    """Why a result is unexpected."""

    NEW_FAILURE = "new failure"
    UNEXPECTED_PASS = "unexpected pass"
    WORSE = "worse than its baseline"
    OTHER_KIND = "another kind of failure"
    FLAKY = "flaky"


class Result(Struct, frozen=True):
    key: FileKey
    name: str
    target: Target
    outcome: Outcome
    """Of repeated runs, one that is unexpected if any is, or else one that did not pass."""
    expected: tuple[Signature, ...] = (PASSES,)
    """What the baseline allows: several for a case that is known to be flaky."""
    change: Change | None = None
    """`None` when the result is as expected."""
    repeats: tuple[Signature, ...] = ()
    """What repeated runs gave."""
    path: str | None = None
    """The case file as it was given, or `None` in the built-in suite."""
    operators: tuple[str, ...] = ()
    data_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    note: str | None = None
    """What should be known of the case, such as that its file's tolerance could not be used."""

    @property
    def id(self) -> str:
        return case_id(self.key, self.name, self.target.device)

    @property
    def status(self) -> Status:
        return self.outcome.status

    @property
    def unexpected(self) -> bool:
        return self.change is not None

    @property
    def expected_status(self) -> Status:
        statuses = [signature.status for signature in self.expected]
        return self.status if self.status in statuses else statuses[0]

    @property
    def observed(self) -> tuple[Signature, ...]:
        """Each kind of outcome that the case had: more than one if it is flaky."""
        return widest([signature_of(self.outcome), *self.repeats])


class Mention(Struct, frozen=True):
    """A case without a result: one that was skipped, or one that only a baseline still names."""

    key: FileKey
    name: str
    target: Target
    reason: str = ""

    @property
    def id(self) -> str:
        return case_id(self.key, self.name, self.target.device)


class Report(Struct, frozen=True):
    results: Sequence[Result] = ()
    """In the order of `report_order`."""
    targets: Sequence[Target] = ()
    stopped: str | None = None
    """Why the run did not finish, or `None` if it did."""
    shard: tuple[int, int] | None = None
    selection: str = ""
    """A digest of the cases that were selected before sharding: equal in the shards of one run."""
    skipped: Sequence[Mention] = ()
    stale: Sequence[Mention] = ()
    """Baseline entries whose case is gone. Only an unfiltered run looks for them."""
    notes: Sequence[str] = ()
    started: float = 0.0
    """Seconds since 1970."""
    seconds: float = 0.0

    @property
    def unexpected(self) -> list[Result]:
        return [result for result in self.results if result.change]

    @property
    def green(self) -> bool:
        return self.stopped is None and bool(self.results) and not self.unexpected


def report_order(item: Result | Mention) -> tuple[FileKey, str, tuple[str, str, str]]:
    """An order that depends on neither the workers nor the shards."""
    return item.key, item.name, item.target.key
