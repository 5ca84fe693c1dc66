"""`vconv_<from>2<to><rounding>`. A conversion rounds in its lane; storing the result is then exact, or saturates."""

from functools import cache, partial
from typing import Any

from davsim.isa import floats
from davsim.isa.davinci.elementwise import define_lanewise
from davsim.isa.dtypes import DType, bf16, f16, f32, f64, i8, i16, i32, u8
from davsim.isa.instruction import Arithmetic, Types
from davsim.isa.kernels import Formula, depends_on, elementwise
from davsim.isa.lanes import lane_for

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
    (f32, bf16, _DIRECTED),
    (f32, i32, _DIRECTED),
    (f32, i16, _DIRECTED),
    (f16, f32, _EXACT),
    (f16, i32, _DIRECTED),
    (f16, i16, _DIRECTED),
    (f16, i8, _ANY),
    (f16, u8, _ANY),
    (bf16, f32, _EXACT),
    (bf16, i32, _DIRECTED),
    (i8, f16, _EXACT),
    (u8, f16, _EXACT),
    (i16, f16, _ANY),
    (i16, f32, _EXACT),
    (i32, f32, _ANY),
)


def _same(a: Any) -> Any:
    return a


@cache
def _to_integer(mode: int) -> Formula:
    return lambda a: floats.round_to_integer(a, mode)


@cache
def _to_format(target: floats.Format, mode: int) -> Formula:
    return lambda a: floats.round_to_format(a, target, mode)


def conversion(rounding: int, types: Types, _mode: int = 0) -> Arithmetic:
    source, target = types["src0"], types["dst"]
    lane = f32 if source.is_float or source.bits <= 16 else f64
    exact = None
    if source.is_float and (source is target or not target.is_float):
        formula = _to_integer(rounding)
    elif not target.is_float:
        formula, lane = _same, lane_for(source)
    elif rounding == floats.NEAREST and (lane is f32 or target is f32):
        formula = _same
    else:
        formula, exact = _to_format(floats.FORMATS[target], rounding), elementwise(_same)
    return Arithmetic(lane, (source,), elementwise(formula), depends_on("a"), target, not target.is_float, exact)


def _spelling(dtype: DType) -> str:
    return dtype.name.replace("i", "s")


for _source, _target, _suffixes in _PAIRS:
    for _suffix in _suffixes:
        _rounding, _words = ROUNDINGS[_suffix]
        define_lanewise(
            f"vconv_{_spelling(_source)}2{_spelling(_target)}{_suffix}",
            [{"dst": _target, "src0": _source}],
            partial(conversion, _rounding),
            cost="convert",
            summary=f"{_source.name} to {'a whole ' * (_source is _target)}{_target.name}"
            + f", rounding {_words}" * (_suffixes is not _EXACT),
        )
