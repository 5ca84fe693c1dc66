"""A division by zero in the user's code gives an unset result, so it is reported only if that is used.

Kernels that ship work out the next tile's place before they know that there is one. In library code, which has no line
of the user's to name, the trap that clang plants stays.
"""

import re

from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME
from davsim.frontend.ir.unset.variables import unset_number

QUOTIENT = "the result of a division by zero"
"""Stands for a variable's name."""
RESULT_PREFIX = "%davsim.quotient."
"""Names the choice between the true result and the unset one, which is no work of the kernel's."""

_GUARDED = re.compile(
    rf"^  br i1 (?P<nonzero>%{NAME}|false), label %(?P<next>{NAME}), label %trap\d*, .*\n\n"
    r"trap\d*:.*\n  call void @llvm\.ubsantrap\(i8 3\).*\n  unreachable.*\n\n(?P=next):.*\n"
    rf"  (?P<result>%{NAME}) = (?P<opcode>[su](?:div|rem)) (?P<kind>i\d+) (?P<a>\S+), (?P<b>\S+), "
    r"!dbg (?P<location>!\d+)\n",
    re.MULTILINE,
)


def unset_quotient(
    tag: int, place: tuple[str, int], operation: str, dividend: str, divisor: str, nonzero: str
) -> tuple[list[str], str, str]:
    """The instructions, their result and the declaration that they need, for an `operation` such as `sdiv i32`.

    Each division of a module has its own `tag`.
    """
    kind = operation.partition(" ")[2]
    symbol, declaration = unset_number(tag, QUOTIENT, place, int(kind[1:]))
    steps = [
        f"%davsim.divisor.{tag} = select i1 {nonzero}, {kind} {divisor}, {kind} 1",
        f"%davsim.divided.{tag} = {operation} {dividend}, %davsim.divisor.{tag}",
        f"%davsim.anything.{tag} = load {kind}, ptr {symbol}, align 1",
        f"{RESULT_PREFIX}{tag} = select i1 {nonzero}, {kind} %davsim.divided.{tag}, {kind} %davsim.anything.{tag}",
    ]
    return steps, f"{RESULT_PREFIX}{tag}", declaration


def with_unset_quotients(code: str, debug: DebugInfo) -> str:
    """`code` is an unoptimised module without its metadata."""
    declarations: list[str] = []

    def guarded_by_choice(found: re.Match[str]) -> str:
        frame = debug.frames(found["location"])[0]
        if frame.library:
            return found[0]
        kind, place = found["kind"], (frame.file, frame.line)
        steps, result, declaration = unset_quotient(
            found.start(), place, f"{found['opcode']} {kind}", found["a"], found["b"], found["nonzero"]
        )
        declarations.append(declaration)
        lines = [*steps, f"{found['result']} = bitcast {kind} {result} to {kind}"]
        body = "".join(f"  {line}, !dbg {found['location']}\n" for line in lines)
        return f"  br label %{found['next']}\n\n{found['next']}:\n{body}"

    code = _GUARDED.sub(guarded_by_choice, code)
    return f"{code}\n{''.join(declarations)}"
