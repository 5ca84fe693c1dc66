"""How a tensor lies in its array, where the array's own shape does not say: in tiles, or several elements to a byte."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.projects.definition import FORMATS, PER_BYTE, TYPES, Tensor, format_number, type_number, type_text

Original = tuple[int, tuple[int, ...]]
"""A tensor's format and shape before it was cut into tiles."""
_SHAPE = r"\[\s*(?:\d+(?:\s*,\s*\d+)*)?\s*\]"
_ORIGINALS = re.compile(rf"(\w*)((?:{_SHAPE},)*{_SHAPE})")


@dataclass(frozen=True)
class Layout:
    """From text such as `NCHW`, `NZ:[100,200]` or `NC1HWC0:NCHW[2,20,7,7]`."""

    format: int
    originals: Sequence[Original] = ()
    """One for each array of a list, or one for all."""

    @classmethod
    def of(cls, text: str, name: str) -> "Layout":
        stored, colon, rest = str(text).partition(":")
        if not colon:
            return cls(format_number(stored, name))
        found = _ORIGINALS.fullmatch(rest.replace(" ", ""))
        if found is None:
            raise ArgumentError(f"{name}: {text!r} is not a format such as NZ:[100,200] or NC1HWC0:NCHW[2,20,7,7]")
        number = format_number(found[1], name) if found[1] else FORMATS["ND"]
        shapes = (tuple(map(int, re.findall(r"\d+", shape))) for shape in re.findall(_SHAPE, found[2]))
        return cls(format_number(stored, name), [(number, shape) for shape in shapes])

    def originals_of(self, shapes: Sequence[tuple[int, ...]], name: str) -> Sequence[Original | None]:
        """For arrays that are stored with these shapes."""
        if not self.originals or not shapes:
            return [None] * len(shapes)
        if len(self.originals) not in (1, len(shapes)):
            raise ArgumentError(f"{name}: its format has {len(self.originals)} shapes, for {len(shapes)} arrays")
        originals = [self.originals[0]] * len(shapes) if len(self.originals) == 1 else self.originals
        for (_, original), shape in zip(originals, shapes, strict=True):
            if math.prod(original) > math.prod(shape):
                raise ArgumentError(f"{name}: the original {list(original)} does not fit in {list(shape)}")
        return originals


def element_type(tensor: Tensor, array: Array) -> int:
    """Bytes stand for a narrower type, if the tensor takes one and no bytes."""
    if array.dtype == np.uint8 and TYPES["UINT8"] not in tensor.types:
        return next((number for number in tensor.types if number in PER_BYTE), TYPES["UINT8"])
    return type_number(array.dtype, tensor.name)


def in_elements(array: Array, number: int) -> tuple[int, ...]:
    """The shape of the tensor that the array holds. Narrow types are packed along the last axis."""
    return (*array.shape[:-1], array.shape[-1] * PER_BYTE.get(number, 1)) if array.ndim else ()


def in_bytes(shape: tuple[int, ...], number: int, name: str) -> tuple[int, ...]:
    """The shape of the array that holds a tensor of a narrow type."""
    if not shape or shape[-1] % PER_BYTE[number]:
        raise ArgumentError(f"{name}: the rows of {type_text(number)}{list(shape)} do not fill whole bytes")
    return (*shape[:-1], shape[-1] // PER_BYTE[number])
