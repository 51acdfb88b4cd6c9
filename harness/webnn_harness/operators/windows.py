"""Layouts and sliding windows, for convolution and pooling."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from webnn_harness.model.tensor import Array, Shape
from webnn_harness.operators.parameters import unsigned_list
from webnn_harness.operators.record import Arguments
from webnn_harness.operators.rules import require_positive

WINDOW_OPTIONS = (
    unsigned_list("padding", (0, 0, 0, 0), length=4),
    unsigned_list("strides", (1, 1), length=2),
    unsigned_list("dilations", (1, 1), length=2),
)


def reorder(items: Sequence[int], source: str, target: str) -> Shape:
    """Items, one for each letter of the layout `source`, in the order of `target`."""
    return tuple(items[source.index(letter)] for letter in target)


def relayout(values: Array, source: str, target: str) -> Array:
    return values.transpose(reorder(range(4), source, target))


class Window(Struct, frozen=True):
    """A window along one spatial axis."""

    size: int
    before: int
    after: int
    stride: int
    dilation: int

    @property
    def extent(self) -> int:
        return (self.size - 1) * self.dilation + 1

    def positions(self, length: int, *, ceil: bool = False) -> int:
        """How many places the window takes on an axis of this length."""
        slack = length + self.before + self.after - self.extent
        return (-(-slack // self.stride) if ceil else slack // self.stride) + 1

    def spread(self, positions: int) -> int:
        """The shortest axis on which the window takes this many places."""
        return (positions - 1) * self.stride + self.extent - self.before - self.after

    def taps(self, length: int, positions: int) -> Iterator[tuple[int, slice, slice]]:
        """For each tap: the places at which it is inside the axis, and the elements under it."""
        tap = 0
        while tap < self.size and (offset := tap * self.dilation - self.before) < length:
            first = min(max(0, -(offset // self.stride)), positions)
            last = min(positions - 1, (length - 1 - offset) // self.stride)
            if first <= last:
                start, stop = first * self.stride + offset, last * self.stride + offset + 1
                yield tap, slice(first, last + 1), slice(start, stop, self.stride)
                tap += 1
            else:
                # Billions of taps may see only padding. Go to the first that the place before sees.
                tap = -(((first - 1) * self.stride - self.before) // self.dilation)


def shrinking_first(axes: Iterable[int], source: Shape, target: Shape) -> list[int]:
    """An order for resizing axes in which nothing on the way is larger than both ends."""
    return sorted(axes, key=lambda axis: target[axis] / source[axis])


def windows(a: Arguments, height: int, width: int) -> tuple[Window, Window]:
    require_positive(a, "strides")
    require_positive(a, "dilations")
    top, bottom, left, right = a.padding
    return (
        Window(height, top, bottom, a.strides[0], a.dilations[0]),
        Window(width, left, right, a.strides[1], a.dilations[1]),
    )
