"""The words and tables that all reports share. Nothing here is escaped for any format."""

import math
import re
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable

from webnn_harness.model.report import Report, Result, Target
from webnn_harness.model.result import Status
from webnn_harness.model.signature import PASSES, Signature
from webnn_harness.operators.registry import OPERATORS
from webnn_harness.printable import UNPRINTABLE, printable


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}..."


def printable_lines(text: str) -> str:
    """Like `printable`, for a format that can hold tabs and line breaks."""
    return UNPRINTABLE.sub(lambda m: m[0] if m[0] in "\t\n" else printable(m[0]), text)


def describe_target(target: Target) -> str:
    simulated = " (SIMULATED)" if target.simulated else ""
    return (
        f"{target.device}{simulated}: {target.adapter} on {target.platform};"
        f" {target.runtime}, {target.provider}"
    )


def describe_signatures(signatures: Iterable[Signature]) -> str:
    return "; or ".join(map(str, signatures))


def headline(result: Result) -> str:
    """The status with what qualifies it, such as `FAIL (new failure, emulated)`."""
    is_known = not result.change and result.status is not Status.PASS
    marks = [result.change, "as expected" * is_known, "emulated" * result.outcome.emulated]
    marks.append("simulated" * result.target.simulated)
    return f"{result.status} ({', '.join(filter(None, marks))})".removesuffix(" ()")


def budget_share(result: Result) -> float | None:
    """The greatest error as a part of the budget. `None` where no values were compared."""
    if (found := result.outcome.comparison) is None:
        return None
    if found.non_finite or (found.max_error and not found.tolerance.value):
        return math.inf
    return found.max_error and found.max_error / found.tolerance.value


def describe_error(result: Result) -> str:
    """Such as `error 2, budget 18 ULP`, or nothing where no values were compared."""
    if (found := result.outcome.comparison) is None:
        return ""
    if found.non_finite:
        return f"{found.non_finite} non-finite"
    if found.tolerance.metric == "ULP":
        return f"error {found.max_ulp}, budget {found.tolerance}"
    return f"error {found.max_abs:.3g}, budget ATOL {found.tolerance.value:.3g}"


def rerun_command(result: Result) -> str:
    case = result.id if result.path is None else f"{result.path}::{result.name}"
    words = ["webnn-harness", "run", f"./{case}" if case[0] == "-" else case, *result.target.flags]
    return " ".join(map(_windows_word if sys.platform == "win32" else _shell_word, words))


def _windows_word(word: str) -> str:
    """For both cmd and PowerShell where one spelling serves them, and else for PowerShell."""
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    if not re.search(r'["$`%\u201c-\u201e]|\\$', word):
        return f'"{word}"'
    return "'{}'".format(re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word))


def _shell_word(word: str) -> str:
    if not UNPRINTABLE.search(word):
        return shlex.quote(word)
    plain = word.replace("\\", "\\\\").replace("'", "\\'")
    return f"$'{UNPRINTABLE.sub(lambda match: _byte_escapes(match[0]), plain)}'"


def _byte_escapes(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogatepass"))


def details(result: Result) -> list[str]:
    """What a person needs to know of a result, a line each."""
    lines = [result.outcome.message] if result.outcome.message else []
    if len(result.observed) > 1:
        lines.append(f"repeated runs gave: {describe_signatures(result.observed)}")
    if result.expected != (PASSES,):
        lines.append(f"baseline: {describe_signatures(result.expected)}")
    if result.note:
        lines.append(f"note: {result.note}")
    return [*lines, f"rerun: {rerun_command(result)}"]


def family_of(result: Result) -> str:
    if len(result.operators) > 1:
        return "graphs"
    operator = OPERATORS.get(result.operators[0]) if result.operators else None
    return operator.family if operator else "other"


def target_labels(report: Report) -> dict[tuple[str, str, str], str]:
    """A short name for each target: its device, and whatever else tells it from the others."""
    adapters = {target.adapter for target in report.targets}
    devices = Counter(key[:2] for key in {target.key for target in report.targets})
    return {
        target.key: " ".join(
            [target.adapter] * (len(adapters) > 1)
            + [target.device]
            + [target.platform] * (devices[target.key[:2]] > 1)
            + ["(simulated)"] * target.simulated
        )
        for target in report.targets
    }


def family_table(report: Report) -> list[list[str]]:
    """A heading, then how many cases of each operator family pass on each target."""
    counts: dict[str, Counter[tuple[tuple[str, str, str], bool]]] = defaultdict(Counter)
    for result in report.results:
        counts[family_of(result)][result.target.key, result.status is Status.PASS] += 1
    labels = target_labels(report)
    rows = [["passed", *labels.values()]]
    for family, count in sorted(counts.items()):
        cells = (f"{count[key, True]}/{count[key, True] + count[key, False]}" for key in labels)
        rows.append([family, *cells])
    return rows


def remarks(report: Report) -> list[str]:
    """What does not change the verdict, and should be known."""
    lines = list(report.notes)
    for reason, count in Counter(mention.reason for mention in report.skipped).items():
        lines.append(f"{counted(count, 'case')} skipped: {reason}")
    lines += [f"stale baseline entry, whose case is gone: {m.id}" for m in report.stale[:20]]
    if len(report.stale) > 20:
        lines.append(f"and {len(report.stale) - 20} more stale entries; a rebaseline prunes them")
    known = [result for result in report.results if result.expected != (PASSES,)]
    if count := sum(len(result.expected) > 1 for result in known):
        lines.append(f"{counted(count, 'case')} known to be flaky")
    if count := sum(Signature(Status.FAIL) in result.expected for result in known):
        entries = counted(count, "baseline entry", "baseline entries")
        lines.append(f"{entries} with no kind or ceiling; a rebaseline adds them")
    if count := sum(result.outcome.emulated for result in report.results):
        lines.append(f"{counted(count, 'case')} ran emulated")
    return lines


def tally(report: Report) -> str:
    counts = Counter(result.status for result in report.results)
    parts = [f"{counts[status]} {status}" for status in Status if counts[status]]
    parts += [f"{len(report.skipped)} skipped"] * bool(report.skipped)
    return f"{counted(len(report.results), 'result')}: {', '.join(parts)}".removesuffix(": ")


def conclusion(report: Report) -> str:
    unexpected = len(report.unexpected)
    verdict = f"{unexpected} unexpected" if unexpected else "all as expected"
    if report.stopped is not None:
        verdict = f"UNFINISHED, with {unexpected} unexpected so far: {report.stopped}"
    elif not report.results:
        verdict = "nothing ran"
    shard = " (shard {}/{})".format(*report.shard) if report.shard else ""
    simulated = " (on a simulated device)" if any(t.simulated for t in report.targets) else ""
    return f"{verdict}{shard}{simulated}"
