"""Linear quantization. WebNN has blocks on every axis, and ONNX on one at most."""

from math import prod
from typing import Any

import numpy as np

from webnn_adapters.onnx_lowering.builder import Builder, Lowering, Value, refuse_types
from webnn_adapters.onnx_lowering.layout import reshape, take
from webnn_harness.adapter import DataType
from webnn_harness.model.tensor import Shape
from webnn_harness.operators.parameters import types
from webnn_harness.operators.record import Arguments

_BLOCKS_SINCE = 21
"""The opset that brought blocks, and the 4-bit types."""
_NIBBLES = types("int4 uint4")


def quantization(op_type: str, forbidden: tuple[DataType, ...]) -> Lowering:
    def lower(b: Builder, a: Arguments) -> str:
        has_blocks = b.opset >= _BLOCKS_SINCE
        refuse_types(op_type, a.zeroPoint, forbidden if has_blocks else forbidden + _NIBBLES)
        x, shape, counts = a.input, a.input.shape, a.scale.shape
        varying = [axis for axis, count in enumerate(counts) if count > 1]
        attributes: dict[str, Any] = {}
        final: Shape
        if not varying:
            final = ()
        elif len(varying) == 1 and counts[varying[0]] == shape[varying[0]]:
            final, attributes = (prod(counts),), {"axis": varying[0]}
        elif has_blocks:
            # The axis of the longest blocks keeps them, and the others get a value an element.
            axis = max(range(len(shape)), key=lambda axis: shape[axis] // counts[axis])
            final = counts = (*shape[:axis], counts[axis], *shape[axis + 1 :])
            attributes = {"axis": axis, "block_size": shape[axis] // counts[axis]}
        else:
            counts, final, attributes = shape, (prod(shape),), {"axis": 0}
            x = reshape(b, x, final)
        scale, zero = (_spread(b, given, counts, final) for given in (a.scale, a.zeroPoint))
        result = b.op(op_type, x, scale, zero, **attributes)
        return reshape(b, Value(result, a.output.data_type, x.shape), shape)

    return lower


def _spread(b: Builder, x: Value, counts: Shape, final: Shape) -> str:
    """Repeat the value of each block until there are `counts` of them, in the shape `final`."""
    if x.data_type in _NIBBLES and x.data is None and x.shape != final:
        # ONNX cannot move 4-bit values about.
        as_bytes = Value(b.cast(x, DataType.INT8), DataType.INT8, x.shape)
        return b.cast(_spread(b, as_bytes, counts, final), x.data_type)
    for axis, count in enumerate(counts):
        if count != x.shape[axis]:
            x = take(b, x, np.arange(count) // (count // x.shape[axis]), axis)
    return reshape(b, x, final)


LOWERINGS: dict[str, Lowering] = {
    "dequantizeLinear": quantization("DequantizeLinear", types("uint32")),
    "quantizeLinear": quantization("QuantizeLinear", types("int32 uint32")),
}
