"""Links an operator's host code, although it names what no file defines.

The vendor builds the files into separate libraries, so two may define one name. A function may be missing because only
other chips call it, or because davsim only declares it. A call of one stops the program, with its name. So does
the use of a missing variable or class, which is given memory that cannot be read.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built, code_digest
from davsim.hosts.cxx import compiler

_FLAGS = ("-Wl,--gc-sections", "-Wl,--allow-multiple-definition", "-Wl,--unresolved-symbols=ignore-all")
_PROGRAM = "op_host"
_MISSING_BYTES = 64 << 10
"""As in driver.cpp. It is whole pages on every host."""
_SECTION = np.dtype(
    [("name", "u4"), ("type", "u4"), ("place", "V16"), ("offset", "u8"), ("size", "u8"), ("link", "u4"), ("", "V20")]
)
_SYMBOL = np.dtype([("name", "u4"), ("info", "u1"), ("other", "u1"), ("section", "u2"), ("rest", "V16")])
_SYMBOL_TABLE, _GLOBAL_WITHOUT_TYPE = 2, 0x10
_MANGLED = re.compile(r"_Z(?P<table>T[VIST])?(?:N[KRO]*)?")
_FILLS_TUNING_BANK = re.compile(r"tuningtiling::(?:(\w+)::\1|\w+::Register\w*)")
"""Libraries bring their own headers for the toolkit's tuning bank. davsim has no bank, so nothing is entered in it."""


class Symbol(NamedTuple):
    mangled: str
    parts: tuple[str, ...]
    """Its namespaces and classes, and then its own name. A class's tables have the name of the class."""
    is_function: bool

    @property
    def name(self) -> str:
        return "::".join(self.parts)

    @classmethod
    def of(cls, mangled: str) -> "Symbol":
        start = _MANGLED.match(mangled)
        if start is None:
            return cls(mangled, (mangled,), is_function=False)  # C does not say.
        parts, rest = list[str](), mangled[start.end() :]
        while found := re.match(r"(B)?(\d+)|[CD]\d", rest):
            end = found.end() + int(found[2] or 0)
            if not found[1]:  # B starts a tag of the ABI.
                parts += [rest[found.end() : end]] if found[2] else parts[-1:]
            rest = rest[end:]
            if "N" not in start[0] and not rest.startswith("B"):
                break
        return cls(mangled, tuple(parts) or (mangled,), not start["table"] and rest not in ("", "E"))


def undefined_in(objects: Sequence[Path]) -> list[Symbol]:
    """What the code that can be reached needs, and neither these objects nor the system's libraries have."""
    data = _linked(objects).read_bytes()
    start, count = int.from_bytes(data[40:48], "little"), int.from_bytes(data[60:62], "little")
    sections = np.frombuffer(data, _SECTION, count, start)
    (table,) = sections[sections["type"] == _SYMBOL_TABLE]
    symbols = np.frombuffer(data, _SYMBOL, int(table["size"]) // _SYMBOL.itemsize, int(table["offset"]))
    missing = symbols[(symbols["section"] == 0) & (symbols["info"] == _GLOBAL_WITHOUT_TYPE)]
    places = (int(sections[table["link"]]["offset"]) + int(place) for place in missing["name"])
    return [Symbol.of(data[place : data.index(0, place)].decode()) for place in places]


def program(objects: Sequence[Path], missing: Sequence[Symbol]) -> Path:
    if not missing:
        return _linked(objects)
    lines = ["void davsim_undefined(const char* name);"]
    others = [symbol for symbol in missing if not symbol.is_function]
    for symbol in (symbol for symbol in missing if symbol.is_function):
        body = "" if _FILLS_TUNING_BANK.fullmatch(symbol.name) else f'davsim_undefined("{symbol.name}");'
        lines.append(f"void {symbol.mangled}(void) {{ {body} }}")
    if others:
        names = "".join(f'"{symbol.name}", ' for symbol in others)
        lines.append(f"const char* const davsim_missing_names[] = {{{names}0}};")
        lines.append(f"_Alignas({_MISSING_BYTES}) char davsim_missing[{len(others) * _MISSING_BYTES}];")
    for index, symbol in enumerate(others):
        place = f"davsim_missing + {index * _MISSING_BYTES}"
        lines.append(f'__asm__(".globl {symbol.mangled}; .set {symbol.mangled}, {place}");')
    return _linked([*objects, compiler.compile_object(Path("undefined.c"), "\n".join(lines))])


def _linked(objects: Sequence[Path]) -> Path:
    key = digest([path.parent.name for path in objects], _FLAGS, code_digest("hosts/cxx/compiler.py"))
    return built("host", key, lambda folder: compiler.link([*objects, *_FLAGS], folder / _PROGRAM)) / _PROGRAM
