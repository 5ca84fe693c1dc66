"""Rewrites an expression in the operations that the vector unit has."""

import math
from functools import reduce
from itertools import pairwise

from davsim.languages.tvm.ir.indices import ONE, ZERO
from davsim.languages.tvm.ir.values import ELEMENTS, Literal, Number, Op, Value, rewritten
from davsim.languages.tvm.selection.scalars import COMPARISONS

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
_BYTES = ("int8", "uint8")
_TANH_SERIES = (62 / 2835, -17 / 315, 2 / 15, -1 / 3, 1)
"""Of tanh(x) / x in powers of x squared, the highest first. Below `_SMALL` it is exact in f32."""
_SMALL = 0.25
_ERF_SERIES = tuple(2 / math.sqrt(math.pi) * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(4, -1, -1))
"""Of erf(x) / x, likewise."""
_ERF_SCALE, _ERF_TAIL = 0.3275911, (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0)
"""Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7."""
_MOST_POWER = 16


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
        case "pow", (Literal(power),) if power % 1 == 0 and 1 <= abs(power) <= _MOST_POWER:
            product = reduce(lambda total, _: _op("mul", total, x), range(int(abs(power)) - 1), x)
            return product if power > 0 else _op("div", 1, product)
        case "pow", (Literal(power),) if power % 1 > 0:
            return _cast(_op("exp", _op("mul", _op("log", _cast(x, "float32")), power)), value.dtype)
        case "isnan", ():
            return _op("ne", x, x)
        case name, () if x.dtype == "float16" and name in (*ROUNDINGS, "rsqrt", "sigmoid", "tanh", "erf", "exp2"):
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
        case "erf", ():
            return _erf(x)
    return value


def _polynomial(x: Value, coefficients: tuple[float, ...]) -> Value:
    """The highest comes first."""
    total = _op("add", _op("mul", x, coefficients[0]), coefficients[1])
    for coefficient in coefficients[2:]:
        total = _op("add", _op("mul", total, x), coefficient) if coefficient else _op("mul", total, x)
    return total


def _odd(x: Value, series: tuple[float, ...], far: Value) -> Value:
    """A form with an exponential cancels near zero, where the series takes over."""
    square = _op("mul", x, x)
    return _select(_op("lt", square, _SMALL**2), _op("mul", _polynomial(square, series), x), far)


def _tanh(x: Value) -> Value:
    return _odd(x, _TANH_SERIES, _op("add", _op("div", -2, _op("add", _op("exp", _op("mul", x, 2)), 1)), 1))


def _erf(x: Value) -> Value:
    nearness = _op("div", 1, _op("add", _op("mul", _op("fabs", x), _ERF_SCALE), 1))
    tail = _op("mul", _polynomial(nearness, _ERF_TAIL), _op("exp", _op("mul", _op("mul", x, x), -1)))
    below = _op("add", tail, -1)
    return _odd(x, _ERF_SERIES, _select(_op("lt", x, 0), below, _op("mul", below, -1)))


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
    if dtype == "bool":
        wide = _cast(value, "float16") if source in _BYTES else value
        return Op("ne", (wide, Number(ZERO, wide.dtype)), dtype)
    match value:
        case Op("ne", (Number(index), Number(other))) if other == ZERO and index in (ZERO, ONE):
            return _cast(Number(index, "int32"), dtype)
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
