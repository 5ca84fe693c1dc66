"""Rewrites an expression in the operations that the vector unit has, and spells scalars in C."""

import math
from itertools import pairwise

import numpy as np

from davsim.languages.tvm.ir.values import ELEMENTS, Literal, Load, Number, Op, Value, rewritten

CONVERSIONS = {
    ("float16", "float32"): "vconv_f162f32",
    ("float32", "float16"): "vconv_f322f16",
    ("bfloat16", "float32"): "vconv_bf162f32",
    ("float32", "bfloat16"): "vconv_f322bf16r",
    ("float32", "int16"): "vconv_f322s16z",
    ("float32", "int32"): "vconv_f322s32z",
    ("float32", "int64"): "vconv_f322s64z",
    ("float16", "int8"): "vconv_f162s8z",
    ("float16", "uint8"): "vconv_f162u8z",
    ("int8", "float16"): "vconv_s82f16",
    ("uint8", "float16"): "vconv_u82f16",
    ("int16", "float32"): "vconv_s162f32",
    ("int32", "float32"): "vconv_s322f32",
    ("int64", "float32"): "vconv_s642f32r",
    ("int32", "int64"): "vconv_s322s64",
}
ROUNDINGS = {"floor": "f", "ceil": "c", "trunc": "z", "round": "r", "nearbyint": "r"}
"""The suffixes of the conversion to a whole f32."""
COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_BYTES = ("int8", "uint8")
_TANH_SERIES = (62 / 2835, -17 / 315, 2 / 15, -1 / 3, 1)
"""Of tanh(x) / x in powers of x squared, the highest first. Below `_TANH_SMALL` it is exact in f32."""
_TANH_SMALL = 0.25


def scalar_text(value: Value) -> str:
    """Of anything but an operation."""
    assert not isinstance(value, Op)
    if isinstance(value, Load):
        return str(value.access)
    if isinstance(value, Number):
        text = value.index.enclosed
        text = text if "int" in value.dtype else f"(float){text}"
    elif not isinstance(value, Literal):
        return value.name
    elif math.isfinite(value.value):
        text = f"{np.float32(value.value)!s}f"
    else:
        text = (
            '__builtin_nanf("")' if math.isnan(value.value) else f"{math.copysign(1, value.value)}f * __builtin_inff()"
        )
        text = f"({text})"
    return text if value.dtype == "float32" else f"({ELEMENTS[value.dtype].c}){text}"


def expanded(value: Value) -> Value:
    """What has no formula is left as it is, for selection to refuse."""
    return rewritten(rewritten(value, _without_bfloat16), _expand)


def _without_bfloat16(value: Value) -> Value:
    """As on TVM's CPU target, a chain of operations runs in f32 and rounds once."""
    if not isinstance(value, Op) or value.name == "cast" or all(item.dtype != "bfloat16" for item in value.args):
        return value

    def widened(item: Value) -> Value:
        if isinstance(item, Op) and item.name == "narrow":
            return item.args[0]
        return Op("cast", (item,), "float32") if item.dtype == "bfloat16" else item

    arguments = tuple(map(widened, value.args))
    if value.dtype != "bfloat16":
        return Op(value.name, arguments, value.dtype)
    return Op("narrow", (Op(value.name, arguments, "float32"),), "bfloat16")


def _op(name: str, *operands: Value | float) -> Value:
    dtype = next(item.dtype for item in operands if not isinstance(item, int | float))
    arguments = tuple(Literal(item, dtype) if isinstance(item, int | float) else item for item in operands)
    return Op(name, arguments, "bool" if name in COMPARISONS else dtype)


def _expand(value: Value) -> Value:
    if not isinstance(value, Op) or not value.args:
        return value
    x = value.args[0]
    match value.name, value.args[1:]:
        case "cast" | "narrow", _:
            return _cast(x, value.dtype)
        case "select", (if_true, if_false):
            return _select(x, if_true, if_false)
        case "sub", (Literal(constant),):
            return _op("add", x, -constant)
        case "pow", (Literal(2 | 3 as power),):
            return _op("mul", x, x) if power == 2 else _op("mul", _op("mul", x, x), x)
        case "isnan", ():
            return _op("ne", x, x)
        case name, () if x.dtype == "float16" and name in (*ROUNDINGS, "rsqrt", "sigmoid", "tanh", "exp2"):
            return _cast(_expand(_op(name, _cast(x, "float32"))), "float16")
        case "rsqrt", ():  # The instruction gives only an estimate.
            return _op("div", 1, _op("sqrt", x))
        case "sigmoid", ():
            return _op("div", 1, _op("add", _op("exp", _op("mul", x, -1)), 1))
        case "exp2", ():
            return _op("exp", _op("mul", x, math.log(2)))
        case "log2" | "log10", ():
            return _op("mul", _op("log", x), 1 / math.log(int(value.name.removeprefix("log"))))
        case "tanh", ():
            return _tanh(x)
    return value


def _tanh(x: Value) -> Value:
    """The form with an exponential cancels near zero, where the series takes over."""
    square = _op("mul", x, x)
    series = _op("add", _op("mul", square, _TANH_SERIES[0]), _TANH_SERIES[1])
    for coefficient in _TANH_SERIES[2:]:
        series = _op("add", _op("mul", series, square), coefficient)
    far = _op("add", _op("div", -2, _op("add", _op("exp", _op("mul", x, 2)), 1)), 1)
    return _select(_op("lt", square, _TANH_SMALL**2), _op("mul", series, x), far)


def _select(condition: Value, if_true: Value, if_false: Value) -> Value:
    match condition:
        case Op("not", (inner,)):
            return _select(inner, if_false, if_true)
        case Op("and", (first, second)):
            return _select(first, _select(second, if_true, if_false), if_false)
        case Op("or", (first, second)):
            return _select(first, if_true, _select(second, if_true, if_false))
    return Op("select", (condition, if_true, if_false), if_true.dtype)


def _cast(value: Value, dtype: str) -> Value:
    source = value.dtype
    if source == dtype:
        return value
    if source == "bool":
        return _cast(_select(value, Literal(1, "float16"), Literal(0, "float16")), dtype)
    if isinstance(value, Number) and "int" in source and dtype in ELEMENTS and dtype != "bfloat16":
        return Number(value.index, dtype)
    if isinstance(value, Literal) and dtype == "float32":
        return Literal(value.value, dtype)
    # Between integers, only those that fit f32 can go through it, and the chip saturates where TVM wraps.
    is_exact = source in (*_BYTES, "int16") and dtype.startswith("int") and dtype != "int8"
    if (source, dtype) in CONVERSIONS or ("int" in source and "int" in dtype and not is_exact):
        return Op("cast", (value,), dtype)
    route = [
        source,
        "float16" if source in _BYTES else source,
        "float32",
        "float16" if dtype in _BYTES else dtype,
        dtype,
    ]
    if any(step not in CONVERSIONS for step in pairwise(route) if step[0] != step[1]):
        return Op("cast", (value,), dtype)
    for step in route[1:]:
        if step == "float16" and dtype in _BYTES:
            value = _op("trunc", value)  # Rounding to f16 could reach the next integer.
        value = value if step == value.dtype else Op("cast", (value,), step)
    return value
