"""An honest, unsophisticated back end: textbook formulas, naive order, and one float type."""

import math

import numpy as np
from msgspec.structs import replace
from scipy.special import erf

from webnn_harness.operators.evaluation import evaluate
from webnn_harness.operators.registry import OPERATORS


class Naive(np.ndarray):
    """Its sums and matrix products add one term at a time, and round after each."""

    def __array_ufunc__(self, ufunc, method, *operands, out=None, **keywords):
        operands = [np.asarray(x) if isinstance(x, Naive) else x for x in operands]
        if ufunc is np.matmul:
            result = summed(operands[0][..., None] * operands[1][..., None, :, :], [-2])
        else:
            result = getattr(ufunc, method)(*operands, **keywords)
        if out is None:
            return np.asarray(result).view(Naive)
        np.asarray(out[0])[...] = result
        return out[0]


def summed(terms, axes):
    """With the axes dropped."""
    rows = np.moveaxis(np.asarray(terms), axes, range(len(axes)))
    total = np.zeros(rows.shape[len(axes) :], rows.dtype)
    for row in rows.reshape(-1, *total.shape):
        total = total + row
    return total


def mean(x, axes):
    count = math.prod(x.shape[axis] for axis in axes)
    return np.expand_dims(summed(x, axes) / x.dtype.type(count), tuple(axes))


def softmax(a):
    powers = np.exp(a.input)
    return powers / np.expand_dims(summed(powers, [a.axis]), a.axis)


def standardized(a, axes, feature_axes):
    centred = a.input - mean(a.input, axes)
    result = centred / np.sqrt(mean(centred * centred, axes) + a.epsilon)
    for given, combine in ((a.scale, np.multiply), (a.bias, np.add)):
        if given is not None:
            last = range(result.ndim - len(feature_axes), result.ndim)
            moved = combine(np.moveaxis(result, feature_axes, last), given)
            result = np.moveaxis(moved, last, feature_axes)
    return result


def resampled(a):
    """Coordinates are float32, whatever the type of the data."""
    values = a.input if a.input.dtype.kind == "f" else a.input.astype(np.float32)
    for axis in a.axes:
        length, size = values.shape[axis], a.output.shape[axis]
        centres = (np.arange(size, dtype=np.float32) + 0.5) / np.float32(size / length) - 0.5
        at = np.clip(centres, 0, length - 1)
        if a.mode == "linear":
            low, high = (values.take(side(at).astype(int), axis) for side in (np.floor, np.ceil))
            weight = (at % 1).astype(values.dtype).reshape([-1] + [1] * (3 - axis))
            values = low * (1 - weight) + high * weight
        else:
            values = values.take(np.ceil(at - 0.5).astype(int), axis)
    return values


def per_element(blocks, a):
    counts = np.array(a.input.shape, int) // np.array(blocks.shape, int)
    return np.kron(np.asarray(blocks), np.ones(counts, blocks.dtype))


def quantized(a):
    steps = np.rint(a.input / per_element(a.scale, a))
    # No float16 holds the limits of a 32-bit type, so the last step is in float32.
    return steps.astype(np.float32) + per_element(a.zeroPoint, a).astype(np.float32)


def dequantized(a):
    stored, zero = (x.astype(a.scale.dtype) for x in (a.input, per_element(a.zeroPoint, a)))
    return (stored - zero) * per_element(a.scale, a)


def reduction(formula):
    return lambda a: np.reshape(formula(a.input, a.axes), a.output.shape)


def error_function(x):
    return erf(np.asarray(x)).astype(x.dtype)


# The other operators' references are textbook formulas, and keep the type that they are given.
TEXTBOOK = {
    "elu": lambda a: np.where(a.input < 0, a.alpha * (np.exp(a.input) - 1), a.input),
    "gelu": lambda a: 0.5 * a.input * (1 + error_function(a.input / math.sqrt(2))),
    "softplus": lambda a: np.log(1 + np.exp(a.input)),
    "softmax": softmax,
    "reduceSum": reduction(summed),
    "reduceMean": reduction(mean),
    "reduceL1": reduction(lambda x, axes: summed(abs(x), axes)),
    "reduceL2": reduction(lambda x, axes: np.sqrt(summed(x * x, axes))),
    "reduceSumSquare": reduction(lambda x, axes: summed(x * x, axes)),
    "reduceLogSum": reduction(lambda x, axes: np.log(summed(x, axes))),
    "reduceLogSumExp": reduction(lambda x, axes: np.log(summed(np.exp(x), axes))),
    "layerNormalization": lambda a: standardized(a, a.axes, a.axes),
    "instanceNormalization": lambda a: standardized(
        a, [a.layout.index(letter) for letter in "hw"], [a.layout.index("c")]
    ),
    "resample2d": resampled,
    "quantizeLinear": quantized,
    "dequantizeLinear": dequantized,
}
MULTIPLYING = ("matrix", "convolution", "recurrent")


def narrowed(operator, precision):
    def reference(a):
        for name, value in vars(a).items():
            if isinstance(value, np.ndarray) and value.dtype.kind == "f":
                kind = Naive if operator.family in MULTIPLYING else np.ndarray
                setattr(a, name, value.astype(precision).view(kind))
        return TEXTBOOK.get(operator.name, operator.reference)(a)

    return replace(operator, reference=reference)


PLAIN = {
    precision: {name: narrowed(operator, precision) for name, operator in OPERATORS.items()}
    for precision in (np.float32, np.float16)
}


def precisions(case):
    """float32, and also float16 where that is the case's own precision."""
    kinds = {descriptor.data_type.numpy.type for descriptor in case.graph.descriptors.values()}
    return [np.float32] + [np.float16] * (np.float16 in kinds and np.float32 not in kinds)


def plain_outputs(case, precision):
    return evaluate(case.graph, case.inputs, PLAIN[precision])
