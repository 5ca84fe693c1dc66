"""`vsel`. Its bits are the compare mask, or lie packed in UB, where either src1 or the compare mask points."""

from functools import cache
from typing import Any

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.common import vector
from davsim.isa.davinci.common.elementwise import input_lanes
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CMPMASK, SPR, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import CHUNK_LANES, DST, EXTRA, SRC0, SRC1, VECTOR, Walk, buffer_address, walk
from davsim.isa.model.instruction import Address, Arithmetic, Field, Instruction, Kernel, Native, Packed, Routine, Trait
from davsim.isa.model.records import READ, STEERS, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    bit_field,
    ceil_div,
    compute,
    copy_runs,
    current,
    element_bits,
    lane_bytes,
    load,
    operands,
    reject,
    touch,
    value_address,
)
from davsim.isa.numerics.dtypes import bit, f16, f32, void
from davsim.isa.semantics.lanes import reader

_BY_REGISTER, _WITH_SCALAR, _BY_POINTER = range(3)
_REGISTER, _POINTED = EXTRA, EXTRA + 1
_POINTER_BYTES = 4
_NO_SUCH_MODE = rule("bad-operand", "{op} has modes 0 to 2, not {a}", fatal=True)
_MISALIGNED = rule("misaligned", "{op} takes its bits from UB address {a:#x}, which is not a multiple of 32")
_read_bit = reader(bit)


@native
def _bits(step: Record) -> Walk:
    op, repeat_bytes = operands(step, VECTOR), vector.lanes_per_repeat(step) // 8
    if op.option == _BY_REGISTER:
        return vector.packed_walk(_REGISTER, CMPMASK, 0, 1)
    if op.option == _WITH_SCALAR:
        return vector.packed_walk(SRC1, op.src1, repeat_bytes, 1)
    return vector.packed_walk(
        _POINTED, bit_field(pointer(value_address(step, _REGISTER, CMPMASK), np.int32)[0], 0, 32), repeat_bytes, 1
    )


@native
def _touch_bits(step: Record) -> None:
    bits = _bits(step)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        start, size = vector.repeat_address(bits, sweep.first), ceil_div(vector.reach(sweep), 8)
        touch(step, bits.operand, READ, start, size, sweep.repeats, bits.repeat_bytes)


@native
def _second_source(step: Record) -> Walk:
    return vector.with_bits(walk(step, SRC1), element_bits(step, DST) * (operands(step, VECTOR).option != _WITH_SCALAR))


@native
def _plan(address: int) -> int:
    step = current(address)
    mode = operands(step, VECTOR).option
    if mode > _BY_POINTER:
        return reject(step, _NO_SUCH_MODE, mode, 0)
    vector.blame_count(step)
    whole, rest = vector.sweeps(step, vector.lanes_per_repeat(step))
    for sweep in (whole, rest):
        vector.touch_lanes(step, walk(step, DST), WRITE, sweep)
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
        vector.touch_lanes(step, _second_source(step), READ, sweep)
    works = min(whole.repeats + rest.repeats, 1)
    if mode == _BY_POINTER:
        touch(step, _REGISTER, READ | STEERS, CMPMASK, _POINTER_BYTES, works, 0)
    else:
        touch(step, _REGISTER, READ, CMPMASK, element_bits(step, DST) // 8, works * mode, 0)
        _touch_bits(step)
    return 0


@native
def _late_plan(address: int) -> int:
    step = current(address)
    if operands(step, VECTOR).option == _BY_POINTER:
        if _bits(step).address % BLOCK_BYTES:
            reject(step, _MISALIGNED, _bits(step).address, 0)
        _touch_bits(step)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    dst, src0, src1, bits = walk(step, DST), walk(step, SRC0), _second_source(step), _bits(step)
    scalars, choices, out = buffer_address(step, 1), buffer_address(step, 2), buffer_address(step, 3)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        if sweep.repeats == 0:
            continue
        pitch, width = vector.reach(sweep), lane_bytes(step)
        chained = vector.feeds_later_repeat(dst, src0, sweep) or vector.feeds_later_repeat(dst, src1, sweep)
        most = 1 if chained or not vector.is_dense(bits, pitch) else min(CHUNK_LANES // pitch, sweep.repeats)
        if src1.bits == 0:
            load(step, 1, (_REGISTER, CMPMASK, 0), scalars, 1, 1, 0)
            copy_runs(scalars, scalars, width, most * pitch, width, 0)
        for done in range(0, sweep.repeats, most):
            chunk = vector.part(sweep, done, most)
            start, count = vector.repeat_address(bits, chunk.first), pitch * chunk.repeats
            load(step, 2, (bits.operand, start, 0), choices, count, 1, 0)
            pointer(buffer_address(step, 4), np.int64)[0] = value_address(step, bits.operand, start)
            a, b = input_lanes(step, 0, src0, chunk, pitch), input_lanes(step, 1, src1, chunk, pitch)
            compute(step, out, a, b, choices, count)
            vector.scatter(step, dst, chunk, out, pitch)
    return 0


def _selection(for_definedness: bool) -> Kernel:
    """The choice is by the bits' values on every plane: a lane does not depend on the source that it passes over."""

    @cache
    def build(lane: Any) -> Native:
        @native
        def select(step: int, out: int, a: int, b: int, choices: int, count: int) -> int:
            chooser = pointer(buffer_address(current(step), 4), np.int64)[0]
            for i in range(count):
                chosen = pointer(a if _read_bit(chooser, i) else b, lane)[i]
                pointer(out, lane)[i] = max(chosen, pointer(choices, lane)[i]) if for_definedness else chosen
            return 0

        return select

    return build


_SELECT, _SELECT_DEPENDS = _selection(False), _selection(True)
_MODE = Field("select_mode", 2, labels=tuple(enumerate(("REGISTER", "TENSOR_SCALAR", "TENSOR_TENSOR"))))
_START = ("dst", "src0", "src1")

define(
    Instruction(
        "vsel",
        V,
        (*vector.vector_operands(8, 8, option=_MODE), Address("selector", SPR, default=CMPMASK), Address("bits", UB)),
        (
            (*_START, *vector.TWO_SOURCES),
            (*_START, *vector.TWO_SOURCES, _MODE.name),
            (*_START, Packed("config", {**vector.PACKED_TWO_SOURCES.starts, _MODE.name: 48})),
        ),
        _plan,
        "select",
        "src0 where a lane's bit is 1, and elsewhere src1 or a scalar",
        tuple({"dst": t, "src0": t, "src1": other, "selector": bit} for t in (f16, f32) for other in (t, void)),
        lambda types, _: Routine(
            _run, Arithmetic(f32, (types["dst"], types["dst"], bit), _SELECT, _SELECT_DEPENDS, types["dst"])
        ),
        late_plan=_late_plan,
        traits=Trait.SELECTS,
    )
)
