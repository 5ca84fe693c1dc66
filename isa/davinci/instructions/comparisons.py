"""Comparisons, which give one bit per lane, and the compare mask register."""

from functools import partial

from davsim.base.jit import native
from davsim.base.raw import copy_bytes, set_bytes
from davsim.isa.davinci.common import vector
from davsim.isa.davinci.common.elementwise import define_lanewise, input_lanes, lanewise_arithmetic
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CMPMASK, SPR, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import DST, SRC0, SRC1, buffer_address, walk
from davsim.isa.model.instruction import Address, Arithmetic, Instruction, Routine, Types, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import ceil_div, compute, current, lane_bytes, load, move, on_values, operands, store, touch
from davsim.isa.numerics.dtypes import bit, f16, f32, i32, u16, void
from davsim.isa.semantics.kernels import Formula, compiled, depends_on, elementwise

RELATIONS: dict[str, tuple[str, Formula]] = {
    "eq": ("==", lambda a, b: a == b),
    "ne": ("!=", lambda a, b: a != b),
    "lt": ("<", lambda a, b: a < b),
    "gt": (">", lambda a, b: a > b),
    "le": ("<=", lambda a, b: a <= b),
    "ge": (">=", lambda a, b: a >= b),
}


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


def _into_register(formula: Formula, types: Types, _: int) -> Routine:
    loads = (types["src0"], types["src1"], bit)
    return Routine(_run_compare, Arithmetic(f32, loads, elementwise(formula), depends_on("a", "b"), bit))


def _into_memory(formula: Formula, types: Types, _: int) -> Arithmetic:
    return lanewise_arithmetic(formula, types)


def _against_scalar(formula: Formula) -> Formula:
    relation = compiled(formula)
    return lambda a, scalar: relation(a, scalar)


for _suffix, (_sign, _formula) in RELATIONS.items():
    define(
        Instruction(
            f"vcmp_{_suffix}",
            V,
            vector.vector_operands(8, 8, dst=Address("dst", SPR, default=CMPMASK)),
            (("src0", "src1", *vector.TWO_SOURCES), ("src0", "src1", vector.PACKED_TWO_SOURCES)),
            _plan_compare,
            "compare",
            f"src0 {_sign} src1, into the compare mask",
            tuple({"dst": bit, "src0": dtype, "src1": dtype} for dtype in (f16, f32, u16)),
            partial(_into_register, _formula),
        )
    )
    for _stem, _other, _relation in (("vcmpv", "src1", _formula), ("vcmpvs", "scalar", _against_scalar(_formula))):
        define_lanewise(
            f"{_stem}_{_suffix}",
            ({"dst": bit, "src0": dtype, _other: dtype} for dtype in (f16, f32, i32)[: 2 + (_suffix == "eq")]),
            partial(_into_memory, _relation),
            cost="compare",
            summary=f"src0 {_sign} {_other}, into UB",
        )


_MASK_BYTES = 16
_MOVE = layout((Address("dst", UB), Address("src", UB)))


@native
def _plan_move(address: int) -> int:
    step = current(address)
    touch(step, 0, WRITE, operands(step, _MOVE).dst, _MASK_BYTES, 1, 0)
    touch(step, 1, READ, operands(step, _MOVE).src, _MASK_BYTES, 1, 0)
    return 0


@native
def _run_move(address: int) -> int:
    step = current(address)
    move(step, (0, operands(step, _MOVE).dst, 0), (1, operands(step, _MOVE).src, 0), _MASK_BYTES, 1)
    return 0


for _name, _passed, _summary in (
    ("set_cmpmask", "src", "Loads the compare mask from UB"),
    ("get_cmpmask", "dst", "Stores the compare mask in UB"),
):
    define(
        Instruction(
            _name,
            V,
            tuple(
                Address(side, UB, BLOCK_BYTES) if side == _passed else Address(side, SPR, default=CMPMASK)
                for side in ("dst", "src")
            ),
            ((_passed,),),
            _plan_move,
            "copy",
            _summary,
            ({"dst": void, "src": void},),
            lambda _types, _mode: Routine(_run_move),
        )
    )
