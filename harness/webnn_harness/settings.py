"""The settings of a run: given values over `[tool.webnn-harness]` over the defaults."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from webnn_harness.host import usable_cores
from webnn_harness.model.device import DEVICES
from webnn_harness.model.errors import UsageError, suggest
from webnn_harness.project import project_root
from webnn_harness.textfiles import read_text

MAX_JOBS = 1024
MAX_REPEAT = 10_000

_TABLE = r"""tool *\. *["']?webnn[-_]harness["']? *[.\]]"""
_MISSPELT_TABLE = rf"""(?m)^[ \t]*\[ *+(?!{_TABLE})(?i:(?:tools?.)?["']?web.?nn?.?harn).*"""


class Settings(Struct, frozen=True):
    """Each field is a flag, and a key in `pyproject.toml` with `-` for `_`."""

    paths: tuple[str, ...] = ()
    adapter: str = "onnxruntime"
    option: Mapping[str, str] = {}
    device: tuple[str, ...] = ()
    """Empty for the devices that the given ids name, or else the cpu."""
    allow_simulated: bool = False
    emulate: tuple[str, ...] = ()
    keyword: str | None = None
    op: tuple[str, ...] = ()
    dtype: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    exclude_tag: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    skip_list: Path | None = None
    baselines: Path | None = None
    no_baselines: bool = False
    platform: str | None = None
    jobs: int | None = None
    timeout: float = 60.0
    repeat: int = 1
    scheduler: str | None = None
    configured_paths: tuple[str, ...] = ()
    """The `paths` of `pyproject.toml`, where ids are looked for too."""
    device_is_configured: bool = False
    """Whether `device` is only the default of `pyproject.toml`, which an id overrides."""
    root: Path = Path()
    """The user's project."""
    every_variant: bool = False
    """For `check`: the cpu takes the cases that META variants keep for other devices too."""

    @property
    def workers(self) -> int:
        return self.jobs or usable_cores()


def load_settings(start: Path | None = None, **given: Any) -> Settings:
    """Check and combine the settings. A given `None` stands for a setting that is not given."""
    root = project_root(start or Path.cwd())
    stored = _read_project_settings(root / "pyproject.toml")
    values = {
        name: _convert(name, value, f"--{name.replace('_', '-')}")
        for name, value in given.items()
        if value is not None
    }
    # Stored options belong to the stored adapter.
    stored_adapter = stored.get("adapter", Settings().adapter)
    same_adapter = values.get("adapter", stored_adapter) == stored_adapter
    values["option"] = (stored.get("option", {}) if same_adapter else {}) | values.get("option", {})
    if not values.get("paths"):
        values.pop("paths", None)
    return Settings(
        **stored | values,
        configured_paths=stored.get("paths", ()),
        device_is_configured="device" not in values,
        root=root,
    )


def _read_project_settings(path: Path) -> dict[str, Any]:
    text = read_text(path) if path.is_file() else ""
    if found := re.search(_MISSPELT_TABLE, text):
        line = text.count("\n", 0, found.start()) + 1
        raise UsageError(f"{path}:{line}: the table of settings is [tool.webnn-harness]")
    if not re.search("webnn.harness", text):
        return {}
    import tomllib

    try:
        tools = tomllib.loads(text).get("tool", {})
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None
    tools = tools if isinstance(tools, dict) else {}
    if tools.keys() >= {"webnn-harness", "webnn_harness"}:
        raise UsageError(f"{path}: has both [tool.webnn-harness] and [tool.webnn_harness]")
    table = tools.get("webnn-harness", tools.get("webnn_harness", {}))
    if not isinstance(table, dict):
        raise UsageError(f"{path}: tool.webnn-harness must be a table")
    stored = {}
    for key, value in table.items():
        name = _PLURALS.get(key, key.replace("-", "_"))
        where = f"{path}:{_line_of(key, text)}: {key}"
        if name in stored:
            raise UsageError(f"{where}: this setting is given twice")
        stored[name] = _convert(name, value, where)
    for name in stored.keys() & {"baselines", "skip_list"}:
        stored[name] = path.parent / stored[name]
    stored["paths"] = tuple(str(path.parent / given) for given in stored.get("paths", ()))
    return stored


def _line_of(key: str, text: str) -> int:
    table = re.search(_TABLE, text)
    assignment = re.compile(rf"(?m)^[^#\n]*?(?<![\w-]){re.escape(key)}[\"']?\s*[=\].]")
    found = assignment.search(text, text.rfind("\n", 0, table.start()) + 1 if table else 0)
    return text.count("\n", 0, found.start() if found else 0) + 1


def _convert(name: str, value: Any, where: str) -> Any:
    if name not in _CONVERTERS:
        known = (known.replace("_", "-") for known in _CONVERTERS)
        raise UsageError(f"{where}: unknown setting{suggest(name, known)}")
    try:
        return _CONVERTERS[name](value)
    except ValueError as error:
        raise UsageError(f"{where}: {error}") from None


def _text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip() or "\0" in str(value):
        raise ValueError(f"needs text, not {value!r}")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list | tuple) else [value]))


def _words(value: Any) -> tuple[str, ...]:
    """A list, whose items may hold commas."""
    words = (word.strip() for text in _texts(value) for word in text.split(","))
    if value and not (found := tuple(dict.fromkeys(filter(None, words)))):
        raise ValueError("needs a name")
    return found if value else ()


def _one_of(words: Iterable[str], known: Iterable[str], what: str) -> tuple[str, ...]:
    words, known = tuple(dict.fromkeys(words)), tuple(known)
    for word in words:
        if word not in known:
            raise ValueError(f"'{word}' is not {what}{suggest(word, known)}")
    return words


def _devices(value: Any) -> tuple[str, ...]:
    return _one_of((word.lower() for word in _words(value)), DEVICES, "a device")


def _data_types(value: Any) -> tuple[str, ...]:
    from webnn_harness.model.datatypes import DataType

    return _one_of((word.lower() for word in _words(value)), DataType, "a data type")


def _operators(value: Any) -> tuple[str, ...]:
    from webnn_harness.operators.registry import OPERATORS, canonical_name

    return _one_of(map(canonical_name, _words(value)), OPERATORS, "an operator")


def _emulated(value: Any) -> tuple[str, ...]:
    from webnn_harness.operators.emulation import EMULABLE
    from webnn_harness.operators.registry import canonical_name

    words = _words(value)
    if len(words) == 1 and words[0].lower() in ("all", "none"):
        return (words[0].lower(),)
    return _one_of(sorted(map(canonical_name, words)), EMULABLE, "an operator with a decomposition")


def _options(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        value = [f"{key}={text}" for key, text in _flattened(value)]
    options = {}
    for text in _texts(value):
        key, equals, setting = text.partition("=")
        if not (key.strip() and equals):
            raise ValueError(f"'{text}' is not KEY=VALUE")
        options[key.strip()] = setting
    return options


def _flattened(table: Mapping[str, Any]) -> Iterable[tuple[str, str]]:
    """TOML makes a nested table of a dotted key."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", text) for inner, text in _flattened(value))
        else:
            yield key, str(value).lower() if isinstance(value, bool) else str(value)


def _boolean(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"needs true or false, not {value!r}")
    return value


def _count(most: int) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", str(value)) or not 1 <= int(value) <= most:
            raise ValueError(f"needs a whole number from 1 to {most}, not {value!r}")
        return int(value)

    return convert


def _seconds(value: Any) -> float:
    seconds = float(str(value).removesuffix("s"))
    if not 0 < seconds < math.inf:
        raise ValueError(f"needs a number of seconds above 0, not {value!r}")
    return seconds


def parse_shard(value: Any) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", _text(value))
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError(f"needs I/N with I from 1 to N, not {value!r}")
    return int(found[1]), int(found[2])


def platform_name(value: Any) -> str:
    name = _text(value).strip().lower()
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.]{0,60}(-[a-z0-9_.]{1,60}){0,5}", name):
        raise ValueError(f"{value!r} is not a platform such as linux-x86_64-avx2, linux or generic")
    return name


_PLURALS = {"devices": "device", "options": "option"}
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "paths": _texts,
    "adapter": lambda value: name if ":" in (name := _text(value)) else name.lower(),
    "option": _options,
    "device": _devices,
    "allow_simulated": _boolean,
    "emulate": _emulated,
    "keyword": _text,
    "op": _operators,
    "dtype": _data_types,
    "tag": _words,
    "exclude_tag": _words,
    "shard": parse_shard,
    "skip_list": lambda value: Path(_text(value)),
    "baselines": lambda value: Path(_text(value)),
    "no_baselines": _boolean,
    "platform": platform_name,
    "jobs": _count(MAX_JOBS),
    "timeout": _seconds,
    "repeat": _count(MAX_REPEAT),
    "scheduler": _text,
}
SETTING_NAMES = tuple(_CONVERTERS)
