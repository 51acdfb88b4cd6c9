"""Convolution, pooling and resampling. ONNX's windows slide over nchw only."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple, replace

from webnn_adapters.onnx_lowering.builder import Builder, Lowering, refuse_types
from webnn_adapters.onnx_lowering.layout import (
    axes_last,
    from_nchw,
    relayout,
    transpose,
    untranspose,
)
from webnn_harness.operators.parameters import types
from webnn_harness.operators.record import Arguments
from webnn_harness.operators.windows import Window, reorder, windows

_NO_POOLING = types("int64 uint64 int32 uint32")


def _window_attributes(axes: Sequence[Window]) -> dict[str, Any]:
    sizes, before, after, strides, dilations = zip(*map(astuple, axes), strict=True)
    return {
        "kernel_shape": sizes,
        "pads": before + after,
        "strides": strides,
        "dilations": dilations,
    }


def _conv(b: Builder, a: Arguments) -> str:
    x = relayout(b, a.input, a.inputLayout, "nchw")
    filters = relayout(b, a.filter, a.filterLayout, "oihw")
    attributes = _window_attributes(windows(a, *filters.shape[2:]))
    result = b.op("Conv", x, filters, a.bias, group=a.groups, **attributes)
    return from_nchw(b, result, a.inputLayout)


def _conv_transpose(b: Builder, a: Arguments) -> str:
    x = relayout(b, a.input, a.inputLayout, "nchw")
    filters = relayout(b, a.filter, a.filterLayout, "iohw")
    axes = windows(a, *filters.shape[2:])
    attributes = _window_attributes(axes)
    # ONNX's output_shape would move the padding, which WebNN's outputSizes does not.
    sizes = zip(axes, x.shape[2:], reorder(a.output.shape, a.inputLayout, "hw"), strict=True)
    attributes["output_padding"] = [size - axis.spread(length) for axis, length, size in sizes]
    result = b.op("ConvTranspose", x, filters, a.bias, group=a.groups, **attributes)
    return from_nchw(b, result, a.inputLayout)


def pool(op_type: str, **fixed: int) -> Lowering:
    def lower(b: Builder, a: Arguments) -> str:
        refuse_types(op_type, a.input, _NO_POOLING)
        x = relayout(b, a.input, a.layout, "nchw")
        axes = list(zip(windows(a, *a.windowDimensions), x.shape[2:], strict=True))
        wanted = list(reorder(a.output.shape, a.layout, "hw"))
        # ONNX drops a window that starts past the input. WebNN keeps it, and it gives 0.
        kept = [
            min(size, (length + axis.before - 1) // axis.stride + 1)
            for (axis, length), size in zip(axes, wanted, strict=True)
        ]
        if kept == wanted:
            attributes = _window_attributes([axis for axis, _ in axes])
            ceil = wanted != [axis.positions(length) for axis, length in axes]
            result = b.op(op_type, x, ceil_mode=ceil, **attributes, **fixed)
        else:
            fitted = [_fit(*axis, size) for axis, size in zip(axes, kept, strict=True)]
            result = b.op(op_type, x, **_window_attributes(fitted), **fixed)
            dropped = [size - found for size, found in zip(wanted, kept, strict=True)]
            result = b.op("Pad", result, b.constant([0] * 6 + dropped))
        return from_nchw(b, result, a.layout)

    return lower


def _fit(window: Window, length: int, positions: int) -> Window:
    """The window with just enough padding at the end to take this many places."""
    return replace(window, after=max(0, window.spread(positions) + window.after - length))


def _resample(b: Builder, a: Arguments) -> str:
    linear = a.mode == "linear"
    # Linear kernels interpolate the height and width of nchw and nhwc, and no other pair of axes.
    order = axes_last(4, a.axes) if linear and sorted(a.axes) not in ([2, 3], [1, 2]) else range(4)
    result = b.op(
        "Resize",
        transpose(b, a.input, order),
        None,
        None,
        b.constant([a.output.shape[axis] for axis in order]),
        mode="linear" if linear else "nearest",
        coordinate_transformation_mode="half_pixel",
        nearest_mode="round_prefer_floor",
    )
    return untranspose(b, result, order)


LOWERINGS: dict[str, Lowering] = {
    "conv2d": _conv,
    "convTranspose2d": _conv_transpose,
    "averagePool2d": pool("AveragePool", count_include_pad=False),
    "l2Pool2d": pool("LpPool", p=2),
    "maxPool2d": pool("MaxPool"),
    "resample2d": _resample,
}
