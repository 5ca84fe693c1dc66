"""An `npu` tensor as bytes of a block: its values for the CPU, which of them are undefined, and its footprint."""

import math
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.lib.stride_tricks import as_strided

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Block
from davsim.sim.engine.labels import DEFINED, UNKNOWN

_FRACTAL_ROWS = 16


class Shape(NamedTuple):
    """The bytes that a tensor covers. It does not keep the tensor alive."""

    address: int
    axes: list[tuple[int, int]]
    """As counts and strides in bytes, the fewest that will do. The first is a run of single bytes."""

    @classmethod
    def of(cls, tensor: torch.Tensor) -> Self:
        if tensor.is_contiguous():
            return cls(tensor.data_ptr(), [(tensor.nbytes, 1)])
        item_bytes = tensor.element_size()
        axes = [(item_bytes, 1)]
        for stride, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
            if size > 1 and stride * item_bytes == math.prod(axes[-1]):
                axes[-1] = (axes[-1][0] * size, axes[-1][1])
            elif size > 1 and stride:
                axes.append((size, stride * item_bytes))
        return cls(tensor.data_ptr(), axes)

    def pieces(self, mode: int) -> list[tuple[int, ...]]:
        """As in a `Footprint`. Each has three axes, so there is one for each index of the others."""
        (size_bytes, _), inner, outer, *others = [*self.axes, (1, 0), (1, 0)][: max(len(self.axes), 3)]
        addresses = [self.address]
        for count, stride in others:
            addresses = [address + index * stride for index in range(count) for address in addresses]
        return [(address, size_bytes, inner[1], inner[0], outer[1], outer[0], mode, 0) for address in addresses]


class View:
    """Of a tensor that has elements. Arrays about its bytes have its shape, and one more axis for each element's."""

    def __init__(self, tensor: torch.Tensor, block: Block) -> None:
        assert block.allocation
        self.tensor, self.block, self.allocation = tensor, block, block.allocation
        self._item_bytes = tensor.element_size()
        self._sizes, self._strides = tuple(tensor.shape), tensor.stride()
        self._offset = tensor.data_ptr() - block.address
        self._count = 1 + sum((size - 1) * stride for size, stride in zip(self._sizes, self._strides, strict=True))
        """Of the elements from its first to its last."""
        self.start, self.end = self._offset, self._offset + self._count * self._item_bytes
        """Its bounds in the block."""

    def _own_bytes(self, extent: Array) -> Array:
        """A view of an array that has an item for each byte from its first to its last."""
        strides = (*(stride * self._item_bytes for stride in self._strides), 1)
        return as_strided(extent, (*self._sizes, self._item_bytes), strides)

    def pick(self, extent: Array) -> Array:
        """Its own items, of an array that has one for each byte within its bounds."""
        return self._own_bytes(extent)

    def put(self, extent: Array, items: Array | int) -> None:
        self._own_bytes(extent)[...] = items

    def _as_tensor(self, extent: Array) -> torch.Tensor:
        values = torch.frombuffer(extent, dtype=self.tensor.dtype, count=self._count)
        values = values.as_strided(self._sizes, self._strides)
        values = values.conj() if self.tensor.is_conj() else values
        return torch._neg_view(values) if self.tensor.is_neg() else values

    @cached_property
    def values(self) -> torch.Tensor:
        """On the CPU. After changing them, call `mark_stored`."""
        return self._as_tensor(self.allocation.data[self.start : self.end])

    def is_defined(self) -> bool:
        return self.allocation.is_defined(self.start, self.end) or not self.undefined().any()

    def undefined(self) -> Array:
        return np.asarray(self.pick(self.allocation.labels(self.start, self.end)) != DEFINED)

    def mark_stored(self, undefined: Array | None, *, in_place: bool = False) -> None:
        """`undefined` are the bytes that were computed from undefined ones. `in_place`, they may just be untouched."""
        allocation = self.allocation
        if undefined is None and self._fills_bounds():
            allocation.mark(self.start, self.end, defined=True)
        elif undefined is not None or not allocation.is_defined(self.start, self.end):
            labels = allocation.labels(self.start, self.end)
            before = self.pick(labels)
            label = np.where(before == DEFINED, np.uint8(UNKNOWN), before) if in_place else UNKNOWN
            self.put(labels, DEFINED if undefined is None else np.where(undefined, label, DEFINED))
            allocation.set_labels(self.start, labels)

    def _fills_bounds(self) -> bool:
        return len(self.footprint.axes) == 1

    @cached_property
    def footprint(self) -> Shape:
        return Shape.of(self.tensor)


class Fractal(NamedTuple):
    """What a block in the format NZ holds."""

    sizes: tuple[int, ...]
    item_bytes: int
    width: int
    """The columns of a fractal."""

    @property
    def matrices(self) -> tuple[int, ...]:
        """Its sizes, with at least two axes."""
        return self.sizes if len(self.sizes) > 1 else (*self.sizes, 1, 1)[:2]

    @property
    def stored_sizes(self) -> tuple[int, ...]:
        *batch, rows, columns = self.matrices
        return (*batch, -(-columns // self.width), -(-rows // _FRACTAL_ROWS), _FRACTAL_ROWS, self.width)


class FractalView(View):
    """Its storage is in the format NZ, and its sizes and strides are those of the plain tensor that this holds."""

    def __init__(self, tensor: torch.Tensor, block: Block, fractal: Fractal) -> None:
        super().__init__(tensor, block)
        *_, self._rows, columns = fractal.matrices
        self._row_bytes = columns * fractal.item_bytes
        *_, across, down, rows, columns = fractal.stored_sizes
        self._fractals = (across, down * rows, columns * fractal.item_bytes)
        self.start, self.end = 0, block.size_bytes

    def _unpacked(self, stored: Array) -> Array:
        across, rows, width_bytes = self._fractals
        padded = stored.reshape(-1, across, rows, width_bytes).swapaxes(1, 2).copy()
        return padded.reshape(-1, rows, across * width_bytes)[:, : self._rows, : self._row_bytes].ravel()

    def _pack(self, stored: Array, plain: Array) -> None:
        """The padding becomes zeros, which as labels mean defined."""
        across, rows, width_bytes = self._fractals
        plain = plain.reshape(-1, self._rows, self._row_bytes)
        if plain.size < stored.size:
            plain = np.pad(plain, [(0, 0), (0, rows - self._rows), (0, across * width_bytes - self._row_bytes)])
        stored.reshape(-1, across, rows, width_bytes)[:] = plain.reshape(-1, rows, across, width_bytes).swapaxes(1, 2)

    def pick(self, extent: Array) -> Array:
        return self._own_bytes(self._unpacked(extent)[self._offset :])

    def put(self, extent: Array, items: Array | int) -> None:
        plain = self._unpacked(extent)
        self._own_bytes(plain[self._offset :])[...] = items
        self._pack(extent, plain)

    @cached_property
    def _plain(self) -> Array:
        return self._unpacked(self.allocation.data)

    @cached_property
    def values(self) -> torch.Tensor:
        return self._as_tensor(self._plain[self._offset :])

    def mark_stored(self, undefined: Array | None, *, in_place: bool = False) -> None:
        self._pack(self.allocation.data, self._plain)
        super().mark_stored(undefined, in_place=in_place)

    def _fills_bounds(self) -> bool:
        """Storing to all of it defines the padding too."""
        return Shape.of(self.tensor).axes == [(self._plain.size, 1)]

    @cached_property
    def footprint(self) -> Shape:
        return Shape(self.block.address, [(self.block.size_bytes, 1)])
