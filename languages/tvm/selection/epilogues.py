"""Reads what a store does to the sums of a matrix product on their way from L0C to GM."""

from typing import NamedTuple

from davsim.languages.tvm.ir.indices import ZERO
from davsim.languages.tvm.ir.statements import Store
from davsim.languages.tvm.ir.values import Access, Literal, Load, Number, Op, Value
from davsim.languages.tvm.selection.writer import Writer

NARROWINGS = {"float16": "F322F16", "bfloat16": "F322BF16"}
_BIAS_TYPES = (("float32", "float32"), ("float16", "float32"), ("int32", "int32"))
"""In GM and in the sum."""


class Epilogue(NamedTuple):
    sums: Access
    bias: Access | None
    rectifies: bool
    narrows: bool
    accumulates: bool
    """The result is added to what is in GM."""


def read_epilogue(writer: Writer, store: Store) -> Epilogue:
    added = added_term(store)
    value, rectifies, narrows = added or store.value, False, False
    while isinstance(value, Op):
        if value.name == "cast" and not narrows and value.args[0].dtype == "float32" and value.dtype in NARROWINGS:
            value, narrows = value.args[0], True
        elif value.name == "max" and any(map(is_zero, value.args)):
            value, rectifies = value.args[0] if is_zero(value.args[1]) else value.args[1], True
        elif biased := _sums_and_bias(value):
            return Epilogue(*biased, rectifies, narrows, added is not None)
        else:
            raise writer.refusal(
                "on the way from L0C to GM there is a bias, max with zero, a cast to 16 bits and a sum into the "
                f"result, but no such {value.name}; give that a kernel of its own"
            )
    assert isinstance(value, Load)
    return Epilogue(value.access, None, rectifies, narrows, added is not None)


def _sums_and_bias(value: Op) -> tuple[Access, Access] | None:
    if value.name == "add":
        for sums, term in (value.args, value.args[::-1]):
            bias = uncast(term)
            if not isinstance(sums, Load) or not isinstance(bias, Load):
                continue
            memories = sums.access.buffer.memory, bias.access.buffer.memory
            if memories == ("L0C", "GM") and (bias.dtype, sums.dtype) in _BIAS_TYPES:
                return sums.access, bias.access
    return None


def added_term(store: Store) -> Value | None:
    """The term that a store adds to what is there."""
    match store.value:
        case Op("add", (first, second)) if Load(store.target) in (first, second):
            return second if first == Load(store.target) else first
    return None


def uncast(value: Value) -> Value:
    return value.args[0] if isinstance(value, Op) and value.name == "cast" else value


def is_zero(value: Value) -> bool:
    return value in (Literal(0, value.dtype), Number(ZERO, value.dtype))
