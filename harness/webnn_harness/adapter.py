"""The protocol that back ends implement, and how the harness finds them."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar

from webnn_harness.host import host_platform
from webnn_harness.model.datatypes import DataType
from webnn_harness.model.device import DeviceInfo
from webnn_harness.model.errors import DeviceUnavailable, UsageError, suggest
from webnn_harness.model.graph import Draft, Graph, Node
from webnn_harness.model.steps import Steps, finish
from webnn_harness.model.tensor import Array, Descriptor, from_bytes, to_bytes
from webnn_harness.project import project_root

__all__ = [
    "Adapter",
    "Array",
    "Crashed",
    "DataType",
    "Descriptor",
    "Device",
    "DeviceInfo",
    "DeviceUnavailable",
    "Draft",
    "Graph",
    "Node",
    "Rejected",
    "Steps",
    "Unsupported",
    "UsageError",
    "finish",
    "from_bytes",
    "host_platform",
    "to_bytes",
]

ENTRY_POINT_GROUP = "webnn_harness.adapters"


class Unsupported(Exception):
    """The back end refuses a valid graph. Raise it only for what you recognise as a refusal."""


class Rejected(Exception):
    """The back end's graph builder threw a TypeError."""


class Crashed(Exception):
    """A process behind the adapter died. The device is closed, and a new one runs the next case."""


class Device(ABC):
    """An open device. Only `info` and `run` are needed; each other method adds an ability."""

    info: DeviceInfo

    @abstractmethod
    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        """Compute `graph.outputs`, or raise `Unsupported`."""

    def run_in_steps(self, graph: Graph, inputs: Mapping[str, Array]) -> Steps[Mapping[str, Array]]:
        """`run` for a small graph, as a generator. At each `yield`, other graphs take a step.

        Each stage of a runtime is quicker when it serves several graphs in a row.
        """
        raise NotImplementedError

    def validate(self, draft: Draft) -> Mapping[str, Descriptor]:
        """Make the draft's calls, and give its outputs' descriptors or raise `Rejected`.

        Validation cases run only on devices that override this.
        """
        raise NotImplementedError

    def lacks(self, operator: str) -> bool:
        """Whether the back end has no such operator, so that it should be emulated."""
        return False

    def run_into(
        self, graph: Graph, inputs: Mapping[str, Array], outputs: Mapping[str, Array]
    ) -> None:
        """Like `run`, but in the caller's own buffers, which lets a sweep guard them."""
        raise NotImplementedError

    def write_reproducer(
        self, graph: Graph, inputs: Mapping[str, Array], folder: Path
    ) -> Sequence[Path]:
        """Write what runs the graph without the harness. The first path is the script."""
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027
        """Release what `Adapter.open` acquired."""


def implements(device: Device, method: str) -> bool:
    """Whether a device has one of the optional abilities."""
    return _implements(type(device), method)


@cache
def _implements(kind: type[Device], method: str) -> bool:
    # An inherited stand-in for `run` would pass by the `run` of a subclass, and test its base.
    names = {method, "run"} if method in ("run_in_steps", "run_into") else {method}
    nearest = next(base for base in kind.__mro__ if not names.isdisjoint(vars(base)))
    return nearest is not Device and method in vars(nearest)


class Adapter(ABC):
    """A back end. It is made and opened in worker processes only, once in each."""

    devices: ClassVar[Sequence[str]] = ("cpu",)
    """Which of cpu, gpu and npu it can reach, on a machine that has them."""
    known_options: ClassVar[Mapping[str, str]] = {}
    """Each `--option` key with a line of help. `name.*` takes any key that starts with `name.`."""

    def __init__(self, options: Mapping[str, str]) -> None:
        self.options = options

    @abstractmethod
    def open(self, device: str) -> Device:
        """Open one of `devices`. Raise `DeviceUnavailable`, or `UsageError` for a bad option."""


def installed_adapters() -> dict[str, str]:
    """The `module:Class` of each adapter that an installed package declares, by name."""
    from importlib.metadata import entry_points

    points = entry_points(group=ENTRY_POINT_GROUP)
    return dict(sorted((point.name, point.value) for point in points))


def load_adapter(name: str, options: Mapping[str, str]) -> Adapter:
    """Make the adapter that has this installed name, or this `module:Class`."""
    adapter_class = _adapter_class(name)
    for key in options:
        known = adapter_class.known_options
        if key not in known and f"{key.partition('.')[0]}.*" not in known:
            raise UsageError(f"the adapter {name} has no option '{key}'{suggest(key, known)}")
    return adapter_class(options)


def _adapter_class(name: str) -> type[Adapter]:
    target = name
    if ":" not in name:
        installed = installed_adapters()
        if name not in installed:
            raise UsageError(f"no adapter is named '{name}'{suggest(name, installed)}")
        target = installed[name]
    else:
        # A module in the working directory, or at the top of the project, needs no installing.
        sys.path += [str(Path.cwd()), str(project_root(Path.cwd()))]
    module, _, class_name = target.partition(":")
    try:
        found = getattr(import_module(module), class_name, None)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"the adapter {name}: {error}") from None
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise UsageError(f"{target} is not a subclass of webnn_harness.adapter.Adapter")
    return found
