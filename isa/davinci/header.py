"""The C++ declarations of the intrinsics.

They have no bodies. Each carries its form's symbol as its linker name, and the IR pass turns calls of it into records.
Integers are all 64 bits wide, so a value that the real parameter would silently cut reaches the operand checks whole.
"""

from functools import cache

from davsim.isa.davinci.common.hardware import PIPE_T_LABELS, QUALIFIERS
from davsim.isa.davinci.common.table import instructions
from davsim.isa.model.instruction import Address, Field, Form, Packed, Scalar, Spread
from davsim.isa.numerics.dtypes import void

SYMBOL_PREFIX = "davsim."

_START = """// Generated from davsim's instruction table.
#pragma once
// A mode may be given as a scoped enumeration, and an address as a pointer. Neither would convert to an integer.
struct __davsim_word {
  int64_t value;
  template <class T> __attribute__((always_inline)) constexpr __davsim_word(T given) : value((int64_t)given) {}
};
// An array may be shorter than the list that the instruction takes.
template <class List> __attribute__((always_inline)) inline uint64_t __davsim_item(const List& list, unsigned i) {
  return __is_array(List) && i >= __array_extent(List, 0) ? 0 : (uint64_t)list[i];
}
"""
_END = '#include "davsim/scalar.h"\n'


@cache
def intrinsic_header() -> str:
    declarations: dict[tuple[str, ...], str] = {}
    for instruction in instructions().values():
        for form in instruction.forms():
            # Two forms can look alike to C++, where a packed type is passed as void. The first stands for both.
            declarations.setdefault((instruction.name, *_parameter_types(form)), _declaration(form))
    return _START + "".join(declarations.values()) + _END


def _parameter_types(form: Form) -> list[str]:
    return [_parameter_type(form, argument) for argument in form.arguments]


def _parameter_type(form: Form, argument: str | Packed) -> str:
    operand = next((item for item in form.instruction.operands if item.name == argument), None)
    match operand:
        case Address(as_integer=False):
            dtype = form.types[operand.name]
            qualifiers = "const volatile " if dtype.c_name == void.c_name else "const " * (operand.name != "dst")
            return f"{qualifiers}{QUALIFIERS[operand.space]} {dtype.c_name}*"
        case Address():
            return "__davsim_word"
        case Scalar():
            return form.types[operand.name].c_name
        case Field(is_bool=True):
            return "bool"
        case Field() if operand.labels not in ((), PIPE_T_LABELS):
            return "__davsim_word"
    return "int64_t"


def _declaration(form: Form) -> str:
    name, returns, types = form.instruction.name, form.instruction.returns, _parameter_types(form)
    label = f'__asm__("{SYMBOL_PREFIX}{form.symbol}")'
    if not any(isinstance(item, Spread) for item in form.signature):
        return f"{returns} {name}({', '.join(types)}) noexcept {label};\n"
    parameters, passed = [], list[str]()
    for number, item in enumerate(form.signature):
        if isinstance(item, Spread):
            parameters.append(f"const List{number}& p{number}")
            passed += [f"({types[len(passed) + i]})__davsim_item(p{number}, {i})" for i in range(len(item.operands))]
        else:
            parameters.append(f"{types[len(passed)]} p{number}")
            passed.append(f"p{number}")
    elements = ", ".join(f"class List{n}" for n, item in enumerate(form.signature) if isinstance(item, Spread))
    return (
        f"{returns} __davsim_{name}({', '.join(types)}) noexcept {label};\n"
        f"template <{elements}> __attribute__((always_inline)) inline {returns} {name}({', '.join(parameters)}) "
        f"{{ return __davsim_{name}({', '.join(passed)}); }}\n"
    )
