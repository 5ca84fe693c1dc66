"""Comparing into the compare mask, and selecting by it."""

from functools import cache
from typing import Any

from davsim.isa.davinci import vector
from davsim.isa.davinci.elementwise import input_lanes
from davsim.isa.davinci.hardware import CMPMASK, SPR, V
from davsim.isa.davinci.table import define
from davsim.isa.davinci.vector import DST, SRC0, SRC1, VECTOR, buffer_address, walk
from davsim.isa.dtypes import bit, f16, f32
from davsim.isa.instruction import Address, Arithmetic, Field, Instruction, Kernel, Native, Routine, Types
from davsim.isa.jit import native
from davsim.isa.kernels import Formula, depends_on, elementwise
from davsim.isa.lanes import reader
from davsim.isa.raw import copy_bytes, pointer, set_bytes
from davsim.isa.records import READ, WRITE
from davsim.isa.rules import not_modelled
from davsim.isa.step import (
    ceil_div,
    compute,
    current,
    lane_bytes,
    load,
    on_values,
    operands,
    reject,
    store,
    touch,
    value_address,
)

RELATIONS: dict[str, tuple[str, Formula]] = {
    "eq": ("==", lambda a, b: a == b),
    "ne": ("!=", lambda a, b: a != b),
    "lt": ("<", lambda a, b: a < b),
    "gt": (">", lambda a, b: a > b),
    "le": ("<=", lambda a, b: a <= b),
    "ge": (">=", lambda a, b: a >= b),
}

_SELECTOR = len(VECTOR.names or ())
_SELECT_MODE = not_modelled("{op} in mode {a}")
_read_bit = reader(bit)


@native
def _plan_compare(address: int) -> int:
    step = current(address)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        touch(step, DST, WRITE, CMPMASK, ceil_div(vector.reach(sweep), 8), min(sweep.repeats, 1), 0)
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
        vector.touch_lanes(step, walk(step, SRC1), READ, sweep)
    return 0


@native
def _run_compare(address: int) -> int:
    step = current(address)
    bits, out, width = buffer_address(step, 2), buffer_address(step, 3), lane_bytes(step)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        if sweep.repeats == 0:
            continue
        last, lanes = vector.part(sweep, sweep.repeats - 1, 1), vector.reach(sweep)
        a, b = input_lanes(step, 0, walk(step, SRC0), last, lanes), input_lanes(step, 1, walk(step, SRC1), last, lanes)
        compute(step, out, a, b, b, lanes)
        # Bits that the mask leaves out keep their values, and must not make their byte's other bits undefined.
        set_bytes(bits, 0, lanes * width)
        if on_values(step):
            load(step, 2, (DST, CMPMASK, 0), bits, lanes, 1, 0)
        for lane in range(lanes):
            if vector.is_enabled(sweep, lane):
                copy_bytes(bits + lane * width, out + lane * width, width)
        store(step, (DST, CMPMASK, 0), bits, lanes, 1, 0)
    return 0


def _define_compare(suffix: str, sign: str, formula: Formula) -> None:
    def routine(types: Types, _: int) -> Routine:
        loads = (types["src0"], types["src1"], bit)
        return Routine(_run_compare, Arithmetic(f32, loads, elementwise(formula), depends_on("a", "b"), bit))

    define(
        Instruction(
            f"vcmp_{suffix}",
            V,
            vector.vector_operands(8, 8, dst=Address("dst", SPR, default=CMPMASK)),
            (("src0", "src1", *vector.TWO_SOURCES),),
            _plan_compare,
            "compare",
            f"src0 {sign} src1, one bit per lane, into the compare mask",
            tuple({"dst": bit, "src0": dtype, "src1": dtype} for dtype in (f16, f32)),
            routine,
        )
    )


for _suffix, (_sign, _formula) in RELATIONS.items():
    _define_compare(_suffix, _sign, _formula)


@native
def _plan_select(address: int) -> int:
    step = current(address)
    if operands(step, VECTOR).option:
        return reject(step, _SELECT_MODE, operands(step, VECTOR).option, 0)
    vector.blame_count(step)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        vector.touch_lanes(step, walk(step, DST), WRITE, sweep)
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
        vector.touch_lanes(step, walk(step, SRC1), READ, sweep)
        touch(step, _SELECTOR, READ, CMPMASK, ceil_div(vector.reach(sweep), 8), min(sweep.repeats, 1), 0)
    return 0


@native
def _run_select(address: int) -> int:
    step = current(address)
    bits, out = buffer_address(step, 2), buffer_address(step, 3)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        lanes = vector.reach(sweep)
        load(step, 2, (_SELECTOR, CMPMASK, 0), bits, lanes, 1, 0)
        for done in range(sweep.repeats):
            one = vector.part(sweep, done, 1)
            a, b = (
                input_lanes(step, 0, walk(step, SRC0), one, lanes),
                input_lanes(step, 1, walk(step, SRC1), one, lanes),
            )
            compute(step, out, a, b, bits, lanes)
            vector.scatter(step, walk(step, DST), one, out, lanes)
    return 0


def _selection(for_definedness: bool) -> Kernel:
    """The choice is by the bits' values on every plane: a lane does not depend on the source that it passes over."""

    @cache
    def build(lane: Any) -> Native:
        @native
        def select(step: int, out: int, a: int, b: int, bits: int, count: int) -> int:
            chooser = value_address(current(step), _SELECTOR, CMPMASK)
            for i in range(count):
                chosen = pointer(a if _read_bit(chooser, i) else b, lane)[i]
                pointer(out, lane)[i] = max(chosen, pointer(bits, lane)[i]) if for_definedness else chosen
            return 0

        return select

    return build


_SELECT, _SELECT_DEPENDS = _selection(False), _selection(True)
_SELECT_ARGUMENTS = ("dst", "src0", "src1", *vector.TWO_SOURCES)

define(
    Instruction(
        "vsel",
        V,
        (*vector.vector_operands(8, 8, Field("select_mode", 2)), Address("selector", SPR, default=CMPMASK)),
        (_SELECT_ARGUMENTS, (*_SELECT_ARGUMENTS, "select_mode")),
        _plan_select,
        "select",
        "src0 where the compare mask has a 1, src1 elsewhere",
        tuple({"dst": dtype, "src0": dtype, "src1": dtype, "selector": bit} for dtype in (f16, f32)),
        lambda types, _: Routine(
            _run_select, Arithmetic(f32, (types["dst"], types["dst"], bit), _SELECT, _SELECT_DEPENDS, types["dst"])
        ),
    )
)
