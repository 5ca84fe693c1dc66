"""Whole 512 B fractals into L0A and L0B."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    GM,
    L0A,
    L0B,
    L1,
    MTE1,
    MTE2,
    SPACES,
    SPARSE_INDICES,
    SPR,
    Revision,
)
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.instructions.transposes import transpose_fractal
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Signature, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    bit_field,
    copy_runs,
    current,
    element_bits,
    move,
    on_values,
    operands,
    plane_address,
    reject,
    touch,
    touch_grid,
)
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, i4, i8, i16, i32, u8, u16, u32

_DST, _SRC = range(2)
LOADABLE = (f16, bf16, f32, i8, u8, i16, u16, i32, u32)
_STARTS = {"first": 0, "repeat": 16, "src_stride": 24, "dst_gap": 44}
_NOT_16_BITS = rule("bad-operand", "{op} can transpose only 16-bit elements, not {a}-bit ones")


def _operands(target: int, source: int) -> tuple[Operand, ...]:
    return (
        Address("dst", target, BLOCK_BYTES if target == L1 else FRACTAL_BYTES),
        Address("src", source, 1 if source == GM else BLOCK_BYTES),
        Field("first", 16),
        Field("repeat", 8),
        Field("src_stride", 16),
        Field("dst_gap", 16),
        Field("sid", 4),
        Field("transpose", 1, is_bool=True),
        Field("descending", 1),
    )


_LAYOUT = layout(_operands(L0A, L1))


@native
def _geometry(op: Record) -> tuple[int, int, int]:
    """In bytes: the destination's stride, and the source's start and stride."""
    src_stride = op.src_stride * (-FRACTAL_BYTES if op.descending else FRACTAL_BYTES)
    return (op.dst_gap + 1) * FRACTAL_BYTES, op.src + op.first * FRACTAL_BYTES, src_stride


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    if op.transpose and element_bits(step, _SRC) != 16:
        reject(step, _NOT_16_BITS, element_bits(step, _SRC), 0)
    dst_stride, src, src_stride = _geometry(op)
    touch(step, _DST, WRITE, op.dst, FRACTAL_BYTES, op.repeat, dst_stride)
    touch(step, _SRC, READ, src, FRACTAL_BYTES, op.repeat, src_stride)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    dst_stride, src, src_stride = _geometry(op)
    if op.transpose:
        for i in range(op.repeat):
            transpose_fractal(step, (_DST, op.dst + i * dst_stride), (_SRC, src + i * src_stride))
    else:
        move(step, (_DST, op.dst, dst_stride), (_SRC, src, src_stride), FRACTAL_BYTES, op.repeat)
    return 0


def _define(name: str, target: int, source: int, dtypes: tuple[DType, ...]) -> None:
    start = ("dst", "src", "first", "repeat", "src_stride")
    packed = ("dst", "src", Packed("config", _STARTS | {"sid": 40}))
    end = ("sid",) if source == GM else ("sid", "transpose")
    # The 910A has no destination gap and no descending order.
    signatures: tuple[Signature, ...] = (
        (*start, *end),
        (*start, "dst_gap", *end),
        (*start, "dst_gap", *end, "descending"),
        (*packed, *end[1:]),
        (*packed, *end[1:], "descending"),
    )
    define(
        Instruction(
            name,
            MTE2 if source == GM else MTE1,
            _operands(target, source),
            signatures,
            _plan,
            "load_fractals",
            f"Fractals from {SPACES[source]} to {SPACES[target]}" + ", each transposed on request" * (source == L1),
            tuple({"dst": dtype, "src": dtype} for dtype in dtypes),
            lambda _types, _mode: Routine(_run),
        )
    )


for _route, _target, _source in (
    ("cbuf_to_ca", L0A, L1),
    ("cbuf_to_cb", L0B, L1),
    ("gm_to_ca", L0A, GM),
    ("gm_to_cb", L0B, GM),
):
    _define(f"load_{_route}", _target, _source, LOADABLE)
    _define(f"load_{_route}_s4", _target, _source, (i4,))
_define("load_gm_to_cbuf", L1, GM, LOADABLE)


# Transposing squares: one fractal of 16-bit elements, two side by side of 32-bit ones, or a stack of narrower ones.


def _square_operands(target: int) -> tuple[Operand, ...]:
    return (*_operands(target, L1)[:6], Field("descending", 1, is_bool=True), Field("fractal_gap", 16))


_SQUARES = layout(_square_operands(L0A))


@native
def _square_geometry(step: Record) -> tuple[int, int, int]:
    """The fractals in a square, and in bytes the source's start and stride."""
    op, bits = operands(step, _SQUARES), element_bits(step, _SRC)
    fractals = 2 if bits == 32 else 16 // bits
    size = fractals * FRACTAL_BYTES
    return fractals, op.src + op.first * size, op.src_stride * (-size if op.descending else size)


@native
def _plan_squares(address: int) -> int:
    step = current(address)
    op, (fractals, src, src_stride) = operands(step, _SQUARES), _square_geometry(step)
    inner, outer = (fractals, (op.fractal_gap + 1) * FRACTAL_BYTES), (op.repeat, (op.dst_gap + 1) * FRACTAL_BYTES)
    touch_grid(step, _DST, WRITE, op.dst, FRACTAL_BYTES, inner, outer)
    touch(step, _SRC, READ, src, fractals * FRACTAL_BYTES, op.repeat, src_stride)
    return 0


@native
def _transpose_row(step: Record, target: int, square: int, fractal: int, row: int) -> None:
    """Writes one row of one fractal of the result. The addresses are the plane's."""
    bits, block = element_bits(step, _SRC), BLOCK_BYTES * step.scale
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
        square = plane_address(step, _SRC, src + repeat * src_stride)
        for fractal in range(fractals):
            start = op.dst + (repeat * (op.dst_gap + 1) + fractal * (op.fractal_gap + 1)) * FRACTAL_BYTES
            for row in range(FRACTAL_ROWS):
                _transpose_row(step, plane_address(step, _DST, start + row * BLOCK_BYTES), square, fractal, row)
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
                ("dst", "src", Packed("config", _STARTS | {"descending": 63}), "fractal_gap"),
            ),
            _plan_squares,
            "load_fractals",
            f"Squares of fractals from L1 to {SPACES[_target]}, each transposed",
            tuple({"dst": dtype, "src": dtype} for dtype in _dtypes),
            lambda _types, _mode: Routine(_run_squares),
            revisions=(Revision.C220,),
        )
    )


# The kept half of a 4:2 sparse matrix, with its indices. Their address is in the upper half of `src`.

_INDICES, _HELD_INDICES = 2, 3
_SPARSE_OPERANDS = (
    *_operands(L0B, L1)[:2],
    Address("indices", L1, BLOCK_BYTES),
    Address("held_indices", SPR),
    *_operands(L0B, L1)[2:4],
)
_SPARSE = layout(_SPARSE_OPERANDS)
_INDEX_BYTES = FRACTAL_BYTES // 4


@native
def _plan_sparse(address: int) -> int:
    step = current(address)
    op = operands(step, _SPARSE)
    op.src, op.indices = bit_field(op.src, 0, 32), op.indices | bit_field(op.src, 32, 32)
    op.held_indices = SPARSE_INDICES + op.dst // 4
    touch(step, _DST, WRITE, op.dst, op.repeat * FRACTAL_BYTES, 1, 0)
    touch(step, _SRC, READ, op.src + op.first * FRACTAL_BYTES, op.repeat * FRACTAL_BYTES, 1, 0)
    touch(step, _HELD_INDICES, WRITE, op.held_indices, op.repeat * _INDEX_BYTES, 1, 0)
    touch(step, _INDICES, READ, op.indices + op.first * _INDEX_BYTES, op.repeat * _INDEX_BYTES, 1, 0)
    return 0


@native
def _run_sparse(address: int) -> int:
    step = current(address)
    op = operands(step, _SPARSE)
    move(step, (_DST, op.dst, 0), (_SRC, op.src + op.first * FRACTAL_BYTES, 0), op.repeat * FRACTAL_BYTES, 1)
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
        revisions=(Revision.C220,),
    )
)
