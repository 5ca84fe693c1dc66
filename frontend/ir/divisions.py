"""A division by zero in the user's code gives an unset result, so it is reported only if that is used.

Kernels that ship work out the next tile's place before they know that there is one. In library code, which has no line
of the user's to name, the trap that clang plants stays.
"""

import re

from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME
from davsim.frontend.ir.variables import unset_number

QUOTIENT = "the result of a division by zero"
"""Stands for a variable's name."""
RESULT_PREFIX = "%davsim.quotient."
"""Names the choice between the true result and the unset one, which is no work of the kernel's."""

_GUARDED = re.compile(
    rf"^  br i1 (?P<nonzero>%{NAME}|false), label %(?P<next>{NAME}), label %trap\d*, .*\n\n"
    r"trap\d*:.*\n  call void @llvm\.ubsantrap\(i8 3\).*\n  unreachable.*\n\n(?P=next):.*\n"
    rf"  (?P<result>%{NAME}) = (?P<opcode>[su](?:div|rem)) (?P<kind>i(?P<bits>\d+)) (?P<a>\S+), (?P<b>\S+), "
    r"!dbg (?P<location>!\d+)\n",
    re.MULTILINE,
)


def with_unset_quotients(code: str, debug: DebugInfo) -> str:
    """`code` is an unoptimised module without its metadata."""
    declarations: list[str] = []

    def guarded_by_choice(found: re.Match[str]) -> str:
        frame = debug.frames(found["location"])[0]
        if frame.library:
            return found[0]
        kind, nonzero, tag = found["kind"], found["nonzero"], found.start()
        symbol, declaration = unset_number(tag, QUOTIENT, (frame.file, frame.line), int(found["bits"]))
        declarations.append(declaration)
        lines = (
            f"%davsim.divisor.{tag} = select i1 {nonzero}, {kind} {found['b']}, {kind} 1",
            f"%davsim.divided.{tag} = {found['opcode']} {kind} {found['a']}, %davsim.divisor.{tag}",
            f"%davsim.anything.{tag} = load {kind}, ptr {symbol}, align 1",
            f"{RESULT_PREFIX}{tag} = select i1 {nonzero}, {kind} %davsim.divided.{tag}, {kind} %davsim.anything.{tag}",
            f"{found['result']} = bitcast {kind} {RESULT_PREFIX}{tag} to {kind}",
        )
        body = "".join(f"  {line}, !dbg {found['location']}\n" for line in lines)
        return f"  br label %{found['next']}\n\n{found['next']}:\n{body}"

    code = _GUARDED.sub(guarded_by_choice, code)
    return f"{code}\n{''.join(declarations)}"
