"""The JSON report: strict JSON, in a stable order, one result to a line."""

import json
from typing import Any

from msgspec.structs import asdict

from webnn_harness.cases.values import json_number
from webnn_harness.model.report import Mention, Report, Result, Target
from webnn_harness.model.result import Comparison
from webnn_harness.model.signature import PASSES

VERSION = 1

_encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def render(report: Report) -> str:
    results = ",\n".join(_encode(_result(result)) for result in report.results)
    return (
        f'{{"version": {VERSION},\n"run": {_encode(_run(report))},\n"results": [\n{results}\n]}}\n'
    )


def _run(report: Report) -> dict[str, Any]:
    def joined(field: str) -> str:
        return ", ".join(dict.fromkeys(getattr(target, field) for target in report.targets))

    return {
        **{field: joined(field) for field in ("adapter", "runtime", "provider", "platform")},
        "simulated": any(target.simulated for target in report.targets),
        "targets": [asdict(target) for target in report.targets],
        "shard": report.shard and "{}/{}".format(*report.shard),
        "selection": report.selection,
        "finished": report.stopped is None,
        "stopped": report.stopped,
        "skipped": [_case(mention) | {"reason": mention.reason} for mention in report.skipped],
        "stale": [_case(mention) for mention in report.stale],
        "notes": list(report.notes),
        "started": round(report.started, 3),
        "seconds": round(report.seconds, 3),
    }


def _case(item: Result | Mention) -> dict[str, Any]:
    target: Target = item.target
    return {
        "id": item.id,
        "suite": item.key.suite,
        "file": item.key.file,
        "name": item.name,
        "device": target.device,
        "adapter": target.adapter,
        "platform": target.platform,
    }


def _result(result: Result) -> dict[str, Any]:
    outcome = result.outcome
    found = outcome.comparison
    written = _case(result) | {
        "status": outcome.status,
        "expected": result.expected_status,
        "unexpected": result.unexpected,
        "message": outcome.message,
        "emulated": outcome.emulated,
        "tolerance": found and found.tolerance.to_json(),
        "max_ulp": found and found.max_ulp,
        "max_abs": found and found.max_abs,
        "compared": found.compared if found else 0,
        "path": result.path,
        "operators": result.operators,
        "data_types": result.data_types,
        "tags": result.tags,
    }
    if result.note:
        written["note"] = result.note
    if outcome.kind:
        written["kind"] = outcome.kind
    if found and found.missed:
        written |= _misses(found)
    if result.change:
        written["change"] = result.change
    if result.expected != (PASSES,):
        written["baseline"] = list(map(str, result.expected))
    if result.repeats:
        written["repeats"] = list(map(str, result.repeats))
    if outcome.log:
        written["log"] = outcome.log
    return written


def _misses(found: Comparison) -> dict[str, Any]:
    worst = found.worst and {
        "output": found.worst.output,
        "index": found.worst.position,
        "actual": json_number(found.worst.actual),
        "expected": json_number(found.worst.expected),
        "ulp": found.worst.ulp,
        "abs": found.worst.absolute,
    }
    return {"missed": found.missed, "non_finite": found.non_finite, "worst": worst}
