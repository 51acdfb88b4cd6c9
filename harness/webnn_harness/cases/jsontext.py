"""JSON as people type it, with the positions that messages need.

The standard decoder defines what is accepted. It alone keeps a bare `-0`, and decodes one value at
a time, so a large file is never held as one tree. Quicker decoders try before it.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import jiter
from msgspec import DecodeError

from webnn_harness.model.errors import CaseError, Place

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|(\Z))"
_COMMENTS = re.compile(f"{_STRING}|{_COMMENT}", re.DOTALL)
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*+,|,(?=\s*+[\]}}])")
_VISIBLE = re.compile(r"[^\n]")
_SPACE = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_BARE_NEGATIVE_ZERO = re.compile(r"-0(?![.\deE])")

decode_at = json.JSONDecoder().raw_decode


def decode_line_at(text: str, start: int, quickly: Callable[[str], Any]) -> tuple[Any, int]:
    """As `decode_at`, but `quickly` tries first on an object that has a line to itself."""
    if text[start - 1] == "\n":
        line = text[start : text.find("\n", start)].rstrip(", \t\r")
        try:
            if line.endswith("}") and not _may_hold_endless_number(line):
                return quickly(line), start + len(line)
        except DecodeError:
            pass
    return decode_at(text, start)


def _may_hold_endless_number(line: str) -> bool:
    """Python reads no integer of over 4,300 digits, and one must fill a slice of 2,000."""
    return len(line) > 4300 and any(line[i : i + 2000].isdigit() for i in range(0, len(line), 2000))


def without_comments(text: str) -> str:
    """Blank out comments and trailing commas, so that everything else keeps its position."""

    def blank_comment(match: re.Match[str]) -> str:
        if match[1] is not None:
            raise json.JSONDecodeError("This comment is never closed", text, match.start())
        return match[0] if match[0][0] == '"' else _VISIBLE.sub(" ", match[0])

    uncommented = _COMMENTS.sub(blank_comment, text)
    return _TRAILING_COMMAS.sub(lambda match: " " if match[0] == "," else match[0], uncommented)


def skip_space(text: str, at: int) -> int:
    match = _SPACE.match(text, at)
    return match.end() if match else at


def walk(text: str, at: int, visit: Callable[[str | int, int], int]) -> int:
    """Visit the members of the object or array at `at`, and return where it ends.

    `visit` takes a key or an index and the start of its value, and returns the end of that value.
    """
    closer = "}" if text[at] == "{" else "]"
    at = skip_space(text, at + 1)
    index = 0
    while not text.startswith(closer, at):
        key: str | int = index
        if closer == "}":
            _expect(text, at, '"', "Expecting property name enclosed in double quotes")
            key, at = decode_at(text, at)
            at = _expect(text, skip_space(text, at), ":", "Expecting ':' delimiter")
        at = visit(key, at)
        if comma := _COMMA.match(text, at):
            at = comma.end()
        elif not text.startswith(closer, at := skip_space(text, at)):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        index += 1
    return at + 1


def _expect(text: str, at: int, character: str, otherwise: str) -> int:
    if not text.startswith(character, at):
        raise json.JSONDecodeError(otherwise, text, at)
    return skip_space(text, at + 1)


def _members(text: str, at: int) -> list[tuple[str | int, int]]:
    found: list[tuple[str | int, int]] = []

    def note(key: str | int, start: int) -> int:
        found.append((key, start))
        return decode_at(text, start)[1]

    if text[at] in "[{":
        walk(text, at, note)
    return found


def lines_before(text: str, place: Place) -> int:
    """How many line breaks come before the value at `place`, or its nearest ancestor."""
    at = 0
    if "\n" in text:
        for step in place:
            starts = dict(_members(text, at))
            if step not in starts:
                break
            at = starts[step]
    return text.count("\n", 0, at)


class _RepeatedKey(Exception):
    pass


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise _RepeatedKey
    return members


def _find_repeated_key(text: str) -> Place:
    pending: list[tuple[Place, int]] = [((), skip_space(text, 0))]
    while True:
        place, at = pending.pop()
        seen = set()
        for key, start in _members(text, at):
            if key in seen:
                return (*place, key)
            seen.add(key)
            pending.append(((*place, key), start))


# A bare NaN or Infinity becomes its quoted form, which the schema can describe.
_EXACT = json.JSONDecoder(
    object_pairs_hook=_unique,
    parse_constant=str,
    parse_int=lambda digits: -0.0 if digits == "-0" else int(digits),
)


def decode_exactly(text: str) -> Any:
    """Decode well-formed JSON, keeping the sign of `-0` and refusing a repeated key."""
    if not _BARE_NEGATIVE_ZERO.search(text):
        try:
            return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
        except ValueError:
            pass
    try:
        return _EXACT.decode(text)
    except _RepeatedKey:
        raise CaseError("this key is repeated", _find_repeated_key(text)) from None
