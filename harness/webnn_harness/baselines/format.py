"""A baseline file, in the syntax of Chromium's `-expected.txt`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from webnn_harness.model.errors import UsageError, suggest
from webnn_harness.model.result import Status
from webnn_harness.model.signature import PASSES, Signature, parse_signature, widest
from webnn_harness.textfiles import refuse_merge_conflict

HEADER = "This is a testharness.js-based test."
FOOTER = "Harness: the test ran to completion."
ALL_PASS = "All subtests passed and are omitted for brevity."

TESTHARNESS_STATUS = {
    Status.PASS: "PASS",
    Status.FAIL: "FAIL",
    Status.UNSUPPORTED: "PRECONDITION_FAILED",
    Status.INVALID: "NOTRUN",
    Status.ERROR: "FAIL",
    Status.CRASH: "FAIL",
    Status.TIMEOUT: "TIMEOUT",
}
_STATUS_OF_WORD = {status.value: status for status in Status} | {
    "PRECONDITION_FAILED": Status.UNSUPPORTED,
    "NOTRUN": Status.INVALID,
}
_ALTERNATIVE = "; or "
_ENTRY = re.compile(r"\[\s*([A-Za-z_][A-Za-z_, ]*)\](.*)")
_COUNTS = re.compile(r"Found \d+ (FAIL|tests).*")
_REMARK = re.compile(r"\s(?=#|//)")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\0": "\\0"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}


class Expectation(Struct, frozen=True):
    signatures: tuple[Signature, ...]
    """Several for a flaky case."""
    comments: tuple[str, ...] = ()


class Baseline(NamedTuple):
    entries: Mapping[str, Expectation] = {}
    """By case name without its outer spaces, which editors do not keep."""
    comments: tuple[str, ...] = ()
    """Those that belong to the file and to no one entry."""

    def expected(self, name: str) -> tuple[Signature, ...]:
        entry = self.entries.get(name.strip())
        return entry.signatures if entry else (PASSES,)

    def verdicts(self) -> dict[str, tuple[Signature, ...]]:
        """All that the gate sees of it."""
        return {name: entry.signatures for name, entry in self.entries.items()}


def escape(text: str) -> str:
    return re.sub(r"[\\\n\r\0]", lambda match: _ESCAPES[match[0]], text)


def unescape(text: str) -> str:
    return re.sub(r"\\[\\nr0]", lambda match: _UNESCAPES[match[0]], text)


def as_comments(text: str) -> tuple[str, ...]:
    return tuple(f"# {line.strip()}" for line in text.splitlines() if line.strip())


def split_remark(text: str) -> tuple[str, tuple[str, ...]]:
    """A line without the comment at its end, and that comment if it has one."""
    if text.startswith(("#", "//")):
        return text, ()
    start, *remark = _REMARK.split(text, maxsplit=1)
    return start.rstrip(), tuple(remark)


def format_baseline(baseline: Baseline) -> str:
    lines = [HEADER, *baseline.comments, *[""] * bool(baseline.comments)]
    for name, entry in sorted(baseline.entries.items()):
        statuses = sorted({TESTHARNESS_STATUS[signature.status] for signature in entry.signatures})
        message = _ALTERNATIVE.join(str(s) for s in entry.signatures if s != PASSES)
        lines += [*entry.comments, f"[{' '.join(statuses)}] {escape(name)}", f"  {message}"]
    return "\n".join([*lines, *[ALL_PASS] * (not baseline.entries), FOOTER, ""])


class _Block(NamedTuple):
    """An entry's own lines."""

    line: int
    words: list[str]
    name: str
    above: list[str]
    below: list[str]


def parse_baseline(text: str, path: Path) -> Baseline:
    refuse_merge_conflict(path, text)
    lines = text.split("\n")
    present = set(map(str.strip, lines))
    if HEADER in present and FOOTER not in present:
        raise UsageError(f"{path}:{len(lines)}: the file ends too soon, without '{FOOTER}'")
    entries: dict[str, Expectation] = {}
    comments: list[str] = []
    seen: dict[str, int] = {}
    for block in _blocks(lines, comments):
        try:
            if not block.name:
                raise ValueError("the entry has no name")
            if seen.setdefault(block.name, block.line) != block.line:
                raise ValueError(f"'{block.name}' has an entry on line {seen[block.name]} too")
            expectation = _expectation(block)
        except ValueError as error:
            raise UsageError(f"{path}:{block.line}: {error}") from None
        if expectation.signatures != (PASSES,):
            entries[block.name] = expectation
        else:
            about = f"# {escape(block.name)} passes: "
            comments += [about + line.lstrip("# ") for line in expectation.comments]
    if not seen and present.isdisjoint((HEADER, ALL_PASS)):
        raise UsageError(f"{path}:1: is empty, or is no baseline: it should start '{HEADER}'")
    return Baseline(entries, tuple(comments))


def _blocks(lines: Sequence[str], file_comments: list[str]) -> Iterator[_Block]:
    """A comment belongs to the entry below it, or to the one above it if it is indented."""
    block = None
    pending: list[str] = []
    for number, line in enumerate(lines, 1):
        text = line.strip()
        found = _ENTRY.fullmatch(text)
        words = found[1].replace(",", " ").upper().split() if found else []
        if found and (found[1].isupper() or _STATUS_OF_WORD.keys() >= set(words)):
            if block:
                yield block
            block, pending = _Block(number, words, unescape(found[2]).strip(), pending, []), []
        elif not text or text in (HEADER, FOOTER, ALL_PASS) or _COUNTS.fullmatch(text):
            if block is None:
                file_comments += pending
                pending = []
        elif block and (_is_message(block, text) or (line[0].isspace() and not pending)):
            block.below.append(text)
        else:
            pending.append(text)
    file_comments += pending
    if block:
        yield block


def _is_message(block: _Block, text: str) -> bool:
    """Even if it has lost its indentation, so that its ceiling is never dropped."""
    try:
        return bool(_signatures_in(split_remark(text)[0]))
    except ValueError:
        return all(line.startswith(("#", "//")) for line in block.below)


def _signatures_in(message: str) -> list[Signature]:
    """None in a comment."""
    first, *others = " ".join(message.split()).split(_ALTERNATIVE)
    if (signature := parse_signature(first)) is None:
        return []
    signatures = [signature]
    for text in others:
        if (signature := parse_signature(text)) is None:
            raise ValueError(f"'{text}' is not a message")
        signatures.append(signature)
    return signatures


def _expectation(block: _Block) -> Expectation:
    comments = list(block.above)
    described: list[Signature] = []
    for text in block.below:
        message, remark = split_remark(text)
        try:
            parsed = _signatures_in(message)
        except ValueError:
            if not described:
                raise
            parsed = []
        if parsed and described:
            raise ValueError(f"the entry has a second message, '{message}'")
        described += parsed
        comments += remark if parsed else [text if text.startswith("#") else f"# {text}"]
    signatures = []
    for word in block.words:
        if word not in _STATUS_OF_WORD:
            raise ValueError(f"'{word}' is not a status{suggest(word, _STATUS_OF_WORD)}")
        matching = [s for s in described if word in (s.status, TESTHARNESS_STATUS[s.status])]
        signatures += matching or [Signature(_STATUS_OF_WORD[word])]
    for signature in described:
        if signature not in signatures:
            raise ValueError(
                f"'{signature}' needs the status {TESTHARNESS_STATUS[signature.status]}"
            )
    return Expectation(widest(signatures), tuple(comments))
