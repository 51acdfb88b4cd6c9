"""A sweep's result as strict JSON. Only `seconds` and `resumed` vary between equal sweeps."""

import json
from typing import Any

from msgspec.structs import asdict

from webnn_harness.cases.values import json_number
from webnn_harness.sweep.outcome import Filed, Part, SweepReport
from webnn_harness.sweep.search import Subject
from webnn_harness.sweep.tally import Sample, Tally
from webnn_harness.sweep.values.measure import KINDS
from webnn_harness.sweep.values.subject import ValueSubject, misses, ranges


def render(report: SweepReport) -> str:
    written = {
        "version": 1,
        "sweep": report.search.kind,
        "parameters": report.search.parameters,
        "finished": report.stopped is None and not report.timed_out,
        "stopped": "the time limit" if report.timed_out else report.stopped,
        "green": report.green,
        "seconds": round(report.seconds, 3),
        "parts": [_part(report, part) for part in report.parts],
    }
    return json.dumps(written, indent=1, allow_nan=False) + "\n"


def _part(report: SweepReport, part: Part) -> dict[str, Any]:
    return {
        "targets": [asdict(target) for target in part.targets],
        "threads": part.threads,
        "planned": report.planned,
        "covered": part.covered,
        "resumed": part.resumed,
        "subjects": [_subject(s, part.tallies[s.label]) for s in report.search.subjects],
        "findings": [_finding(filed) for filed in part.findings],
    }


def _subject(subject: Subject, tally: Tally) -> dict[str, Any]:
    written = {
        "label": subject.label,
        "operator": subject.operator,
        "planned": subject.size,
        "compared": tally.compared,
        "counts": dict(sorted((+tally.counts).items())),
        "symptoms": dict(sorted(tally.symptoms.items())),
        "refusal": tally.refusal,
    }
    if not isinstance(subject, ValueSubject):
        return written
    return written | {
        "exhaustive": subject.whole.inputs.samples is None,
        "tolerance": subject.tolerance.to_json(),
        "worst_ulp": _sample(tally.worst.get("ULP")),
        "worst_abs": _sample(tally.worst.get("ATOL")),
        "misses": {kind: misses(tally, kind) for kind in KINDS},
        "ranges": [
            {
                "kind": kind,
                "from": json_number(band.low),
                "to": json_number(band.high),
                "misses": band.misses,
                "worst": _sample(band.worst),
            }
            for kind in KINDS
            for _, _, band in ranges(tally, kind)
        ],
    }


def _sample(sample: Sample | None) -> dict[str, Any] | None:
    return sample and {
        "error": sample.error,
        "inputs": list(map(json_number, sample.inputs)),
        "actual": json_number(sample.actual),
        "expected": json_number(sample.expected),
    }


def _finding(filed: Filed) -> dict[str, Any]:
    finding = filed.finding
    outcome = finding.outcome
    return {
        "label": filed.label,
        "cause": finding.cause,
        "failures": finding.failures,
        "file": str(filed.path),
        "name": finding.case.name,
        "status": outcome and outcome.status,
        "message": outcome and outcome.message,
        "rerun": filed.command,
    }
