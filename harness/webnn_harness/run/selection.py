"""From paths, ids and filters to the cases that are run."""

import os
import re
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webnn_harness.cases.entry import CaseFile, Entry
from webnn_harness.cases.files import collect, file_key, files_under
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import UsageError, suggest
from webnn_harness.model.identity import FileKey, case_id
from webnn_harness.printable import printable
from webnn_harness.project import BUILT_IN_SUITE
from webnn_harness.run.keywords import keyword_test
from webnn_harness.run.skips import SkipList
from webnn_harness.settings import Settings

_ID = re.compile(rf"(.+?)(?:\?({'|'.join(DEVICES)}))?::(.+)", re.DOTALL)


class Request(NamedTuple):
    """A file or folder, or one case of a file."""

    path: Path
    name: str | None = None
    device: str | None = None


class Selection(NamedTuple):
    files: Sequence[CaseFile]
    entries: Sequence[Entry]
    """Those of this shard that pass the filters."""
    digest: str
    """Of the entries before sharding."""
    whole_files: Sequence[CaseFile]
    """The files of which no filter and no id left a case out."""
    whole_suites: frozenset[str]
    """The suites whose folders were read whole, without a filter."""
    notes: Sequence[str]


def parse_request(text: str, places: Iterable[str] = ()) -> Request:
    """A path, `PATH::NAME`, or an id whose file is in `places`, here, or the built-in suite."""
    found = _ID.fullmatch(text)
    if not found or os.path.exists(text):  # noqa: PTH110 (it never raises)
        return Request(Path(text))
    where, device, name = found.groups()
    if os.path.isfile(where):  # noqa: PTH113
        return Request(Path(where), name, device)
    suite = where.partition("/")[0]
    for place in map(Path, (*places, suite, BUILT_IN_SUITE)):
        for path in files_under(place) if os.path.isdir(place) else [place]:  # noqa: PTH112
            if str(file_key(path)) == where:
                return Request(path, name, device)
    raise UsageError(f"no case file is {where}; give the case as PATH::NAME")


def requests_of(settings: Settings) -> list[Request]:
    given = settings.paths or [str(BUILT_IN_SUITE)]
    return [parse_request(text, settings.configured_paths) for text in given]


def devices_of(settings: Settings, requests: Sequence[Request]) -> tuple[str, ...]:
    """The flag outranks the device of an id, and that outranks `pyproject.toml`."""
    if settings.device and not settings.device_is_configured:
        return settings.device
    named = ([r.device] if r.device else settings.device or ["cpu"] for r in requests)
    return tuple(dict.fromkeys(chain.from_iterable(named)))


def guess_count(settings: Settings, requests: Sequence[Request]) -> int:
    """A low guess at how many cases will be selected, without reading any: one for each file."""
    if _has_filters(settings):
        return 1
    folders = [request.path for request in requests if request.path.is_dir()]
    return sum(1 for folder in folders for _ in files_under(folder, strict=False))


def _has_filters(settings: Settings) -> bool:
    return any((settings.keyword, settings.op, settings.dtype, settings.tag, settings.exclude_tag))


def select(settings: Settings, requests: Sequence[Request]) -> Selection:
    files, notes = collect([request.path for request in requests])
    if settings.no_baselines and (wanted := {r.name for r in requests if r.name}):
        files = [_with_names_of_check(file, wanted) for file in files]
    names = _requested_names(requests, files)
    entries = [
        entry
        for file in files
        for entry in file.entries
        if file.key not in names or entry.name in names[file.key]
    ]
    filtered = _has_filters(settings)
    if filtered:
        entries = apply_filters(settings, entries)
    if settings.every_variant:
        entries = list(map(_for_the_cpu, entries))
    digest = f"{len(entries)}-{sum(map(_hash, entries)):x}"
    whole_files = [] if filtered else [file for file in files if file.key not in names]
    folders = {_absolute(request.path) for request in requests if request.path.is_dir()}
    homes = {file.path.parent: file.key.suite for file in whole_files}
    whole_suites = {suite for home, suite in homes.items() if _is_under(home, folders)}
    notes += SkipList(settings.skip_list).unmatched(files)
    entries = in_shard(settings.shard, entries)
    return Selection(files, entries, digest, whole_files, frozenset(whole_suites), notes)


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)


def _is_under(path: Path, places: set[Path]) -> bool:
    path = _absolute(path)
    return not places.isdisjoint((path, *path.parents))


def _for_the_cpu(entry: Entry) -> Entry:
    """It is renamed, since its file may have another case of its name for the cpu."""
    if "cpu" in entry.devices:
        return entry
    name = f"{entry.name} (for {', '.join(entry.devices) or 'no device'})"
    return replace(entry, name=name, devices=("cpu",))


def _with_names_of_check(file: CaseFile, wanted: set[str]) -> CaseFile:
    """So that `check`'s rerun commands work, a case that is asked for by such a name takes it."""
    pairs = ((entry, _for_the_cpu(entry)) for entry in file.entries)
    return replace(file, entries=tuple(new if new.name in wanted else old for old, new in pairs))


def _requested_names(
    requests: Sequence[Request], files: Sequence[CaseFile]
) -> dict[FileKey, set[str]]:
    """The files of which only some cases are asked for."""
    names: dict[FileKey, set[str]] = {}
    by_key = {file.key: file for file in files}
    whole = {_absolute(request.path) for request in requests if request.name is None}
    spellings: dict[FileKey, dict[str, str]] = {}
    for path, name, _ in requests:
        if name is not None:
            key = file_key(path)
            if key not in by_key:
                raise UsageError(f"{path} is given twice, in upper and in lower case")
            if key not in spellings:
                # A name may be pasted as it was printed, with its control characters escaped.
                exact = {entry.name: entry.name for entry in by_key[key].entries}
                spellings[key] = {printable(known): known for known in exact} | exact
            if name not in spellings[key]:
                raise UsageError(f"{path} has no case '{name}'{suggest(name, spellings[key])}")
            if not _is_under(path, whole):
                names.setdefault(key, set()).add(spellings[key][name])
    return names


def apply_filters(settings: Settings, entries: Iterable[Entry]) -> list[Entry]:
    """Each filter that is given must hold, by any one of its values."""
    operators, data_types = set(settings.op), set(settings.dtype)
    wanted, unwanted = set(settings.tag), set(settings.exclude_tag)
    keyword = settings.keyword
    if keyword and (found := _ID.fullmatch(keyword)):
        keyword = f"{found[1]}::{found[3]}"
    matches = keyword_test(keyword) if keyword else None
    return [
        entry
        for entry in entries
        if not (operators and operators.isdisjoint(entry.operators))
        and not (data_types and data_types.isdisjoint(entry.data_types))
        and not (wanted and wanted.isdisjoint(entry.tags))
        and unwanted.isdisjoint(entry.tags)
        and (matches is None or matches(case_id(entry.key, entry.name)))
    ]


def in_shard(shard: tuple[int, int] | None, entries: list[Entry]) -> list[Entry]:
    """A case's shard follows from its id alone, so no other case can move it."""
    if shard is None:
        return entries
    from hashlib import blake2b

    def shard_of(entry: Entry) -> int:
        return int.from_bytes(blake2b(_id_bytes(entry), digest_size=8).digest()) % shard[1] + 1

    return [entry for entry in entries if shard_of(entry) == shard[0]]


def _id_bytes(entry: Entry) -> bytes:
    return case_id(entry.key, entry.name).encode(errors="backslashreplace")


def _hash(entry: Entry) -> int:
    return zlib.crc32(_id_bytes(entry))
