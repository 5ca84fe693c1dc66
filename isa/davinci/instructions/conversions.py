"""`vconv_<from>2<to><rounding>`. A conversion rounds in its lane; storing the result is then exact, or saturates."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.base.jit import inlined, native
from davsim.base.raw import leading_zeros
from davsim.isa.davinci.common import saturation
from davsim.isa.davinci.common.elementwise import OPTION, Staged, define_lanewise, lanewise_arithmetic, plan_lanes
from davsim.isa.davinci.common.vector import VECTOR, counts_elements
from davsim.isa.model.instruction import Arithmetic, Field, Rounding, Trait, Types
from davsim.isa.model.rules import rule
from davsim.isa.model.step import current, operands, reject
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, f64, i4, i8, i16, i32, i64, u8
from davsim.isa.semantics.kernels import Formula, depends_on, elementwise, same, unchanged
from davsim.isa.semantics.lanes import lane_for, wrapping_into

ROUNDINGS = {
    "": (floats.NEAREST, "to nearest, ties to even"),
    "r": (floats.NEAREST, "to nearest, ties to even"),
    "a": (floats.AWAY, "to nearest, ties away from zero"),
    "f": (floats.FLOOR, "down"),
    "c": (floats.CEILING, "up"),
    "z": (floats.TRUNCATE, "toward zero"),
    "o": (floats.ODD, "to odd"),
}
_EXACT = ("",)
_DIRECTED = ("r", "a", "f", "c", "z")
_ANY = ("", *_DIRECTED)

_PAIRS = (
    (f32, f32, _DIRECTED),
    (f32, f16, (*_ANY, "o")),
    (f32, bf16, (*_DIRECTED, "o")),
    (f32, i64, _DIRECTED),
    (f32, i32, _DIRECTED),
    (f32, i16, _ANY),
    (f16, f32, _EXACT),
    (f16, i32, _DIRECTED),
    (f16, i16, _DIRECTED),
    (f16, i8, _ANY),
    (f16, u8, _ANY),
    (f16, i4, _ANY),
    (bf16, f32, _EXACT),
    (bf16, i32, _DIRECTED),
    (i4, f16, _EXACT),
    (i8, f16, _EXACT),
    (u8, f16, _EXACT),
    (i16, f16, _ANY),
    (i16, f32, _EXACT),
    (i32, f32, _ANY),
    (i32, i16, _EXACT),
    (i32, i64, _EXACT),
    (i64, f32, _DIRECTED),
    (i64, i32, _EXACT),
)

_SPLIT_BYTE = rule("bad-operand", "{op} works on whole bytes, so its mask must enable 4-bit lanes in pairs", fatal=True)
_LARGEST_I64 = (1 << 63) - 1
_HALF = floats.FORMATS[f16]


@native
def _plan_nibbles(address: int) -> int:
    step = current(address)
    op = operands(step, VECTOR)
    if (
        not counts_elements(step)
        and (op.mask_low >> 1 & ~op.mask_low | op.mask_high >> 1 & ~op.mask_high) & 0x5555555555555555
    ):
        return reject(step, _SPLIT_BYTE, 0, 0)
    return plan_lanes(address)


@cache
def _to_integer(mode: int) -> Formula:
    """Adding zero turns minus zero into zero, as the hardware does."""
    return lambda a: floats.round_to_integer(a, mode) + type(a)(0)


@cache
def _to_low_bits(target: DType, mode: int) -> Formula:
    wrap = wrapping_into(target)

    def formula(a: Any) -> Any:
        whole = floats.round_to_integer(a, mode)
        return wrap(-1 if whole >= 2.0**63 else np.int64(whole) if whole > -(2.0**63) else 0)

    return formula


@cache
def _to_format(target: floats.Format, mode: int) -> Formula:
    return lambda a: floats.round_to_format(a, target, mode)


@cache
def _to_24_bits(mode: int) -> Formula:
    """A float64 cannot hold an int64, so this rounds among the integers."""

    def formula(a: Any) -> Any:
        dropped = max(40 - leading_zeros(a ^ a >> 63), 0)
        kept = a >> dropped
        rounded = np.int64(floats.round_to_integer(kept + _stand_in(a - (kept << dropped), 1 << dropped), mode))
        return _LARGEST_I64 if a > 0 and rounded << dropped < 0 else rounded << dropped

    return formula


@inlined
def _stand_in(rest: int, unit: int) -> float:
    """A short fraction that rounds as `rest / unit` does."""
    return 0.0 if rest == 0 else 0.25 if 2 * rest < unit else 0.5 if 2 * rest == unit else 0.75


def conversion(rounding: int, types: Types, mode: int = 0) -> Arithmetic:
    source, target = types["src0"], types["dst"]
    lane = f32 if source.is_float or source.bits <= 16 else f64
    wraps, exact = bool(mode & saturation.WRAPPING) and target.bits < 64, None
    if source.is_float and not target.is_float and wraps:
        formula, lane = _to_low_bits(target, rounding), f64
    elif source.is_float and (source is target or not target.is_float):
        formula = _to_integer(rounding)
    elif not target.is_float:
        formula, lane = same, lane_for(source)
    elif source is i64:
        formula, lane = _to_24_bits(rounding), i64
    elif rounding == floats.NEAREST and (lane is f32 or target is f32):
        formula = same
    else:
        formula, exact = _to_format(floats.FORMATS[target], rounding), elementwise(same)
    saturate = saturation.saturates(target, mode) if target.is_float else source.is_float or not wraps
    return Arithmetic(lane, (source,), elementwise(formula), depends_on("a"), target, saturate, exact)


def _spelling(source: DType, target: DType) -> str:
    return f"{source}2{target}".replace("i", "s")


for _source, _target, _suffixes in _PAIRS:
    for _suffix in _suffixes:
        _rounding, _words = ROUNDINGS[_suffix]
        _stem = f"vconv_{_spelling(_source, _target)}"
        _others = (
            other for other, (mode, _) in ROUNDINGS.items() if other and other in _suffixes and mode != _rounding
        )
        define_lanewise(
            _stem + _suffix,
            [{"dst": _target, "src0": _source}],
            partial(conversion, _rounding),
            cost="convert",
            summary=f"{_source.name} to {'a whole ' * (_source is _target)}{_target.name}"
            + f", rounding {_words}" * (_suffixes is not _EXACT),
            traits=Trait.CONVERTS,
            rounding=Rounding(_words, tuple(_stem + other for other in _others)),
            plan=_plan_nibbles if i4 in (_source, _target) else plan_lanes,
        )


# Arithmetic with a conversion after it


@cache
def _sum(held: Formula) -> Formula:
    return lambda a, b: held(floats.rectified(a + b))


@cache
def _difference(held: Formula) -> Formula:
    return lambda a, b: held(floats.rectified(a - b))


@cache
def _product(held: Formula) -> Formula:
    return lambda a, b: held(a * b)


@inlined
def _whole(value: Any) -> Any:
    return np.rint(value)


@inlined
def _whole_half(value: Any) -> Any:
    return np.rint(floats.round_to_format(value, _HALF, floats.NEAREST))


def _narrowing(build: Staged, types: Types, mode: int) -> Arithmetic:
    if mode & OPTION:
        raise NotModelledError("its last argument set")
    if types["src0"] is f16:
        return replace(lanewise_arithmetic(build(_whole_half), types, build(_whole)), saturate=True)
    arithmetic = lanewise_arithmetic(build(unchanged), types)
    return saturation.in_mode(arithmetic, mode) if types["dst"].is_float else replace(arithmetic, saturate=True)


_AFTER_RELU = ((f32, f16), (f16, i8), (i16, i8))
for _stem, _build, _words, _pairs in (
    ("vaddreluconv", _sum, "ReLU(src0 + src1)", _AFTER_RELU),
    ("vsubreluconv", _difference, "ReLU(src0 - src1)", _AFTER_RELU),
    ("vmulconv", _product, "src0 * src1", ((f16, i8), (f16, u8))),
):
    for _source, _target in _pairs:
        define_lanewise(
            f"{_stem}_{_spelling(_source, _target)}",
            [{"dst": _target, "src0": _source, "src1": _source}],
            partial(_narrowing, _build),
            cost="arithmetic",
            summary=f"{_words}, converted to {_target}",
            traits=Trait.NONE if _build is _product else Trait.ADDS,
            option=Field("high_half", 1, is_bool=True) if _pairs is _AFTER_RELU else None,
        )
