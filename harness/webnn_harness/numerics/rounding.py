"""Rounding to a data type: once, to nearest, ties to even."""

import math

import numpy as np

from webnn_harness.model.datatypes import DataType
from webnn_harness.model.tensor import Array


def round_to(values: Array, data_type: DataType) -> Array:
    """Round to a float type, or keep an integer's low bits. Floats saturate in an integer type."""
    values = np.asarray(values)
    if values.dtype == data_type.numpy:
        return values
    with np.errstate(all="ignore"):
        if values.dtype.kind != "f" or data_type.is_float:
            return values.astype(data_type.numpy, copy=False)
        whole = np.rint(values.astype(np.float64, copy=False))
        # The greatest 64-bit integers are no float64, so saturation cannot be a plain clip.
        too_high = whole >= float(data_type.highest + 1)
        safe = np.where(too_high | np.isnan(whole), 0, np.maximum(whole, data_type.lowest))
        highest = data_type.numpy.type(data_type.highest)
        return np.where(too_high, highest, safe.astype(data_type.numpy))


def cast_number(value: float, data_type: DataType) -> float:
    """WebNN's cast of a scalar option, such as `alpha` or `minValue`, to an operand's type."""
    if data_type.is_float:
        with np.errstate(over="ignore"):
            return float(data_type.numpy.type(value))
    if math.isnan(value):
        return 0
    return round(min(max(value, data_type.lowest), data_type.highest))
