"""Logic and shifts."""

from typing import Any

from davsim.base.jit import inlined, native
from davsim.isa.davinci.common.elementwise import OPTION, define_lanewise, lanewise, lanewise_arithmetic, plan_lanes
from davsim.isa.davinci.common.vector import DST, VECTOR
from davsim.isa.model.instruction import Arithmetic, Field, Types
from davsim.isa.model.rules import rule
from davsim.isa.model.step import current, element_bits, operands, reject
from davsim.isa.numerics.dtypes import i16, i32, u16, u32

_INTEGERS = (i16, u16, i32, u32)
_TOO_FAR = rule("bad-operand", "{op} shifts {b}-bit elements by {a} bits")


@lanewise(i16, u16, cost="arithmetic")
def vand(a: Any, b: Any) -> Any:
    """src0 AND src1"""
    return a & b


@lanewise(i16, u16, cost="arithmetic")
def vor(a: Any, b: Any) -> Any:
    """src0 OR src1"""
    return a | b


@lanewise(i16, u16, cost="unary")
def vnot(a: Any) -> Any:
    """src with every bit flipped"""
    return ~a


@native
def _plan_shift(address: int) -> int:
    step = current(address)
    if operands(step, VECTOR).scalar > element_bits(step, DST):
        reject(step, _TOO_FAR, operands(step, VECTOR).scalar, element_bits(step, DST))
    return plan_lanes(address)


@inlined
def _distance(scalar: Any) -> Any:
    return min(scalar & 0xFFFFFFFF, 32)


def _left(a: Any, scalar: Any) -> Any:
    return a << _distance(scalar)


def _right(a: Any, scalar: Any) -> Any:
    return a >> _distance(scalar)


def _right_rounding(a: Any, scalar: Any) -> Any:
    return (a + (1 << _distance(scalar) >> 1)) >> _distance(scalar)


def _shift_right(types: Types, mode: int) -> Arithmetic:
    return lanewise_arithmetic(_right_rounding if mode & OPTION and types["dst"].kind == "i" else _right, types)


define_lanewise(
    "vshl",
    ({"dst": dtype, "src0": dtype, "scalar": u32} for dtype in _INTEGERS),
    lambda types, _: lanewise_arithmetic(_left, types),
    cost="with_scalar",
    summary="src shifted left",
    plan=_plan_shift,
)
define_lanewise(
    "vshr",
    ({"dst": dtype, "src0": dtype, "scalar": i32 if dtype.kind == "i" else u32} for dtype in _INTEGERS),
    _shift_right,
    cost="with_scalar",
    summary="src shifted right. Signed types keep their sign, and round on request",
    option=Field("round", 1, is_bool=True),
    plan=_plan_shift,
)
