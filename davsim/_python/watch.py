"""Gathers what a session does during one program or one test."""

from collections.abc import Callable
from dataclasses import replace

from davsim._cases.running.programs import ProgramReport
from davsim.hosts.cxx.process import Call
from davsim.hosts.python.lines import Line, running_lines
from davsim.hosts.python.session import Session
from davsim.sim.device import Device
from davsim.sim.result import Result
from davsim.traces.findings import Finding


class Watch:
    """It listens from when it is made until `finish`."""

    def __init__(self, session: Session, say: Callable[[object], None], *, keeps_rows: bool = False) -> None:
        self.session = session
        self.report = ProgramReport(self, say, keeps_rows=keeps_rows)
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self.has_kernels = False
        self.status: int | None = 0
        self.errors: list[Exception] = []
        """What davsim could not do."""
        self.lines_of_error: tuple[Line, ...] = ()
        """The program's, at the first of them."""
        self.first_failure: Result | None = None
        self._indices: dict[object, int] = {}
        session.listeners.append(self)

    @property
    def device(self) -> Device:
        return self.session.device

    def launched(self, call: Call, result: Result) -> None:
        self.report.add(call, result)
        if self.first_failure is None and not result.ok:
            self.first_failure = result

    def found(self, finding: Finding) -> None:
        index = self._indices.setdefault(finding._identity, len(self.findings))
        if index == len(self.findings):
            self.findings.append(finding)
        else:
            self.findings[index] = replace(self.findings[index], count=self.findings[index].count + finding.count)

    def noted(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def failed(self, error: Exception) -> None:
        if not self.errors:
            self.lines_of_error = running_lines()
        if error not in self.errors:
            self.errors.append(error)

    def finish(self) -> None:
        try:
            self.session.settle()
        finally:
            self.session.listeners.remove(self)
        self.report.finish()
