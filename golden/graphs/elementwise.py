"""Operators that work element by element, with broadcasting."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.graphs.table import Rounder, operator


def _unary(names: str, function: Callable[[Array], Any], **facts: Any) -> None:
    operator(names, elementwise=True, **facts)(lambda x: function(x))


def _binary(names: str, function: Callable[[Array, Array], Any], **facts: Any) -> None:
    operator(names, elementwise=True, **facts)(lambda a, b: function(a, b))


def _real(x: Array) -> Array:
    """numpy would compute on small integers in half precision."""
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def _clear_of_zero(x: Array) -> Array:
    """Values so near zero that they are likely to be the remains of a cancellation make a poor test."""
    sizes = np.abs(_real(x))
    return np.asarray(sizes > 0.01 * np.median(sizes))


def _power_domain(base: Array, exponent: Array) -> Array:
    whole = exponent == np.floor(exponent)
    return np.asarray((whole & (exponent >= 0)) | ((whole | (base > 0)) & _clear_of_zero(base)))


def _of_reals(names: str, function: Callable[[Array], Any], **facts: Any) -> None:
    _unary(names, lambda x: function(_real(x)), **facts)


_unary("Abs", np.abs, typed_like="real")
_unary("Neg", np.negative)
_unary("Sign", np.sign)
_unary("Floor", lambda x: np.floor(x) if x.dtype.kind == "f" else x)
_unary("CReal", np.real, typed_like="real")
_unary("CImag", np.imag, typed_like="real")
_unary("ZerosLike", np.zeros_like, exact=True)
_unary("IsNan", np.isnan, typed_like="bool")
_unary("IsInf", np.isinf, typed_like="bool")
_unary("IsFinite", np.isfinite, typed_like="bool")
_unary("LogicalNot", np.logical_not, typed_like="bool")

_of_reals("Exp", np.exp, domain=lambda x: x.real < 10)
_of_reals("Expm1", np.expm1, domain=lambda x: x.real < 10)
_of_reals("Log", np.log, domain=lambda x: x.real > 0)
_of_reals("Sqrt", np.sqrt, domain=lambda x: x.real >= 0)
_of_reals("Rsqrt", lambda x: 1 / np.sqrt(x), domain=lambda x: x.real > 0)
_of_reals("Reciprocal", np.reciprocal, domain=_clear_of_zero)
_of_reals("Sin", np.sin)
_of_reals("Cos", np.cos)
_of_reals("Tanh", np.tanh)
_of_reals("Asin", np.arcsin, domain=lambda x: np.abs(x) <= 1)
_of_reals("ACos", np.arccos, domain=lambda x: np.abs(x) <= 1)
_of_reals("Asinh", np.arcsinh)
_of_reals("Acosh", np.arccosh, domain=lambda x: x.real >= 1)
_of_reals("Erf", np.vectorize(math.erf, otypes=[np.float64]))

_DIVIDES: dict[str, Any] = {"domain": lambda _, divisor: _clear_of_zero(divisor), "limited": (1,)}
_binary("Add TensorAdd", np.add)
_binary("Sub", np.subtract)
_binary("Mul", np.multiply)
_binary("RealDiv Div", lambda a, b: _real(a) / _real(b), **_DIVIDES)
_binary("FloorDiv", np.floor_divide, **_DIVIDES)
_binary("Mod", np.fmod, **_DIVIDES)
_binary("FloorMod", np.mod, **_DIVIDES)
_binary("Pow", lambda a, b: np.power(_real(a) if np.any(b < 0) else a, b), domain=_power_domain, limited=(0, 1))
_binary("Atan2", lambda a, b: np.arctan2(_real(a), _real(b)))
_binary("Minimum", np.minimum, exact=True)
_binary("Maximum", np.maximum, exact=True)
_binary("Equal", np.equal, typed_like="bool")
_binary("NotEqual", np.not_equal, typed_like="bool")
_binary("Less", np.less, typed_like="bool", exact=True)
_binary("LessEqual", np.less_equal, typed_like="bool", exact=True)
_binary("Greater", np.greater, typed_like="bool", exact=True)
_binary("GreaterEqual", np.greater_equal, typed_like="bool")
_binary("LogicalAnd", np.logical_and, typed_like="bool")
_binary("LogicalOr", np.logical_or, typed_like="bool")


@operator("Complex", elementwise=True, typed_like="complex")
def _complex(real: Array, imaginary: Array) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.complex128)
    result.real, result.imag = real, imaginary
    return result


@operator("Cast", elementwise=True, attribute_operands={1: "type_number"})
def _cast(x: Array, *, dst_type: Any) -> Array:
    """The evaluator converts every result to its declared type."""
    return x


@operator("Select", elementwise=True, exact=True, typed_like=1)
def _select(condition: Array, a: Array, b: Array) -> Array:
    return np.where(condition, a, b)


@operator("SelectGT", elementwise=True, exact=True, typed_like=2)
def _select_greater(x: Array, y: Array, a: Array, b: Array) -> Array:
    return np.where(x > y, a, b)


@operator("SelectLT", elementwise=True, exact=True, typed_like=2)
def _select_less(x: Array, y: Array, a: Array, b: Array) -> Array:
    return np.where(x < y, a, b)


@operator("AddN", elementwise=True)
def _add_n(total: Array, *terms: Array, rounded: Rounder) -> Array:
    for term in terms:
        total = rounded(total + term)
    return total


@operator("FastGeLU", elementwise=True)
def _fast_gelu(x: Array, *, rounded: Rounder) -> Array:
    size = np.abs(x)
    rise = rounded(np.exp(rounded(rounded(0.851) * rounded(x - size))))
    fall = rounded(np.exp(rounded(rounded(-1.702) * size)))
    return np.asarray(rounded(x * rise) / rounded(1 + fall))


@operator("Assign", exact=True)
def _assign(target: Array, value: Array) -> Array:
    return np.broadcast_to(value, target.shape) if value.size == 1 else value


@operator("InplaceAssign", typed_like=2)
def _inplace_assign(target: Array, value: Array, other: Array, *, fake_output: bool = False) -> Array:
    return other
