"""A case that is ready to run."""

from collections.abc import Mapping

from msgspec import Struct

from webnn_harness.model.graph import Draft, Graph
from webnn_harness.model.tensor import Array, Descriptor
from webnn_harness.model.tolerance import Tolerance


class ComputeCase(Struct, frozen=True):
    """A graph with data. A tensor that one number fills is a broadcast view, and takes no room."""

    name: str
    graph: Graph
    inputs: Mapping[str, Array]
    expected: Mapping[str, Array]
    tolerances: Mapping[str, Tolerance]
    """By output."""
    own_tolerance: Tolerance | None = None
    """The case's replacement for the operators' rules, if it has one."""
    tags: tuple[str, ...] = ()


class ValidationCase(Struct, frozen=True):
    """Builder calls, and the descriptors that they must give: `None` for a TypeError."""

    name: str
    draft: Draft
    expected: Mapping[str, Descriptor] | None
    tags: tuple[str, ...] = ()


Case = ComputeCase | ValidationCase
