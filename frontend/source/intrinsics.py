"""The C++ declarations of a target's intrinsics.

They have no bodies. Each carries its form's symbol as its linker name, and the IR pass turns calls of it into records.
Integers are all 64 bits wide, so a value that the real parameter would silently cut reaches the operand checks whole.
"""

from functools import cache
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built, code_digest
from davsim.isa.model.instruction import SYMBOL_PREFIX, Address, Field, Form, Packed, Scalar, Spread
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target
from davsim.isa.numerics.dtypes import void
from davsim.isa.targets import declared_instructions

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


@cache
def header_folder(target: Target[Machine]) -> Path:
    """Holds davsim/intrinsics.h. The folder is named by that text, since its path is part of every build's key."""

    def generate(folder: Path) -> None:
        (folder / "text").write_text(_header(target))

    def write(folder: Path) -> None:
        (folder / "davsim").mkdir()
        (folder / "davsim" / "intrinsics.h").write_text(text)

    if type(target).__module__.startswith("davsim.isa."):
        key = digest(target.name, code_digest("isa/**/*.py", "frontend/source/intrinsics.py"))
        text = (built("tables", key, generate) / "text").read_text()
    else:  # Nothing tells when another package's code changes.
        text = _header(target)
    return built("headers", digest(text), write)


def _header(target: Target[Machine]) -> str:
    instructions = declared_instructions(target).values()
    declarations: dict[tuple[str, ...], str] = {}
    for form in (form for instruction in instructions for form in instruction.forms()):
        types = _parameter_types(target, form)
        # Two forms can look alike to C++, where a packed type is passed as void. The first stands for both.
        declarations.setdefault((form.instruction.name, *types), _declaration(form, types))
    # The IR pass reads these too, so a change to them must change the keys of the builds.
    read = digest(target.status, [(item.operands, item.signatures, item.traits) for item in instructions])
    return f"{_START}{''.join(declarations.values())}{target.header}// {read}\n"


def _parameter_types(target: Target[Machine], form: Form) -> list[str]:
    return [_parameter_type(target, form, argument) for argument in form.arguments]


def _parameter_type(target: Target[Machine], form: Form, argument: str | Packed) -> str:
    operand = next((item for item in form.instruction.operands if item.name == argument), None)
    match operand:
        case Address(as_integer=False):
            dtype = form.types[operand.name]
            qualifiers = "" if operand.name == "dst" else "const "
            if dtype.c_name == void.c_name:
                qualifiers = "const volatile "
            return f"{qualifiers}{target.qualifiers[operand.space]} {dtype.c_name}*"
        case Address():
            return "__davsim_word"
        case Scalar():
            return form.types[operand.name].c_name
        case Field(is_bool=True):
            return "bool"
        case Field() if operand.labels and operand.scoped_labels:
            return "__davsim_word"
    return "int64_t"


def _declaration(form: Form, types: list[str]) -> str:
    name, returns = form.instruction.name, form.instruction.returns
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
