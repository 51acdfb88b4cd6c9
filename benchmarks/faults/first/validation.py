"""Builders that accept what they must refuse. Each still applies every other rule."""

from msgspec.structs import replace
from variants import changed, validation_fault

from webnn_harness.operators.parameters import ANY, UNBOUNDED
from webnn_harness.operators.rules import reshaped


def parameter(name, **fields):
    def change(record):
        def edit(parameters):
            return tuple(replace(p, **fields) if p.name == name else p for p in parameters)

        return replace(record, arguments=edit(record.arguments), options=edit(record.options))

    return change


def any_type(name):
    return parameter(name, allowed=ANY, same_type_as=None)


def mending(**mends):
    """The rules see `mend(a)` in place of each of these arguments."""

    def change(record):
        def infer(a):
            return record.infer(changed(a, **{name: mend(a) for name, mend in mends.items()}))

        return replace(record, infer=infer)

    return change


def unchecked(name):
    return mending(**{name: lambda a: None})


def at_least_one(name):
    return mending(**{name: lambda a: tuple(max(item, 1) for item in vars(a)[name])})


def inner_size_of_a(a):
    return reshaped(a.b, (*a.b.shape[:-2], a.a.shape[-1], a.b.shape[-1]))


def within_input(a):
    spans = zip(a.starts, a.sizes, a.input.shape, strict=False)
    return (
        tuple(start - (start + size == length + 1) for start, size, length in spans)
        + a.starts[len(a.input.shape) :]
    )


FAULTS = [
    validation_fault(
        "sqrt softmax reduceMean averagePool2d", "accepts integers", any_type("input")
    ),
    validation_fault("neg relu", "accepts unsigned integers", any_type("input")),
    validation_fault("logicalNot", "accepts any type", any_type("a")),
    validation_fault("add greater matmul", "accepts operands of two types", any_type("b")),
    validation_fault("where", "accepts any type of condition", any_type("condition")),
    validation_fault("gather scatterND", "accepts any type of indices", any_type("indices")),
    validation_fault(
        "conv2d batchNormalization gru", "accepts a bias of another type", any_type("bias")
    ),
    validation_fault(
        "dequantizeLinear", "accepts a zero point of another type", any_type("zeroPoint")
    ),
    validation_fault(
        "triangular", "accepts a rank below 2", parameter("input", ranks=(0, UNBOUNDED))
    ),
    validation_fault(
        "conv2d convTranspose2d layerNormalization lstmCell",
        "does not check the shape of bias",
        unchecked("bias"),
    ),
    validation_fault("gemm", "does not check that c broadcasts", unchecked("c")),
    validation_fault(
        "lstm", "does not check the shape of peepholeWeight", unchecked("peepholeWeight")
    ),
    validation_fault("gru", "does not check steps", mending(steps=lambda a: a.input.shape[0])),
    validation_fault(
        "batchNormalization", "does not check the shape of variance", unchecked("variance")
    ),
    validation_fault(
        "scatterElements scatterND", "does not check the shape of updates", unchecked("updates")
    ),
    validation_fault(
        "quantizeLinear",
        "does not check the shape of zeroPoint",
        mending(zeroPoint=lambda a: reshaped(a.zeroPoint, a.scale.shape)),
    ),
    validation_fault("matmul", "does not check the inner dimension", mending(b=inner_size_of_a)),
    validation_fault(
        "softmax argMin cumulativeSum gather",
        "accepts an axis equal to the rank",
        mending(axis=lambda a: a.axis - (a.axis == len(a.input.shape))),
    ),
    validation_fault(
        "reduceSum reverse",
        "accepts axes that repeat",
        mending(axes=lambda a: tuple(dict.fromkeys(a.axes))),
    ),
    validation_fault(
        "transpose",
        "checks only the range and the length of the permutation",
        mending(
            permutation=lambda a: (
                tuple(range(len(a.permutation)))
                if max(a.permutation, default=0) < len(a.input.shape)
                else a.permutation
            )
        ),
    ),
    validation_fault("conv2d maxPool2d slice", "takes a stride of 0 as 1", at_least_one("strides")),
    validation_fault(
        "convTranspose2d l2Pool2d", "takes a dilation of 0 as 1", at_least_one("dilations")
    ),
    validation_fault("tile", "takes 0 repetitions as 1", at_least_one("repetitions")),
    validation_fault("conv2d", "takes 0 groups as 1", mending(groups=lambda a: a.groups or 1)),
    validation_fault("averagePool2d", "does not check outputSizes", unchecked("outputSizes")),
    validation_fault(
        "convTranspose2d",
        "does not check outputPadding",
        mending(
            outputPadding=lambda a: tuple(
                p if p < s else 0 for p, s in zip(a.outputPadding, a.strides, strict=True)
            )
        ),
    ),
    validation_fault(
        "clamp",
        "accepts a minimum above the maximum",
        mending(minValue=lambda a: min(a.minValue, a.maxValue)),
    ),
    validation_fault("pad", "accepts a reflection of any length", mending(mode=lambda a: "edge")),
    validation_fault("slice", "accepts an end one past the axis", mending(starts=within_input)),
    validation_fault(
        "concat",
        "does not compare the types",
        mending(inputs=lambda a: [reshaped(a.inputs[0], x.shape) for x in a.inputs]),
    ),
    validation_fault(
        "expand",
        "does not check that the input broadcasts",
        mending(input=lambda a: reshaped(a.input, ())),
    ),
    validation_fault(
        "reshape",
        "does not count the elements",
        mending(input=lambda a: reshaped(a.input, a.newShape)),
    ),
]
