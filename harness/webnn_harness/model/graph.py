"""A graph before validation (`Draft`) and after it (`Graph`)."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from webnn_harness.model.tensor import Array, Descriptor


class Call(Struct, frozen=True):
    """One call of an `MLGraphBuilder` method, as written. Operands appear as their names."""

    operator: str
    arguments: Mapping[str, Any]
    """The positional arguments, in order."""
    options: Mapping[str, Any]
    outputs: tuple[str, ...]


class Draft(Struct, frozen=True):
    """Builder calls that may or may not be valid, without any data."""

    inputs: Mapping[str, Descriptor]
    """Every operand that no call produces, constants included."""
    calls: tuple[Call, ...]
    outputs: tuple[str, ...]
    constants: frozenset[str] = frozenset()


class Node(Struct, frozen=True):
    """A validated call."""

    operator: str
    operands: Mapping[str, str]
    """Parameter name to operand name, for those given. `concat` has `inputs[0]`, `inputs[1]`…"""
    attributes: Mapping[str, Any]
    """Every other argument and option by its WebNN name, with defaults filled in."""
    outputs: tuple[str, ...]
    call: Call


class Graph(Struct, frozen=True):
    """A validated graph, in which every node and operand leads to an output."""

    inputs: tuple[str, ...]
    constants: Mapping[str, Array]
    nodes: tuple[Node, ...]
    """In an order in which they can run."""
    outputs: tuple[str, ...]
    descriptors: Mapping[str, Descriptor]
    """Of every operand: inputs, constants, intermediates and outputs."""
