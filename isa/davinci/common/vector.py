"""How vector instructions walk memory: repeats, strides and the mask, written once.

A repeat is eight blocks of its widest operand. The mask either enables lanes of every repeat, or, in count mode, gives
a number of elements and so replaces the repeat count.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, leading_zeros, pointer, trailing_zeros
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CTRL_MASK_COUNT, REGISTERS, REPEAT_BYTES, UB
from davsim.isa.model.instruction import Address, Field, Operand, Packed, Scalar, layout
from davsim.isa.model.step import ceil_div, element_bits, lane_bytes, load, operands, store, touch_grid

DST, SRC0, SRC1, SCALAR = range(4)
CHUNK_LANES = 2048
"""Lanes computed at a time: few enough for the buffers to stay in the host's first cache."""

_MASK_LOW = REGISTERS["mask_low"].index


def vector_operands(block_bits: int, repeat_bits: int, **replaced: Operand) -> tuple[Operand, ...]:
    """The operands that all vector instructions share, given the widths of their stride fields."""
    usual: tuple[Operand, ...] = (
        Address("dst", UB, BLOCK_BYTES),
        Address("src0", UB, BLOCK_BYTES),
        Address("src1", UB, BLOCK_BYTES),
        Scalar("scalar"),
        Field("repeat", 8),
        *(Field(f"{name}_block", block_bits) for name in ("dst", "src0", "src1")),
        *(Field(f"{name}_repeat", repeat_bits) for name in ("dst", "src0", "src1")),
        Field("option"),
        *(REGISTERS[name] for name in ("mask_high", "mask_low", "ctrl")),
    )
    return tuple(replaced.get(operand.name, operand) for operand in usual)


VECTOR = layout(vector_operands(8, 8))
EXTRA = len(VECTOR.names or ())
"""The index of an instruction's first operand of its own."""
ONE_SOURCE = ("repeat", "dst_block", "src0_block", "dst_repeat", "src0_repeat")
PACKED_ONE_SOURCE = Packed(
    "config", dict(zip(ONE_SOURCE, (56, 0, 16, 32, 40), strict=True)), {"dst_repeat": 8}, {"dst_repeat": 52}
)
TWO_SOURCES = ("repeat", "dst_block", "src0_block", "src1_block", "dst_repeat", "src0_repeat", "src1_repeat")
PACKED_TWO_SOURCES = Packed("config", dict(zip(TWO_SOURCES, (56, 0, 8, 16, 24, 32, 40), strict=True)))


class Sweep(NamedTuple):
    """Consecutive repeats under one mask."""

    first: int
    repeats: int
    low: int
    high: int


class Walk(NamedTuple):
    """Where one operand's blocks lie. `bits` is zero if the instruction has no such operand."""

    operand: int
    address: int
    block_bytes: int
    repeat_bytes: int
    bits: int
    filled_bytes: int
    """Of each block: all of it, but for the conversions that write half blocks."""


class Piece(NamedTuple):
    """Enabled lanes from `first` on: `lanes` of them in each of `blocks` blocks, `offset` bytes into the repeat."""

    first: int
    lanes: int
    blocks: int
    offset: int


@inlined
def lanes_per_repeat(step: Record) -> int:
    """The mask has 128 bits, so 8-bit types fill only half a repeat."""
    return 8 * REPEAT_BYTES // max(element_bits(step, DST), element_bits(step, SRC0), element_bits(step, SRC1), 16)


@inlined
def counts_elements(step: Record) -> bool:
    return bool(operands(step, VECTOR).ctrl >> CTRL_MASK_COUNT & 1)


@inlined
def _ones(count: int) -> int:
    return -1 if count >= 64 else (1 << max(count, 0)) - 1


@native
def sweeps(step: Record, lanes: int) -> tuple[Sweep, Sweep]:
    """All the repeats. Count mode has a second sweep for the last, partial one."""
    op = operands(step, VECTOR)
    if not counts_elements(step):
        low, high = op.mask_low & _ones(lanes), op.mask_high & _ones(lanes - 64)
        return Sweep(0, op.repeat if low or high else 0, low, high), Sweep(0, 0, 0, 0)
    whole, rest = divmod(element_count(step), lanes)
    return unmasked(whole, lanes), Sweep(whole, min(rest, 1), _ones(rest), _ones(rest - 64))


@inlined
def unmasked(repeats: int, lanes: int) -> Sweep:
    return Sweep(0, repeats, _ones(lanes), _ones(lanes - 64))


@inlined
def part(sweep: Sweep, done: int, most: int) -> Sweep:
    return Sweep(sweep.first + done, min(most, sweep.repeats - done), sweep.low, sweep.high)


@inlined
def is_enabled(sweep: Sweep, lane: int) -> bool:
    return bool((sweep.low >> lane if lane < 64 else sweep.high >> (lane - 64)) & 1)


@inlined
def blame_count(step: Record) -> None:
    """A count left over from other code is the usual cause of a vector overrun, so name the line that set it."""
    if counts_elements(step):
        step.cause = pointer(step.register_rows, np.int64)[_MASK_LOW]


@native
def walk(step: Record, operand: int) -> Walk:
    op = operands(step, VECTOR)
    address = (op.dst, op.src0, op.src1)[operand]
    block = (op.dst_block, op.src0_block, op.src1_block)[operand]
    repeat = (op.dst_repeat, op.src0_repeat, op.src1_repeat)[operand]
    return Walk(operand, address, block * BLOCK_BYTES, repeat * BLOCK_BYTES, element_bits(step, operand), BLOCK_BYTES)


@inlined
def packed_walk(operand: int, address: int, repeat_bytes: int, bits: int) -> Walk:
    """For an operand whose elements lie side by side within a repeat."""
    return Walk(operand, address, BLOCK_BYTES, repeat_bytes, bits, BLOCK_BYTES)


@inlined
def with_bits(path: Walk, bits: int) -> Walk:
    return Walk(path.operand, path.address, path.block_bytes, path.repeat_bytes, bits, path.filled_bytes)


@native
def _first_set(low: int, high: int, start: int) -> int:
    """128 if no bit from `start` on is set."""
    low &= ~_ones(start)
    return int(trailing_zeros(low) if low else 64 + trailing_zeros(high & ~_ones(start - 64)))


@native
def next_piece(sweep: Sweep, path: Walk, start: int) -> Piece:
    """The first piece at or after lane `start`. It has no lanes if there is none."""
    first = _first_set(sweep.low, sweep.high, start)
    lanes = _first_set(~sweep.low, ~sweep.high, first) - first
    if path.block_bytes == path.filled_bytes:
        return Piece(first, lanes, 1, first * path.bits // 8)
    per_block = 8 * path.filled_bytes // path.bits
    block, inside = divmod(first, per_block)
    offset = block * path.block_bytes + inside * path.bits // 8
    if inside == 0 and lanes >= per_block:
        return Piece(first, per_block, lanes // per_block, offset)
    return Piece(first, min(lanes, per_block - inside), 1, offset)


@inlined
def after(sweep: Sweep, path: Walk, piece: Piece) -> Piece:
    return next_piece(sweep, path, piece.first + piece.lanes * piece.blocks)


@inlined
def repeat_address(path: Walk, repeat: int) -> int:
    return path.address + repeat * path.repeat_bytes


@native
def touch_lanes(step: Record, path: Walk, mode: int, sweep: Sweep) -> None:
    if path.bits == 0 or sweep.repeats == 0:
        return
    piece = next_piece(sweep, path, 0)
    while piece.lanes:
        address, size = repeat_address(path, sweep.first) + piece.offset, ceil_div(piece.lanes * path.bits, 8)
        touch_grid(
            step,
            path.operand,
            mode,
            address,
            size,
            (piece.blocks, path.block_bytes),
            (sweep.repeats, path.repeat_bytes),
        )
        piece = after(sweep, path, piece)


@native
def touch_long_repeats(step: Record, path: Walk, mode: int, length: int) -> None:
    """For the two instructions whose count, in count mode, is that of each repeat, however many blocks that makes."""
    blocks, rest = divmod(length * path.bits // 8, BLOCK_BYTES)
    repeats = (operands(step, VECTOR).repeat, path.repeat_bytes)
    touch_grid(step, path.operand, mode, path.address, BLOCK_BYTES, (blocks, path.block_bytes), repeats)
    touch_grid(step, path.operand, mode, path.address + blocks * path.block_bytes, rest, (1, 0), repeats)


@inlined
def element_count(step: Record) -> int:
    return int(operands(step, VECTOR).mask_low & 0xFFFFFFFF)


@native
def reach(sweep: Sweep) -> int:
    """One past the last enabled lane."""
    return int(128 - leading_zeros(sweep.high) if sweep.high else 64 - leading_zeros(sweep.low))


@inlined
def is_dense(path: Walk, lanes: int) -> bool:
    return path.block_bytes == path.filled_bytes and 8 * path.repeat_bytes == lanes * path.bits


@native
def gather(step: Record, slot: int, path: Walk, sweep: Sweep, buffer: int, pitch: int) -> None:
    """Loads the repeats `pitch` lanes apart. Lanes that the mask leaves out get arbitrary values."""
    address, lanes = repeat_address(path, sweep.first), reach(sweep)
    if lanes == pitch and is_dense(path, lanes):
        load(step, slot, (path.operand, address, 0), buffer, lanes * sweep.repeats, 1, 0)
    elif path.block_bytes == BLOCK_BYTES:
        load(step, slot, (path.operand, address, path.repeat_bytes), buffer, lanes, sweep.repeats, pitch)
    else:
        per_block = 8 * BLOCK_BYTES // path.bits
        for block in range(ceil_div(lanes, per_block)):
            source = (path.operand, address + block * path.block_bytes, path.repeat_bytes)
            count = min(per_block, lanes - block * per_block)
            load(step, slot, source, buffer + block * per_block * lane_bytes(step), count, sweep.repeats, pitch)


@native
def scatter(step: Record, path: Walk, sweep: Sweep, buffer: int, pitch: int) -> None:
    """Stores the enabled lanes, in order of repeat and then of block."""
    address, piece = repeat_address(path, sweep.first), next_piece(sweep, path, 0)
    if piece.lanes == pitch and is_dense(path, pitch):
        store(step, (path.operand, address, 0), buffer, pitch * sweep.repeats, 1, 0)
    elif piece.blocks == 1 and after(sweep, path, piece).lanes == 0:
        lanes = buffer + piece.first * lane_bytes(step)
        store(step, (path.operand, address + piece.offset, path.repeat_bytes), lanes, piece.lanes, sweep.repeats, pitch)
    else:
        for repeat in range(sweep.repeats):
            piece = next_piece(sweep, path, 0)
            while piece.lanes:
                target = (path.operand, address + repeat * path.repeat_bytes + piece.offset, path.block_bytes)
                lanes = buffer + (repeat * pitch + piece.first) * lane_bytes(step)
                store(step, target, lanes, piece.lanes, piece.blocks, piece.lanes)
                piece = after(sweep, path, piece)


@inlined
def _repeat_span(path: Walk, lanes: int) -> int:
    return (ceil_div(lanes * path.bits, 8 * path.filled_bytes) - 1) * path.block_bytes + path.filled_bytes


@native
def feeds_later_repeat(target: Walk, source: Walk, sweep: Sweep) -> bool:
    """Whether a repeat may read what an earlier one wrote, so that they have to run one at a time."""
    if source.bits == 0:
        return False
    lanes, last = reach(sweep), sweep.first + sweep.repeats - 1
    if target[1:] == source[1:]:
        return target.repeat_bytes < _repeat_span(target, lanes)
    target_end = repeat_address(target, last) + _repeat_span(target, lanes)
    source_end = repeat_address(source, last) + _repeat_span(source, lanes)
    return repeat_address(target, sweep.first) < source_end and repeat_address(source, sweep.first) < target_end


@inlined
def buffer_address(step: Record, index: int) -> int:
    """One of several working buffers of CHUNK_LANES lanes. The offset keeps them in different sets of the cache."""
    return int(step.scratch + index * (8 * CHUNK_LANES + 320))
