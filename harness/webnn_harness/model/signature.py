"""The stable form of an outcome, which baselines store and the gate compares."""

import math
import re
from typing import NamedTuple

from webnn_harness.model.result import Failure, Outcome, Status

_WORDS = {
    Status.PASS: "pass",
    Status.UNSUPPORTED: "unsupported",
    Status.INVALID: "invalid case",
    Status.ERROR: "error",
    Status.CRASH: "crash",
    Status.TIMEOUT: "timeout",
}
_STATUS_OF_WORD = {word: status for status, word in _WORDS.items()}
_WRONG_VALUES = re.compile(
    r"wrong values: at most ([0-9]{1,20}) elements?"
    r"(?:, ([0-9]{1,20}) non-finite)?"
    r"(?:, ([0-9]{1,21}) ULP)?"
    r"(?:, ([0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?) absolute)?"
)


class Ceiling(NamedTuple):
    """Bounds on wrong values. The counts keep one huge error from hiding new ones."""

    missed: int
    non_finite: int = 0
    ulp: int = 0
    absolute: float = 0.0

    def rounded_up(self) -> "Ceiling":
        """To powers of two, so that a small drift changes no baseline."""
        missed, non_finite, ulp = (n and 1 << (n - 1).bit_length() for n in map(int, self[:3]))
        fraction, exponent = math.frexp(self.absolute)
        absolute = self.absolute if fraction in (0, 0.5) else math.ldexp(1, exponent)
        return Ceiling(missed, non_finite, ulp, absolute)


class Signature(NamedTuple):
    status: Status
    kind: str | None = None
    """`None` stands for any kind, in an entry that gives none."""
    ceiling: Ceiling | None = None

    def covers(self, other: "Signature") -> bool:
        """Whether `other` is this outcome, or a milder one of the same kind."""
        if self.status is not other.status or self.kind not in (None, other.kind):
            return False
        bounds = zip(self.ceiling or (), other.ceiling or (), strict=False)
        return all(bound >= actual for bound, actual in bounds)

    def __str__(self) -> str:
        if self.ceiling:
            missed, non_finite, ulp, absolute = self.ceiling
            parts = [f"{self.kind}: at most {missed} element{'s' * (missed != 1)}"]
            bounds = {"non-finite": non_finite, "ULP": ulp, "absolute": absolute}
            return ", ".join(parts + [f"{bound} {unit}" for unit, bound in bounds.items() if bound])
        if self.status is Status.FAIL:
            return self.kind or "any failure"
        return _WORDS[self.status] + (f": {self.kind}" if self.kind else "")


PASSES = Signature(Status.PASS)


def signature_of(outcome: Outcome) -> Signature:
    found = outcome.comparison
    if outcome.status is Status.PASS:
        return PASSES
    if found is None or outcome.kind != Failure.VALUES:
        return Signature(outcome.status, outcome.kind)
    # An error within the budget is no part of the failure, and would only make it churn.
    error = found.max_error if found.missed > found.non_finite else 0
    in_ulp = found.tolerance.metric == "ULP"
    exact = Ceiling(found.missed, found.non_finite, *((int(error), 0.0) if in_ulp else (0, error)))
    return Signature(outcome.status, outcome.kind, exact.rounded_up())


def parse_signature(text: str) -> Signature | None:
    """The inverse of `str`. `None` for other text; ValueError for a message that is garbled."""
    if found := _WRONG_VALUES.fullmatch(text):
        missed, non_finite, ulp, absolute = found.groups("0")
        ceiling = Ceiling(int(missed), int(non_finite), int(ulp), float(absolute))
        return Signature(Status.FAIL, Failure.VALUES.value, ceiling)
    if text in tuple(Failure) and text != Failure.VALUES:
        return Signature(Status.FAIL, text)
    if text == str(Signature(Status.FAIL)):
        return Signature(Status.FAIL)
    if found := re.fullmatch(r"error: (\w+)", text):
        return Signature(Status.ERROR, found[1])
    if text in _STATUS_OF_WORD:
        return Signature(_STATUS_OF_WORD[text])
    if not text.startswith(("#", "//")):
        _refuse_near_miss(text)
    return None


def _refuse_near_miss(text: str) -> None:
    """Taken for a comment, a mistyped message would leave an entry that accepts any failure."""
    from difflib import SequenceMatcher

    likeness, meant = max(
        (SequenceMatcher(None, known, text[: len(known)].lower()).ratio(), known)
        for known in (*map(str, Failure), _WORDS[Status.CRASH])
    )
    if Failure.VALUES in text.lower() or (likeness >= 0.8 and meant == Failure.VALUES):
        raise ValueError("a ceiling reads like 'wrong values: at most 4 elements, 256 ULP'")
    if likeness >= 0.8:
        raise ValueError(f"write the message as '{meant}', or start a comment with #")


def widest(signatures: list[Signature]) -> tuple[Signature, ...]:
    """One signature for each kind, which covers all those given, in a stable order."""
    by_kind: dict[tuple[Status, str], Signature] = {}
    for signature in signatures:
        key = signature.status, signature.kind or ""
        earlier = by_kind.get(key, signature).ceiling
        if earlier and signature.ceiling:
            ceiling = Ceiling._make(map(max, earlier, signature.ceiling))
            signature = Signature(signature.status, signature.kind, ceiling)
        by_kind[key] = signature
    return tuple(by_kind[key] for key in sorted(by_kind))
