"""Refuses the C++ that clang takes and the vendor's compiler does not. The rules are in docs/dialect.md.

The rules read the IR as the source gives it, so nothing that the optimiser introduces is blamed. The two that the
vendor applies after its own optimiser also ask whether the code survives ours.
"""

from davsim.base.errors import CompileError
from davsim.frontend.dialect import calls, numbers, pointers, stack
from davsim.frontend.dialect.code import DeviceFunctions, Refusal, without_device_marks
from davsim.frontend.language import BuildRules
from davsim.frontend.source.diagnostics import Diagnostic, render_errors

__all__ = ["DeviceFunctions", "DialectError", "check", "without_device_marks"]


class DialectError(CompileError):
    """The source is C++, but does not build for a device."""


def check(code: DeviceFunctions, optimised: str, language: BuildRules) -> None:
    refusals = [
        *calls.refusals(code),
        *numbers.refusals(code, optimised),
        *pointers.refusals(code),
        *stack.refusals(code, optimised, language.library_namespaces),
    ]
    if refusals:
        raise DialectError(render_errors([_diagnostics(refusal) for refusal in sorted(set(refusals))]))


def _diagnostics(refusal: Refusal) -> list[Diagnostic]:
    return [
        Diagnostic(refusal.file, refusal.line, "error", refusal.message),
        Diagnostic(refusal.file, refusal.line, "fix", refusal.fix),
    ]
