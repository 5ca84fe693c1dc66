"""Element types, and the ways people spell them."""

import importlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.errors import ArgumentError, suggest

POISON = 0x7FF5
"""What `davsim.output` fills arrays with: a NaN in every float type."""


@dataclass(frozen=True)
class DType:
    code: int
    """Stored in traces: never renumber."""
    name: str
    bits: int
    kind: str
    """`f` float, `i` signed, `u` unsigned, or `v` for untyped bytes."""
    c_name: str
    numpy_name: str

    @cached_property
    def storage(self) -> np.dtype[Any]:
        """How numpy holds one element, or one byte of them."""
        return dtype_named(self.numpy_name)

    def __repr__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.kind == "f"


void = DType(0, "void", 8, "v", "void", "uint8")
f16 = DType(1, "f16", 16, "f", "half", "float16")
bf16 = DType(2, "bf16", 16, "f", "bfloat16_t", "bfloat16")
f32 = DType(3, "f32", 32, "f", "float", "float32")
f64 = DType(4, "f64", 64, "f", "double", "float64")
i8 = DType(5, "i8", 8, "i", "int8_t", "int8")
u8 = DType(6, "u8", 8, "u", "uint8_t", "uint8")
i16 = DType(7, "i16", 16, "i", "int16_t", "int16")
u16 = DType(8, "u16", 16, "u", "uint16_t", "uint16")
i32 = DType(9, "i32", 32, "i", "int32_t", "int32")
u32 = DType(10, "u32", 32, "u", "uint32_t", "uint32")
i64 = DType(11, "i64", 64, "i", "int64_t", "int64")
u64 = DType(12, "u64", 64, "u", "uint64_t", "uint64")
i4 = DType(13, "i4", 4, "i", "void", "uint8")
bit = DType(14, "bit", 1, "u", "uint8_t", "uint8")

BY_CODE = (void, f16, bf16, f32, f64, i8, u8, i16, u16, i32, u32, i64, u64, i4, bit)
BY_NAME = {dtype.name: dtype for dtype in BY_CODE}

_WHOLE = [dtype for dtype in BY_CODE if dtype.bits >= 8 and dtype is not void]
_SPELLINGS = {
    **{name: dtype.numpy_name for dtype in _WHOLE for name in (dtype.name, dtype.c_name, dtype.numpy_name)},
    **{f"fp{dtype.bits}": dtype.numpy_name for dtype in (f16, f32, f64)},
    **{f"s{dtype.bits}": dtype.numpy_name for dtype in (i8, i16, i32, i64)},
    "int": "int32",
    "bfp16": "bfloat16",
    **{name: name for name in ("bool", "complex64", "complex128")},
}
_BITS_OR_BYTES = ("i4", "u4", "f8")
"""Kernels have types of so many bits too."""
_NUMPY_CODE = re.compile(r"[<=|](?:[iu][1248]|f[248])|[iu][12]|f[24]")
"""Those of numpy's codes that can mean nothing else."""


def dtype_named(name: str) -> np.dtype[Any]:
    """By numpy's name for it. ml_dtypes takes longer to import than a small run, so only its own types load it."""
    return np.dtype(getattr(np, name, None) or getattr(importlib.import_module("ml_dtypes"), name, name))


def numpy_dtype(spelling: DTypeLike) -> np.dtype[Any]:
    """The numpy type for a name such as `f16`, `FP16`, `half` or `float16`. `float` is C's: 32 bits."""
    if not isinstance(spelling, str):
        try:
            return np.dtype(spelling)
        except TypeError:
            raise ArgumentError(f"{spelling!r} is not an element type") from None
    name = spelling.strip().lower().removeprefix("dt_")
    if name in _BITS_OR_BYTES:
        raise ArgumentError(
            f"{spelling!r} could count bits, as davsim does, or bytes, as numpy does; "
            f"for numpy's meaning write {np.dtype(name).name!r}"
        )
    if _NUMPY_CODE.fullmatch(name):
        return np.dtype(name)
    found = _SPELLINGS.get(name)
    if found is None:
        raise ArgumentError(f"unknown element type {spelling!r}; {suggest(spelling, _SPELLINGS)}")
    return dtype_named(found)


def short_name(dtype: np.dtype[Any]) -> str:
    return next((known.name for known in _WHOLE if known.numpy_name == dtype.name), dtype.name)
