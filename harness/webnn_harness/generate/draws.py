"""Random numbers that are the same on every processor and in every version of NumPy."""

from collections.abc import Iterable, Sequence
from hashlib import shake_128
from math import prod
from typing import TypeVar

import numpy as np

from webnn_harness.model.tensor import Array, Shape

T = TypeVar("T")


class Redraw(Exception):
    """What was drawn would make an invalid, unfair or unstable case. The message says why."""


def insist(condition: object, otherwise: str) -> None:
    if not condition:
        raise Redraw(otherwise)


class Draws:
    """A stream of hash bits, turned into numbers by integer arithmetic alone."""

    def __init__(self, seed: str) -> None:
        self._seed = seed.encode()
        self._count = 0

    def _bytes(self, length: int) -> bytes:
        self._count += 1
        return shake_128(b"%d:%b" % (self._count, self._seed)).digest(length)

    def _words(self, count: int) -> Array:
        return np.frombuffer(self._bytes(8 * count), "<u8")

    def _permutation(self, count: int) -> Array:
        # Random words of 64 bits have no ties, so the quickest sort gives one order everywhere.
        return self._words(count).argsort()

    def integer(self, low: int, high: int) -> int:
        """From `low` to `high`, both included."""
        return low + int.from_bytes(self._bytes(12)) % (high - low + 1)

    def chance(self, one_in: int = 2) -> bool:
        return self.integer(1, one_in) == 1

    def pick(self, items: Sequence[T]) -> T:
        return items[self.integer(0, len(items) - 1)]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        listed = list(items)
        return [listed[index] for index in self._permutation(len(listed))]

    def two_below(self, bound: int) -> list[int]:
        """Two numbers from 0, which differ if they can."""
        return (self.shuffled(range(bound)) * 2)[:2]

    def spread(self, low: int, high: int, shape: Shape) -> Array:
        """One integer from each equal part of the range, shuffled: all distinct if there is room.

        Ranges past 32 bits come as Python integers, which cannot overflow.
        """
        count, span = prod(shape), high - low + 1
        kind = np.int64 if max(-low, high) < 2**31 else object
        reach = self._permutation(count).astype(kind, copy=False) * span
        within = self._words(count) if kind is object else self._words(count) >> 1
        starts = reach // count
        widths = np.maximum((reach + span) // count - starts, 1)
        values: Array = low + starts + within.astype(kind) % widths
        return values.reshape(shape)

    def among(self, values: Sequence[float], shape: Shape) -> Array:
        """Values picked independently."""
        return np.array(values)[self._words(prod(shape)) % np.uint64(len(values))].reshape(shape)
