"""LOAD and STORE. Addresses are in bytes here; sizes, strides and padding count elements."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, copy_bytes, pointer
from davsim.isa.model.instruction import Address, Field, Operand, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import constant, current, fill, move, on_values, operands, plane_address, reject, touch
from davsim.isa.vta.config import DRAM

_SRAM, _DRAM = range(2)
_SRAM_BYTES, _DRAM_BYTES = range(2)
"""The constants: the size of an element on each side."""
_PADDED_STORE = rule("bad-operand", "a STORE cannot pad", fatal=True)


def transfer_operands(space: int) -> tuple[Operand, ...]:
    sizes = ("y_size", "x_size", "x_stride", "pad_top", "pad_bottom", "pad_left", "pad_right")
    return (Address("sram", space), Address("dram", DRAM), *map(Field, sizes))


_LAYOUT = layout(transfer_operands(DRAM))


@native
def _padded(op: Record) -> tuple[int, int]:
    """Rows, and elements in each."""
    return op.pad_top + op.y_size + op.pad_bottom, op.pad_left + op.x_size + op.pad_right


@native
def _plan(step: Record, sram_mode: int, dram_mode: int) -> int:
    op, held, stored = operands(step, _LAYOUT), constant(step, _SRAM_BYTES), constant(step, _DRAM_BYTES)
    rows, width = _padded(op)
    if op.x_size:  # Otherwise it is there only to carry tokens.
        touch(step, _SRAM, sram_mode, op.sram, width * held, rows, width * held)
        touch(step, _DRAM, dram_mode, op.dram, op.x_size * stored, op.y_size, op.x_stride * stored)
    return 0


@native
def plan_load(address: int) -> int:
    return _plan(current(address), WRITE, READ)


@native
def plan_store(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    if op.x_size and _padded(op) != (op.y_size, op.x_size):
        return reject(step, _PADDED_STORE, 0, 0)
    return _plan(step, READ, WRITE)


@native
def run_load(address: int) -> int:
    step = current(address)
    op, held, stored = operands(step, _LAYOUT), constant(step, _SRAM_BYTES), constant(step, _DRAM_BYTES)
    rows, width = _padded(op)
    if rows * width > op.y_size * op.x_size:
        fill(step, _SRAM, op.sram, rows * width * held, 0, 1)
    first = op.sram + (op.pad_top * width + op.pad_left) * held
    if held == stored:
        move(step, (_SRAM, first, width * held), (_DRAM, op.dram, op.x_stride * stored), op.x_size * held, op.y_size)
        return 0
    for row in range(op.y_size):  # Bytes are widened, and so are the labels of their definedness.
        wide = pointer(plane_address(step, _SRAM, first + row * width * held), np.int32)
        narrow = pointer(plane_address(step, _DRAM, op.dram + row * op.x_stride * stored), np.int8)
        for i in range(op.x_size * stored):
            wide[i] = narrow[i] if on_values(step) else (narrow[i] & 0xFF) * 0x01010101
    return 0


@native
def run_store(address: int) -> int:
    """Keeps the low byte of each sum."""
    step = current(address)
    op, held, stored = operands(step, _LAYOUT), constant(step, _SRAM_BYTES), constant(step, _DRAM_BYTES)
    for row in range(op.y_size):
        wide = plane_address(step, _SRAM, op.sram + row * op.x_size * held)
        narrow = plane_address(step, _DRAM, op.dram + row * op.x_stride * stored)
        for i in range(op.x_size * stored):
            copy_bytes(narrow + i, wide + 4 * i, 1)
    return 0
