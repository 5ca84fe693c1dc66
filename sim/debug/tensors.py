"""Arrays and local tensors by name, and their contents as masked arrays in which what is undefined is masked."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.golden.tensors import as_array, is_torch_tensor
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.isa.model.sites import Frame
from davsim.isa.numerics.dtypes import BY_NAME, short_name
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug.playback import Playback
from davsim.traces.names.buffers import Buffer
from davsim.traces.recording import Recording

Masked = np.ma.MaskedArray[Any, Any]
BYTES = np.dtype(np.uint8)


@dataclass(frozen=True)
class Tensor:
    name: str
    space: int
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    room_bytes: int = 0
    """How far an index may go, if its shape is only as much as the kernel uses."""

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def type_text(self) -> str:
        return f"{short_name(self.dtype)}[{','.join(map(str, self.shape))}]"

    def offsets(self, index: tuple[int | slice, ...]) -> Array:
        """The flat index of each element that the index picks. A single whole number is a flat index itself."""
        shape = self.shape
        if len(index) == 1 and isinstance(index[0], int):
            shape = (math.prod(shape),)
        reach = index[0] + 1 if isinstance(index[0], int) else index[0].stop or 0
        if len(shape) == 1 and shape[0] < reach <= self.room_bytes // self.dtype.itemsize:
            shape = (reach,)
        if len(index) > len(shape):
            raise ArgumentError(f"{self.name} is {self.type_text}, so it does not take {len(index)} indices")
        if not all(_fits(at, size) for at, size in zip(index, shape, strict=False)):
            nearest = (_clipped(at, size) for at, size in zip(index, shape, strict=False))
            hint = f"; the nearest element is {self.name}[{','.join(map(str, nearest))}]" if all(shape) else ""
            raise ArgumentError(f"that index is outside {self.name}, which is {self.type_text}{hint}")
        if len(shape) == 1:
            picked = range(shape[0])[index[0]]
            return np.asarray(picked) if isinstance(picked, int) else np.arange(picked.start, picked.stop, picked.step)
        axes = np.indices(shape, sparse=True)
        parts = (np.broadcast_to(at * math.prod(shape[axis + 1 :]), shape)[index] for axis, at in enumerate(axes))
        return np.asarray(sum(parts))

    def read(self, playback: Playback, moment: int, row: int, offsets: Array) -> Masked:
        """The elements with these flat indices. `row` says whose local memory holds it."""
        if not offsets.size:
            return np.ma.MaskedArray(np.zeros(offsets.shape, self.dtype))
        first, size = int(offsets.min()), self.dtype.itemsize
        start, end = self.address + first * size, self.address + (int(offsets.max()) + 1) * size
        values = viewed(np.ma.MaskedArray(*playback.read(moment, row, self.space, start, end)), self.dtype)
        return np.ma.MaskedArray(values.data[offsets - first], np.ma.getmaskarray(values)[offsets - first])


def _fits(at: int | slice, size: int) -> bool:
    return (
        -size <= at < size if isinstance(at, int) else all(-size <= (end or 0) <= size for end in (at.start, at.stop))
    )


def _clipped(at: int | slice, size: int) -> int:
    number = at if isinstance(at, int) else at.stop or at.start or 0
    return max(min(number, size - 1), 0)


def viewed(values: Masked, dtype: np.dtype[Any]) -> Masked:
    """The same bytes as another type. An element is masked if any of its bytes is."""
    data = np.ascontiguousarray(values.data).reshape(-1).view(BYTES)
    if len(data) % dtype.itemsize:
        raise ArgumentError(f"{len(data)} bytes are not a whole number of {short_name(dtype)}")
    mask = np.repeat(np.ma.getmaskarray(values).ravel(), values.dtype.itemsize)
    return np.ma.MaskedArray(data.view(dtype), mask.reshape(-1, dtype.itemsize).any(axis=1))


def element_type(name: str) -> np.dtype[Any]:
    """Types of less than a byte, and none at all, are shown as bytes."""
    return BY_NAME[name].storage if name else BYTES


def global_tensors(kept: KeptLaunch) -> list[Tensor]:
    """With the type and the shape in which the caller gave each, or else as bytes."""
    given = [
        as_array(value, "an argument")
        for value in kept.arguments
        if is_torch_tensor(value) or (isinstance(value, np.ndarray) and value.dtype.type is not np.void)
    ]
    tensors = []
    for allocation in kept.allocations:
        whole = Tensor(allocation.name, GLOBAL_SPACE, allocation.address, BYTES, (len(allocation.data),))
        for array in given:
            if array.ctypes.data == allocation.data.ctypes.data and array.nbytes == len(allocation.data):
                whole = replace(whole, dtype=array.dtype, shape=array.shape or (1,))
        tensors += [replace(whole, name=name) for name in allocation.name.split("/")]
    return tensors


def local_tensor(buffer: Buffer, others: list[Buffer]) -> Tensor:
    dtype = element_type(buffer.dtype)
    around = [item for item in others if item.space == buffer.space and item.address <= buffer.address < item.end]
    room_bytes = max((item.end - buffer.address for item in around if item.is_allocation), default=0)
    return Tensor(buffer.name, buffer.space, buffer.address, dtype, (buffer.size_bytes // dtype.itemsize,), room_bytes)


def meant_at(recording: Recording, namesakes: list[Buffer], row: int, frame: Frame) -> Buffer:
    """Which of the buffers with one name a variable holds at a line, just before a row, as with double buffering.

    It is the one that the function uses next, unless the variable is assigned before that. Otherwise it is the one
    that was used last.
    """
    split = [(item, int(np.searchsorted(item.rows, row))) for item in namesakes]
    coming = [(int(item.rows[at]), item) for item, at in split if at < len(item.rows)]
    past = [(int(item.rows[at - 1]), item) for item, at in split if at]
    if coming:
        use, buffer = min(coming, key=lambda pair: pair[0])
        there = recording.sites[recording.rows["site"][use]].user_frames[0]
        between = "\n".join(recording.source_line(frame.file, line) for line in range(frame.line, there.line))
        is_ahead = (there.file, there.function) == (frame.file, frame.function) and there.line >= frame.line
        if not past or (is_ahead and not re.search(rf"\b{re.escape(buffer.name)}\s*=[^=]", between)):
            return buffer
    return max(past, key=lambda pair: pair[0])[1]


def as_text(values: Masked, most: int) -> str:
    """Undefined elements are `--`. Of more than `most`, the first ones and the last two are shown."""
    mask = np.ma.getmaskarray(values)
    if values.ndim == 0:
        return "unwritten" if mask else str(values.data[()])
    flat, mask = values.data.ravel(), mask.ravel()
    shown = range(len(flat)) if len(flat) <= most else [*range(most - 2), -1, len(flat) - 2, len(flat) - 1]
    words = ["..." if at < 0 else "--" if mask[at] else str(flat[at]) for at in shown]
    return f"[{', '.join(words)}]" + (f"  ({np.count_nonzero(mask):,} unwritten)" if mask.any() else "")
