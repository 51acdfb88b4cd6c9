"""Comparison of every element of an output with its expected value."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from webnn_harness.model.result import Comparison, Element
from webnn_harness.model.tensor import Array, Shape
from webnn_harness.model.tolerance import Tolerance
from webnn_harness.numerics.distance import errors

# Small enough that the temporaries stay in the cache, whatever the size of the tensor.
_CHUNK = 1 << 16
_SMALL = 1024


def identical(first: Array, second: Array) -> bool:
    """Whether two arrays have the same type, shape and bits."""
    if first.shape != second.shape or first.dtype != second.dtype:
        return False
    if first.size <= _SMALL:
        return first.tobytes() == second.tobytes()
    return all(_same_bits(a, b) for _, a, b in _chunks(first, second))


def compare(actual: Array, expected: Array, tolerance: Tolerance, output: str = "") -> Comparison:
    """Compare two arrays of one type and shape."""
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        raise ValueError("only arrays of one type and shape can be compared")
    if actual.size <= _SMALL and actual.tobytes() == expected.tobytes():
        return Comparison(tolerance, actual.size)
    return combine(
        [
            Comparison(tolerance, got.size)
            if _same_bits(got, wanted)
            else _compare_chunk(got, wanted, tolerance, output, start, actual.shape)
            for start, got, wanted in _chunks(actual, expected)
        ]
    )


def combine(parts: Sequence[Comparison]) -> Comparison:
    """Sum up several comparisons, under the tolerance of the worst."""
    if len(parts) == 1:
        return parts[0]
    worst = max(parts, key=lambda p: (p.non_finite > 0, p.missed > 0, p.max_error, p.tolerance))
    return replace(
        worst,
        compared=sum(part.compared for part in parts),
        missed=sum(part.missed for part in parts),
        non_finite=sum(part.non_finite for part in parts),
        max_ulp=max(part.max_ulp for part in parts),
        max_abs=max(part.max_abs for part in parts),
    )


def _chunks(first: Array, second: Array) -> Iterator[tuple[int, Array, Array]]:
    first, second = first.reshape(-1), second.reshape(-1)
    for start in range(0, first.size, _CHUNK):
        yield start, first[start : start + _CHUNK], second[start : start + _CHUNK]


def _same_bits(first: Array, second: Array) -> bool:
    if first.size <= _SMALL:
        return first.tobytes() == second.tobytes()
    bits = f"u{first.itemsize}"
    return bool((first.view(bits) == second.view(bits)).all())


def _compare_chunk(
    actual: Array, expected: Array, tolerance: Tolerance, output: str, start: int, shape: Shape
) -> Comparison:
    ulps, absolute, mismatched = errors(actual, expected)
    non_finite = 0 if mismatched is None else int(np.count_nonzero(mismatched))
    result = Comparison(
        tolerance, actual.size, 0, non_finite, int(ulps.max()), float(absolute.max())
    )
    if not non_finite and result.max_error <= tolerance.value:
        return result
    measured = ulps if tolerance.metric == "ULP" else absolute
    at = int((mismatched if non_finite and mismatched is not None else measured).argmax())
    worst = Element(
        output,
        position=tuple(int(i) for i in np.unravel_index(start + at, shape)),
        actual=actual[at].item(),
        expected=expected[at].item(),
        ulp=None if non_finite else int(ulps[at]),
        absolute=None if non_finite else float(absolute[at]),
    )
    missed = non_finite + int(np.count_nonzero(measured > tolerance.value))
    return replace(result, missed=missed, worst=worst)
