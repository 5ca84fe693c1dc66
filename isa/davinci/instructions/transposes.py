"""Transposes inside UB."""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, copy_bytes, pointer
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, FRACTAL_BYTES, REGISTERS, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import copy_runs, current, element_bits, operands, plane_address, touch
from davsim.isa.numerics.dtypes import f16, i16, u8, u16, u32

_DST, _SRC = range(2)
_OPERANDS: tuple[Operand, ...] = (Address("dst", UB, BLOCK_BYTES), Address("src", UB, BLOCK_BYTES))
_LAYOUT = layout(_OPERANDS)


@native
def transpose_fractal(step: Record, target: tuple[int, int], source: tuple[int, int]) -> None:
    """16 x 16 elements of 2 bytes, possibly in place. Each side is an operand and an address."""
    element, row = 2 * step.scale, BLOCK_BYTES * step.scale
    copy_bytes(step.scratch, plane_address(step, source[0], source[1]), FRACTAL_BYTES * step.scale)
    for i in range(16):
        copy_runs(
            plane_address(step, target[0], target[1]) + i * row, step.scratch + i * element, element, 16, element, row
        )


@native
def _plan(address: int) -> int:
    step = current(address)
    touch(step, _DST, WRITE, operands(step, _LAYOUT).dst, FRACTAL_BYTES, 1, 0)
    touch(step, _SRC, READ, operands(step, _LAYOUT).src, FRACTAL_BYTES, 1, 0)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    transpose_fractal(step, (_DST, operands(step, _LAYOUT).dst), (_SRC, operands(step, _LAYOUT).src))
    return 0


define(
    Instruction(
        "vtranspose",
        V,
        _OPERANDS,
        (("dst", "src"),),
        _plan,
        "transpose",
        "Transposes one 16 x 16 tile of 16-bit elements",
        tuple({"dst": dtype, "src": dtype} for dtype in (u16, i16, f16)),
        lambda _types, _mode: Routine(_run),
    )
)


# The `scatter_vnchwconv` instructions transpose 16 blocks. Two pairs of VA registers hold the blocks' addresses.

_ROWS = 16
_FIRST_VA, _VA_ENTRIES = REGISTERS["va0_0"].index, 64
_SIDES = tuple(f"{side}_{row}" for side in ("dst", "src") for row in range(_ROWS))
_SCATTER_OPERANDS: tuple[Operand, ...] = (
    *(Address(name, UB, BLOCK_BYTES) for name in _SIDES),
    *(Field(name, 3) for name in ("dst_registers", "src_registers")),
    Field("repeat", 8),
    *(Field(name, 16) for name in ("dst_stride", "src_stride")),
    *(Field(name, 1, is_bool=True) for name in ("dst_high", "src_high")),
)
_SCATTER = layout(_SCATTER_OPERANDS)
_STRIDES = {"repeat": 56, "dst_stride": 0, "src_stride": 16}


@inlined
def _row(step: Record, operand: int) -> tuple[int, int]:
    """The address and the stride of one of the 32 blocks. A lone repeat starts one stride on."""
    op = operands(step, _SCATTER)
    stride, high = (op.dst_stride, op.dst_high) if operand < _ROWS else (op.src_stride, op.src_high)
    start = pointer(step.operands, np.int64)[operand] + high * BLOCK_BYTES // 2
    return start + stride * BLOCK_BYTES * (op.repeat == 1), stride * BLOCK_BYTES


@inlined
def _row_bytes(step: Record) -> int:
    return min(_ROWS * element_bits(step, _DST) // 8, BLOCK_BYTES)


@native
def _plan_scatter(address: int) -> int:
    step = current(address)
    op = operands(step, _SCATTER)
    for operand in range(2 * _ROWS):
        entry = 8 * (op.dst_registers if operand < _ROWS else op.src_registers) + operand % _ROWS
        pointer(step.operands, np.int64)[operand] = pointer(step.registers, np.int64)[_FIRST_VA + entry % _VA_ENTRIES]
        start, stride = _row(step, operand)
        touch(step, operand, WRITE if operand < _ROWS else READ, start, _row_bytes(step), op.repeat, stride)
    return 0


@native
def _run_scatter(address: int) -> int:
    step = current(address)
    element, size = element_bits(step, _DST) // 8 * step.scale, _row_bytes(step) * step.scale
    for repeat in range(operands(step, _SCATTER).repeat):
        for row in range(_ROWS):
            start, stride = _row(step, _ROWS + row)
            source = plane_address(step, _ROWS + row, start + repeat * stride)
            copy_runs(step.scratch + row * element, source, element, size // element, _ROWS * element, element)
        for row in range(_ROWS):
            start, stride = _row(step, row)
            copy_bytes(plane_address(step, row, start + repeat * stride), step.scratch + row * size, size)
    return 0


for _dtype in (u8, u16, u32):
    _halves = ("dst_high", "src_high") * (_dtype is u8)
    define(
        Instruction(
            f"scatter_vnchwconv_b{_dtype.bits}",
            V,
            _SCATTER_OPERANDS,
            tuple(
                ("dst_registers", "src_registers", *middle, *_halves)
                for middle in (_STRIDES, (Packed("config", _STRIDES),))
            ),
            _plan_scatter,
            "transpose",
            "Transposes 16 blocks" + ", half of each at a time" * (_dtype is u8),
            (dict.fromkeys(_SIDES, _dtype),),
            lambda _types, _mode: Routine(_run_scatter),
        )
    )
