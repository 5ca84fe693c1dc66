"""Calls from device code to functions of the host."""

import re
from collections.abc import Iterator

from davsim.frontend.dialect.code import DeviceFunctions, Refusal
from davsim.frontend.ir.text import Function, Instruction, instructions
from davsim.frontend.source.diagnostics import source_line

_LAMBDA = re.compile(r"Ul\w*E\d*_|\$_\d")
_CONSTRUCTOR = re.compile(r"_ZN.*C[12][EI]")
_C_MATHEMATICS = re.compile(r"(?<![\w:])((?:sqrt|exp|log|pow|sin|cos|tanh|floor|ceil|fabs)f)\s*\(")
_MAY_CALL_MATHEMATICS = re.compile(r"call float @(?:llvm\.\w+\.f32|tanhf)\(")


def refusals(code: DeviceFunctions) -> Iterator[Refusal]:
    hosts = {function.name for function in code.users if _is_host_function(code, function.name)}
    for function in code.users:
        if function.name in hosts:
            continue
        if hosts.isdisjoint(code.callees[function.name]) and not _MAY_CALL_MATHEMATICS.search(function.body):
            continue
        for call in code.calls(function):
            host = code.definition(call.callee) if call.callee in hosts else None
            if host and not _is_in_a_member_initialiser(code, function, call):
                yield code.refusal(
                    call,
                    f"device code calls '{host.function}', which is a host function",
                    f"mark it __aicore__, at {host.file}:{host.line}",
                )
            elif name := _c_mathematics(code, call):
                yield code.refusal(
                    call,
                    f"device code calls '{name}', which is a host function",
                    "the scalar unit has sqrt and abs; for the rest use a vector instruction, or the host",
                )


def _is_in_a_member_initialiser(code: DeviceFunctions, caller: Function, call: Instruction) -> bool:
    """One that is written beside the member. Constructors run it, but the vendor's compiler reads it outside them."""
    start = code.definition(caller.name)
    if start is None or not _CONSTRUCTOR.match(caller.name):
        return False
    ends = [code.frame(item).line for item in instructions(caller.body) if item.opcode == "ret" and item.location]
    place = code.frame(call)
    return place.file != start.file or not start.line <= place.line <= max(ends, default=place.line)


def _c_mathematics(code: DeviceFunctions, call: Instruction) -> str | None:
    """By its spelling, since `expf` and `__builtin_expf` give the same IR."""
    at = None if call.callee in code.defined else code.offset(call)
    found = None if at is None else _C_MATHEMATICS.match(code.source.text, at)
    return found[1] if found else None


def _is_host_function(code: DeviceFunctions, symbol: str) -> bool:
    """Releases differ on lambdas and on constexpr functions, so those count as device code."""
    frame = code.definition(symbol)
    if frame is None or symbol in code.marked or _LAMBDA.search(symbol):
        return False
    if "Artificial" in code.node(symbol).get("flags", "") or {"constexpr", "default"} & {
        *code.source.declaration(frame)
    }:
        return False
    # A macro of our headers may define a function in the user's file, with no mark.
    return frame.function.removeprefix("operator").strip() in source_line(frame.file, frame.line)
