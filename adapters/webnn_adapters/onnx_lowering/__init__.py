"""WebNN graphs as ONNX models that mean the same."""

from collections.abc import Mapping
from functools import cache

from msgspec import Struct

from webnn_adapters.onnx_lowering import (
    elementwise,
    indexing,
    logical,
    matrix,
    movement,
    normalization,
    quantization,
    recurrent,
    reduction,
    spatial,
)
from webnn_adapters.onnx_lowering.builder import Builder, Lowering, Value
from webnn_adapters.onnx_lowering.protobuf import messages
from webnn_harness.adapter import Array, Graph, Unsupported
from webnn_harness.operators.binding import node_arguments

LOWERINGS: dict[str, Lowering] = {
    **elementwise.LOWERINGS,
    **indexing.LOWERINGS,
    **logical.LOWERINGS,
    **matrix.LOWERINGS,
    **movement.LOWERINGS,
    **normalization.LOWERINGS,
    **quantization.LOWERINGS,
    **recurrent.LOWERINGS,
    **reduction.LOWERINGS,
    **spatial.LOWERINGS,
}

IR_VERSIONS = {19: 9, 20: 9, 21: 10, 22: 10, 23: 11, 24: 12, 25: 13}
"""The opsets that graphs can be lowered to, each with its version of the file format."""
DEFAULT_OPSET = 21
_FIRST_OPSETS = {"gelu": 20}
_MAX_CONSTANT_BYTES = 2**31 - 2**24  # Protobuf stops at 2 GiB, and the nodes need room too.


class Model(Struct, frozen=True):
    """A serialized model. Its inputs and outputs are listed under their WebNN names, in order."""

    serialized: bytes
    inputs: Mapping[str, Value]
    outputs: Mapping[str, Value]
    lent: Mapping[str, Array]
    """The data of the constants that the model only declares, by their ONNX names."""

    @property
    def has_packed_ends(self) -> bool:
        """Whether an input or an output has a 4-bit type."""
        return 4 in [x.data_type.bits for x in (*self.inputs.values(), *self.outputs.values())]


def lacks(operator: str, opset: int) -> bool:
    return opset < _FIRST_OPSETS.get(operator, 0)


@cache
def _empty_model(opset: int) -> bytes:
    model = messages.ModelProto(ir_version=IR_VERSIONS[opset])
    model.opset_import.add(version=opset)
    model.graph.name = "webnn"
    serialized: bytes = model.SerializeToString()
    return serialized


def lower(graph: Graph, opset: int = DEFAULT_OPSET, *, lend: bool = False) -> Model:
    """Raises `Unsupported` for what ONNX cannot say in this opset.

    With `lend`, large constants stay outside the model, which saves copying them five times.
    """
    descriptors = graph.descriptors
    if not lend and sum(descriptors[c].byte_length for c in graph.constants) > _MAX_CONSTANT_BYTES:
        raise Unsupported("an ONNX model cannot hold 2 GiB of constants")
    model = messages.ModelProto.FromString(_empty_model(opset))
    b = Builder(model.graph, opset, lend=lend)
    inputs = {name: b.input(descriptors[name]) for name in graph.inputs}
    values = inputs.copy()
    for name, data in graph.constants.items():
        values[name] = b.constant(data, descriptors[name].data_type)
    for node in graph.nodes:
        if lacks(node.operator, opset):
            raise Unsupported(f"opset {opset} of ONNX has no {node.operator}")
        arguments = node_arguments(node, values, descriptors[node.outputs[0]])
        results = LOWERINGS[node.operator](b, arguments)
        results = [results] if isinstance(results, str) else results
        for name, result in zip(node.outputs, results, strict=True):
            values[name] = Value(result, descriptors[name].data_type, descriptors[name].shape)
    outputs = {name: values[name] for name in graph.outputs}
    for value in outputs.values():
        b.output(value)
    return Model(model.SerializeToString(), inputs, outputs, b.lent)
