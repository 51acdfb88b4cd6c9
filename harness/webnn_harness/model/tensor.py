"""Tensors are NumPy arrays; a descriptor gives their WebNN type and shape."""

from math import prod
from typing import Any

import numpy as np
from msgspec import Struct

from webnn_harness.model.datatypes import DataType

Array = np.ndarray[tuple[Any, ...], np.dtype[Any]]
Shape = tuple[int, ...]


class Descriptor(Struct, frozen=True):
    data_type: DataType
    shape: Shape

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def byte_length(self) -> int:
        return (prod(self.shape) * self.data_type.bits + 7) // 8

    def __str__(self) -> str:
        return f"{self.data_type}{list(self.shape)}"


def to_bytes(values: Array, data_type: DataType) -> bytes:
    """A tensor as WebNN stores it: row-major, with 4-bit values packed low nibble first."""
    if data_type.bits != 4:
        return values.tobytes()
    nibbles = np.zeros(values.size + values.size % 2, np.uint8)
    nibbles[: values.size] = values.reshape(-1).astype(np.uint8) & 0xF
    return (nibbles[0::2] | nibbles[1::2] << 4).tobytes()


def from_bytes(buffer: bytes, descriptor: Descriptor) -> Array:
    """The inverse of `to_bytes`."""
    if len(buffer) != descriptor.byte_length:
        raise ValueError(f"{descriptor} takes {descriptor.byte_length} bytes, not {len(buffer)}")
    values = np.frombuffer(buffer, descriptor.data_type.numpy)
    if descriptor.data_type.bits == 4:
        # The right shift extends the sign of the signed type.
        values = np.stack([values << 4 >> 4, values >> 4], axis=1).reshape(-1)[: descriptor.size]
    return values.reshape(descriptor.shape)
