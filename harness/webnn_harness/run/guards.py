"""Running a graph in buffers that touch a protected page, so that an overrun is a crash."""

import ctypes
import mmap
import sys
from collections.abc import Collection, Mapping
from functools import cache

import numpy as np
from msgspec.structs import replace

from webnn_harness.adapter import Device, implements
from webnn_harness.model.graph import Graph
from webnn_harness.model.tensor import Array, Shape

GUARD_AFTER, GUARD_BEFORE = "guard-page-after", "guard-page-before"
"""The tags of cases that run with a protected page on that side of every buffer."""

# Bytes that fill the outputs first. A result may equal one of them, but never both.
_POISONS = {GUARD_AFTER: 0xFF, GUARD_BEFORE: 0x7A}


def guarded(device: Device, tags: Collection[str]) -> Device:
    """The device to run a case with these tags on."""
    side = next((tag for tag in _POISONS if tag in tags), None)
    return _Guarded(device, side) if side and implements(device, "run_into") else device


class _Guarded(Device):
    def __init__(self, device: Device, side: str) -> None:
        self.info, self._device, self._side = device.info, device, side

    def lacks(self, operator: str) -> bool:
        return self._device.lacks(operator)

    def run(self, graph: Graph, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
        given = {**inputs, **graph.constants}
        buffers = {
            name: self._buffer(
                graph.descriptors[name].data_type.numpy, graph.descriptors[name].shape
            )
            for name in (*given, *graph.outputs)
        }
        for name, values in given.items():
            buffers[name][...] = values
        outputs = {name: buffers[name] for name in graph.outputs}
        self._device.run_into(
            replace(graph, constants={name: buffers[name] for name in graph.constants}),
            {name: buffers[name] for name in inputs},
            outputs,
        )
        # The caller looks for changes in its own arrays.
        for name, values in given.items():
            values[...] = buffers[name]
        for name, values in outputs.items():
            elements = values.reshape(-1).view(np.uint8).reshape(values.size, -1)
            if count := np.count_nonzero((elements == _POISONS[self._side]).all(axis=1)):
                print(f"{count} elements of '{name}' look unwritten", file=sys.stderr)
        return outputs

    def _buffer(self, dtype: np.dtype[np.generic], shape: Shape) -> Array:
        page, length = mmap.PAGESIZE, dtype.itemsize * int(np.prod(shape))
        room = -(-length // page) * page
        # The mapping lasts as long as any array in it.
        pages = np.frombuffer(mmap.mmap(-1, page + room + page), np.uint8)
        pages[page:-page] = _POISONS[self._side]
        for address in (pages.ctypes.data, pages.ctypes.data + page + room):
            _protect(address, page)
        start = page + (room - length if self._side == GUARD_AFTER else 0)
        return pages[start : start + length].view(dtype).reshape(shape)


@cache
def _system_library() -> ctypes.CDLL:
    if sys.platform == "win32":
        return ctypes.WinDLL("kernel32", use_last_error=True)
    return ctypes.CDLL(None, use_errno=True)


def _protect(address: int, length: int) -> None:
    region = ctypes.c_void_p(address), ctypes.c_size_t(length)
    if sys.platform == "win32":
        no_access = 1
        if not _system_library().VirtualProtect(*region, no_access, ctypes.byref(ctypes.c_ulong())):
            raise ctypes.WinError(ctypes.get_last_error())
    elif _system_library().mprotect(*region, 0):
        raise OSError(ctypes.get_errno(), "cannot protect a guard page")
