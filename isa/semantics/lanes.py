"""Between stored elements and the lanes that arithmetic works on. Every result is rounded here, as it is stored."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import pointer
from davsim.isa.model.instruction import Native
from davsim.isa.model.step import current, value_address
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, bit, f16, f32, f64, i4, i32, i64, u32

Reader = Callable[[int, int], Any]
"""`read(host_address, index)`"""
Writer = Callable[[int, int, Any], None]
"""`write(host_address, index, lane)`"""


def lane_for(dtype: DType) -> DType:
    """The lane type that holds every value of `dtype`."""
    if dtype.is_float:
        return f64 if dtype is f64 else f32
    return i64 if dtype.bits > 32 or dtype is u32 else i32


@cache
def reader(dtype: DType) -> Reader:
    if dtype in (f16, bf16):
        widen = floats.half_to_float if dtype is f16 else floats.bfloat_to_float
        return inlined(lambda base, i: widen(pointer(base, np.int16)[i]))
    if dtype is i4:
        return inlined(lambda base, i: ((pointer(base, np.int8)[i >> 1] >> 4 * (i & 1) & 15) ^ 8) - 8)
    if dtype is bit:
        return inlined(lambda base, i: pointer(base, np.int8)[i >> 3] >> (i & 7) & 1)
    element = dtype.storage.type
    return inlined(lambda base, i: pointer(base, element)[i])


@cache
def writer(dtype: DType, lane: DType, saturate: bool) -> Writer:
    """Floats round to nearest. A float lane always saturates into an integer; an integer wraps unless told to."""
    put = _putter(dtype)
    if dtype.is_float and saturate:
        largest = lane.storage.type(floats.FORMATS[dtype].largest)
        zero = lane.storage.type(0)
        return inlined(lambda base, i, x: put(base, i, min(max(x, -largest), largest) if x == x else zero))
    if dtype.is_float or not (saturate or lane.is_float):
        return put
    low = _lowest(dtype)
    high = min(low + (1 << dtype.bits) - 1, (1 << 63) - 1)

    @inlined
    def write(base: int, i: int, x: Any) -> None:
        put(base, i, high if x >= high else low if x <= low else np.int64(x) if x == x else 0)

    return write


def _lowest(dtype: DType) -> int:
    return -(1 << dtype.bits - 1) if dtype.kind == "i" else 0


@cache
def wrapping_into(dtype: DType) -> Callable[[Any], int]:
    """The value of an integer type that has the same low bits, so that it is then stored as it is."""
    low, mask = _lowest(dtype), (1 << dtype.bits) - 1
    return inlined(lambda value: (value - low & mask) + low)


@cache
def _putter(dtype: DType) -> Writer:
    width, per_byte, element = dtype.bits, 8 // dtype.bits, dtype.storage.type
    narrow = floats.float_to_half if dtype is f16 else floats.float_to_bfloat

    def put_short_float(base: int, i: int, x: Any) -> None:
        pointer(base, np.int16)[i] = narrow(np.float32(x))

    def put_packed(base: int, i: int, x: Any) -> None:
        packed, shift, mask = pointer(base, np.int8), i % per_byte * width, (1 << width) - 1
        packed[i // per_byte] = packed[i // per_byte] & ~(mask << shift) | (x & mask) << shift

    def put_whole(base: int, i: int, x: Any) -> None:
        pointer(base, element)[i] = x

    return inlined(put_short_float if dtype in (f16, bf16) else put_packed if width < 8 else put_whole)


@cache
def loader(dtype: DType, lane: DType) -> Native:
    """What `step.load` calls for values."""
    read, lane_type, lane_bytes = reader(dtype), lane.storage.type, lane.bits // 8

    @native
    def load(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        source = value_address(current(step), operand, address)
        for run in range(runs):
            out = pointer(lanes + run * pitch * lane_bytes, lane_type)
            for i in range(count):
                out[i] = read(source + run * stride, i)
        return 0

    return load


@cache
def storer(dtype: DType, lane: DType, saturate: bool) -> Native:
    """What `step.store` calls for values."""
    write, lane_type, lane_bytes = writer(dtype, lane, saturate), lane.storage.type, lane.bits // 8

    @native
    def store(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        target = value_address(current(step), operand, address)
        for run in range(runs):
            values = pointer(lanes + run * pitch * lane_bytes, lane_type)
            for i in range(count):
                write(target + run * stride, i, values[i])
        return 0

    return store
