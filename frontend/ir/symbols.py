"""What the pass over one function needs to know of the rest of its module."""

import re
from dataclasses import dataclass

from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.prepare import ENTRY_PREFIX
from davsim.frontend.ir.text import NAME, Function
from davsim.frontend.language import BuildRules


@dataclass(frozen=True)
class Symbols:
    structs: dict[str, str]
    """The body of each named type."""
    external: set[str]
    """Functions with no body here."""
    given_set_arguments: set[str]
    """Kernels, and the functions of the language's library that only screen an operand for a better message."""
    never_inlined: set[str]
    """The user's functions that are marked so."""
    pointed_to: list[str]
    """The functions that a call through a pointer may reach: those, other than kernels, whose address is taken."""


def symbols_of(module: str, defined: list[Function], debug: DebugInfo, language: BuildRules) -> Symbols:
    given_set_arguments, never_inlined = set[str](), set[str]()
    marked = re.findall(r"^attributes (#\d+) = .*\bnoinline\b", module, re.MULTILINE)
    for function in defined:
        frame = debug.scope(function.location) if function.location else None
        if frame and not frame.library and any(group in marked for group in re.findall(r"#\d+", function.header)):
            never_inlined.add(function.name)
        if function.name.startswith(ENTRY_PREFIX):
            given_set_arguments.update(re.findall(rf"call [^@]*(@{NAME})\(", function.body))
        elif frame and language.screens_operands(frame):
            given_set_arguments.add(f"@{function.name}")
    named = set(re.findall(rf"@({NAME})(?=[,\s)\]}}])", module)).intersection(function.name for function in defined)
    return Symbols(
        dict(re.findall(rf"^(%{NAME}) = type (.*)", module, re.MULTILINE)),
        set(re.findall(rf"^declare [^@]*(@{NAME})\(", module, re.MULTILINE)),
        given_set_arguments,
        never_inlined,
        sorted(name for name in named if f"@{name}" not in given_set_arguments and not name.startswith(ENTRY_PREFIX)),
    )
