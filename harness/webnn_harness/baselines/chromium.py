"""Importing Chromium's `-expected.txt` files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webnn_harness.baselines.format import (
    FOOTER,
    HEADER,
    Baseline,
    Expectation,
    as_comments,
    unescape,
)
from webnn_harness.baselines.paths import Slot
from webnn_harness.baselines.rebaseline import record
from webnn_harness.baselines.store import BaselineStore
from webnn_harness.cases.files import file_key
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import UsageError, suggest
from webnn_harness.model.identity import FileKey
from webnn_harness.model.result import Status
from webnn_harness.model.signature import PASSES, Signature, widest
from webnn_harness.printable import printable
from webnn_harness.project import BUILT_IN_SUITE
from webnn_harness.textfiles import read_text, refuse_merge_conflict

_STATUSES = {
    "PASS": Status.PASS,
    "FAIL": Status.FAIL,
    "TIMEOUT": Status.TIMEOUT,
    "NOTRUN": Status.INVALID,
    "PRECONDITION_FAILED": Status.UNSUPPORTED,
}
_DEVICE = "|".join(DEVICES)
_FILE_NAME = re.compile(
    rf"(?P<file>.+?)(?:\.https)?(?:\.any|\.window)?(?P<worker>\.[a-z]*worker)?"
    rf"(?:_(?:device[=_])?(?P<device>{_DEVICE}))?-expected\.txt"
)
_ENTRY = re.compile(r"\[([A-Z_][A-Z_, ]*)\](.*)")
_OLD_ENTRY = re.compile(rf"({'|'.join(_STATUSES)}) (.*)")
# The old syntax has nothing but a space between the name and the message.
_OLD_MESSAGE = re.compile(
    r" (?=(?:assert_\w+|promise_\w+|\w+Error):|Uncaught |Failed to |Test timed out)"
)
_PREFIX = re.compile(r"\A\[(?:required|optional)\] ")
_SUFFIX = re.compile(rf"(?: / ({_DEVICE}))?(?: / a?sync)?\Z")
# testharness.js calls these FAIL, and the harness UNSUPPORTED.
_REFUSAL = re.compile(r"NotSupportedError|TypeError: .*Unsupported (?:data type|rank)")
_CREDIT = "# Chromium: "


class Destination(NamedTuple):
    adapter: str
    platform: str
    suite: str | None = None
    """`None` for the name of each file's folder."""
    devices: Sequence[str] = ("cpu",)
    """For a file whose name gives none."""
    reason: str = ""


class _Subtest(NamedTuple):
    name: str
    device: str | None
    signatures: tuple[Signature, ...]
    message: str


class _Source(NamedTuple):
    path: Path
    is_worker: bool
    baseline: Baseline


def import_expectations(store: BaselineStore, paths: Sequence[Path], to: Destination) -> list[str]:
    """Put the files' entries into the store, and give what the user should know."""
    notes: list[str] = []
    sources: dict[Slot, dict[bool, _Source]] = {}
    for path in _files(paths, notes):
        for slot, source in _read(path, to, notes):
            other = sources.setdefault(slot, {}).setdefault(source.is_worker, source)
            if other.baseline.verdicts() != source.baseline.verdicts():
                raise UsageError(
                    f"{other.path} and {path} disagree on {slot.key} on {slot.device}:"
                    " import each platform's folder on its own, with --platform"
                )
    if not sources:
        raise UsageError("\n".join([*notes, "there is no testharness.js baseline to import"]))
    for slot, by_scope in sorted(sources.items()):
        chosen = by_scope.get(False) or by_scope[True]
        if (worker := by_scope.get(True, chosen)).baseline.verdicts() != chosen.baseline.verdicts():
            notes.append(f"{worker.path} differs from the window's file, which is the one taken")
        old = store.resolve(slot, to.platform).baseline
        record(store, slot, to.platform, _updated(old, chosen.baseline, as_comments(to.reason)))
    return notes


def _files(paths: Iterable[Path], notes: list[str]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for found in sorted(path.rglob("*-expected.txt")):
            text = read_text(found)
            if HEADER in text or not text.strip():
                yield found
            else:
                notes.append(f"{found} is passed over: it is not of a testharness.js test")


def _read(path: Path, to: Destination, notes: list[str]) -> Iterator[tuple[Slot, _Source]]:
    lines = _lines(path)
    if not (named := _FILE_NAME.fullmatch(path.name)):
        raise UsageError(f"{path}: the name should be like gelu.https.any_cpu-expected.txt")
    key = FileKey(to.suite or file_key(path).suite, named["file"])
    errors = tuple(_comment(line) for line in lines if line.startswith("Harness Error."))
    if errors:
        notes.append(f"{path} records a harness error, so it may not list every failure")
    subtests = list(_subtests(lines, path))
    in_names = sorted({subtest.device for subtest in subtests if subtest.device})
    for device in [named["device"]] if named["device"] else in_names or to.devices:
        entries: dict[str, Expectation] = {}
        for name, of_device, signatures, message in subtests:
            if of_device in (None, device) and signatures != (PASSES,):
                twin = entries.get(name, Expectation((), (_comment(message),) if message else ()))
                entries[name] = replace(twin, signatures=widest([*twin.signatures, *signatures]))
        slot = Slot(to.adapter, key, device, key.suite == BUILT_IN_SUITE.name)
        yield slot, _Source(path, bool(named["worker"]), Baseline(entries, errors))


def _lines(path: Path) -> list[str]:
    text = read_text(path)
    refuse_merge_conflict(path, text)
    lines = text.split("\n")
    present = set(map(str.strip, lines))
    if HEADER not in present:
        raise UsageError(f"{path}:1: is empty, or is no baseline: it lacks '{HEADER}'")
    if FOOTER not in present:
        raise UsageError(f"{path}:{len(lines)}: the file ends too soon, without '{FOOTER}'")
    return lines


def _subtests(lines: Sequence[str], path: Path) -> Iterator[_Subtest]:
    is_old = not any(map(_ENTRY.match, lines))
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if not (found := (_OLD_ENTRY if is_old else _ENTRY).match(line)):
            continue
        name, message = found[2], below if below.startswith("  ") else ""
        if is_old:
            name, message = [*_OLD_MESSAGE.split(name, maxsplit=1), ""][:2]
        name = _PREFIX.sub("", unescape(name).strip())
        suffix = _SUFFIX.search(name)
        assert suffix is not None
        if not (name := name[: suffix.start()].strip()):
            raise UsageError(f"{path}:{number}: the entry has no name")
        signatures = []
        for word in found[1].replace(",", " ").split():
            if word not in _STATUSES:
                cause = f"'{word}' is not a status{suggest(word, _STATUSES)}"
                raise UsageError(f"{path}:{number}: {cause}")
            is_refusal = word == "FAIL" and _REFUSAL.search(message)
            signatures.append(Signature(Status.UNSUPPORTED if is_refusal else _STATUSES[word]))
        yield _Subtest(name, suffix[1], widest(signatures), message.strip())


def _comment(message: str) -> str:
    return _CREDIT + printable(message).strip()


def _updated(old: Baseline, imported: Baseline, reason: tuple[str, ...]) -> Baseline:
    """Chromium's file lists all that fails. What we know beyond it of those cases is kept."""

    def own(comments: Iterable[str]) -> tuple[str, ...]:
        return tuple(line for line in comments if not line.startswith(_CREDIT))

    entries = {}
    for name, entry in imported.entries.items():
        signatures, comments = entry.signatures, entry.comments
        known = old.entries.get(name, Expectation((), reason))
        exact = [
            kept
            for signature in signatures
            for kept in [s for s in known.signatures if signature.covers(s)] or [signature]
        ]
        entries[name] = Expectation(widest(exact), own(known.comments) + comments)
    return Baseline(entries, own(old.comments) + imported.comments)
