"""From a recording to a result: checking and timing, as asked for."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from davsim.sim.check import check as find_hazards
from davsim.sim.check import record_polling
from davsim.sim.result import Result, Trace
from davsim.sim.timing import check_options, estimate
from davsim.sim.verdict.accepted.acceptance import Acceptance
from davsim.sim.verdict.policy import STOPPING, Policy
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_ROWS_FOR_A_THREAD = 100_000


@dataclass(frozen=True, kw_only=True)
class Judging:
    check: bool = True
    timing: bool | str = True
    """Or the name of the engine to force."""
    l2: str = "cold"
    policy: Policy = field(default_factory=Policy)
    acceptance: Acceptance | None = None

    def __post_init__(self) -> None:
        check_options(self.l2, self._engine)

    @property
    def _engine(self) -> str:
        return self.timing if isinstance(self.timing, str) else "auto"

    def judge(self, recording: Recording) -> Result:
        # A run that passed a limit is as large as a run can be, and what it did before is beside the point.
        is_runaway = any(finding.kind == "limit" for finding in recording.findings)
        found = recording.findings if is_runaway else self._check_and_time(recording)
        stopping = _stopping(recording)
        others = self.policy.kept(finding for finding in found if finding not in stopping)
        new, accepted, added = self.acceptance.sort(others, recording) if self.acceptance else (others, [], [])
        findings = self.policy.promoted([*stopping, *new])
        findings.sort(key=lambda finding: finding.severity != "error")
        return Result(findings, Trace(recording), accepted=accepted, _added_entries=added)

    def _check_and_time(self, recording: Recording) -> list[Finding]:
        if not self.timing:
            return self._findings(recording)
        record_polling(recording)
        # Checking only reads the recording, so a long one is checked on a second core while it is timed.
        beside = self.check and len(recording.rows) >= _ROWS_FOR_A_THREAD and len(os.sched_getaffinity(0)) > 1
        with ThreadPoolExecutor(1) as pool:  # It starts no thread until it is given work.
            checking = pool.submit(find_hazards, recording) if beside else None
            recording.timing = estimate(recording, l2=self.l2, engine=self._engine)
            return checking.result() if checking else self._findings(recording)

    def _findings(self, recording: Recording) -> list[Finding]:
        return find_hazards(recording) if self.check else recording.findings


def _stopping(recording: Recording) -> list[Finding]:
    """The findings that may be why the kernel did not finish. They can be neither suppressed nor accepted."""
    by_kind = [finding for finding in recording.findings if finding.kind in STOPPING]
    if by_kind or all(launch.complete for launch in recording.launches):
        return by_kind
    return [finding for finding in recording.findings if finding.severity == "error"]
