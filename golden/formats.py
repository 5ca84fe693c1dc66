"""Number formats as comparison sees them: their spacing, their range, and how to decode those that numpy lacks."""

import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.isa.numerics.dtypes import dtype_named, numpy_dtype


@dataclass(frozen=True)
class Format:
    name: str
    is_float: bool = False
    bits: int = 0
    fraction_bits: int = 0
    min_exponent: int = 0
    """Of the smallest normal number."""
    largest: float = 0.0

    @property
    def smallest(self) -> float:
        return 2.0 ** (self.min_exponent - self.fraction_bits)

    def ulp(self, values: Array) -> Array:
        """The distance between neighbours of this format, at each value."""
        if not self.is_float:
            return np.ones(values.shape)
        exponent = np.frexp(np.maximum(np.abs(values), 2.0**self.min_exponent))[1] - 1
        fraction_bits: Any = self.fraction_bits
        if self.name == "hifloat8":  # tapered: the larger the exponent, the fewer fraction bits
            fraction_bits = 3 - np.digitize(np.abs(exponent), (4, 8, 16))
        return np.asarray(np.ldexp(1.0, exponent - fraction_bits))

    def rounded(self, values: Array) -> Array:
        """The nearest values of this format, ties to even, in float64. What overflows becomes infinite."""
        if not self.is_float:
            return np.asarray(np.rint(values))
        with np.errstate(all="ignore"):
            step = self.ulp(values)
            nearest = np.rint(values / step) * step
            return np.where(np.abs(nearest) > self.largest, np.copysign(np.inf, values), nearest)


@cache
def format_of(dtype: np.dtype[Any]) -> Format:
    if dtype.name == "hifloat8":
        return _HIFLOAT8
    try:
        # An array of one of its types has already imported ml_dtypes.
        info = sys.modules.get("ml_dtypes", np).finfo(dtype)
    except ValueError:
        return Format(dtype.name, bits=8 * dtype.itemsize)
    return Format(info.dtype.name, True, info.bits, info.nmant, info.minexp, float(info.max))


def _hifloat8(code: int) -> float:
    """A sign, a prefix code that gives the exponent's width, a sign-and-magnitude exponent, and the fraction."""
    sign, bits = -1.0 if code & 0x80 else 1.0, f"{code & 0x7F:07b}"
    if bits == "1101111":
        return sign * np.inf
    for prefix, width in (("11", 4), ("10", 3), ("01", 2), ("001", 1), ("0001", 0)):
        if bits.startswith(prefix):
            field = bits[len(prefix) :][:width]
            fraction = bits[len(prefix) + width :]
            exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if width else 0
            return sign * int("1" + fraction, 2) * 2.0 ** (exponent - len(fraction))
    if code & 7:
        return sign * 2.0 ** ((code & 7) - 23)
    return np.nan if code else 0.0


_HIFLOAT8 = Format("hifloat8", True, 8, 3, -22, 2.0**15)


@dataclass(frozen=True)
class Encoding:
    """Elements of a byte or less. Two four-bit elements share a byte, the first in its low half."""

    format: Format
    values: Array
    """By code."""

    def decode(self, array: Array) -> Array:
        codes = np.ascontiguousarray(array).view(np.uint8)
        if len(self.values) == 16:
            codes = np.stack([codes & 15, codes >> 4], axis=-1).reshape(*codes.shape[:-1], 2 * codes.shape[-1])
        return np.asarray(self.values[codes])


@cache
def _encodings() -> dict[str, Encoding]:
    def of(kind: Any, count: int) -> Encoding:
        return Encoding(format_of(np.dtype(kind)), np.arange(count, dtype=np.uint8).view(kind).astype(np.float32))

    nibbles = np.arange(16, dtype=np.int8)
    e1m2 = np.concatenate([np.arange(8) / 4, -(np.arange(8) / 4)])
    named = {
        "float8_e4m3fn fp8_e4m3fn fp8_e4m3 float8_e4m3": of(dtype_named("float8_e4m3fn"), 256),
        "float8_e5m2 fp8_e5m2": of(dtype_named("float8_e5m2"), 256),
        "float8_e8m0 fp8_e8m0 float8_e8m0fnu": of(dtype_named("float8_e8m0fnu"), 256),
        "hifloat8 hif8": Encoding(_HIFLOAT8, np.array([_hifloat8(code) for code in range(256)])),
        "float4_e2m1 fp4_e2m1 fp4 float4_e2m1fn fp4x2_e2m1": of(dtype_named("float4_e2m1fn"), 16),
        "float4_e1m2 fp4_e1m2 fp4x2_e1m2": Encoding(Format("float4_e1m2", True, 4, 2, 0, 1.75), e1m2),
        "int4 i4 s4 int4b": Encoding(Format("int4", bits=4), (nibbles ^ 8) - 8),
        "uint4 u4": Encoding(Format("uint4", bits=4), nibbles),
    }
    return {name: encoding for names, encoding in named.items() for name in names.split()}


def encoding_named(spelling: DTypeLike) -> Encoding | None:
    """None for a type that numpy holds one to an element, such as `bf16`."""
    name = spelling if isinstance(spelling, str) else numpy_dtype(spelling).name
    found = _encodings().get(name.strip().lower().removeprefix("dt_").removesuffix("_t"))
    if found is None:
        try:
            numpy_dtype(spelling)
        except ArgumentError:
            if any(digit in name for digit in "48"):
                raise ArgumentError(f"unknown element type {name!r}; {suggest(name, _encodings())}") from None
            raise
    return found


def is_inexact(dtype: np.dtype[Any]) -> bool:
    return format_of(dtype).is_float


def converted(array: Array, dtype: np.dtype[Any]) -> Array:
    """`astype`, the same on every machine: floats round once; to integers they truncate and saturate, NaN being 0."""
    if array.dtype == dtype:
        return array
    if array.dtype.kind == "c" and dtype.kind not in "cb":
        array = array.real
    with np.errstate(all="ignore"):
        if dtype.kind in "iu" and is_inexact(array.dtype):
            limits, wide = np.iinfo(dtype), np.nan_to_num(array.astype(np.float64))
            inside = np.clip(wide, limits.min, np.nextafter(float(limits.max) + 1, 0)).astype(dtype)
            return np.where(wide >= limits.max, dtype.type(limits.max), inside)
        if array.dtype == np.float64 and dtype.kind == "V" and is_inexact(dtype):
            array = format_of(dtype).rounded(array)  # ml_dtypes would round twice, by way of float32
        return array.astype(dtype)
