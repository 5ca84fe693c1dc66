"""Vector instructions that copy elements within UB, in a pattern that their operands fix."""

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, copy_bytes
from davsim.isa.davinci.common import vector
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import DST, SRC0, VECTOR, Walk, walk
from davsim.isa.model.instruction import Address, Field, Instruction, Routine, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    copy_runs,
    current,
    element_bits,
    move,
    operands,
    plane_address,
    reject,
    touch,
    touch_grid,
)
from davsim.isa.numerics.dtypes import bf16, f16, f32, i16, i32, u16, u32

MOVABLE = (u16, i16, f16, bf16, u32, i32, f32)
_BLOCKS = 8


@inlined
def _side(path: Walk, repeat: int, lane: int) -> tuple[int, int, int]:
    block, inside = divmod(lane * path.bits // 8, BLOCK_BYTES)
    return path.operand, vector.repeat_address(path, repeat) + block * path.block_bytes + inside, path.block_bytes


@native
def _plan_copy(address: int) -> int:
    step = current(address)
    vector.blame_count(step)
    for operand, mode in ((DST, WRITE), (SRC0, READ)):
        if vector.counts_elements(step):
            vector.touch_long_repeats(step, walk(step, operand), mode, vector.element_count(step))
        else:
            vector.touch_lanes(step, walk(step, operand), mode, vector.sweeps(step, vector.lanes_per_repeat(step))[0])
    return 0


@native
def _run_copy(address: int) -> int:
    step = current(address)
    dst, src = walk(step, DST), walk(step, SRC0)
    strided = src if dst.block_bytes == BLOCK_BYTES else dst
    sweep = vector.sweeps(step, vector.lanes_per_repeat(step))[0]
    blocks, rest = divmod(vector.element_count(step) * dst.bits // 8, BLOCK_BYTES)
    for repeat in range(operands(step, VECTOR).repeat):
        if vector.counts_elements(step):
            last = blocks * 8 * BLOCK_BYTES // dst.bits
            move(step, _side(dst, repeat, 0), _side(src, repeat, 0), BLOCK_BYTES, blocks)
            move(step, _side(dst, repeat, last), _side(src, repeat, last), rest, 1)
            continue
        piece = vector.next_piece(sweep, strided, 0)
        while piece.lanes:
            size = piece.lanes * dst.bits // 8
            move(step, _side(dst, repeat, piece.first), _side(src, repeat, piece.first), size, piece.blocks)
            piece = vector.after(sweep, strided, piece)
    return 0


define(
    Instruction(
        "vcopy",
        V,
        vector.vector_operands(16, 12),
        (("dst", "src0", *vector.ONE_SOURCE), ("dst", "src0", vector.PACKED_ONE_SOURCE)),
        _plan_copy,
        "copy",
        "src, under the mask. In count mode the count is that of each repeat",
        tuple({"dst": dtype, "src0": dtype} for dtype in MOVABLE),
        lambda _types, _mode: Routine(_run_copy),
    )
)

_BROADCAST_OPERANDS = (
    Address("dst", UB, BLOCK_BYTES),
    Address("src0", UB, BLOCK_BYTES),
    Field("dst_block", 16),
    Field("dst_repeat", 12),
    Field("repeat", 8),
)
_BROADCAST = layout(_BROADCAST_OPERANDS)
_NO_BLOCK_STRIDE = rule("bad-operand", "{op} has a block stride of 0, for which the result is undefined")
_OVERWRITES_SOURCE = rule("overlap", "{op} overwrites elements of its source that a later repeat still has to read")


@native
def _overwrites_unread_source(step: Record) -> bool:
    """The manual forbids any overlap. PTO broadcasts one repeat in place, which reads before it writes."""
    op, per_repeat = operands(step, _BROADCAST), _BLOCKS * element_bits(step, SRC0) // 8
    end = op.src0 + op.repeat * per_repeat
    for repeat in range(op.repeat - 1):
        for block in range(_BLOCKS):
            start = op.dst + (repeat * op.dst_repeat + block * op.dst_block) * BLOCK_BYTES
            if start < end and start + BLOCK_BYTES > op.src0 + (repeat + 1) * per_repeat:
                return True
    return False


@native
def _plan_broadcast(address: int) -> int:
    step = current(address)
    op = operands(step, _BROADCAST)
    if op.repeat and op.dst_block == 0:
        reject(step, _NO_BLOCK_STRIDE, 0, 0)
    elif _overwrites_unread_source(step):
        reject(step, _OVERWRITES_SOURCE, 0, 0)
    blocks, repeats = (_BLOCKS, op.dst_block * BLOCK_BYTES), (op.repeat, op.dst_repeat * BLOCK_BYTES)
    touch_grid(step, DST, WRITE, op.dst, BLOCK_BYTES, blocks, repeats)
    touch(step, SRC0, READ, op.src0, op.repeat * _BLOCKS * element_bits(step, SRC0) // 8, 1, 0)
    return 0


@native
def _run_broadcast(address: int) -> int:
    """Kernels broadcast in place, so the source is read first."""
    step = current(address)
    op, element = operands(step, _BROADCAST), element_bits(step, SRC0) // 8
    size = element * step.scale
    copy_bytes(step.scratch, plane_address(step, SRC0, op.src0), op.repeat * _BLOCKS * size)
    for index in range(op.repeat * _BLOCKS):
        block = op.dst + (index // _BLOCKS * op.dst_repeat + index % _BLOCKS * op.dst_block) * BLOCK_BYTES
        copy_runs(plane_address(step, DST, block), step.scratch + index * size, size, BLOCK_BYTES // element, size, 0)
    return 0


define(
    Instruction(
        "vbrcb",
        V,
        _BROADCAST_OPERANDS,
        (tuple(operand.name for operand in _BROADCAST_OPERANDS), ("dst", "src0", vector.PACKED_ONE_SOURCE)),
        _plan_broadcast,
        "duplicate",
        "Each element of src, across a block",
        tuple({"dst": dtype, "src0": dtype} for dtype in MOVABLE),
        lambda _types, _mode: Routine(_run_broadcast),
    )
)
