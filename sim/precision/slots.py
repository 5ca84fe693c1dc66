"""How the shadow plane holds a value beside each element of memory.

An element has SCALE bytes of slot for each of its own. The slot holds a float64 whose lowest bits are its type's
code, and any further word holds that code alone. So bytes that are read as another type, or were partly overwritten,
have no shadow, just as if the slot were all zeros. A byte-sized integer has an int16 and a 16-bit tag.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined
from davsim.base.raw import pointer, reinterpret
from davsim.isa.numerics.dtypes import DType

SCALE = 4
_TAG_MASK = 15
_BYTE_TAG = 0x5AD0
_BYTE_LIMIT = 32767.0


def has_shadow(dtype: DType) -> bool:
    return 8 <= dtype.bits <= 32 and dtype.kind != "v"


@cache
def slot_reader(dtype: DType) -> Callable[[int, int, float], Any]:
    """`read(host_address, index, real)` gives the shadow, or `real` where there is none."""
    code, words = dtype.code, dtype.bits // 16

    def read_byte(base: int, i: int, real: float) -> Any:
        halves = pointer(base, np.int16)
        return np.float64(halves[2 * i]) if halves[2 * i + 1] == _BYTE_TAG + code else real

    def read(base: int, i: int, real: float) -> Any:
        first, last = pointer(base, np.int64)[words * i], pointer(base, np.int64)[words * i + words - 1]
        tagged = first & _TAG_MASK == code and last & _TAG_MASK == code
        return reinterpret(first & ~_TAG_MASK, np.int64, np.float64) if tagged else real

    return inlined((read if words else read_byte) if has_shadow(dtype) else lambda base, i, real: real)


@cache
def slot_writer(dtype: DType) -> Callable[[int, int, float], None]:
    """`write(host_address, index, value)`"""
    code, words = dtype.code, dtype.bits // 16

    def write_byte(base: int, i: int, value: float) -> None:
        pointer(base, np.int16)[2 * i] = min(max(value, -_BYTE_LIMIT), _BYTE_LIMIT)
        pointer(base, np.int16)[2 * i + 1] = _BYTE_TAG + code

    def write(base: int, i: int, value: float) -> None:
        pointer(base, np.int64)[words * i + words - 1] = code
        pointer(base, np.int64)[words * i] = reinterpret(value, np.float64, np.int64) & ~_TAG_MASK | code

    return inlined(write if words else write_byte)


def decode(slots: Array, real: Array, dtype: DType) -> Array:
    """The shadows of the flat array `real`, from the bytes of its slots."""
    if dtype.bits == 8:
        halves = slots.view(np.int16).reshape(-1, 2)
        return np.where(halves[:, 1] == _BYTE_TAG + dtype.code, halves[:, 0], real.astype(np.float64))
    words = slots.view(np.int64).reshape(len(real), dtype.bits // 16)
    tagged = np.all(words & _TAG_MASK == dtype.code, axis=1)
    return np.where(tagged, (words[:, 0] & ~_TAG_MASK).view(np.float64), real.astype(np.float64))
