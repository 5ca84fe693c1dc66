"""Matrices in rows in GM become columns of 32 B blocks in L1. The last block of a row is filled with zeros."""

from davsim.base.jit import native
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, GM, L1, MTE2
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Trait, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import ceil_div, constant, current, fill, move, operands, touch_grid
from davsim.isa.numerics.dtypes import void

_DST, _SRC = range(2)
_ELEMENT_BYTES = 0
_SHAPE = {"sid": 0, "matrices": 4, "rows": 16, "columns": 32, "src_matrix": 48}
_STRIDES = {"src_row": 0, "dst_column": 16, "dst_row": 32, "dst_matrix": 48}
"""`dst_column` and `dst_row` count blocks, and the other strides elements."""
_OPERANDS: tuple[Operand, ...] = (
    Address("dst", L1, BLOCK_BYTES),
    Address("src", GM),
    *(Field(name, {"sid": 4, "matrices": 12}.get(name, 16)) for name in (*_SHAPE, *_STRIDES)),
)
_LAYOUT = layout(_OPERANDS)


@native
def _plan(address: int) -> int:
    step = current(address)
    op, element = operands(step, _LAYOUT), constant(step, _ELEMENT_BYTES)
    rows = (op.rows, op.dst_row * BLOCK_BYTES)
    blocks = (ceil_div(op.columns * element, BLOCK_BYTES), op.dst_column * BLOCK_BYTES)
    for matrix in range(op.matrices):
        touch_grid(step, _DST, WRITE, op.dst + matrix * op.dst_matrix * element, BLOCK_BYTES, rows, blocks)
    matrices = (op.matrices, op.src_matrix * element)
    touch_grid(step, _SRC, READ, op.src, op.columns * element, (op.rows, op.src_row * element), matrices)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op, element = operands(step, _LAYOUT), constant(step, _ELEMENT_BYTES)
    (blocks, rest), column_bytes = divmod(op.columns * element, BLOCK_BYTES), op.dst_column * BLOCK_BYTES
    for matrix in range(op.matrices):
        for row in range(op.rows):
            target = op.dst + matrix * op.dst_matrix * element + row * op.dst_row * BLOCK_BYTES
            source = op.src + (matrix * op.src_matrix + row * op.src_row) * element
            move(step, (_DST, target, column_bytes), (_SRC, source, BLOCK_BYTES), BLOCK_BYTES, blocks)
            if rest:
                last = target + blocks * column_bytes
                fill(step, _DST, last, BLOCK_BYTES, 0, 1)
                move(step, (_DST, last, 0), (_SRC, source + blocks * BLOCK_BYTES, 0), rest, 1)
    return 0


for _suffix, _element_bytes in (("b8", 1), ("b16", 2), ("b32s", 4)):
    define(
        Instruction(
            f"copy_gm_to_cbuf_multi_nd2nz_{_suffix}",
            MTE2,
            _OPERANDS,
            (("dst", "src", *_SHAPE, *_STRIDES), ("dst", "src", Packed("shape", _SHAPE), Packed("strides", _STRIDES))),
            _plan,
            "copy",
            "Matrices from rows in GM to fractals in L1",
            ({"dst": void, "src": void},),
            lambda _types, _mode: Routine(_run),
            constants=(_element_bytes,),
            traits=Trait.COPIES,
        )
    )
