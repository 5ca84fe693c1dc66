"""Findings at the host program's own lines."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from functools import cache

from davsim.base.errors import FileError
from davsim.base.files import read_text
from davsim.hosts.cxx.process import Call
from davsim.sim.check import disputes
from davsim.traces.findings import Finding, Location, Severity

_GIVEN_BY_ADDRESS = r"{}\s*\([^&;]*&\s*\(?\s*((?:[\w.\[\]]|->)+)"
_ASSIGNED = r"((?:[\w.\[\]]|->)+)\s*=[^=;]*?{}\s*\("


class Code(IntEnum):
    """What a call returns. The headers have the same."""

    SUCCESS = 0
    INVALID_ARGUMENT = 100000
    """acl's own check of a parameter. INVALID_PARAMETER is that of the runtime below it."""
    REPEAT_INITIALIZE = 100002
    INVALID_FILE = 100003
    REPEAT_FINALIZE = 100037
    INVALID_PARAMETER = 107000
    INVALID_DEVICE = 107001
    NO_CONTEXT = 107002
    OTHER_CONTEXT = 107003
    NO_TIMESTAMP = 107006
    CAPTURE_DEPENDENCY = 107024
    CAPTURE_UNJOINED = 107025
    STREAM_CAPTURED = 107027
    EVENT_CAPTURED = 107028
    NOT_CAPTURED = 107029
    CAPTURE_MODE = 107030
    CAPTURE_DEFAULT_STREAM = 107031
    CAPTURE_CONFLICT = 107032
    CAPTURE_UNMATCHED = 107036
    MODEL_RUNNING = 107037
    CAPTURE_WRONG_THREAD = 107038
    ACLNN_NULL = 161001
    ACLNN_INVALID = 161002
    RTC_INVALID_PROGRAM = 176000
    RTC_COMPILATION = 176003
    RTC_NAME_TOO_LATE = 176005
    RTC_NAME_TOO_EARLY = 176006
    RTC_UNKNOWN_NAME = 176007
    NOT_SUPPORTED = 207000
    OUT_OF_MEMORY = 207001
    NO_STREAM_LEFT = 207008
    AI_CORE_FAULT = 507015
    VECTOR_CORE_FAULT = 507035
    ACLNN_INNER = 561000
    ACLNN_TILING = 561002


class RefusalError(Exception):
    """Ends the call that is being served."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Misuse:
    def __init__(self) -> None:
        self.call = Call("", (), "", 0)
        """The one that is being served."""
        self._findings: dict[object, Finding] = {}
        self._lines = cache(_lines_of)
        self._named_counts = Counter[tuple[str, str, int]]()

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def take(self) -> list[Finding]:
        """Those made since the last call."""
        taken, self._findings = self.findings, {}
        return taken

    def _text_at(self, file: str, line: int, count: int = 1) -> str:
        return " ".join(self._lines(file)[line - 1 : line - 1 + count])

    def result_variable(self) -> str:
        """The program's name for what the call makes, or nothing if its line does not show one."""
        text = self._text_at(self.call.file, self.call.line, 2)
        first_line_length = len(self._text_at(self.call.file, self.call.line))
        is_assigned = self.call.name in ("GmAlloc", "Stream")
        pattern = (_ASSIGNED if is_assigned else _GIVEN_BY_ADDRESS).format(self.call.name)
        names = [found[1] for found in re.finditer(pattern, text) if found.start() < first_line_length]
        # Several calls on one line take its names in turn.
        place = (self.call.name, self.call.file, self.call.line)
        self._named_counts[place] += 1
        return names[(self._named_counts[place] - 1) % len(names)] if names else ""

    def locate(self, call: Call | None, note: str = "") -> tuple[Location, ...]:
        if call is None or not call.file:
            return ()
        own = Location(call.file, call.line, note, self._text_at(call.file, call.line))
        return own, *(Location(*place, "called from here", self._text_at(*place)) for place in call.callers)

    def add(self, finding: Finding) -> None:
        """Repeats at the same lines are only counted."""
        key = finding._identity
        first = self._findings.get(key)
        self._findings[key] = replace(first, count=first.count + 1) if first else finding

    def report(self, kind: str, severity: Severity, message: str, *others: Location, fix: str | None = None) -> None:
        self.add(Finding(kind, severity, message, (*self.locate(self.call), *others), fix))

    def report_disputed(self, hazard: str, call: Call, message: str, fix: str) -> None:
        severity, notes = disputes.judge(hazard)
        self.add(Finding("state", severity, message, self.locate(call), fix, notes=notes))

    def refuse(
        self,
        kind: str,
        what: str,
        *others: Location,
        fix: str | None = None,
        code: int = Code.INVALID_PARAMETER,
        severity: Severity = "error",
    ) -> RefusalError:
        """`what` follows the name of the call. It is a warning if the call's failing can do no harm."""
        message = f"{'the launch' if self.call.name.startswith('launch') else self.call.name} {what}"
        self.report(kind, severity, message, *others, fix=fix)
        return RefusalError(code, message)


def _lines_of(file: str) -> list[str]:
    with suppress(FileError):
        return read_text(file).split("\n")
    return []
