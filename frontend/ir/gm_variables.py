"""Moves the variables that are defined `__gm__`, such as constant tables, out of the module and into global memory."""

import re
from dataclasses import dataclass

from davsim.base.fingerprint import digest
from davsim.frontend.ir.prepare import annotations_in
from davsim.frontend.ir.text import NAME, location_in, size_of, split_list, typed_value
from davsim.frontend.source.syntax import GM_NOTE
from davsim.isa.model.calls import VARIABLES_END, VARIABLES_START

_ALIGNMENT_BYTES = 1 << 16


@dataclass(frozen=True)
class GmVariable:
    name: str
    address: int
    contents: str
    """The module's symbol for its first contents."""
    size: str
    """The module's symbol for its size in bytes."""


def marked_symbols(module: str) -> list[str]:
    return [symbol for symbol, notes in annotations_in(module).items() if GM_NOTE in notes]


def move_to_gm(module: str, symbols: list[str], file_name: str) -> tuple[str, tuple[GmVariable, ...]]:
    """Each use of one of these variables becomes its address in global memory."""
    variables = []
    for number, symbol in enumerate(symbols):
        start = rf"^@{re.escape(symbol)} = [^\n]*?(addrspace\(1\) )?\b(?:global|constant) (.*)"
        (found,) = re.finditer(start, module, re.MULTILINE)
        value = split_list(found[2])[0]
        name = _name(module, found[2]) or symbol
        variable = GmVariable(name, _address(file_name, symbol, value), f"davsim_gm_{number}", f"davsim_size_{number}")
        definitions = f"@{variable.contents} = constant {value}\n"
        definitions += f"@{variable.size} = constant {size_of(typed_value(value)[0])}"
        module = module[: found.start()] + definitions + module[found.end() :]
        pointer = f"inttoptr (i64 {variable.address} to ptr {found[1] or ''})"
        module = re.sub(rf"@{re.escape(symbol)}(?![-\w.$])", pointer, module)
        variables.append(variable)
    return module, tuple(variables)


def _name(module: str, definition: str) -> str | None:
    expression = location_in(definition)
    node = expression and re.search(rf"^{expression} = .*?\bvar: (!\d+)", module, re.MULTILINE)
    name = node and re.search(rf'^{node[1]} = .*?\bname: "({NAME})"', module, re.MULTILINE)
    return name[1] if name else None


def _address(file_name: str, symbol: str, value: str) -> int:
    """From a hash, so that it is the same on every run, and in the builds for cube and vector cores, which may each
    have variables that the other lacks."""
    slots = (VARIABLES_END - VARIABLES_START) // _ALIGNMENT_BYTES
    key = digest(file_name, symbol, re.sub(f"[%@]{NAME}", "", value))
    return VARIABLES_START + int(key, 16) % slots * _ALIGNMENT_BYTES
