"""A case as any form writes it, before its graph and data are checked."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.errors import Place
from webnn_harness.model.graph import Call
from webnn_harness.model.tensor import Shape


class WrittenTensor(Struct, frozen=True):
    name: str
    place: Place
    data_type: DataType
    shape: Shape | None
    """Only an expected output may leave it out."""
    data: Any
    constant: bool


class WrittenGraph(Struct, frozen=True):
    inputs: Sequence[WrittenTensor]
    calls: Sequence[Call]
    expected: Sequence[WrittenTensor] | None
    """`None` where a TypeError is expected."""
    place_in_call: Callable[[int, Place], Place]
    """From a call's index and a parameter's name, if any, to their place in the case."""
