"""Fractals from L1 in transposed squares, and those of a sparse matrix."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    L0A,
    L0B,
    L1,
    MTE1,
    SPACES,
    SPARSE_INDICES,
    SPR,
)
from davsim.isa.davinci.instructions.fractal_loads import DST, LOADABLE, SRC, STARTS, load_operands
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import (
    bit_field,
    copy_runs,
    current,
    element_bits,
    move,
    on_values,
    operands,
    plane_address,
    touch,
    touch_grid,
)
from davsim.isa.numerics.dtypes import i4, i8, u8

# Transposing squares: one fractal of 16-bit elements, two side by side of 32-bit ones, or a stack of narrower ones.


def _square_operands(target: int) -> tuple[Operand, ...]:
    return (*load_operands(target, L1)[:6], Field("descending", 1, is_bool=True), Field("fractal_gap", 16))


_SQUARES = layout(_square_operands(L0A))


@native
def _square_geometry(step: Record) -> tuple[int, int, int]:
    """The fractals in a square, and in bytes the source's start and stride."""
    op, bits = operands(step, _SQUARES), element_bits(step, SRC)
    fractals = 2 if bits == 32 else 16 // bits
    size = fractals * FRACTAL_BYTES
    return fractals, op.src + op.first * size, op.src_stride * (-size if op.descending else size)


@native
def _plan_squares(address: int) -> int:
    step = current(address)
    op, (fractals, src, src_stride) = operands(step, _SQUARES), _square_geometry(step)
    inner, outer = (fractals, (op.fractal_gap + 1) * FRACTAL_BYTES), (op.repeat, (op.dst_gap + 1) * FRACTAL_BYTES)
    touch_grid(step, DST, WRITE, op.dst, FRACTAL_BYTES, inner, outer)
    touch(step, SRC, READ, src, fractals * FRACTAL_BYTES, op.repeat, src_stride)
    return 0


@native
def _transpose_row(step: Record, target: int, square: int, fractal: int, row: int) -> None:
    """Writes one row of one fractal of the result. The addresses are the plane's."""
    bits, block = element_bits(step, SRC), BLOCK_BYTES * step.scale
    element, column = max(bits // 8, 1) * step.scale, FRACTAL_ROWS * fractal + row
    if bits == 32:
        source = square + (row // 8 * FRACTAL_ROWS + fractal * 8) * block + row % 8 * element
        copy_runs(target, source, element, 8, element, block)
    elif bits >= 8:
        copy_runs(target, square + column * element, element, block // element, element, block)
    elif on_values(step):
        halves, shift = pointer(square + column // 2, np.int8), column % 2 * 4
        for i in range(BLOCK_BYTES):
            low, high = halves[2 * i * BLOCK_BYTES] >> shift, halves[(2 * i + 1) * BLOCK_BYTES] >> shift
            pointer(target, np.int8)[i] = low & 15 | high << 4
    else:  # The other planes know only bytes, so a byte follows its first element.
        copy_runs(target, square + column // 2 * element, element, BLOCK_BYTES, element, 2 * block)


@native
def _run_squares(address: int) -> int:
    step = current(address)
    op, (fractals, src, src_stride) = operands(step, _SQUARES), _square_geometry(step)
    for repeat in range(op.repeat):
        square = plane_address(step, SRC, src + repeat * src_stride)
        for fractal in range(fractals):
            start = op.dst + (repeat * (op.dst_gap + 1) + fractal * (op.fractal_gap + 1)) * FRACTAL_BYTES
            for row in range(FRACTAL_ROWS):
                _transpose_row(step, plane_address(step, DST, start + row * BLOCK_BYTES), square, fractal, row)
    return 0


for _route, _target, _dtypes in (
    ("ca_transpose", L0A, LOADABLE),
    ("cb_transpose", L0B, LOADABLE),
    ("cb_transpose_s4", L0B, (i4,)),
):
    define(
        Instruction(
            f"load_cbuf_to_{_route}",
            MTE1,
            _square_operands(_target),
            (
                tuple(operand.name for operand in _square_operands(_target)),
                ("dst", "src", Packed("config", STARTS | {"descending": 63}), "fractal_gap"),
            ),
            _plan_squares,
            "load_fractals",
            f"Squares of fractals from L1 to {SPACES[_target]}, each transposed",
            tuple({"dst": dtype, "src": dtype} for dtype in _dtypes),
            lambda _types, _mode: Routine(_run_squares),
        )
    )


# The kept half of a 4:2 sparse matrix, with its indices. Their address is in the upper half of `src`.

_INDICES, _HELD_INDICES = 2, 3
_SPARSE_OPERANDS = (
    *load_operands(L0B, L1)[:2],
    Address("indices", L1, BLOCK_BYTES),
    Address("held_indices", SPR),
    *load_operands(L0B, L1)[2:4],
)
_SPARSE = layout(_SPARSE_OPERANDS)
_INDEX_BYTES = FRACTAL_BYTES // 4


@native
def _plan_sparse(address: int) -> int:
    step = current(address)
    op = operands(step, _SPARSE)
    op.src, op.indices = bit_field(op.src, 0, 32), op.indices | bit_field(op.src, 32, 32)
    op.held_indices = SPARSE_INDICES + op.dst // 4
    touch(step, DST, WRITE, op.dst, op.repeat * FRACTAL_BYTES, 1, 0)
    touch(step, SRC, READ, op.src + op.first * FRACTAL_BYTES, op.repeat * FRACTAL_BYTES, 1, 0)
    touch(step, _HELD_INDICES, WRITE, op.held_indices, op.repeat * _INDEX_BYTES, 1, 0)
    touch(step, _INDICES, READ, op.indices + op.first * _INDEX_BYTES, op.repeat * _INDEX_BYTES, 1, 0)
    return 0


@native
def _run_sparse(address: int) -> int:
    step = current(address)
    op = operands(step, _SPARSE)
    move(step, (DST, op.dst, 0), (SRC, op.src + op.first * FRACTAL_BYTES, 0), op.repeat * FRACTAL_BYTES, 1)
    indices = (_INDICES, op.indices + op.first * _INDEX_BYTES, 0)
    move(step, (_HELD_INDICES, op.held_indices, 0), indices, op.repeat * _INDEX_BYTES, 1)
    return 0


define(
    Instruction(
        "load_cbuf_to_cb_sp",
        MTE1,
        _SPARSE_OPERANDS,
        (("dst", "src", "first", "repeat"), ("dst", "src", Packed("config", {"first": 0, "repeat": 16}))),
        _plan_sparse,
        "load_fractals",
        "Fractals of a 4:2 sparse matrix from L1 to L0B, with their indices",
        ({"dst": i8, "src": i8, "indices": u8},),
        lambda _types, _mode: Routine(_run_sparse),
    )
)
