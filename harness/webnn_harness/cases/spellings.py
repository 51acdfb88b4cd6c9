"""Older spellings of WebNN: those with an exact modern meaning, and those that are gone."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from webnn_harness.model.errors import CaseError
from webnn_harness.model.graph import Call
from webnn_harness.model.tensor import Descriptor, Shape
from webnn_harness.operators.binding import convert_arguments
from webnn_harness.operators.parameters import brief
from webnn_harness.operators.windows import reorder, windows

Descriptors = Mapping[str, Descriptor]
Respelling = Callable[[Call, Descriptors], Call]


def modernize(call: Call, descriptors: Descriptors) -> Call:
    for respell in _RESPELLINGS.get(call.operator, ()):
        call = respell(call, descriptors)
    return call


def _dropped(what: str, name: str) -> CaseError:
    return CaseError(f"the specification dropped {what}", (name,))


def _replace_option(call: Call, old: str, **new: Any) -> Call:
    for name in new.keys() & call.options.keys():
        raise CaseError(f"{old} and {name} cannot both be given", (old,))
    return replace(call, options={k: v for k, v in call.options.items() if k != old} | new)


def _input_shape(call: Call, descriptors: Descriptors) -> Shape | None:
    name = next(iter(call.arguments.values()), None)
    return descriptors[name].shape if isinstance(name, str) and name in descriptors else None


def _lacks_axis(call: Call) -> bool:
    return all(value is None for value in list(call.arguments.values())[1:])


def _with_axis(call: Call, axis: Any) -> Call:
    return replace(call, arguments={**call.arguments, "axis": axis})


def _rounding_type(call: Call, _: Descriptors) -> Call:
    if "roundingType" not in call.options:
        return call
    return _replace_option(call, "roundingType", outputShapeRounding=call.options["roundingType"])


def _softmax_axis(call: Call, descriptors: Descriptors) -> Call:
    is_matrix = len(_input_shape(call, descriptors) or ()) == 2
    return _with_axis(call, 1) if is_matrix and _lacks_axis(call) else call


def _arg_axes(call: Call, descriptors: Descriptors) -> Call:
    if "selectLastIndex" in call.options:
        raise _dropped("selectLastIndex", "selectLastIndex")
    shape = _input_shape(call, descriptors)
    if shape is None or not _lacks_axis(call):
        return call
    axes = call.options.get("axes", list(range(len(shape))))
    if not isinstance(axes, list) or len(axes) != 1:
        raise _dropped(f"{call.operator} over any but one axis, as in axes {brief(axes)}", "axes")
    return _with_axis(_replace_option(call, "axes"), axes[0])


def _symmetric_mode(call: Call, _: Descriptors) -> Call:
    if call.options.get("mode") == "symmetric":
        raise _dropped("symmetric padding", "mode")
    return call


def _fused_activation(call: Call, _: Descriptors) -> Call:
    if "activation" in call.options:
        raise _dropped("the activation option; add a second operator", "activation")
    return call


def _auto_pad(call: Call, descriptors: Descriptors) -> Call:
    """`same-upper` and `same-lower` pad so that only the stride changes the size."""
    if "autoPad" not in call.options:
        return call
    mode, call = call.options["autoPad"], _replace_option(call, "autoPad")
    if mode == "explicit":
        return call
    if mode not in ("same-upper", "same-lower"):
        cause = f"autoPad: {brief(mode)} is not explicit, same-upper or same-lower"
        raise CaseError(cause, ("autoPad",))
    padding = []
    for total in _same_totals(call, descriptors):
        if total < 0 and call.operator == "convTranspose2d":
            raise _dropped("autoPad, which no padding equals here", "autoPad")
        less, more = max(total, 0) // 2, (max(total, 0) + 1) // 2
        padding += [less, more] if mode == "same-upper" else [more, less]
    return replace(call, options={**call.options, "padding": padding})


def _same_totals(call: Call, descriptors: Descriptors) -> list[int]:
    _, a = convert_arguments(call, descriptors)
    if "windowDimensions" in vars(a):
        layout, sizes = a.layout, a.windowDimensions
    else:
        layout, sizes = a.inputLayout, reorder(a.filter.shape, a.filterLayout, "hw")
    totals = []
    for axis, window in enumerate(windows(a, *sizes)):
        length = reorder(a.input.shape, layout, "hw")[axis]
        unpadded = replace(window, before=0, after=0)
        if call.operator == "convTranspose2d":
            totals.append(unpadded.spread(length) + a.outputPadding[axis] - length * window.stride)
        else:
            totals.append(unpadded.spread(-(-length // window.stride)) - length)
    return totals


_RESPELLINGS: dict[str, tuple[Respelling, ...]] = {
    "argMax": (_arg_axes,),
    "argMin": (_arg_axes,),
    "averagePool2d": (_rounding_type, _auto_pad),
    "batchNormalization": (_fused_activation,),
    "conv2d": (_fused_activation, _auto_pad),
    "convTranspose2d": (_fused_activation, _auto_pad),
    "l2Pool2d": (_rounding_type, _auto_pad),
    "maxPool2d": (_rounding_type, _auto_pad),
    "pad": (_symmetric_mode,),
    "softmax": (_softmax_axis,),
}
