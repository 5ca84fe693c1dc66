"""From a recording to a result: checking and timing, as asked for."""

from dataclasses import dataclass

from davsim._api.result import Result, Trace
from davsim.traces.recording import Recording


@dataclass(frozen=True, kw_only=True)
class Judging:
    check: bool = True
    timing: bool = True

    def judge(self, recording: Recording) -> Result:
        # A run that passed a limit is as large as a run can be, and what it did before is beside the point.
        is_runaway = any(finding.kind == "limit" for finding in recording.findings)
        findings = recording.findings
        if self.check and not is_runaway:
            from davsim.sim.check import check

            findings = check(recording)
        if self.timing and not is_runaway:
            from davsim.sim.timing import estimate

            recording.timing = estimate(recording)
        return Result(sorted(findings, key=lambda finding: finding.severity != "error"), Trace(recording))
