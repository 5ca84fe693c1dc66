"""A digest of a function and of everything that Numba would compile into it.

Numba's own cache looks only at the file that defines a function, so it keeps stale code after an edit to a callee in
another file, and it never finds a closure over a jitted function again.
"""

import enum
import hashlib
import opcode
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_LOAD_GLOBAL = opcode.opmap["LOAD_GLOBAL"]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="surrogateescape")).hexdigest()[:32]


@cache
def fingerprint(function: FunctionType) -> str:
    """Covers bytecode, constants, closure cells and globals, through every callee. Recursion is not supported.

    It also covers the name of each one's module, which Numba imports when it loads the compiled code.
    """
    codes = _codes(function.__code__)
    names = sorted({name for code in codes for name in code.co_names})
    loaded = sorted({name for code in codes for name in _globals_loaded(code)} & function.__globals__.keys())
    reached = [(name, _describe(function.__globals__[name], names)) for name in loaded]
    cells = [_describe(cell.cell_contents, names) for cell in function.__closure__ or ()]
    code = _describe(function.__code__, names)
    defaults = _describe(function.__defaults__, names)
    return digest(function.__module__, code, defaults, reached, cells)


def _codes(code: CodeType) -> list[CodeType]:
    return [
        code,
        *(inner for constant in code.co_consts if isinstance(constant, CodeType) for inner in _codes(constant)),
    ]


def _globals_loaded(code: CodeType) -> Iterator[str]:
    """The `dis` module would do, but it is too slow for every start."""
    high = 0
    for operation, argument in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == _LOAD_GLOBAL:
            yield code.co_names[(high | argument) >> 1]
        high = (high | argument) << 8 if operation == opcode.EXTENDED_ARG else 0


def _describe(value: Any, names: list[str]) -> object:
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_argcount, _describe(value.co_consts, names)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(item, names) for item in value]
    if isinstance(value, ModuleType):
        own = vars(value) if value.__name__.startswith("davsim") else {}
        return value.__name__, [(name, _describe(own[name], [])) for name in names if name in own]
    if hasattr(value, "compile_options"):  # From `jit` or `native`.
        return fingerprint(value.__wrapped__), sorted(value.compile_options.items())
    if isinstance(getattr(value, "__wrapped__", value), FunctionType):
        # An intrinsic or an overload: its code generator may use anything in its file.
        return value.__name__, _source_digest(value.__module__)
    return _describe_data(value)


def _describe_data(value: Any) -> object:
    if isinstance(value, enum.EnumMeta):
        return [(member.name, member.value) for member in list[Any](value)]
    if isinstance(value, type):
        return value.__qualname__, getattr(value, "_fields", ())
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tobytes()
    if isinstance(value, np.dtype):
        return value.descr
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    return repr(value)


@cache
def _source_digest(module: str) -> str:
    return digest(Path(sys.modules[module].__file__ or "").read_bytes())
