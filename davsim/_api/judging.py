"""From a recording to a result: checking and timing, as asked for."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

from davsim._api.result import Result, Trace
from davsim.sim.check import Policy, record_polling
from davsim.sim.check import check as find_hazards
from davsim.sim.timing import check_options, estimate
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_ROWS_FOR_A_THREAD = 100_000


@contextmanager
def _beside(check: Callable[[], list[Finding]], rows: int) -> Iterator[Callable[[], list[Finding]]]:
    """Checking only reads the recording, so a long one is checked on a second core while it is timed."""
    if rows < _ROWS_FOR_A_THREAD or len(os.sched_getaffinity(0)) < 2:
        yield check
        return
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(check).result


@dataclass(frozen=True, kw_only=True)
class Judging:
    check: bool = True
    timing: bool | str = True
    """Or the name of the engine to force."""
    l2: str = "cold"
    policy: Policy = field(default_factory=Policy)

    def __post_init__(self) -> None:
        check_options(self.l2, self._engine)

    @property
    def _engine(self) -> str:
        return self.timing if isinstance(self.timing, str) else "auto"

    def judge(self, recording: Recording) -> Result:
        # A run that passed a limit is as large as a run can be, and what it did before is beside the point.
        is_runaway = any(finding.kind == "limit" for finding in recording.findings)

        def check() -> list[Finding]:
            return find_hazards(recording) if self.check and not is_runaway else recording.findings

        if self.timing and not is_runaway:
            record_polling(recording)
            with _beside(check, len(recording.rows)) as checked:
                recording.timing = estimate(recording, l2=self.l2, engine=self._engine)
                findings = self.policy.apply(checked())
        else:
            findings = self.policy.apply(check())
        return Result(sorted(findings, key=lambda finding: finding.severity != "error"), Trace(recording))
