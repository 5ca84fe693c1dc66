"""The host's Matmul tiler, called from Python."""

import ctypes
import re
from functools import cache
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built
from davsim.frontend.source.unit import INCLUDE
from davsim.isa.model.machine import Machine

_LANGUAGE = ("-std=gnu++17", "-fno-rtti", "-fno-exceptions")
_MOST_WORDS = 64
"""A TCubeTiling fits."""


@cache
def _text() -> str:
    flags = ["-E", "-P", *_LANGUAGE, f"-I{INCLUDE / 'op_host_api'}", *toolchain.system_flags(cxx=True)]
    return toolchain.clang([*flags, Path(__file__).with_suffix(".cpp")])


@cache
def _library() -> ctypes.CDLL:
    def build(folder: Path) -> None:
        flags = ["-xc++-cpp-output", *_LANGUAGE, "-O1", "-c"]
        toolchain.clang([*flags, "-o", folder / "tilers.o", "-"], _text())
        toolchain.link([folder / "tilers.o"], folder / "tilers.so")

    library = ctypes.CDLL(str(built("host", digest(_text(), toolchain.identity()), build) / "tilers.so"))
    library.tiler_call.restype = ctypes.c_int64
    return library


@cache
def enumerations() -> dict[str, dict[str, int]]:
    """Those of `matmul_tiling`, with the values of their names."""
    found: dict[str, dict[str, int]] = {}
    for name, body in re.findall(r"enum class (\w+) : int32_t \{(.*?)\}", _text().partition("matmul_tiling")[2], re.S):
        values, value = found.setdefault(name, {}), -1
        for member, given in re.findall(r"(\w+)(?: = (\w+))?", body):
            values[member] = value = int(given) if given.isdigit() else values.get(given, value + 1)
    return found


class Tiler:
    """A MultiCoreMatmulTiling, which with one core is a MatmulApiTiling."""

    def __init__(self, chip: Machine) -> None:
        self._object = ctypes.create_string_buffer(_library().tiler_bytes())
        sizes = (ctypes.c_uint64(chip.memory_bytes[name]) for name in ("L1", "L0C", "UB", "L0A", "L0B"))
        _library().tiler_make(self._object, *sizes)

    def call(self, method: str, *arguments: int) -> tuple[int, list[int]]:
        """Its result, and the words that it gave back through references."""
        words = (ctypes.c_int32 * _MOST_WORDS)(*arguments)
        return _library().tiler_call(self._object, method.encode(), words), list(words)
