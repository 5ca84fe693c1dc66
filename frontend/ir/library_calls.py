"""Marks where the user's code calls into a library, so that a run can tell one such call from the next.

Lines cannot: a macro puts two calls on one line, and a loop makes many calls from one place.
"""

import re
from collections import defaultdict

from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME, Function, reach
from davsim.isa.model.instruction import SYMBOL_PREFIX

MARK = "@llvm.sideeffect"
"""The optimiser keeps it in its place among the intrinsics, and counts it as free when it decides what to inline."""
DECLARATION = f"\ndeclare void {MARK}()\n"

_CALL = re.compile(rf"^  (?:%{NAME} = )?(?:\w+ )?call [^@\n]*@({NAME})\(", re.MULTILINE)


def marked_bodies(defined: list[Function], debug: DebugInfo) -> dict[str, str]:
    """The user's functions by name, with a mark before each call of a library function that can issue instructions."""
    users = {
        function.name: function
        for function in defined
        if function.location and not debug.scope(function.location).library
    }
    issuing = _issuing(defined) - set(users)

    def mark(call: re.Match[str]) -> str:
        return f"  call void {MARK}()\n{call[0]}" if call[1] in issuing else call[0]

    return {name: _CALL.sub(mark, function.body) for name, function in users.items()}


def _issuing(defined: list[Function]) -> set[str]:
    """The functions that reach an intrinsic. Marking calls of others would keep dead loops alive."""
    callers = defaultdict(set)
    for function in defined:
        for callee in _CALL.findall(function.body):
            callers[callee].add(function.name)
    intrinsics = [name for name in callers if name.startswith(SYMBOL_PREFIX)]
    return set(reach(intrinsics, callers.__getitem__)).difference(intrinsics)
