"""C functions that take and make a call with any parameters, so that they can be built before those are known.

On x86-64 and aarch64 Linux, whole numbers and pointers fill one set of registers and then the stack, eight bytes each,
and the first eight real numbers have registers of their own.
"""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path

from davsim.hosts.cxx import compiler

WHOLE_COUNT, REAL_COUNT = 96, 8
FIRST_CALL = "GetWorkspaceSize"
"""What ends the name of the function that prepares a call. The one that runs it has the name without this."""


class Kind(StrEnum):
    """Of a parameter. driver.cpp knows the letters."""

    TENSOR = "t"
    TENSOR_LIST = "T"
    SCALAR = "s"
    SCALAR_LIST = "S"
    INT_ARRAY = "I"
    FLOAT_ARRAY = "F"
    BOOL_ARRAY = "B"
    TEXT = "c"
    REAL = "r"
    WHOLE = "w"
    OTHER_POINTER = "p"


_KINDS = {
    "aclTensor": Kind.TENSOR,
    "aclTensorList": Kind.TENSOR_LIST,
    "aclScalar": Kind.SCALAR,
    "aclScalarList": Kind.SCALAR_LIST,
    "aclIntArray": Kind.INT_ARRAY,
    "aclFloatArray": Kind.FLOAT_ARRAY,
    "aclBoolArray": Kind.BOOL_ARRAY,
    "char": Kind.TEXT,
}


def kind_of(declaration: str) -> Kind:
    words = re.findall(r"\w+", declaration)
    if declaration.count("*") == 1 and "&" not in declaration:
        return next((_KINDS[word] for word in words if word in _KINDS), Kind.OTHER_POINTER)
    if re.search(r"[*&[]", declaration):
        return Kind.OTHER_POINTER
    return Kind.REAL if {"float", "double", "float_t", "double_t"} & set(words) else Kind.WHOLE


def places(kinds: Sequence[Kind]) -> list[int]:
    """Among the words of a call, that of each parameter and then those of a first call's two results."""
    wholes, reals = iter(range(WHOLE_COUNT)), iter(range(WHOLE_COUNT, WHOLE_COUNT + REAL_COUNT))
    found = [(next(reals, None) if kind == Kind.REAL else None) or next(wholes) for kind in kinds]
    return [*found, next(wholes), next(wholes)]


_NAMES = [*(f"w{i}" for i in range(WHOLE_COUNT)), *(f"r{i}" for i in range(REAL_COUNT))]
_FIELDS = ["whole"] * WHOLE_COUNT + ["real"] * REAL_COUNT
_PARAMETERS = ", ".join(f"{'long' if name[0] == 'w' else 'double'} {name}" for name in _NAMES)


def _compiled(lines: Iterable[str]) -> Path:
    text = "\n".join(["union word { long whole; double real; };", *lines])
    return compiler.compile_object(Path("aclnn.c"), text, "-fPIC")


def forwarders(names: Iterable[str]) -> Path:
    """An object with a function of each name, which hands its words to `davsim_call`."""
    words = ", ".join(f"{{.{field} = {name}}}" for field, name in zip(_FIELDS, _NAMES, strict=True))
    arguments = ", ".join(_NAMES)
    return _compiled(
        [
            "long davsim_call(const char* name, long count, const union word* words);",
            f"static int forward({_PARAMETERS}, const char* name) {{",
            f"  return davsim_call(name, {len(_NAMES)}, (union word[]){{{words}}});",
            "}",
            *(
                f'__attribute__((weak)) int {name}({_PARAMETERS}) {{ return forward({arguments}, "{name}"); }}'
                for name in sorted(names)
            ),
        ]
    )


def callers(names: Sequence[str]) -> Path:
    """An object with which driver.cpp calls the functions of these names."""
    arguments = ", ".join(f"words[{i}].{field}" for i, field in enumerate(_FIELDS))
    choices = "".join(f'!__builtin_strcmp(name, "{name}") ? {name} : ' for name in names)
    return _compiled(
        [
            f"typedef int function({_PARAMETERS});",
            f"function {', '.join(names)};",
            f"const int davsim_whole_count = {WHOLE_COUNT}, davsim_real_count = {REAL_COUNT};",
            f"function* davsim_function(const char* name) {{ return {choices}0; }}",
            f"int davsim_invoke(function* called, const union word* words) {{ return called({arguments}); }}",
        ]
    )
