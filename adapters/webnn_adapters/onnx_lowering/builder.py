"""An ONNX graph under construction."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, Self

import numpy as np

from webnn_adapters.onnx_lowering.protobuf import ELEMENT_TYPES, messages
from webnn_harness.adapter import Array, DataType, Descriptor, Unsupported, to_bytes
from webnn_harness.model.tensor import Shape
from webnn_harness.operators.record import Arguments

_ATTRIBUTE = messages.AttributeProto
_LENT_BYTES = 2**20


class Value(str):
    """The name of an ONNX value whose type and shape are known, with its data if it is constant."""

    __slots__ = ("data", "data_type", "shape")
    data_type: DataType
    shape: Shape
    data: Array | None

    def __new__(
        cls, name: str, data_type: DataType, shape: Sequence[int], data: Array | None = None
    ) -> Self:
        value = str.__new__(cls, name)
        value.data_type, value.shape, value.data = data_type, tuple(shape), data
        return value


class Builder:
    """Adds nodes to a `GraphProto`. It makes every name, so none can clash with a user's."""

    def __init__(self, graph: Any, opset: int, *, lend: bool) -> None:
        self.opset = opset
        self.lent: dict[str, Array] = {}
        self._lend = lend
        self._graph = graph
        self._numbers = count()
        # Constants are written on first use: one that is only laid out anew is left out.
        self._unwritten: dict[str, Value] = {}

    def input(self, descriptor: Descriptor) -> Value:
        value = Value(f"input{next(self._numbers)}", descriptor.data_type, descriptor.shape)
        _declare(self._graph.input, value)
        return value

    def output(self, value: Value) -> None:
        _declare(self._graph.output, value)

    def constant(self, data: Any, data_type: DataType = DataType.INT64) -> Value:
        array = np.asarray(data, data_type.numpy)
        value = Value(f"constant{next(self._numbers)}", data_type, array.shape, array)
        self._unwritten[value] = value
        return value

    def filled(self, number: float, data_type: DataType, shape: Sequence[int]) -> Value:
        return self.constant(np.full(shape, number, data_type.numpy), data_type)

    def op(self, op_type: str, *inputs: str | None, **attributes: Any) -> str:
        """Add a node of one output. `None` stands for an optional input that is left out."""
        name = f"value{next(self._numbers)}"
        self._add_node(op_type, inputs, [name], attributes)
        return name

    def ops(self, op_type: str, outputs: int, *inputs: str | None, **attributes: Any) -> list[str]:
        names = [f"value{next(self._numbers)}" for _ in range(outputs)]
        self._add_node(op_type, inputs, names, attributes)
        return names

    def cast(self, name: str, data_type: DataType) -> str:
        return self.op("Cast", name, to=ELEMENT_TYPES[data_type])

    def _add_node(
        self,
        op_type: str,
        inputs: Sequence[str | None],
        names: list[str],
        attributes: dict[str, Any],
    ) -> None:
        given = []
        for name in inputs:
            given.append(name or "")
            if name in self._unwritten:
                self._write(self._unwritten.pop(name))
        while not given[-1]:
            given.pop()
        node = self._graph.node.add(name=names[0], op_type=op_type, input=given, output=names)
        for key, setting in attributes.items():
            _add_attribute(node, key, setting)

    def _write(self, value: Value) -> None:
        assert value.data is not None
        tensor = self._graph.initializer.add(
            name=value, data_type=ELEMENT_TYPES[value.data_type], dims=value.shape
        )
        if self._lend and value.data.nbytes >= _LENT_BYTES and value.data_type.bits != 4:
            tensor.data_location = tensor.EXTERNAL
            tensor.external_data.add(key="location", value=value)
            self.lent[value] = np.ascontiguousarray(value.data)
        else:
            tensor.raw_data = to_bytes(value.data, value.data_type)


Lowering = Callable[[Builder, Arguments], str | Sequence[str]]
"""Adds one operator's nodes and names its outputs. Operands come as `Value`s."""


def refuse_types(op_type: str, value: Value, forbidden: Sequence[DataType]) -> None:
    """Refuse what WebNN allows and ONNX does not. Any other type error is then a lowering's bug."""
    if value.data_type in forbidden:
        raise Unsupported(f"ONNX has no {op_type} of {value.data_type}")


def _declare(declarations: Any, value: Value) -> None:
    declarations.add(name=value).MergeFromString(_serialized_type(value.data_type, value.shape))


@lru_cache(1024)
def _serialized_type(data_type: DataType, shape: Shape) -> bytes:
    """Parsing this is twice as quick as setting its fields."""
    declaration = messages.ValueInfoProto()
    tensor = declaration.type.tensor_type
    tensor.elem_type = ELEMENT_TYPES[data_type]
    tensor.shape.SetInParent()
    for size in shape:
        tensor.shape.dim.add(dim_value=size)
    serialized: bytes = declaration.SerializeToString()
    return serialized


def _add_attribute(node: Any, name: str, setting: Any) -> None:
    if isinstance(setting, int):
        node.attribute.add(name=name, type=_ATTRIBUTE.INT, i=int(setting))
    elif isinstance(setting, float):
        node.attribute.add(name=name, type=_ATTRIBUTE.FLOAT, f=setting)
    elif isinstance(setting, str):
        node.attribute.add(name=name, type=_ATTRIBUTE.STRING, s=setting.encode())
    elif setting and isinstance(setting[0], str):
        node.attribute.add(name=name, type=_ATTRIBUTE.STRINGS, strings=map(str.encode, setting))
    elif setting:
        node.attribute.add(name=name, type=_ATTRIBUTE.INTS, ints=setting)
