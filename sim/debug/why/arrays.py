"""The user's arrays, and their elements as text: `y[5,0]` in, and sets such as `x[5,0:64]` out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest

_ELEMENT = re.compile(r"\s*(\S+?)\s*\[\s*(-?\d{1,30}(?:\s*,\s*-?\d{1,30})*)\s*,?\s*\]\s*")
_MOST_RUNS = 3


@dataclass(frozen=True)
class Named:
    """A contiguous array. It is known by where the host holds it, which is the same for all launches."""

    name: str
    host_address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    def holds(self, host_addresses: Array) -> Array:
        offsets = host_addresses - self.host_address
        return np.asarray((offsets >= 0) & (offsets < self.size * self.dtype.itemsize))

    def elements_at(self, host_addresses: Array) -> Array:
        """The flat indices, ascending, of those that are inside it."""
        return np.unique((host_addresses[self.holds(host_addresses)] - self.host_address) // self.dtype.itemsize)

    def bytes_of(self, element: int) -> Array:
        return self.host_address + element * self.dtype.itemsize + np.arange(self.dtype.itemsize)

    def spell(self, elements: Array | Sequence[int]) -> str:
        """Ascending flat indices as one slice of each axis if they form a box, and else as the first few runs."""
        elements = np.asarray(elements, np.int64)
        if box := self._box(elements):
            return box
        is_break = (np.diff(elements) != 1) | (elements[1:] % self.shape[-1] == 0)
        runs = np.split(elements, np.flatnonzero(is_break)[:_MOST_RUNS] + 1)
        shown = ", ".join(self._box(run) for run in runs[:_MOST_RUNS])
        return f"{shown} (and {len(runs[-1]):,} more)" if len(runs) > _MOST_RUNS else shown

    def _box(self, elements: Array) -> str:
        axes = [np.unique(axis) for axis in np.unravel_index(elements, self.shape)]
        slices = [_slice(axis) for axis in axes]
        is_box = all(slices) and np.prod([len(axis) for axis in axes]) == len(elements)
        return f"{self.name}[{','.join(slices)}]" if is_box else ""


def _slice(indices: Array) -> str:
    if len(indices) == 1:
        return str(indices[0])
    steps = np.diff(indices)
    if np.any(steps != steps[0]):
        return ""
    return f"{indices[0]}:{indices[-1] + 1}" + (f":{steps[0]}" if steps[0] != 1 else "")


def parse_element(text: str, arrays: Sequence[Named]) -> tuple[Named, int]:
    """The array and the flat index. One index is a flat one, and a negative one counts from the end."""
    by_name = {array.name: array for array in arrays}
    found = _ELEMENT.fullmatch(text)
    name = found[1] if found else text.partition("[")[0].strip()
    if not by_name:
        raise ArgumentError("no array has a type and a shape here; give each as a keyword, such as y=y")
    if name not in by_name:
        raise ArgumentError(f"there is no array {name!r}; {suggest(name, by_name)}")
    array = by_name[name]
    if array.size == 0:
        raise ArgumentError(f"{name} has no elements")
    if not found:
        raise ArgumentError(f"{text!r} is not one element; write it like {array.spell([0])}")
    index = [int(word) for word in found[2].split(",")]
    shape = (array.size,) if len(index) == 1 else array.shape
    fitted = [*index, *[0] * len(shape)][: len(shape)]
    nearest = [min(max(at + size if at < 0 else at, 0), size - 1) for at, size in zip(fitted, shape, strict=True)]
    element = int(np.ravel_multi_index(nearest, shape))
    if len(index) != len(shape) or any(not -size <= at < size for at, size in zip(index, shape, strict=True)):
        raise ArgumentError(
            f"there is no {text.strip()}, since {name} has the shape {list(array.shape)}; "
            f"the nearest element is {array.spell([element])}"
        )
    return array, element
