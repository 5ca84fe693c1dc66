"""For a debugger: makes a module tell where each of the user's variables lies, which also keeps it in memory.

sim/debug/variables.py is the other end. The unoptimised IR goes in.
"""

import re
from typing import NamedTuple

from davsim.frontend.c_types import CType
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME
from davsim.frontend.structs import is_plain
from davsim.isa.model.sites import Frame

SERVICE = "variable"
"""It takes the variable's index and its address."""

_DECLARATION = re.compile(rf"^ +#dbg_declare\(ptr (%{NAME}), (!\d+), !DIExpression\(\), (!\d+)\)\n", re.MULTILINE)
_QUALIFIERS = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type")
_INDIRECT = ("DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type")


class SourceVariable(NamedTuple):
    name: str
    frame: Frame
    """Where it is declared."""
    ctype: CType
    is_indirect: bool
    """Whether it is a pointer or a reference to a `ctype`."""
    is_parameter: bool


def with_variables_announced(module: str, debug: DebugInfo) -> tuple[str, tuple[SourceVariable, ...]]:
    variables: list[SourceVariable] = []

    def announced(found: re.Match[str]) -> str:
        variable = _variable(debug, found[2])
        if variable is None:
            return found[0]
        address, index = f"%davsim.address.{len(variables)}", len(variables)
        variables.append(variable)
        arguments = f"ptr @davsim.variable, i64 {index}, i64 {address}, i64 0, i64 0"
        return (
            f"  {address} = ptrtoint ptr {found[1]} to i64\n"
            f"  %davsim.announced.{index} = call i64 @davsim_request({arguments}), !dbg {found[3]}\n{found[0]}"
        )

    added = f'@davsim.variable = private constant [{len(SERVICE) + 1} x i8] c"{SERVICE}\\00"\n'
    if "@davsim_request(" not in module:
        added += "declare i64 @davsim_request(ptr, i64, i64, i64, i64)\n"
    code, marker, metadata = module.partition("\n!llvm.")
    return f"{_DECLARATION.sub(announced, code)}\n{added}{marker}{metadata}", tuple(variables)


def _variable(debug: DebugInfo, node: str) -> SourceVariable | None:
    """None for those of libraries, for their objects, and for pointers to numbers, which are tensors."""
    fields = debug.fields(node)
    scope = debug.scope(fields["scope"])
    if scope.library or not debug.name(node):
        return None
    kind = _unqualified(debug, fields.get("type", ""))
    tag = debug.fields(kind).get("tag")
    if tag in _INDIRECT:
        kind = _unqualified(debug, debug.fields(kind).get("baseType", ""))
    ctype = debug.ctype(kind, depth=1)
    is_own_struct = ctype.kind == "struct" and not debug.declared_at(kind).library
    is_library_class = debug.fields(kind).get("tag") == "DW_TAG_class_type" and not is_own_struct
    if not (is_own_struct or is_plain(ctype)) or is_library_class or (tag == _INDIRECT[0] and ctype.kind != "struct"):
        return None
    frame = scope._replace(line=int(fields.get("line", scope.line)))
    return SourceVariable(debug.name(node), frame, ctype, tag in _INDIRECT, "arg" in fields)


def _unqualified(debug: DebugInfo, node: str) -> str:
    while debug.fields(node).get("tag") in _QUALIFIERS:
        node = debug.fields(node).get("baseType", "")
    return node
