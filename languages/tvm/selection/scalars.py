"""Spells values in C, for the scalar unit: constants, indices, and the operations on integers, choices and casts."""

import math

import numpy as np

from davsim.languages.tvm.ir.values import ELEMENTS, Literal, Load, Number, Op, Value

COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
_ON_INTEGERS = {
    "add": "{} + {}",
    "sub": "{} - {}",
    "mul": "{} * {}",
    "div": "{} / {}",
    "mod": "{} % {}",
    "floordiv": "floor_div({}, {})",
    "floormod": "floor_mod({}, {})",
    "min": "min({}, {})",
    "max": "max({}, {})",
    "lshift": "{} << {}",
    "rshift": "{} >> {}",
    "bitwiseand": "{} & {}",
    "bitwiseor": "{} | {}",
    "bitwisexor": "{} ^ {}",
    "bitwisenot": "~{}",
}
_ON_TRUTHS = {"and": "{} && {}", "or": "{} || {}", "not": "!{}"}


def is_scalar_operation(value: Op) -> bool:
    """Whether device code may spell it. That has no arithmetic on 16-bit reals, and no mathematical functions."""
    types = {value.dtype, *(argument.dtype for argument in value.args)}
    if not types <= {"bool", *ELEMENTS} - {"bfloat16"}:
        return False
    if value.name == "cast":
        return "uint64" not in types or all("int" in dtype for dtype in types)
    if value.name in _ON_INTEGERS:
        return all("int" in dtype for dtype in types)
    return value.name in ("select", *COMPARISONS, *_ON_TRUTHS)


def scalar_text(value: Value) -> str:
    """As an operand of any C operator."""
    if isinstance(value, Op):
        return _operation(value)
    if isinstance(value, Load):
        return str(value.access)
    if isinstance(value, Number):
        text = value.index.enclosed
        text = text if "int" in value.dtype else f"(float){text}"
    elif not isinstance(value, Literal):
        return value.name
    elif math.isfinite(value.value):
        text = f"{np.float32(value.value)!s}f"
    elif math.isnan(value.value):
        text = '__builtin_nanf("")'
    else:
        text = "__builtin_inff()" if value.value > 0 else "-__builtin_inff()"
    return text if value.dtype == "float32" else f"({ELEMENTS[value.dtype].c}){text}"


def _operation(value: Op) -> str:
    name, source = value.name, value.args[0].dtype
    texts = [scalar_text(argument) for argument in value.args]
    if name == "select":
        return "({} ? {} : {})".format(*texts)
    if source == "float16":
        texts = [f"(float){text}" for text in texts]
    if name in COMPARISONS:
        return f"({texts[0]} {COMPARISONS[name]} {texts[1]})"
    if name in _ON_TRUTHS:
        return f"({_ON_TRUTHS[name].format(*texts)})"
    result = f"({ELEMENTS[value.dtype].c})"
    if name == "cast":
        if ("int" in source) != ("int" in value.dtype):  # Reals convert only to and from signed integers.
            result += "(int64_t)" if "int" in value.dtype else "(float)(int64_t)"
        return result + texts[0]
    if source.startswith("uint"):
        name = name.removeprefix("floor")
    if name in ("add", "sub", "mul", "lshift"):  # These wrap, which C promises only without a sign.
        texts[0] = f"(uint64_t){texts[0]}"
    return f"{result}({_ON_INTEGERS[name].format(*texts)})"
