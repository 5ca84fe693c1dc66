"""The cube's matrix product over lanes in fractal order.

A is [m / 16][k / k0][16][k0], B is [k / k0][n / 16][16][k0] and C is [n / 16][m / 16][16][16]. Every element of C adds
its terms in order of k, each with one rounding, so the bits are the same on every host. A BLAS cannot promise that.
"""

from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from davsim.base.jit import native
from davsim.base.numba_internals import cgutils
from davsim.base.raw import copy_bytes, pointer, primitive, record, set_bytes
from davsim.isa.model.instruction import Kernel, Native
from davsim.isa.model.step import ceil_div
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import f32
from davsim.isa.semantics.kernels import Formula, compiled

SHAPE = np.dtype(
    [(name, "i8") for name in ("m_fractals", "n_fractals", "k", "k0", "a_fractals_per_row", "spare", "indices")]
)
"""What a product kernel takes in place of a third input. `spare` is the address of room for 16 * k lanes,
and `indices` that of a sparse B's indices."""

_ROWS = 4
"""Rows of C accumulated at once: enough independent sums to hide the latency of a multiply-add."""


@primitive
def _accumulate(_: Any, c: Any, a: Any, columns: Any, k: Any, k0: Any) -> Any:
    """Adds to _ROWS rows of a fractal of C, from the same rows of A and from `columns`, which is [k][16]."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        c_start, a_start, b_start, depth, width = args
        row_type, word = ir.VectorType(context.get_value_type(c.dtype), 16), depth.type

        def row_at(start: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(start, row_type.as_pointer()), [index], source_etype=row_type)

        def multiply_add(x: Any, y: Any, z: Any) -> Any:
            if isinstance(c.dtype, types.Integer):
                return builder.add(builder.mul(x, y), z)
            kind = ir.FunctionType(row_type, [row_type] * 3)
            return builder.call(
                cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v16f{c.dtype.bitwidth}"), [x, y, z]
            )

        rows = [row_at(c_start, word(row)) for row in range(_ROWS)]
        sums = [cgutils.alloca_once_value(builder, builder.load(row, align=1)) for row in rows]
        with cgutils.for_range(builder, depth) as loop:
            inside = builder.and_(loop.index, builder.sub(width, word(1)))
            offset = builder.add(builder.mul(builder.sub(loop.index, inside), word(16)), inside)
            column = builder.load(row_at(b_start, loop.index), align=1)
            for row, total in enumerate(sums):
                element = builder.load(builder.gep(a_start, [builder.add(offset, builder.mul(width, word(row)))]))
                first = builder.insert_element(row_type(ir.Undefined), element, word(0))
                spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 16)(None))
                builder.store(multiply_add(spread, column, builder.load(total)), total)
        for row, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), row, align=1)
        return context.get_dummy_value()

    return types.none(c, a, columns, types.int64, types.int64), generate


@cache
def product(lane: Any) -> Native:
    """The kernel takes `(step, c, a, b, shape, _)` and adds to `c` in place."""
    size = np.dtype(lane).itemsize

    @native
    def compute(step: int, c: int, a: int, b: int, shape_address: int, _: int) -> int:
        shape = record(shape_address, SHAPE, 0)
        k, k0, columns = shape.k, shape.k0, pointer(shape.spare, lane)
        for n in range(shape.n_fractals):
            for start in range(0, k, k0):
                fractal = pointer(b + (start * shape.n_fractals + n * k0) * 16 * size, lane)
                for inside in range(min(k0, k - start)):
                    for j in range(16):
                        columns[(start + inside) * 16 + j] = fractal[j * k0 + inside]
            for m in range(shape.m_fractals):
                for row in range(0, 16, _ROWS):
                    sums = pointer(c + ((n * shape.m_fractals + m) * 16 + row) * 16 * size, lane)
                    _accumulate(
                        sums, pointer(a + (m * shape.a_fractals_per_row * 16 + row) * k0 * size, lane), columns, k, k0
                    )
        return 0

    return compute


@native
def _largest(lanes: Any, start: int, k: int, k0: int, fractal_pitch: int) -> int:
    """Over one row of A or one column of B."""
    found = 0
    for first in range(0, k, k0):
        for inside in range(min(k0, k - first)):
            found = max(found, int(np.int64(lanes[start + first // k0 * fractal_pitch + inside])))
    return found


@cache
def product_depends(lane: Any) -> Native:
    @native
    def compute(step: int, c: int, a: int, b: int, shape_address: int, _: int) -> int:
        shape = record(shape_address, SHAPE, 0)
        k, k0, sums, rows = shape.k, shape.k0, pointer(c, lane), pointer(shape.spare, np.int64)
        for i in range(16 * shape.m_fractals):
            rows[i] = _largest(
                pointer(a, lane), (i // 16 * shape.a_fractals_per_row * 16 + i % 16) * k0, k, k0, 16 * k0
            )
        for j in range(16 * shape.n_fractals):
            column = _largest(pointer(b, lane), j * k0, k, k0, 16 * k0 * shape.n_fractals)
            for i in range(16 * shape.m_fractals):
                at = (j // 16 * shape.m_fractals * 16 + i) * 16 + j % 16
                sums[at] = max(np.int64(sums[at]), rows[i], column)
        return 0

    return compute


_HF32 = floats.FORMATS[f32]._replace(fraction_bits=11, largest=(2 - 2.0**-11) * 2.0**127)


@cache
def hf32_product(rounding: int) -> Kernel:
    """Rounds the lanes of A and B in place first."""

    @cache
    def build(lane: Any) -> Native:
        multiply = product(lane)

        @native
        def compute(step: int, c: int, a: int, b: int, shape_address: int, _: int) -> int:
            shape = record(shape_address, SHAPE, 0)
            along_k = ceil_div(shape.k, shape.k0)
            for lanes, fractals in (
                (a, (shape.m_fractals - 1) * shape.a_fractals_per_row + along_k),
                (b, along_k * shape.n_fractals),
            ):
                for i in range(fractals * 16 * shape.k0):
                    pointer(lanes, lane)[i] = floats.round_to_format(pointer(lanes, lane)[i], _HF32, rounding)
            return multiply(step, c, a, b, shape_address, 0)

        return compute

    return build


@cache
def sparse_product(dense: Kernel, combine: Formula) -> Kernel:
    """B holds two of every four terms, each with a two-bit index. It is spread out in place, so it needs the room."""
    merge = compiled(combine)

    @cache
    def build(lane: Any) -> Native:
        multiply, size = dense(lane), np.dtype(lane).itemsize

        @native
        def compute(step: int, c: int, a: int, b: int, shape_address: int, _: int) -> int:
            shape = record(shape_address, SHAPE, 0)
            k0, columns, indices = shape.k0, 16 * shape.n_fractals, pointer(shape.indices, np.int8)
            kept_lanes = ceil_div(shape.k, 2 * k0) * columns * k0
            kept, full = pointer(b + 2 * kept_lanes * size, lane), pointer(b, lane)
            copy_bytes(b + 2 * kept_lanes * size, b, kept_lanes * size)
            set_bytes(b, 0, 2 * kept_lanes * size)
            for i in range(kept_lanes):
                term = i // (columns * k0) * k0 + i % k0
                place = term // 2 * 4 + min((indices[i // 4] >> i % 4 * 2 & 3) + term % 2, 3)
                at = (place // k0 * columns + i // k0 % columns) * k0 + place % k0
                full[at] = merge(full[at], kept[i])
            return multiply(step, c, a, b, shape_address, 0)

        return compute

    return build
