"""Gathering by offsets, and compacting by a mask.

Data decides what these touch. They collect everything before they write, so that a result which overwrites its own
offsets cannot lead them outside the footprint that was checked.
"""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, copy_bytes, pointer, set_bytes
from davsim.isa.davinci.common import vector
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, REPEAT_BYTES, RSVD_CNT, SPR, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import DST, EXTRA, SRC0, SRC1, VECTOR, Sweep, Walk
from davsim.isa.davinci.instructions.moves import MOVABLE
from davsim.isa.davinci.instructions.reductions import REGISTER_BYTES
from davsim.isa.model.instruction import Address, Field, Instruction, Packed, Routine
from davsim.isa.model.records import READ, STEERS, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    SCRATCH_BYTES,
    ceil_div,
    constant,
    copy_runs,
    current,
    element_bits,
    fill,
    operands,
    plane_address,
    reject,
    touch,
    touch_grid,
    value_address,
)
from davsim.isa.numerics.dtypes import bit, u32
from davsim.isa.semantics.lanes import reader

_TAKES_BLOCKS = 0
_OFFSET_BYTES = 4
_MISALIGNED = rule("misaligned", "{op} gathers from UB address {a:#x}, which is not a multiple of {b}", fatal=True)
_read_bit = reader(bit)


@native
def _geometry(step: Record) -> tuple[Walk, Walk, tuple[Sweep, Sweep]]:
    """The destination, the offsets and the repeats. For `vgatherb` a lane is a whole block."""
    op, blocks = operands(step, VECTOR), constant(step, _TAKES_BLOCKS)
    bits = 8 * BLOCK_BYTES if blocks else element_bits(step, DST)
    lanes = 8 * REPEAT_BYTES // bits
    return (
        Walk(DST, op.dst, op.dst_block * BLOCK_BYTES, op.dst_repeat * BLOCK_BYTES, bits, BLOCK_BYTES),
        vector.packed_walk(SRC0, op.src0, lanes * _OFFSET_BYTES, 8 * _OFFSET_BYTES),
        (vector.unmasked(op.repeat, lanes), Sweep(0, 0, 0, 0)) if blocks else vector.sweeps(step, lanes),
    )


@native
def _plan_gather(address: int) -> int:
    step = current(address)
    dst, offsets, sweeps = _geometry(step)
    for sweep in sweeps:
        vector.touch_lanes(step, dst, WRITE, sweep)
        vector.touch_lanes(step, offsets, READ | STEERS, sweep)
    return 0


@native
def _list_sources(step: Record) -> int:
    """Writes the address of each element to gather at the start of the scratch memory, and returns their number."""
    _, offsets, sweeps = _geometry(step)
    sources, base, count = pointer(step.scratch, np.uint32), operands(step, VECTOR).src1, 0
    for sweep in sweeps:
        for repeat in range(sweep.first, sweep.first + sweep.repeats):
            given = pointer(value_address(step, SRC0, vector.repeat_address(offsets, repeat)), np.uint32)
            for lane in range(vector.reach(sweep)):
                if vector.is_enabled(sweep, lane):
                    sources[count] = base + given[lane]
                    count += 1
    return count


@native
def _touch_marked(step: Record, marks: int, count: int, start: int, size: int) -> None:
    """Elements that are evenly spaced become one access."""
    first = found = stride = 0
    for index in range(count):
        if pointer(marks, np.int8)[index] == 0:
            continue
        if found > 1 and index != first + found * stride:
            touch(step, SRC1, READ, start + first * size, size, found, stride * size)
            found = 0
        first, stride, found = first if found else index, index - first if found == 1 else stride, found + 1
    touch(step, SRC1, READ, start + first * size, size, found, stride * size)


@native
def _late_plan_gather(address: int) -> int:
    step = current(address)
    sources, size, count = pointer(step.scratch, np.uint32), _geometry(step)[0].bits // 8, _list_sources(step)
    low, high, marks = 1 << 32, 0, step.scratch + SCRATCH_BYTES // 2
    for i in range(count):
        if sources[i] & (size - 1):
            return reject(step, _MISALIGNED, sources[i], size)
        source = int(np.int64(sources[i]))
        low, high = min(low, source), max(high, source)
    if high >= SCRATCH_BYTES:  # Far outside UB, which ends the launch.
        touch(step, SRC1, READ, high, size, 1, 0)
        return 0
    set_bytes(marks, 0, (high - low) // size + 1)
    for i in range(count):
        pointer(marks, np.int8)[(sources[i] - low) // size] = 1
    _touch_marked(step, marks, (high - low) // size + 1, low, size)
    return 0


@native
def _run_gather(address: int) -> int:
    step = current(address)
    dst, _, sweeps = _geometry(step)
    count, size = _list_sources(step), dst.bits // 8 * step.scale
    held, origin = step.scratch + count * _OFFSET_BYTES, plane_address(step, SRC1, 0)
    for i in range(count):
        copy_runs(held + i * size, origin + pointer(step.scratch, np.uint32)[i] * step.scale, size, 1, 0, 0)
    for sweep in sweeps:
        for repeat in range(sweep.first, sweep.first + sweep.repeats):
            piece = vector.next_piece(sweep, dst, 0)
            while piece.lanes:
                target = plane_address(step, DST, vector.repeat_address(dst, repeat) + piece.offset)
                run = piece.lanes * size
                copy_runs(target, held, run, piece.blocks, dst.block_bytes * step.scale, run)
                held, piece = held + run * piece.blocks, vector.after(sweep, dst, piece)
    return 0


for _name, _strides, _summary in (
    ("vgather", ("dst_repeat",), "Elements of UB, by offsets in bytes"),
    ("vgatherb", ("dst_repeat", "dst_block"), "Blocks of UB, by offsets in bytes"),
):
    _OPERANDS = vector.vector_operands(
        8, 12, src1=Address("src1", UB, as_integer=True), dst_block=Field("dst_block", 8, default=1)
    )
    _starts = {"src1": 0, "repeat": 56} | dict(zip(_strides, (32, 40), strict=False))
    _config = Packed("config", _starts, {"src1": 32, "dst_repeat": 8}, {"dst_repeat": 52})
    define(
        Instruction(
            _name,
            V,
            _OPERANDS[: EXTRA - 3] if _name == "vgatherb" else _OPERANDS,  # It reads none of the mask's registers.
            (("dst", "src0", "src1", *_strides, "repeat"), ("dst", "src0", _config)),
            _plan_gather,
            "gather",
            _summary,
            tuple({"dst": dtype, "src0": u32, "src1": dtype} for dtype in MOVABLE),
            lambda _types, _mode: Routine(_run_gather),
            late_plan=_late_plan_gather,
            constants=(_name == "vgatherb",),
        )
    )


# vreducev2. In count mode the count is that of each repeat.

_COUNT = EXTRA
_PATTERNS = ("SRC1", "01", "10", "0001", "0010", "0100", "1000", "ALL")
_PERIODS = (1, 2, 2, 4, 4, 4, 4, 1)
_PHASES = (0, 0, 1, 0, 1, 2, 3, 0)


@inlined
def _length(step: Record) -> int:
    return vector.element_count(step) if vector.counts_elements(step) else vector.lanes_per_repeat(step)


@inlined
def _mask_of(step: Record, repeat: int) -> int:
    op = operands(step, VECTOR)
    return value_address(step, SRC1, op.src1 + repeat * op.src1_repeat * BLOCK_BYTES)


@native
def _plan_compact(address: int) -> int:
    step = current(address)
    op, element, length = operands(step, VECTOR), element_bits(step, DST) // 8, _length(step)
    vector.blame_count(step)
    if op.option:
        kept = ceil_div(length - _PHASES[op.option], _PERIODS[op.option])
        touch_grid(step, DST, WRITE, op.dst, element, (kept, element), (op.repeat, kept * element))
    else:
        touch(step, SRC1, READ | STEERS, op.src1, ceil_div(length, 8), op.repeat, op.src1_repeat * BLOCK_BYTES)
    vector.touch_long_repeats(step, vector.walk(step, SRC0), READ, length)
    touch(step, _COUNT, WRITE, RSVD_CNT, REGISTER_BYTES, 1, 0)
    return 0


@native
def _late_plan_compact(address: int) -> int:
    step = current(address)
    op, element, kept = operands(step, VECTOR), element_bits(step, DST) // 8, 0
    for repeat in range(0 if op.option else op.repeat):
        mask = _mask_of(step, repeat)
        for i in range(_length(step)):
            kept += _read_bit(mask, i)
    touch(step, DST, WRITE, op.dst, element, min(kept, 1 << 30), element)
    return 0


@native
def _run_compact(address: int) -> int:
    step = current(address)
    op, element, kept = operands(step, VECTOR), element_bits(step, DST) // 8, 0
    size = element * step.scale
    for repeat in range(op.repeat):
        start, mask = op.src0 + repeat * op.src0_repeat * BLOCK_BYTES, _mask_of(step, repeat)
        for i in range(_PHASES[op.option], _length(step), _PERIODS[op.option]):
            if op.option or _read_bit(mask, i):
                block, inside = divmod(i * element, BLOCK_BYTES)
                source = plane_address(step, SRC0, start + block * op.src0_block * BLOCK_BYTES + inside)
                copy_runs(step.scratch + kept * size, source, size, 1, 0, 0)
                kept += 1
    copy_bytes(plane_address(step, DST, op.dst), step.scratch, kept * size)
    fill(step, _COUNT, RSVD_CNT, REGISTER_BYTES, kept, REGISTER_BYTES)
    return 0


_PATTERN = Field("pattern", 3, labels=tuple(enumerate(_PATTERNS)))
_COMPACTION = {"repeat": 0, "src0_block": 8, "pattern": 16, "src0_repeat": 24, "src1_repeat": 40}
define(
    Instruction(
        "vreducev2",
        V,
        (
            *vector.vector_operands(
                8, 8, option=_PATTERN, repeat=Field("repeat", 16), src0_repeat=Field("src0_repeat", 16)
            ),
            Address("count", SPR, default=RSVD_CNT),
        ),
        (
            ("dst", "src0", "src1", *_COMPACTION),
            ("dst", "src0", "src1", Packed("config", _COMPACTION, {"repeat": 8}, {"repeat": 56})),
        ),
        _plan_compact,
        "gather",
        "The elements that a pattern or the bits of src1 choose, packed together",
        tuple({"dst": dtype, "src0": dtype, "src1": dtype} for dtype in MOVABLE),
        lambda _types, _mode: Routine(_run_compact),
        late_plan=_late_plan_compact,
    )
)
