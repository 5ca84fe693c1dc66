"""The scalar conversions and arithmetic that a device lacks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from davsim.frontend.dialect.code import DeviceFunctions, Refusal
from davsim.frontend.dialect.constants import Values
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import Instruction, functions, instructions
from davsim.frontend.source.library import is_library


class _Rule(NamedTuple):
    message: str
    fix: str


_UNSIGNED = _Rule(
    "a cast between a floating type and an unsigned integer is not allowed in device code",
    "go through a signed integer, as in static_cast<float>(static_cast<int32_t>(n))",
)
_DOUBLE = _Rule("double is not allowed in device code", "use float, or work the value out on the host")
_HALF = _Rule(
    "scalar arithmetic and comparisons on half are not allowed in device code",
    "cast each operand to float, and the result back to half",
)
_BFLOAT = _Rule(
    "scalar casts and arithmetic on bfloat16_t are not allowed in device code",
    "use AscendC::ToFloat and AscendC::ToBfloat16, convert a whole tensor, or shift the bits by 16",
)

_ARITHMETIC = ("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp")
_CONVERSIONS = ("fpext", "fptrunc", "sitofp", "uitofp")
_TO_INTEGER = "llvm.fpto"
_BFLOAT_CONSTRUCTOR, _BFLOAT_TO_FLOAT = "_ZN10bfloat16_tC", "_ZNK10bfloat16_tcv"
"""Without address spaces, the prelude's bfloat16_t is a struct."""
_WORTH_READING = re.compile(
    r"= (?:uitofp|fpext|fptrunc)|@llvm\.fptoui| double\b| bfloat\b|10bfloat16_t|SetValue|= f(?:cmp )?\w+ half"
)


def refusals(code: DeviceFunctions, optimised: str) -> Iterator[Refusal]:
    bfloats = []
    for function in code.users:
        if not _WORTH_READING.search(function.body):
            continue
        values = Values(code, function)
        for item in values.instructions:
            rule = _broken_rule(code, values, item) if item.location else None
            if rule is _BFLOAT:
                bfloats.append(code.refusal(item, *rule))
            elif rule:
                yield code.refusal(item, *rule)
    if bfloats:
        surviving = _lines_with_bfloats(optimised)
        yield from (refusal for refusal in bfloats if (refusal.file, refusal.line) in surviving)


def _computes(item: Instruction) -> bool:
    return item.opcode in _ARITHMETIC or item.opcode in _CONVERSIONS or item.callee.startswith(_TO_INTEGER)


def _has_type(item: Instruction, name: str) -> bool:
    return name in re.split(r"[ (]", item.operands)


def _is_unsigned(item: Instruction) -> bool:
    return item.opcode == "uitofp" or item.callee.startswith(f"{_TO_INTEGER}ui")


def _is_bfloat(item: Instruction) -> bool:
    is_member = item.callee.startswith((_BFLOAT_CONSTRUCTOR, _BFLOAT_TO_FLOAT))
    return is_member or (_computes(item) and _has_type(item, "bfloat"))


def _broken_rule(code: DeviceFunctions, values: Values, item: Instruction) -> _Rule | None:
    if _is_bfloat(item):
        makes_a_literal = item.callee.startswith(_BFLOAT_CONSTRUCTOR) and "%" not in item.operands.rpartition(", ")[2]
        return None if makes_a_literal else _BFLOAT
    if not _computes(item):
        return _rule_of_set_value(code, item.callee) if "SetValue" in item.callee else None
    if _has_type(item, "double") and _uses_double(code, values, item):
        rule = _DOUBLE
    elif _is_unsigned(item) and _is_cast(code, values, item):
        rule = _UNSIGNED
    elif _has_type(item, "half") and _computes_with_half(code, values, item):
        rule = _HALF
    else:
        return None
    return None if values.is_constant(item) else rule


def _rule_of_set_value(code: DeviceFunctions, callee: str) -> _Rule | None:
    """`LocalTensor::SetValue` casts its argument in the vendor's header, as in ours."""
    if callee not in code.defined or code.is_users(callee):
        return None
    for item in instructions(code.defined[callee].body):
        if _is_unsigned(item):
            return _UNSIGNED._replace(message=f"SetValue casts its argument, and {_UNSIGNED.message}")
        if _is_bfloat(item):
            return _BFLOAT
    return None


def _is_cast(code: DeviceFunctions, values: Values, conversion: Instruction) -> bool:
    operand, consumer = code.offset(conversion), values.consumer(conversion)
    return operand is not None and code.source.is_cast(operand, code.offset(consumer) if consumer else None)


def _uses_double(code: DeviceFunctions, values: Values, item: Instruction) -> bool:
    """Only a variable or a cast counts, so that a literal such as the one in `x * 0.5` does not."""
    if item.operands.endswith(" to double"):
        consumer = values.consumer(item)
        is_stored = consumer is not None and consumer.opcode == "store" and "%ref.tmp" not in consumer.operands
        return is_stored or _is_cast(code, values, item)
    return any(
        (source.opcode == "load" or code.is_users(source.callee)) and not values.is_constant(source)
        for source in values.sources(item)
    )


def _computes_with_half(code: DeviceFunctions, values: Values, item: Instruction) -> bool:
    """`1.0f / h` counts too, although C++ widens `h` first."""
    if item.opcode in _ARITHMETIC:
        return not item.name.startswith("%tobool")
    consumer = values.consumer(item)
    if item.opcode != "fpext" or consumer is None or consumer.opcode not in _ARITHMETIC:
        return False
    operand, operator = code.offset(item), code.offset(consumer)
    return operand is not None and operator is not None and code.source.is_bare(operand, operator)


def _lines_with_bfloats(optimised: str) -> set[tuple[str, int]]:
    """A helper's parameter does not count: the vendor's compiler inlines more, and may find it to be constant."""
    debug, lines = DebugInfo(optimised, is_library), set[tuple[str, int]]()
    for function in functions(optimised):
        is_helper = function.header.startswith("define internal")
        parameters = {parameter.rpartition(" ")[2] for parameter in function.parameters if is_helper}
        for item in instructions(function.body):
            if item.location and _is_bfloat(item) and parameters.isdisjoint(item.inputs):
                lines.update((frame.file, frame.line) for frame in debug.frames(item.location))
    return lines
