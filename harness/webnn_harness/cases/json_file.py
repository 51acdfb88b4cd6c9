"""Splitting a JSON case file into entries."""

import json
from pathlib import Path
from typing import Any

from msgspec.json import Decoder
from msgspec.structs import replace

from webnn_harness.cases.entry import CaseFile, Entry, Outline, describe_case
from webnn_harness.cases.jsontext import (
    decode_at,
    decode_line_at,
    skip_space,
    walk,
    without_comments,
)
from webnn_harness.model.errors import UsageError
from webnn_harness.model.identity import FileKey
from webnn_harness.operators.registry import canonical_name
from webnn_harness.textfiles import read_text, refuse_merge_conflict

_KEYS_OF_CASES = (("expectedOutputs",), ("expectedError",), ("inputs", "expected", "data"))
_decode_outline = Decoder(Outline).decode


class NoCases(UsageError):
    """A well-formed file that is about something else. In a folder it is passed over."""


def read_json_file(path: Path, key: FileKey) -> CaseFile:
    text = read_text(path)
    if not text.strip():
        raise UsageError(f"{path}:1: the file is empty")
    try:
        try:
            return _Splitter(path, key, text).read()
        except json.JSONDecodeError:
            return _Splitter(path, key, without_comments(text)).read()
    except json.JSONDecodeError as error:
        refuse_merge_conflict(path, text)
        cause = "the file ends too soon" if not text[error.pos :].strip() else error.msg
        raise UsageError(f"{path}:{error.lineno}:{error.colno}: {cause}") from None


class _Splitter:
    def __init__(self, path: Path, key: FileKey, text: str) -> None:
        self._path, self._key, self._text = str(path), key, text
        self._metadata: dict[str | int, Any] = {}
        self._entries: list[Entry] = []
        self._line, self._counted = 1, 0

    def read(self) -> CaseFile:
        text = self._text
        start = skip_space(text, 0)
        is_object = text.startswith("{", start)
        end = walk(text, start, self._top_level) if is_object else self._decode(start)[1]
        if (rest := skip_space(text, end)) < len(text):
            raise json.JSONDecodeError("Extra data", text, rest)
        if "tests" not in self._metadata:
            misplaced = any(all(f'"{key}"' in text for key in keys) for keys in _KEYS_OF_CASES)
            kind = UsageError if misplaced else NoCases
            raise kind(f'{self._path}:1: holds no cases: a case file is {{"tests": [...]}}')
        operator = (canonical_name(str(self._metadata.get("operator", self._key.file))),)
        entries = tuple(e if e.operators else replace(e, operators=operator) for e in self._entries)
        notes = [f"{self._path}: its list of tests is empty"] * (not entries)
        notes += [
            f'{self._path}: "{key}" has no effect outside a case'
            for key in ("tolerance", "tags", "graph")
            if key in self._metadata
        ]
        return CaseFile(self._key, Path(self._path), entries, tuple(notes))

    def _top_level(self, key: str | int, start: int) -> int:
        if key in self._metadata:
            raise json.JSONDecodeError(f'The key "{key}" is repeated', self._text, start)
        if key != "tests":
            self._metadata[key], end = self._decode(start)
            return end
        if not self._text.startswith("[", start):
            raise json.JSONDecodeError('"tests" must be a list of cases', self._text, start)
        self._metadata[key] = None
        return walk(self._text, start, self._case)

    def _case(self, _index: str | int, start: int) -> int:
        case, end = self._decode(start, is_case=True)
        self._line += self._text.count("\n", self._counted, start)
        self._counted = start
        text = self._text[start:end]
        self._entries.append(describe_case(case, self._key, self._path, self._line, text))
        return end

    def _decode(self, start: int, *, is_case: bool = False) -> tuple[Any, int]:
        try:
            if is_case:
                return decode_line_at(self._text, start, _decode_outline)
            return decode_at(self._text, start)
        except json.JSONDecodeError:
            raise
        except RecursionError:
            raise json.JSONDecodeError("This is nested too deeply", self._text, start) from None
        except ValueError:
            raise json.JSONDecodeError("A number here is too long", self._text, start) from None
