"""Reading a JSON report: the inverse of `json_report.render`.

A report comes from another machine and ends up in file names and baselines, so all is checked.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from webnn_harness.baselines.verdict import is_covered, verdict
from webnn_harness.cases.jsontext import decode_exactly, lines_before
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import CaseError, UsageError, format_place
from webnn_harness.model.identity import FileKey
from webnn_harness.model.report import Change, Mention, Report, Result, Target
from webnn_harness.model.result import Comparison, Element, Outcome, Status
from webnn_harness.model.signature import Signature, parse_signature, signature_of
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.operators.parameters import brief, to_number
from webnn_harness.project import BUILT_IN_SUITE
from webnn_harness.reports.json_fields import Fields
from webnn_harness.reports.json_report import VERSION
from webnn_harness.settings import parse_shard, platform_name
from webnn_harness.textfiles import refuse_merge_conflict

_STATUSES = {status.value: status for status in Status}
_CHANGES = {change.value: change for change in Change}
_DEVICES = {device: device for device in DEVICES}
_METRICS: dict[str, Literal["ULP", "ATOL"]] = {"ULP": "ULP", "ATOL": "ATOL"}


def parse_report(text: str, path: Path) -> Report:
    body = text.lstrip()
    blank_lines = text.count("\n", 0, len(text) - len(body))
    try:
        return _report(decode_exactly(body))
    except json.JSONDecodeError as error:
        refuse_merge_conflict(path, text)
        is_on_last_line = "\n" not in body[error.pos :].rstrip()
        is_cut = is_on_last_line and body[:1] == "{" and body.count("{") > body.count("}")
        cause = "the file ends too soon" if is_cut else error.msg if body else "the file is empty"
        raise UsageError(f"{path}:{blank_lines + error.lineno}:{error.colno}: {cause}") from None
    except CaseError as error:
        line = 1 + blank_lines + lines_before(body, error.place)
        where = format_place(error.place) or "the report"
        raise UsageError(f"{path}:{line}: {where}: {error.cause}") from None
    except RecursionError:
        raise UsageError(f"{path}: is nested too deeply") from None
    except ValueError:
        raise UsageError(f"{path}: holds a number that is too long") from None


def with_verdict(result: Result) -> Result:
    """Make a result unexpected if its baseline does not allow all that it shows."""
    change = result.change or verdict([result.outcome], result.expected)[1]
    if not change and not all(is_covered(repeat, result.expected) for repeat in result.repeats):
        change = Change.FLAKY
    return result if change is result.change else replace(result, change=change)


def _report(value: Any) -> Report:
    top = Fields(value)
    if "version" not in top or "results" not in top:
        raise CaseError("this is not a JSON report, which `run --json FILE` writes")
    if (version := top.whole("version")) != VERSION:
        top.refuse("version", f"is {version}, and this webnn-harness reads version {VERSION}")
    run = top.child("run")
    targets = list(map(_target, run.children("targets")))
    for field in ("adapter", "platform"):
        named = ", ".join(dict.fromkeys(getattr(target, field) for target in targets))
        if run.get(field, str, named) != named:
            run.refuse(field, f"differs from that of run.targets, which is {brief(named)}")
    stopped = run.get("stopped", str, None)
    if not run.get("finished", bool) and stopped is None:
        stopped = "the run did not finish"
    cases = _Cases(targets)
    return Report(
        [_result(fields, *cases.read(fields)) for fields in top.children("results")],
        targets,
        stopped,
        run.parsed("shard", parse_shard, None),
        run.get("selection", str, ""),
        [Mention(*cases.read(m), m.get("reason", str, "")) for m in run.children("skipped", ())],
        [Mention(*cases.read(mention)) for mention in run.children("stale", ())],
        list(run.texts("notes")),
        run.real("started", 0.0),
        run.real("seconds", 0.0),
    )


def _target(fields: Fields) -> Target:
    platform = fields.get("platform", str)
    if fields.parsed("platform", platform_name) != platform:
        fields.refuse("platform", f"{brief(platform)} must be in lower case, without spaces")
    return Target(
        _file_name_part(fields, "adapter"),
        fields.choice("device", _DEVICES),
        platform,
        fields.get("runtime", str, ""),
        fields.get("provider", str, ""),
        fields.get("simulated", bool, False),
        fields.texts("flags"),
    )


def _file_name_part(fields: Fields, key: str) -> str:
    text: str = fields.get(key, str)
    try:
        text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        fields.refuse(key, f"{brief(text)} is not valid Unicode")
    return text


class _Cases:
    """Reads what results and mentions have in common."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self._targets = targets
        self._found: dict[tuple[str | None, str, str | None], Target] = {}

    def read(self, fields: Fields) -> tuple[FileKey, str, Target]:
        key = FileKey(_file_name_part(fields, "suite"), _file_name_part(fields, "file"))
        name = fields.get("name", str)
        if not name.strip():
            fields.refuse("name", "is blank")
        get = fields.get
        wanted = get("adapter", str, None), get("device", str), get("platform", str, None)
        if wanted not in self._found:
            self._found[wanted] = self._match(fields, wanted)
        return key, name, self._found[wanted]

    def _match(self, fields: Fields, wanted: Sequence[str | None]) -> Target:
        matching = [
            target
            for target in self._targets
            if all(part in (None, own) for part, own in zip(wanted, target.key, strict=True))
        ]
        if len({target.key for target in matching}) != 1:
            how_many = "several" if matching else "none"
            described = brief(" ".join(filter(None, wanted)))
            fields.refuse("device", f"{described} matches {how_many} of run.targets")
        return matching[0]


def _result(fields: Fields, key: FileKey, name: str, target: Target) -> Result:
    outcome = _outcome(fields)
    # No path stands for the built-in suite, which a report that omits the key may not mean.
    is_unknown = "path" not in fields and key.suite != BUILT_IN_SUITE.name
    result = with_verdict(
        Result(
            key,
            name,
            target,
            outcome,
            _signatures(fields, "baseline") or (Signature(fields.choice("expected", _STATUSES)),),
            fields.choice("change", _CHANGES, None),
            _signatures(fields, "repeats"),
            f"{key}.json" if is_unknown else fields.get("path", str, None),
            fields.texts("operators"),
            fields.texts("data_types"),
            fields.texts("tags"),
            fields.get("note", str, None),
        )
    )
    if fields.get("unexpected", bool) and not result.change:
        passed = outcome.status is Status.PASS
        return replace(result, change=Change.UNEXPECTED_PASS if passed else Change.WORSE)
    return result


def _outcome(fields: Fields) -> Outcome:
    outcome = Outcome(
        fields.choice("status", _STATUSES),
        fields.get("kind", str, None),
        fields.get("message", str, None),
        _comparison(fields),
        fields.get("emulated", bool, False),
        fields.get("log", str, None),
    )
    if outcome.status is Status.PASS:
        if outcome.comparison and outcome.comparison.missed:
            fields.refuse("missed", "must be 0 in a result that passes")
    elif _signature(str(signature := signature_of(outcome))) != signature:
        fields.refuse("kind", f"no baseline can hold {outcome.status} as {brief(str(signature))}")
    return outcome


def _comparison(fields: Fields) -> Comparison | None:
    if (tolerance := fields.optional_child("tolerance")) is None:
        return None
    worst = fields.optional_child("worst")
    return Comparison(
        Tolerance(tolerance.choice("metricType", _METRICS), tolerance.real("value")),
        fields.whole("compared", 0),
        fields.whole("missed", 0),
        fields.whole("non_finite", 0),
        fields.whole("max_ulp", 0),
        fields.real("max_abs", 0.0),
        _element(worst) if worst else None,
    )


def _element(fields: Fields) -> Element:
    position = fields.get("index", list)
    if not all(type(index) is int for index in position):
        fields.refuse("index", "must hold whole numbers only")
    return Element(
        fields.get("output", str),
        tuple(position),
        fields.parsed("actual", to_number),
        fields.parsed("expected", to_number),
        fields.whole("ulp", None),
        fields.real("abs", None),
    )


def _signatures(fields: Fields, key: str) -> tuple[Signature, ...]:
    if key not in fields:
        return ()
    return tuple(
        _signature(text) or fields.refuse(key, f"{brief(text)} is not an outcome")
        for text in fields.texts(key)
    )


def _signature(text: str) -> Signature | None:
    try:
        return parse_signature(text)
    except ValueError:
        return None
