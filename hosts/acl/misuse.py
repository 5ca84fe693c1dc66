"""Findings at the host program's own lines."""

from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from functools import cache

from davsim.base.errors import FileError
from davsim.base.files import read_text
from davsim.hosts.cxx.process import Call
from davsim.traces.findings import Finding, Location, Severity


class Code(IntEnum):
    """What a call returns. The headers have the same."""

    SUCCESS = 0
    INVALID_FILE = 100003
    INVALID_PARAMETER = 107000
    NO_CONTEXT = 107002
    ACLNN_NULL = 161001
    ACLNN_INVALID = 161002
    RTC_INVALID_PROGRAM = 176000
    RTC_COMPILATION = 176003
    RTC_NAME_TOO_LATE = 176005
    RTC_NAME_TOO_EARLY = 176006
    RTC_UNKNOWN_NAME = 176007
    OUT_OF_MEMORY = 207001
    AI_CORE_FAULT = 507015
    VECTOR_CORE_FAULT = 507035
    ACLNN_TILING = 561002


class RefusalError(Exception):
    """Ends the call that is being served."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class Misuse:
    def __init__(self) -> None:
        self.call = Call("", (), "", 0)
        """The one that is being served."""
        self._findings: dict[object, Finding] = {}
        self._lines = cache(_lines_of)

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def text_at(self, call: Call, count: int = 1) -> str:
        return " ".join(self._lines(call.file)[call.line - 1 : call.line - 1 + count])

    def locate(self, call: Call | None, note: str = "") -> tuple[Location, ...]:
        return (Location(call.file, call.line, note, self.text_at(call)),) if call and call.file else ()

    def add(self, finding: Finding) -> None:
        """Repeats at the same lines are only counted."""
        key = (finding.kind, finding.severity, finding.locations or finding.message)
        first = self._findings.get(key)
        self._findings[key] = replace(first, count=first.count + 1) if first else finding

    def report(self, kind: str, severity: Severity, message: str, *others: Location, fix: str | None = None) -> None:
        self.add(Finding(kind, severity, message, (*self.locate(self.call), *others), fix))

    def refuse(
        self, kind: str, what: str, *others: Location, fix: str | None = None, code: Code = Code.INVALID_PARAMETER
    ) -> RefusalError:
        """`what` follows the name of the call."""
        message = f"{'the launch' if self.call.name.startswith('launch') else self.call.name} {what}"
        self.report(kind, "error", message, *others, fix=fix)
        return RefusalError(code, message)


def _lines_of(file: str) -> list[str]:
    with suppress(FileError):
        return read_text(file).split("\n")
    return []
