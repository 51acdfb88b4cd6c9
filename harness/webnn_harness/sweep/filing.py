"""Findings as case files. A file that anyone else wrote or edited is never replaced."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from webnn_harness.cases.files import file_key
from webnn_harness.cases.writer import case_to_json, format_cases
from webnn_harness.model.case import ComputeCase
from webnn_harness.model.report import Result, Target
from webnn_harness.model.result import Outcome, Status
from webnn_harness.reports.wording import rerun_command
from webnn_harness.sweep.outcome import Filed
from webnn_harness.sweep.search import Finding, Search, Subject
from webnn_harness.textfiles import write_text

Found = tuple[Target, Subject, Finding]

_SEAL = re.compile(r'^"seal":"(\w*)",$', re.MULTILINE)


def file_findings(found: Sequence[Found], search: Search, folder: Path) -> list[Filed]:
    """Write a file for each operator and device. The result is in the order of `found`."""
    by_stem: dict[str, list[int]] = defaultdict(list)
    for index, (target, subject, _) in enumerate(found):
        by_stem[f"{search.kind}-{subject.operator}-{target.device}"].append(index)
    filed: dict[int, Filed] = {}
    for stem, indices in by_stem.items():
        entries = _write([found[index] for index in indices], search, folder, stem)
        filed.update(zip(indices, entries, strict=True))
    return [filed[index] for index in range(len(found))]


def _write(found: Sequence[Found], search: Search, folder: Path, stem: str) -> list[Filed]:
    cases: dict[str, ComputeCase] = {}
    notes: dict[str, list[object]] = defaultdict(list)
    names = []
    for target, _, finding in found:
        name = _free_name(finding.case, cases)
        cases[name] = replace(finding.case, name=name)
        notes[name].append({"cause": finding.cause, "flags": target.flags})
        names.append(name)
    first = found[0][0]
    origin = {"sweep": search.kind, "adapter": first.adapter, **search.parameters}
    text = format_cases(cases.values(), {"origin": origin, "seal": "", "findings": notes})
    path = _free_path(folder, stem, text)
    write_text(path, _sealed(text))
    return [
        Filed(
            subject.label,
            replace(finding, case=cases[name]),
            path,
            rerun_command(
                Result(file_key(path), name, target, Outcome(Status.FAIL), path=str(path))
            ),
        )
        for name, (target, subject, finding) in zip(names, found, strict=True)
    ]


def _free_name(case: ComputeCase, cases: dict[str, ComputeCase]) -> str:
    """Its own name, or that of an equal case, as found with another count of threads."""
    names = (case.name if number == 1 else f"{case.name} ({number})" for number in count(1))
    return next(
        name
        for name in names
        if name not in cases or case_to_json(cases[name]) == case_to_json(replace(case, name=name))
    )


def _sealed(text: str) -> str:
    """The text with its own digest in it, which shows whether it has been edited since."""
    digest = sha256(json.dumps(_SEAL.sub("", text)).encode()).hexdigest()[:16]
    return _SEAL.sub(f'"seal":"{digest}",', text)


def _free_path(folder: Path, stem: str, text: str) -> Path:
    """A new file, or an unedited one from the same sweep, whose first line is then the same."""

    def is_free(path: Path) -> bool:
        if path.is_symlink() or not path.is_file():
            return not path.is_symlink() and not path.exists()
        old = path.read_bytes().decode(errors="replace")
        same_origin = old.partition("\n")[0] == text.partition("\n")[0]
        return same_origin and bool(_SEAL.search(old)) and _sealed(old) == old

    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.json" for number in count(1))
    return next(filter(is_free, paths))
