"""The host's Matmul tiler, called from Python."""

import ctypes
from functools import cache
from pathlib import Path

from davsim.frontend.source import tokens
from davsim.hosts.cxx import compiler
from davsim.isa.model.machine import Machine
from davsim.languages.ascendc.includes import TILING_API

_SOURCE = Path(__file__).with_suffix(".cpp")
_FLAGS = ("-O1", "-fno-rtti", "-fno-exceptions")
_MOST_WORDS = 64
"""Of a call's arguments or results. It is enough for a TCubeTiling."""


@cache
def _text() -> str:
    return compiler.preprocess_own(_SOURCE, *_FLAGS, f"-I{TILING_API}")


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(compiler.link_own(compiler.compile_object(_SOURCE, _text(), *_FLAGS), "tilers.so")))
    library.tiler_call.restype = ctypes.c_int64
    return library


@cache
def enumerations() -> dict[str, dict[str, int]]:
    """The enumerations of the namespace `matmul_tiling`, each with the values of its members."""
    found: dict[str, dict[str, int]] = {}
    for enumeration in tokens.calls(_text().partition("matmul_tiling")[2], r"enum class (\w+) : int32_t \{"):
        values, value = found.setdefault(enumeration.head[1], {}), -1
        for entry in enumeration.arguments:
            member, _, given = entry.partition(" = ")
            values[member] = value = int(given) if given.isdigit() else values.get(given, value + 1)
    return found


class Tiler:
    """A MultiCoreMatmulTiling, which with one core is a MatmulApiTiling."""

    def __init__(self, chip: Machine) -> None:
        self._object = ctypes.create_string_buffer(_library().tiler_bytes())
        sizes = (ctypes.c_uint64(chip.memory_bytes[name]) for name in ("L1", "L0C", "UB", "L0A", "L0B"))
        _library().tiler_make(self._object, *sizes)

    def call(self, method: str, *arguments: int) -> tuple[int, list[int]]:
        """The method's result, and the words that it gave back through references."""
        words = (ctypes.c_int32 * _MOST_WORDS)(*arguments)
        return _library().tiler_call(self._object, method.encode(), words), list(words)
