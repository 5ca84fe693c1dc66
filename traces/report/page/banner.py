"""The top of the page: the run's verdict, squared with the findings of the report, and what it does not cover."""

from dataclasses import dataclass

from davsim.traces.findings import Finding
from davsim.traces.recording import Recording
from davsim.traces.report import tables
from davsim.traces.report.model import Report
from davsim.traces.verdict import Verdict

_WORDS = {"passed": "PASSED", "failed": "FAILED", "error": "NOT JUDGED", "unknown": "NO VERDICT"}


@dataclass(frozen=True)
class Banner:
    status: str
    reason: str
    caveats: list[str]
    findings: list[Finding]
    """Those that count."""
    set_aside: dict[str, tuple[Finding, ...]]
    """The rest, by what was done with them."""

    @property
    def word(self) -> str:
        return _WORDS[self.status]


def banner_of(report: Report, recording: Recording) -> Banner:
    """A report of a stored trace checks it again, and so may find what its run set aside or never looked for."""
    verdict = recording.verdict or Verdict()
    set_aside = {"suppressed": verdict.suppressed, "accepted": verdict.accepted}
    excused = {finding._identity for findings in set_aside.values() for finding in findings}
    findings = [finding for finding in report.findings if finding._identity not in excused]
    errors = [finding for finding in findings if finding.severity == "error"]

    status: str = verdict.status
    reason = verdict.reason or _summary(errors or findings) or ("no findings" if status == "passed" else "")
    if errors and status != "failed":
        status, reason = "failed", _summary(errors) + (", found on checking the trace" if recording.verdict else "")
    elif recording.verdict is None:
        status, reason = "unknown", "the trace does not say how its run ended; checking it finds no error"

    caveats = [*verdict.unchecked, *recording.gaps]
    if recording.verdict and not verdict.compared:
        caveats.append("davsim did NOT compare values with a golden.")
    if verdict.suppressions:
        caveats.append(f"Suppressing {', '.join(verdict.suppressions)}.")
    return Banner(status, reason, caveats, findings, {how: found for how, found in set_aside.items() if found})


def _summary(findings: list[Finding]) -> str:
    first_of_kind: dict[str, str] = {}
    for finding in findings:
        where = f" at {tables.place(finding.locations[0])}" if finding.locations else ""
        first_of_kind.setdefault(finding.kind, f"{finding.severity}[{finding.kind}]{where}")
    return "; ".join(first_of_kind.values())
