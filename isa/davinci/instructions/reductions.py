"""Sums and extremes over each pair, block or repeat. Neighbours combine in a tree, rounding at every level."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, copy_bytes, pointer, set_bytes
from davsim.isa.davinci.common import saturation, vector
from davsim.isa.davinci.common.hardware import ACC_VAL, BLOCK_BYTES, REPEAT_BYTES, SPR, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import CHUNK_LANES, DST, EXTRA, SRC0, VECTOR, Sweep, Walk, buffer_address, walk
from davsim.isa.model.instruction import Address, Arithmetic, Field, Instruction, Packed, Routine, Trait, Types
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import compute, constant, current, element_bits, fill, lane_bytes, operands, store, touch
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import f16, f32
from davsim.isa.semantics.kernels import Formula, add, pairwise_tree

_GROUP_BYTES = 0
_PAIR = 0
_ACCUMULATOR = EXTRA
REGISTER_BYTES = 8
ARGUMENTS = ("dst", "src0", "repeat", "dst_repeat", "src0_block", "src0_repeat")
PACKED_ARGUMENTS = (
    "dst",
    "src0",
    Packed("config", {"dst_repeat": 0, "src0_block": 16, "src0_repeat": 32, "repeat": 56}),
)


@native
def _group_lanes(step: Record) -> int:
    return max(8 * constant(step, _GROUP_BYTES) // element_bits(step, SRC0), 2)


@native
def _results(step: Record) -> Walk:
    """Results are dense, and their repeat stride counts whole repeats of them."""
    op, bits = operands(step, VECTOR), element_bits(step, DST)
    per_repeat = vector.lanes_per_repeat(step) // _group_lanes(step)
    return vector.packed_walk(DST, op.dst, op.dst_repeat * per_repeat * bits // 8, bits)


@native
def _written(sweep: Sweep, group: int) -> Sweep:
    """The mask over results: a group with no lane enabled leaves its result unwritten."""
    low = 0
    for first in range(0, 128, group):
        word = sweep.low >> first if first < 64 else sweep.high >> (first - 64)
        if (word & ((1 << group) - 1) if group < 64 else word | (sweep.high if group > 64 else 0)) != 0:
            low |= 1 << (first // group)
    return Sweep(sweep.first, sweep.repeats, low, 0)


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, VECTOR)
    step.mode = saturation.float_mode(op.ctrl)
    vector.blame_count(step)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        if not op.option:
            vector.touch_lanes(step, _results(step), WRITE, _written(sweep, _group_lanes(step)))
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
    touch(step, _ACCUMULATOR, WRITE, ACC_VAL, REGISTER_BYTES, op.option, 0)
    return 0


@native
def _accumulate(step: Record, total: int, sums: int, count: int) -> None:
    """Adds the sums of repeats to the lane at `total`, in order, each as a tree of two."""
    pair, shape, width = total + 64, total + 128, lane_bytes(step)
    pointer(shape, np.int64)[0], pointer(shape, np.int64)[1] = 2, 0
    for i in range(count):
        copy_bytes(pair, total, width)
        copy_bytes(pair + width, sums + i * width, width)
        compute(step, total, pair, shape, pair, 2)


@native
def _run(address: int) -> int:
    step = current(address)
    source, results, lanes, group = walk(step, SRC0), _results(step), vector.lanes_per_repeat(step), _group_lanes(step)
    loaded, shape = buffer_address(step, 0), buffer_address(step, 1)
    spare, out, total = buffer_address(step, 2), buffer_address(step, 3), buffer_address(step, 4)
    accumulates = operands(step, VECTOR).option
    set_bytes(total, 0, lane_bytes(step))
    for sweep in vector.sweeps(step, lanes):
        if sweep.repeats == 0:
            continue
        pointer(shape, np.int64)[0], pointer(shape, np.int64)[1] = group, lanes
        for lane in range(lanes):
            pointer(shape + 16, np.int64)[lane] = vector.is_enabled(sweep, lane)
        most = 1 if vector.feeds_later_repeat(results, source, sweep) else CHUNK_LANES // lanes
        for done in range(0, sweep.repeats, most):
            chunk = vector.part(sweep, done, most)
            vector.gather(step, 0, source, chunk, loaded, lanes)
            compute(step, out, loaded, shape, spare, lanes * chunk.repeats)
            if accumulates:
                _accumulate(step, total, out, chunk.repeats)
            else:
                vector.scatter(step, results, _written(chunk, group), out, lanes // group)
    if accumulates:
        fill(step, _ACCUMULATOR, ACC_VAL, REGISTER_BYTES, 0, 1)
        store(step, (_ACCUMULATOR, ACC_VAL, 0), total, 1, 1, 0)
    return 0


def _define(name: str, combine: Formula, identity: float, group_bytes: int, cost: str, summary: str) -> None:
    def routine(types: Types, mode: int) -> Routine:
        dtype = types["dst"]
        exact, depends = pairwise_tree(combine, identity), pairwise_tree(floats.maximum, 0)
        kernel = pairwise_tree(combine, identity, saturation.held_as(dtype, mode)) if combine is add else exact
        return Routine(_run, saturation.in_mode(Arithmetic(f32, (dtype,), kernel, depends, dtype, exact=exact), mode))

    option, signatures = Field("to_accumulator", 1, is_bool=True), (ARGUMENTS, PACKED_ARGUMENTS)
    with_option = tuple((*signature, option.name) for signature in signatures if group_bytes == REPEAT_BYTES)
    dst = Address("dst", UB, {REPEAT_BYTES: 0, BLOCK_BYTES: 16, _PAIR: BLOCK_BYTES}[group_bytes])
    define(
        Instruction(
            name,
            V,
            (*vector.vector_operands(16, 16, option=option, dst=dst), Address("accumulator", SPR, default=ACC_VAL)),
            signatures + with_option,
            _plan,
            cost,
            summary,
            tuple({"dst": dtype, "src0": dtype} for dtype in (f16, f32)),
            routine,
            constants=(group_bytes,),
            traits=Trait.SUMS if combine is add else Trait.SELECTS,
        )
    )


_define("vcadd", add, 0, REPEAT_BYTES, "reduce_repeat", "The sum of each repeat, or of all of them into a register")
_define("vcgadd", add, 0, BLOCK_BYTES, "reduce_block", "The sum of each block")
_define("vcgmax", floats.maximum, -np.inf, BLOCK_BYTES, "reduce_block", "The largest of each block")
_define("vcgmin", floats.minimum, np.inf, BLOCK_BYTES, "reduce_block", "The smallest of each block")
_define("vcpadd", add, 0, _PAIR, "reduce_block", "The sum of each pair of neighbours")
