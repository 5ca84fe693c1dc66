"""A tensor as aclnn describes it: a view of some storage, with the shape and the format in which that is stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from davsim.base.arrays import Array
from davsim.hosts.projects.definition import FORMATS, PLAIN_FORMATS, TYPE_BITS, type_number

Shape = tuple[int, ...]

ND = FORMATS["ND"]


@dataclass(eq=False)
class Storage:
    address: int = 0
    is_temporary: bool = False
    """It gets its memory when the executor runs."""
    offset: int = 0
    """In elements. It adds to that of each view."""


def dense_strides(shape: Sequence[int]) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True, eq=False, kw_only=True)
class View:
    """Offsets and strides count elements. Tiling functions see the stored and the original shape, not the view's."""

    storage: Storage
    offset: int = 0
    type: int
    view_format: int
    format: int
    origin_format: int
    strides: Shape
    shape: Shape
    stored_shape: Shape
    origin_shape: Shape
    host: bytes | None = None
    """The elements, if they are on the host."""

    @classmethod
    def dense(cls, shape: Sequence[int], number: int, layout: int = ND, storage: Storage | None = None) -> "View":
        """With no `storage`, it is a temporary."""
        shape = tuple(shape)
        return cls(
            storage=storage or Storage(is_temporary=True),
            type=number,
            view_format=layout,
            format=layout,
            origin_format=layout,
            strides=dense_strides(shape),
            shape=shape,
            stored_shape=shape,
            origin_shape=shape,
        )

    @classmethod
    def created(
        cls, shape: Shape, number: int, strides: Shape, offset: int, layout: int, stored: Shape, address: int
    ) -> "View":
        """From the arguments of aclCreateTensor."""
        view = cls.dense(shape, number, layout, Storage(address))
        return replace(view, strides=strides or view.strides, offset=offset, stored_shape=stored, origin_shape=stored)

    @classmethod
    def on_host(cls, items: Array, layout: int = ND) -> "View":
        view = cls.dense(items.shape, type_number(items.dtype, "a tensor"), layout, Storage())
        return replace(view, host=items.tobytes())

    def reshaped(self, shape: Sequence[int]) -> "View":
        """The elements from its first on, taken as they lie."""
        shape = tuple(shape)
        return replace(self, shape=shape, strides=dense_strides(shape), stored_shape=shape, origin_shape=shape)

    def reformatted(self, layout: int) -> "View":
        return replace(self, view_format=layout, format=layout, origin_format=layout)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    @property
    def axes(self) -> list[tuple[int, int]]:
        """The stride and the size of each axis that has more than one element."""
        return [(stride, size) for stride, size in zip(self.strides, self.shape, strict=False) if size != 1]

    @property
    def is_contiguous(self) -> bool:
        """The strides of a format such as NZ mean nothing."""
        return self.format not in PLAIN_FORMATS or not self.count or _is_dense(self.axes)

    @property
    def has_no_gaps(self) -> bool:
        """Whether it is contiguous with its axes in some order."""
        return self.is_contiguous or _is_dense(sorted(self.axes, reverse=True))

    def bytes_of(self, count: int) -> int:
        return -(-count * TYPE_BITS.get(self.type, 0) // 8)

    @property
    def start_bytes(self) -> int:
        """From the address of its storage."""
        return self.bytes_of(self.offset + self.storage.offset)

    @property
    def extent_bytes(self) -> int:
        """From its first element to its last."""
        return self.bytes_of(1 + sum(stride * (size - 1) for stride, size in self.axes)) if self.count else 0


def _is_dense(axes: Sequence[tuple[int, int]]) -> bool:
    return tuple(stride for stride, _ in axes) == dense_strides([size for _, size in axes])
