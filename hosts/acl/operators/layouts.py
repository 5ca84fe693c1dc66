"""The formats that split an axis into groups of C0 elements, and the moves to and from them."""

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.op_api.views import Shape
from davsim.hosts.projects.definition import FORMAT_NAMES, PLAIN_FORMATS, TYPE_BITS

_BLOCK_BITS, _FRACTAL_ROWS = 256, 16
_CHANNEL_AXES = {("NCHW", "NC1HWC0"): 1, ("NHWC", "NC1HWC0"): 3, ("NCDHW", "NDC1HWC0"): 1, ("NDHWC", "NDC1HWC0"): 4}


def group_size(number: int) -> int:
    """C0, for elements of this type."""
    return _BLOCK_BITS // TYPE_BITS[number]


class Layout:
    """The array is padded with zeros, its axes are split, and the parts are put in another order."""

    def __init__(self, shape: Shape, groups: dict[int, int], order: list[int]) -> None:
        """`groups` has the size of a group for each axis that is split."""
        self._shape, self._order = shape, order
        counts = [-(-size // groups.get(axis, 1)) for axis, size in enumerate(shape)]
        self._padded = [count * groups.get(axis, 1) for axis, count in enumerate(counts)]
        self._split = [
            part for axis, count in enumerate(counts) for part in (count, groups.get(axis)) if part is not None
        ]
        self.stored_shape = tuple(self._split[axis] for axis in order)

    def stored(self, plain: Array) -> Array:
        widths = [(0, padded - size) for padded, size in zip(self._padded, self._shape, strict=True)]
        return np.pad(plain, widths).reshape(self._split).transpose(self._order)

    def plain(self, stored: Array) -> Array:
        padded = stored.transpose(np.argsort(self._order)).reshape(self._padded)
        return padded[tuple(slice(size) for size in self._shape)]


def layout_of(shape: Shape, plain_format: int, stored_format: int, c0: int) -> Layout | None:
    """None if davsim does not know it."""
    names, rank = (FORMAT_NAMES.get(plain_format, ""), FORMAT_NAMES.get(stored_format, "")), len(shape)
    if names[1] == "FRACTAL_NZ" and plain_format in PLAIN_FORMATS and rank >= 2:
        rows = rank - 2
        return Layout(shape, {rows: _FRACTAL_ROWS, rows + 1: c0}, [*range(rows), rows + 2, rows, rows + 1, rows + 3])
    if names in _CHANNEL_AXES and rank == len(names[0]):
        channels = _CHANNEL_AXES[names]
        others = [axis for axis in range(rank + 1) if axis not in (channels, channels + 1)]
        return Layout(shape, {channels: c0}, [*others[:-2], channels, *others[-2:], channels + 1])
    return None
