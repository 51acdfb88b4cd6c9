"""What happened when one case ran."""

from enum import StrEnum

from msgspec import Struct

from webnn_harness.model.tolerance import Tolerance


class Status(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"
    UNSUPPORTED = "UNSUPPORTED"
    INVALID = "INVALID"
    ERROR = "ERROR"
    CRASH = "CRASH"
    TIMEOUT = "TIMEOUT"


class Failure(StrEnum):
    """The kinds of FAIL."""

    VALUES = "wrong values"
    SHAPE = "wrong shape"
    TYPE = "wrong type"
    OUTPUTS = "wrong outputs"
    MODIFIED_INPUT = "modified input"
    ACCEPTED = "accepted an invalid graph"
    REJECTED = "rejected a valid graph"


class Element(Struct, frozen=True):
    """One compared element. Its errors are `None` where a NaN or an infinity does not match."""

    output: str
    position: tuple[int, ...]
    actual: float
    expected: float
    ulp: int | None
    absolute: float | None


class Comparison(Struct, frozen=True):
    tolerance: Tolerance
    compared: int
    missed: int = 0
    non_finite: int = 0
    """How many of the misses involve a NaN or an infinity. The maxima leave those out."""
    max_ulp: int = 0
    max_abs: float = 0.0
    worst: Element | None = None
    """Set when an element missed."""

    @property
    def max_error(self) -> float:
        """The greatest error in the tolerance's own metric."""
        return self.max_ulp if self.tolerance.metric == "ULP" else self.max_abs


class Outcome(Struct, frozen=True):
    status: Status
    kind: str | None = None
    """A `Failure` for FAIL, and the exception's class for ERROR."""
    message: str | None = None
    comparison: Comparison | None = None
    emulated: bool = False
    log: str | None = None
    """What the back end printed during a case that did not pass."""
