"""Rounding, the 16-bit formats and elementary functions, with the same bits on every host.

Conversions are integer arithmetic, since LLVM's half instructions crash on hosts that lack them. `exp` and `log` are
series in float64, since C libraries differ in the last place.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from davsim.base.jit import inlined
from davsim.base.raw import multiply_add, reinterpret
from davsim.isa.numerics.dtypes import bf16, f16, f32

NEAREST, AWAY, FLOOR, CEILING, TRUNCATE, ODD = range(6)


class Format(NamedTuple):
    fraction_bits: int
    min_exponent: int
    largest: float


FORMATS = {
    f16: Format(10, -14, 65504.0),
    bf16: Format(7, -126, (2 - 2.0**-7) * 2.0**127),
    f32: Format(23, -126, (2 - 2.0**-23) * 2.0**127),
}

_INFINITY_BITS = 0x7F800000
_REBIAS = (127 - 15) << 23
_SMALLEST_NORMAL_HALF = (127 - 14) << 23


@inlined
def bits_of(value: Any) -> Any:
    return reinterpret(value, np.float32, np.int32)


@inlined
def float_from(bits: Any) -> Any:
    return reinterpret(bits, np.int32, np.float32)


@inlined
def half_to_float(half: Any) -> Any:
    magnitude = np.int32((half & 0x7FFF) << 13)
    subnormal = bits_of(float_from(magnitude + _SMALLEST_NORMAL_HALF) - np.float32(2.0**-14))
    bits = (
        np.int32(magnitude | _INFINITY_BITS) if magnitude >= np.int32(0x7C00 << 13) else np.int32(magnitude + _REBIAS)
    )
    bits = subnormal if magnitude < np.int32(0x400 << 13) else bits
    return float_from(bits | (half & 0x8000) << 16)


@inlined
def float_to_half(value: Any) -> Any:
    """To nearest, ties to even. A NaN keeps its payload, so that a half survives a round trip bit for bit."""
    bits = bits_of(value)
    magnitude = np.int32(bits & 0x7FFFFFFF)
    # Adding a half pushes the bits below 2^-24 out of the fraction, with the FPU's own rounding.
    subnormal = np.int32(bits_of(float_from(magnitude) + np.float32(0.5)) - (126 << 23))
    normal = np.int32(np.int32(magnitude - _REBIAS + 0xFFF + (magnitude >> 13 & 1)) >> 13)
    nan = np.int32(0x7C00 | max(np.int32(magnitude >> 13 & 0x3FF), np.int32(1)))
    half = subnormal if magnitude < np.int32(_SMALLEST_NORMAL_HALF) else min(normal, np.int32(0x7C00))
    half = nan if magnitude > np.int32(_INFINITY_BITS) else half
    return np.int16(half | bits >> 16 & 0x8000)


@inlined
def bfloat_to_float(bfloat: Any) -> Any:
    return float_from(bfloat << 16)


@inlined
def float_to_bfloat(value: Any) -> Any:
    bits = bits_of(value)
    nan = np.int16(bits >> 16 if bits & 0x7F0000 else bits >> 16 | 1)
    return nan if value != value else np.int16((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)


@inlined
def round_to_integer(value: Any, mode: int) -> Any:
    if mode == NEAREST:
        return np.rint(value)
    if mode == FLOOR:
        return np.floor(value)
    if mode == CEILING:
        return np.ceil(value)
    whole = np.trunc(value)
    rest = abs(value - whole)
    step_away = rest >= 0.5 if mode == AWAY else mode == ODD and rest > 0 and whole == 2 * np.trunc(whole / 2)
    return whole + np.sign(value) if step_away else whole


@inlined
def _power_of_two(exponent: Any) -> Any:
    return reinterpret((exponent + 1023) << 52, np.int64, np.float64)


@inlined
def round_to_format(value: Any, target: Format, mode: int) -> Any:
    """The float64 that `value` becomes in a narrower format."""
    wide = np.float64(value)
    exponent = (reinterpret(wide, np.float64, np.int64) >> 52 & 0x7FF) - 1023
    place = max(exponent, target.min_exponent) - target.fraction_bits
    rounded = round_to_integer(wide * _power_of_two(-place), mode) * _power_of_two(place)
    if abs(rounded) > target.largest and abs(wide) != np.inf:
        overflows = mode <= AWAY or mode == (CEILING if wide > 0 else FLOOR)
        return np.copysign(np.inf if overflows else target.largest, wide)
    return rounded


_LN2_HIGH = float(np.float32(math.log(2)))
_LN2_LOW = -1.9046542999577679e-09  # ln 2 less its float32 value
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(12))
_ATANH_SERIES = tuple(2 / power for power in range(1, 24, 2))
_INTEGER_SHIFT = 1.5 * 2.0**52
"""Adding this leaves the nearest integer in the low bits of a float64."""


@inlined
def _cubic(terms: tuple[float, ...], first: int, x: Any) -> Any:
    high, low = multiply_add(terms[first + 3], x, terms[first + 2]), multiply_add(terms[first + 1], x, terms[first])
    return multiply_add(high, x * x, low)


@inlined
def _series(terms: tuple[float, ...], x: Any) -> Any:
    """Twelve powers of `x`, in parts that do not wait for one another."""
    fourth = (x * x) * (x * x)
    return multiply_add(multiply_add(_cubic(terms, 8, x), fourth, _cubic(terms, 4, x)), fourth, _cubic(terms, 0, x))


@inlined
def exp(value: Any) -> Any:
    wide = np.float64(value)
    shifted = multiply_add(wide, 1 / math.log(2), _INTEGER_SHIFT)
    twos = shifted - _INTEGER_SHIFT
    rest = multiply_add(twos, -_LN2_LOW, multiply_add(twos, -_LN2_HIGH, wide))
    result = _series(_EXP_SERIES, rest) * _power_of_two(reinterpret(shifted, np.float64, np.int64))
    result = 0.0 if wide < -708.0 else result
    return np.inf if wide > 709.0 else result


@inlined
def log(value: Any) -> Any:
    wide = np.float64(value)
    bits = reinterpret(wide, np.float64, np.int64)
    twos = (bits - reinterpret(math.sqrt(0.5), np.float64, np.int64)) >> 52
    fraction = reinterpret(bits - (twos << 52), np.int64, np.float64)
    ratio = (fraction - 1) / (fraction + 1)
    result = np.int32(twos) * math.log(2) + _series(_ATANH_SERIES, ratio * ratio) * ratio
    if wide > 0:
        return result if wide < np.inf else wide
    return -np.inf if wide == 0 else np.nan


@inlined
def maximum(a: Any, b: Any) -> Any:
    """NaN if either is. Zero is larger than minus zero."""
    if a == 0 and b == 0:
        return type(a)(a + b)
    return a if a > b or a != a else b


@inlined
def minimum(a: Any, b: Any) -> Any:
    if a == 0 and b == 0:
        return type(a)(-(-a - b))
    return a if a < b or a != a else b


@inlined
def rectified(a: Any) -> Any:
    """ReLU. It keeps a NaN."""
    return type(a)(0) if a <= 0 else a
