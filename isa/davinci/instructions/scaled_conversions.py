"""Conversions that scale by the `deqscale` register, or by a table in UB that it points to."""

from functools import cache
from typing import Any

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.common import quantisation, saturation, vector
from davsim.isa.davinci.common.elementwise import define_lanewise
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, REGISTERS, UB
from davsim.isa.davinci.common.quantisation import WORD_BYTES
from davsim.isa.davinci.common.vector import DST, EXTRA, SRC0, Walk, buffer_address, walk
from davsim.isa.model.instruction import Address, Arithmetic, Field, Kernel, Native, Trait, Types, layout
from davsim.isa.model.records import READ, STEERS, WRITE
from davsim.isa.model.step import bit_field, compute, current, operands, touch, value_address
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, f16, f32, f64, i8, i16, i32, u8, u64
from davsim.isa.semantics.kernels import depends_on, elementwise
from davsim.isa.semantics.lanes import wrapping_into

_HALF = floats.FORMATS[f16]
_DEQSCALE = REGISTERS["deqscale"]


def _scaled(a: Any, scalar: Any) -> Any:
    return a * scalar


def _scaled_to_half(a: Any, scalar: Any) -> Any:
    return floats.round_to_format(a * scalar, _HALF, floats.NEAREST)


def _dequantise(_: Types, mode: int) -> Arithmetic:
    kernel, exact = (elementwise(formula, (EXTRA, f16)) for formula in (_scaled_to_half, _scaled))
    return saturation.in_mode(Arithmetic(f64, (i32,), kernel, depends_on("a"), f16, exact=exact), mode)


define_lanewise(
    "vconv_deq",
    [{"dst": f16, "src0": i32}],
    _dequantise,
    cost="convert",
    summary="i32 times the f16 in `deqscale`, to f16",
    extra=(_DEQSCALE,),
)


# From i16 to bytes. Each block of the source fills one half of a block of the destination.

_TABLE = EXTRA + 1
_LANES, _BLOCK_LANES = 128, 16


def _extra_operands(per_lane: bool = False, high_half: bool = False) -> tuple[Any, ...]:
    return _DEQSCALE, Address("table", UB), Field("per_lane", default=per_lane), Field("high_half", default=high_half)


_LAYOUT = layout((*vector.vector_operands(16, 12), *_extra_operands()))


@native
def _half_blocks(step: Record) -> Walk:
    whole, half_bytes = walk(step, DST), BLOCK_BYTES // 2
    start = whole.address + operands(step, _LAYOUT).high_half * half_bytes
    return Walk(DST, start, whole.block_bytes, whole.repeat_bytes, 8, half_bytes)


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    op.table = bit_field(op.deqscale, 0, 14) * BLOCK_BYTES * op.per_lane
    vector.blame_count(step)
    whole, rest = vector.sweeps(step, _LANES)
    for sweep in (whole, rest):
        vector.touch_lanes(step, _half_blocks(step), WRITE, sweep)
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
    if op.per_lane and whole.repeats + rest.repeats:
        touch(step, _TABLE, READ | STEERS, op.table, _BLOCK_LANES * WORD_BYTES, 1, 0)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    lanes = buffer_address(step, 0)
    words = buffer_address(step, 1)
    out = buffer_address(step, 3)
    table = pointer(value_address(step, _TABLE, op.table), np.int64)
    for lane in range(_BLOCK_LANES):
        pointer(words, np.int64)[lane] = table[lane] if op.per_lane else op.deqscale
    for sweep in vector.sweeps(step, _LANES):
        for done in range(sweep.repeats):
            one = vector.part(sweep, done, 1)
            vector.gather(step, 0, walk(step, SRC0), one, lanes, _LANES)
            compute(step, out, lanes, words, words, vector.reach(sweep))
            vector.scatter(step, _half_blocks(step), one, out, _LANES)
    return 0


@cache
def _requantise(target: DType) -> Kernel:
    wrap = wrapping_into(target)

    @cache
    def build(lane: Any) -> Native:
        @native
        def requantise(step: int, out: int, a: int, words: int, _: int, count: int) -> int:
            for i in range(count):
                word = pointer(words, np.int64)[i % _BLOCK_LANES]
                scaled = pointer(a, lane)[i] * quantisation.scale_of(word)
                pointer(out, lane)[i] = wrap(quantisation.quantised(scaled, word, 8))
            return 0

        return requantise

    return build


for _stem, _source in (("deq", "`deqscale`"), ("vdeq", "a table of 16 words")):
    for _half in ("low", "high"):
        define_lanewise(
            f"vconv_{_stem}s162b8{_half[0]}",
            ({"dst": dtype, "src0": i16, **({"table": u64} if _stem == "vdeq" else {})} for dtype in (i8, u8)),
            lambda types, _: Arithmetic(f32, (i16,), _requantise(types["dst"]), depends_on("a"), types["dst"], True),
            cost="convert",
            summary=f"i16 scaled and offset by {_source}, into the {_half} half of each block",
            traits=Trait.CONVERTS,
            extra=_extra_operands(_stem == "vdeq", _half == "high"),
            plan=_plan,
            run=_run,
        )
