"""Finding and reading the case files under the paths that a user gives."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webnn_harness.cases.entry import CaseFile, with_unique_names
from webnn_harness.cases.json_file import NoCases, read_json_file
from webnn_harness.cases.wpt.sandbox import Sandbox
from webnn_harness.model.errors import UsageError
from webnn_harness.model.identity import FileKey

# Any other script in a folder is a helper, such as utils.js, and is read only when it is named.
_EXTENSIONS = (".json", ".jsonc", ".https.any.js", ".any.js")


class Collection(NamedTuple):
    files: list[CaseFile]
    notes: list[str]
    """What the user should know, such as which files in a folder held no cases."""


def _extension(path: Path) -> str:
    return next(filter(path.name.lower().endswith, _EXTENSIONS), "")


def is_javascript(path: Path) -> bool:
    return path.name.lower().endswith(".js")


def file_key(path: Path) -> FileKey:
    folder = Path(os.path.abspath(path)).parent  # noqa: PTH100 (a link keeps its own name)
    return FileKey(folder.name or "root", path.name[: -len(_extension(path)) or None])


def read_case_file(path: Path) -> CaseFile:
    with closing(Sandbox()) as sandbox:
        return _read(path, sandbox)


def _read(path: Path, sandbox: Sandbox) -> CaseFile:
    key = file_key(path)
    if is_javascript(path):
        from webnn_harness.cases.wpt.reader import read_wpt_file

        found = read_wpt_file(path, key, sandbox)
    else:
        found = read_json_file(path, key)
    return replace(found, entries=tuple(with_unique_names(found.entries)))


def files_under(folder: Path, *, strict: bool = True) -> Iterator[Path]:
    """Every file that could hold cases, at any depth and through links, except hidden ones."""
    entered = [folder.resolve()]

    def is_new(path: Path) -> bool:
        if not path.is_symlink():
            return True
        target = path.resolve()
        if entered[0].is_relative_to(target) or any(map(target.is_relative_to, entered)):
            return False
        entered.append(target)
        return True

    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename}: {error.strerror}")

    for parent, folders, names in os.walk(
        folder, onerror=refuse if strict else None, followlinks=True
    ):
        folders[:] = [n for n in sorted(folders) if n[0] != "." and is_new(Path(parent, n))]
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from filter(_extension, paths)


def collect(paths: Sequence[Path]) -> Collection:
    """Read these files and folders. Every unreadable file is named in one error."""
    listed = [(given, list(files_under(given)) if given.is_dir() else [given]) for given in paths]
    # A thread that waits for a pipe could not be interrupted.
    scripts = [
        path for _, found in listed for path in found if is_javascript(path) and path.is_file()
    ]
    if len(scripts) < 2:
        return _collect(listed, read_case_file)
    from webnn_harness.cases.wpt.ahead import reading_ahead

    with reading_ahead(scripts, _read) as ahead:
        return _collect(listed, lambda p: ahead[p].result() if p in ahead else read_case_file(p))


def _collect(
    listed: Sequence[tuple[Path, Sequence[Path]]], read: Callable[[Path], CaseFile]
) -> Collection:
    files: dict[str, CaseFile] = {}
    notes: list[str] = []
    faults: list[str] = []
    for given, found_paths in listed:
        if not found_paths:
            faults.append(f"{given}: the folder holds no case files")
        for path in found_paths:
            # Folded, since baselines must also stay apart where file names ignore case.
            key = str(file_key(path)).casefold()
            try:
                if key in files and path.exists() and path.samefile(files[key].path):
                    continue
                found = read(path)
                if key in files:
                    raise UsageError(
                        f"{path} and {files[key].path} are both {found.key}, so they would share"
                        " baselines; rename a file or a folder"
                    )
                files[key] = found
                notes += found.notes
            except UsageError as error:
                harmless = isinstance(error, NoCases) and path is not given
                (notes if harmless else faults).append(str(error))
    if faults:
        raise UsageError("\n".join(faults))
    return Collection(sorted(files.values(), key=lambda file: file.key), notes)
